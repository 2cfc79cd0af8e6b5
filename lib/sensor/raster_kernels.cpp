// Finds the surfaces in one block. Each occluder's tree is culled against the block, and its
// clusters are projected sixteen triangles at a time. Most small triangles cover no pixel's centre,
// and go no further.

#include "sensor/canvas.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace {

/// A triangle wider or taller than this is filled from planes, which is quicker for many pixels.
constexpr float small_triangle = 32.0F;

class ItemDrawer {
public:
    ItemDrawer(const RasterItem& item, const RasterView& view, Canvas& canvas)
        : item_(item), view_(view), canvas_(canvas) {
        const auto& rows = item.screen_from_anchor;
        for (int k = 0; k < 4; ++k) {
            for (int row = 0; row < 4; ++row) {
                matrix_[row][k] = static_cast<float>(rows[row][k]);
            }
            // Half a pixel outside the block's pixel centres, which is far more than any rounding.
            for (int axis = 0; axis < 2; ++axis) {
                const double low = (axis == 0 ? canvas.x() : canvas.y()) - 0.5;
                walls_[axis][k] = static_cast<float>(rows[axis][k] - low * rows[3][k]);
                walls_[2 + axis][k] =
                    static_cast<float>((low + block_size) * rows[3][k] - rows[axis][k]);
            }
        }
        const auto least = [](float slope, float first) {
            return slope * (first + (slope < 0.0F ? last_pixel : 0.0F));
        };
        nearest_ = least(view.near[0], canvas.x()) + least(view.near[1], canvas.y()) + view.near[2];
    }

    void draw(std::uint32_t level, std::size_t node) {
        const ClusterTree& tree = *item_.tree;
        for (std::uint32_t found = in_block(tree.level[level][node]); found != 0;) {
            const std::size_t child = node * lanes + pop(found);
            if (level + 1 < tree.levels) {
                draw(level + 1, child);
            } else {
                draw_cluster(child);
            }
        }
    }

private:
    [[nodiscard]] std::uint32_t in_block(const BoxNode& node) const {
        std::uint32_t found = 0;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            Ints inside = all(-1);
            for (const float* wall : walls_) {
                Floats most = all(wall[3]);
                for (int axis = 0; axis < 3; ++axis) {
                    most += (load(node.centre[axis] + lane) - item_.anchor[axis]) * wall[axis] +
                            load(node.half[axis] + lane) * __builtin_fabsf(wall[axis]);
                }
                inside &= most >= 0.0F;
            }
            found |= bits(inside) << lane;
        }
        return found;
    }

    /// The first and last pixels from `low` to `high`, which are measured from the block's first.
    static Ints pixels_between(Floats low, Floats high, std::int32_t* first, std::int32_t* last) {
        // The slack is for the rounding of these sums.
        constexpr float size = block_size;
        const Ints from = static_cast<std::int32_t>(block_size) -
                          to_ints((size + 0x1p-14F) - min(max(low, all(0.0F)), all(size)));
        const Ints to =
            to_ints(min(max(high, all(-1.0F)), all(size - 1.0F)) + (1.0F + 0x1p-14F)) - 1;
        store(first, from);
        store(last, to);
        return from <= to;
    }

    /// Projects one register of triangles. Returns those that may cover a pixel.
    std::uint32_t project(const Cluster& cluster, std::size_t lane, std::uint32_t& large) {
        Floats x[3];
        Floats y[3];
        Floats nearest = all(-__builtin_inff());
        Ints all_ahead = all(-1);
        Ints any_ahead{};
        for (int c = 0; c < 3; ++c) {
            Floats point[3];
            for (int axis = 0; axis < 3; ++axis) {
                point[axis] = load(cluster.corner[c][axis] + lane) - item_.anchor[axis];
            }
            const auto times = [&](const float* row) {
                return (point[0] * row[0] + point[1] * row[1]) + (point[2] * row[2] + row[3]);
            };
            const Floats weight = times(matrix_[3]);
            const Floats inverse = 1.0F / weight;
            const Floats q = view_.perspective ? inverse : times(matrix_[2]);
            x[c] = times(matrix_[0]) * inverse;
            y[c] = times(matrix_[1]) * inverse;
            store(x_[c] + lane, x[c]);
            store(y_[c] + lane, y[c]);
            store(q_[c] + lane, q);
            nearest = max(nearest, q);
            all_ahead &= weight > 0.0F;
            any_ahead |= weight > 0.0F;
        }
        Ints covers = any_ahead;
        Ints small = all_ahead & (nearest < nearest_);
        for (int axis = 0; axis < 2; ++axis) {
            const Floats* at = axis == 0 ? x : y;
            const float first = axis == 0 ? canvas_.x() : canvas_.y();
            const Floats low = all_ahead ? min(min(at[0], at[1]), at[2]) - first : all(0.0F);
            const Floats high = all_ahead ? max(max(at[0], at[1]), at[2]) - first : all(1e9F);
            covers &= pixels_between(low, high, first_[axis] + lane, last_[axis] + lane);
            small &= high - low < small_triangle;
        }
        large |= bits(~small) << lane;
        return bits(covers);
    }

    void find_normals(const Cluster& cluster, std::size_t lane) {
        Floats edges[2][3];
        Floats to_eye[3];
        for (int axis = 0; axis < 3; ++axis) {
            const Floats first = load(cluster.corner[0][axis] + lane);
            to_eye[axis] = (item_.eye[axis] - (first - item_.anchor[axis]) * item_.eye[3]);
            for (int c = 0; c < 2; ++c) {
                edges[c][axis] =
                    (load(cluster.corner[c + 1][axis] + lane) - first) * item_.edge_scale;
            }
        }
        Floats local[3];
        Floats facing{};
        for (int axis = 0; axis < 3; ++axis) {
            const int i = (axis + 1) % 3;
            const int j = (axis + 2) % 3;
            local[axis] = edges[0][i] * edges[1][j] - edges[0][j] * edges[1][i];
            facing += local[axis] * to_eye[axis];
        }
        Floats world[3];
        Floats square{};
        for (int axis = 0; axis < 3; ++axis) {
            const float* row = item_.normal_matrix[axis];
            world[axis] = local[0] * row[0] + local[1] * row[1] + local[2] * row[2];
            square += world[axis] * world[axis];
        }
        // Rounding can give a pixel to a triangle with no area, and so with no normal.
        const Floats scale =
            square > 0.0F ? (facing < 0.0F ? all(-1.0F) : all(1.0F)) / sqrt(square) : Floats{};
        for (int axis = 0; axis < 3; ++axis) {
            store(normal_[axis] + lane, world[axis] * scale);
        }
    }

    [[gnu::noinline]] void draw_large(const Cluster& cluster, std::size_t lane, Span span) {
        double corners[3][4];
        for (int c = 0; c < 3; ++c) {
            double* corner = corners[c];
            for (int k = 0; k < 4; ++k) {
                const double* row = item_.screen_from_anchor[k];
                corner[k] = row[3];
                for (int axis = 0; axis < 3; ++axis) {
                    corner[k] +=
                        row[axis] * (double{cluster.corner[c][axis][lane]} - item_.anchor[axis]);
                }
            }
            // A corner that a small triangle could share must be rounded as it would be there.
            if (corner[3] > 0.0 && (q_[c][lane] > 0.0F || !view_.perspective) &&
                __builtin_fabsf(x_[c][lane]) < view_.half_size[0] + 2 * small_triangle &&
                __builtin_fabsf(y_[c][lane]) < view_.half_size[1] + 2 * small_triangle) {
                corner[0] = x_[c][lane] * corner[3];
                corner[1] = y_[c][lane] * corner[3];
            }
        }
        canvas_.fill_large(corners, span);
    }

    [[gnu::flatten]] void draw_cluster(std::size_t index) {
        const Cluster& cluster = item_.tree->clusters[index];
        std::uint32_t large = 0;
        std::uint32_t found = 0;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            found |= project(cluster, lane, large) << lane;
        }
        if (found == 0) {
            return;
        }
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            find_normals(cluster, lane);
        }
        canvas_.make_room();
        const std::uint32_t* triangles = item_.tree->triangles + index * lanes;
        while (found != 0) {
            const std::uint32_t i = pop(found);
            canvas_.next_face() = {{normal_[0][i], normal_[1][i], normal_[2][i]},
                                   item_.occluder,
                                   item_.source_triangles[triangles[i]]};
            const Span span{first_[0][i], last_[0][i], first_[1][i], last_[1][i]};
            if ((large >> i & 1U) != 0) {
                draw_large(cluster, i, span);
            } else {
                canvas_.fill_small({x_[0][i], x_[1][i], x_[2][i]}, {y_[0][i], y_[1][i], y_[2][i]},
                                   {q_[0][i], q_[1][i], q_[2][i]}, span);
            }
        }
    }

    const RasterItem item_;
    const RasterView& view_;
    Canvas& canvas_;
    float matrix_[4][4];
    float walls_[4][4];
    float nearest_; ///< No q below this is cut by the near plane, anywhere in the block.

    // The current cluster: by corner or by axis, then by triangle.
    alignas(64) float x_[3][lanes];
    float y_[3][lanes];
    float q_[3][lanes];
    float normal_[3][lanes];
    std::int32_t first_[2][lanes];
    std::int32_t last_[2][lanes];
};

/// Turns the scratch block's q into depths, and writes the block's own.
void finish_depths(const RasterView& view, const Window& window, RasterScratch& scratch,
                   Block& block) {
    for (std::int32_t x = 0; x <= last_pixel; x += strip) {
        const Ints in_image = x + (lane_numbers() & 3) < static_cast<std::int32_t>(window.columns);
        for (std::int32_t y = 0; y <= last_pixel; y += patch_rows) {
            const std::size_t at = Canvas::place(x, y);
            const Floats q = load(scratch.q + at);
            const Ints present =
                (load(scratch.face + at) != 0) & in_image &
                (y + (lane_numbers() >> 2) < static_cast<std::int32_t>(window.rows));
            store(scratch.q + at,
                  present ? (view.perspective ? 1.0F / q : -q) : all(__builtin_inff()));
            alignas(64) float biased[width];
            store(biased, present ? q + abs(q) * view.bias : all(__builtin_nanf("")));
            for (std::size_t row = 0; row < patch_rows; ++row) {
                const std::size_t up = y + row;
                __builtin_memcpy(&block.q[up - up % tile_size + x / tile_size]
                                         [up % tile_size * tile_size + x % tile_size],
                                 biased + row * strip, strip * sizeof(float));
            }
        }
    }
}

void write_images(const RasterView& given, const Window& window, const RasterScratch& scratch) {
    const RasterView view = given;
    const std::size_t columns = window.columns;
    for (std::size_t y = 0; y < window.rows; ++y) {
        const std::size_t first = window.first + y * window.stride;
        for (std::size_t x = 0; x < columns; ++x) {
            const std::size_t at = (x - x % strip) * block_size + y * strip + x % strip;
            const Face& face = scratch.faces[scratch.face[at]];
            view.depth[first + x] = scratch.q[at];
            __builtin_memcpy(view.normals + 3 * (first + x), face.normal, sizeof face.normal);
            view.occluders[first + x] = face.occluder;
            view.triangles[first + x] = face.triangle;
        }
    }
}

void draw(const RasterItem* const* items, std::size_t count, const RasterView& view,
          const Window& window, RasterScratch& scratch, Block& block) {
    Canvas canvas(view, block, scratch);
    for (std::size_t i = 0; i < count; ++i) {
        ItemDrawer(*items[i], view, canvas).draw(0, 0);
    }
    finish_depths(view, window, scratch, block);
    write_images(view, window, scratch);
}

} // namespace

const RasterKernels SHADOWVOL_KERNELS(raster_kernels){draw};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
