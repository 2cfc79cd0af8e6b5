// Finds the surfaces in one block. Each occluder's tree is walked from near to far, past the boxes
// that are outside the block, between its pixels or hidden. Clusters are projected sixteen
// triangles at a time. Most small triangles cover no pixel's centre, and go no further.

#include "bvh/traversal.hpp"
#include "raster/canvas.hpp"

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
            for (int axis = 0; axis < 2; ++axis) {
                const double middle = (axis == 0 ? canvas.x() : canvas.y()) + 0.5 * last_pixel;
                from_middle_[axis][k] = static_cast<float>(rows[axis][k] - middle * rows[3][k]);
            }
        }
        const auto least = [](float slope, float first) {
            return slope * (first + (slope < 0.0F ? last_pixel : 0.0F));
        };
        nearest_ = least(view.near[0], canvas.x()) + least(view.near[1], canvas.y()) + view.near[2];
    }

    // The next five are for traverse_near_first().

    static constexpr std::size_t fetch_ahead = 2;

    /// A node's boxes on the screen.
    struct Boxes {
        Spans spans;
        float nearest[lanes]; ///< No q in the box is greater.
    };

    /// Finds those that may cover a pixel.
    [[gnu::flatten]] std::uint32_t test(const BvhNode& node, std::size_t lane, Boxes& boxes,
                                        Floats& distance) const {
        constexpr float middle = 0.5F * last_pixel;
        constexpr float slack = 1.0F / 16; // In pixels, and far more than any rounding.
        const Range weight = range_of(matrix_[3], node, lane);
        const Floats least = weight.middle - weight.reach * (1.0F + 0x1p-20F);
        const Floats most = weight.middle + weight.reach;
        const Ints ahead = least > 0x1p-8F * most;
        const Floats scale[2] = {1.0F / least, 1.0F / most};
        Ints covers = most > 0.0F;
        for (int axis = 0; axis < 2; ++axis) {
            const Range at = range_of(from_middle_[axis], node, lane);
            const Floats low = at.middle - at.reach;
            const Floats high = at.middle + at.reach;
            covers &=
                (max(low, -high) <= (middle + 0.5F) * most) &
                boxes.spans.set(
                    axis, lane,
                    ahead ? min(low * scale[0], low * scale[1]) + (middle - slack) : Floats{},
                    ahead ? max(high * scale[0], high * scale[1]) + (middle + slack) : all(1e9F));
        }
        Floats nearest = ahead ? scale[0] : all(__builtin_inff());
        distance = weight.middle;
        if (!view_.perspective) {
            const Range q = range_of(matrix_[2], node, lane);
            nearest = q.middle + q.reach;
            distance = -q.middle;
        }
        store(boxes.nearest + lane, nearest + abs(nearest) * 0x1p-18F);
        return bits(covers);
    }

    [[nodiscard]] bool enters(const Boxes& boxes, std::size_t i) const {
        return canvas_.any_behind(boxes.spans[i], boxes.nearest[i]);
    }

    void visit(const Boxes& boxes, std::size_t i, std::size_t leaf) {
        if (enters(boxes, i)) {
            draw_cluster(leaf);
        }
    }

private:
    /// The values of a linear form over some boxes.
    struct Range {
        Floats middle, reach;
    };

    [[nodiscard]] Range range_of(const float* form, const BvhNode& node, std::size_t lane) const {
        Range range{all(form[3]), Floats{}};
        for (int axis = 0; axis < 3; ++axis) {
            range.middle += (load(node.centre[axis] + lane) - item_.anchor[axis]) * form[axis];
            range.reach += load(node.half[axis] + lane) * __builtin_fabsf(form[axis]);
        }
        return range;
    }

    /// Sets of a cluster's triangles.
    struct Sizes {
        std::uint32_t any; ///< Those that may cover a pixel.
        std::uint32_t tiny;
        std::uint32_t large;
        std::uint32_t anticlockwise; ///< On screen. It says nothing of large ones.
    };

    /// Projects one register of triangles.
    void project(const TriangleBlock& cluster, std::size_t lane, Sizes& sizes) {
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
            store(projected_.x[c] + lane, x[c]);
            store(projected_.y[c] + lane, y[c]);
            store(projected_.q[c] + lane, q);
            nearest = max(nearest, q);
            all_ahead &= weight > 0.0F;
            any_ahead |= weight > 0.0F;
        }
        Spans& spans = projected_.spans;
        Ints covers = any_ahead;
        Ints small = all_ahead & (nearest < nearest_);
        for (int axis = 0; axis < 2; ++axis) {
            const Floats* at = axis == 0 ? x : y;
            const float first = axis == 0 ? canvas_.x() : canvas_.y();
            const Floats low = all_ahead ? min(min(at[0], at[1]), at[2]) - first : all(0.0F);
            const Floats high = all_ahead ? max(max(at[0], at[1]), at[2]) - first : all(1e9F);
            covers &= spans.set(axis, lane, low, high);
            small &= high - low < small_triangle;
        }
        const auto size = [&](int axis) {
            return to_floats(load(spans.last[axis] + lane) - load(spans.first[axis] + lane) + 1);
        };
        sizes.any |= bits(covers) << lane;
        sizes.tiny |= bits(covers & small & (size(0) * size(1) <= float{Canvas::tiny_area}))
                      << lane;
        sizes.large |= bits(~small) << lane;
        if (item_.fronts != nullptr) {
            sizes.anticlockwise |=
                bits((x[1] - x[0]) * (y[2] - y[0]) > (y[1] - y[0]) * (x[2] - x[0])) << lane;
        }
    }

    /// Those of a leaf's triangles that are to be drawn, given which are anticlockwise on screen.
    [[nodiscard]] std::uint32_t showing(std::size_t leaf, std::uint32_t anticlockwise) const {
        if (item_.fronts == nullptr) {
            return ~0U;
        }
        const std::uint32_t outer = item_.mirrored ? ~anticlockwise : anticlockwise;
        return (item_.fronts[leaf] & outer) | (item_.fronts[leaf] >> lanes & ~outer);
    }

    void find_normals(const TriangleBlock& cluster, std::size_t lane) {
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

    [[gnu::noinline]] bool draw_large(std::size_t leaf, std::size_t lane, Span span) {
        const TriangleBlock& cluster = item_.tree->blocks[leaf];
        double corners[3][4];
        double rounded[3][4];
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
            __builtin_memcpy(rounded[c], corner, sizeof rounded[c]);
            // A corner that a small triangle could share must be rounded as it would be there.
            if (corner[3] > 0.0 && (projected_.q[c][lane] > 0.0F || !view_.perspective) &&
                __builtin_fabsf(projected_.x[c][lane]) < view_.half_size[0] + 2 * small_triangle &&
                __builtin_fabsf(projected_.y[c][lane]) < view_.half_size[1] + 2 * small_triangle) {
                rounded[c][0] = projected_.x[c][lane] * corner[3];
                rounded[c][1] = projected_.y[c][lane] * corner[3];
            }
        }
        double turn = 0.0;
        for (int c = 0; c < 3; ++c) {
            const double* a = corners[(c + 1) % 3];
            const double* b = corners[(c + 2) % 3];
            turn += corners[c][3] * (a[0] * b[1] - a[1] * b[0]);
        }
        return (showing(leaf, turn > 0.0 ? ~0U : 0U) >> lane & 1U) != 0 &&
               canvas_.fill_large(corners, rounded, span);
    }

    [[gnu::flatten]] void draw_cluster(std::size_t index) {
        const TriangleBlock& cluster = item_.tree->blocks[index];
        const std::uint32_t* triangles = item_.tree->source_triangles + index * lanes;
        __builtin_prefetch(triangles);
        Sizes sizes{};
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            project(cluster, lane, sizes);
        }
        sizes.any &= showing(index, sizes.anticlockwise) | sizes.large;
        sizes.tiny &= sizes.any;
        canvas_.make_room();
        std::uint32_t won = canvas_.fill_tiny(projected_, sizes.tiny);
        std::uint32_t rest = sizes.any & ~sizes.tiny;
        if ((won | rest) == 0) {
            return;
        }
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            find_normals(cluster, lane);
        }
        const auto add_face = [&](std::uint32_t i) {
            canvas_.add_face(
                {{normal_[0][i], normal_[1][i], normal_[2][i]}, item_.occluder, triangles[i]});
        };
        while (won != 0) {
            add_face(pop(won));
        }
        const auto& [x, y, q, spans] = projected_;
        while (rest != 0) {
            const std::uint32_t i = pop(rest);
            if ((sizes.large >> i & 1U) != 0
                    ? draw_large(index, i, spans[i])
                    : canvas_.fill_small({x[0][i], x[1][i], x[2][i]}, {y[0][i], y[1][i], y[2][i]},
                                         {q[0][i], q[1][i], q[2][i]}, spans[i])) {
                add_face(i);
            }
        }
    }

    const RasterItem item_;
    const RasterView& view_;
    Canvas& canvas_;
    float matrix_[4][4];
    float from_middle_[2][4]; ///< The first two rows, measured from the middle of the block.
    float nearest_;           ///< No q below this is cut by the near plane, anywhere in the block.

    // The current cluster.
    Projected projected_;
    float normal_[3][lanes];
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

/// Starts fetching every cache line of a run of words.
template <class Word>
[[gnu::always_inline]] inline void prefetch_words(Word* words, std::size_t count) {
    for (std::size_t i = 0; i < count; i += 64 / sizeof(Word)) {
        __builtin_prefetch(words + i, 1);
    }
    __builtin_prefetch(words + count - 1, 1);
}

/// Writes one row of a strip, from `at` in the scratch block to `pixel` in the images.
void write_strip(const RasterView& view, const RasterScratch& scratch, std::size_t at,
                 std::size_t pixel) {
    using Words4 = std::uint32_t __attribute__((vector_size(16)));
    const auto put = [](void* to, Words4 values) { __builtin_memcpy(to, &values, sizeof values); };
    Words4 of[strip]; // Each is a normal and an occluder.
    Words4 triangles{};
    for (std::size_t i = 0; i < strip; ++i) {
        const Face& face = scratch.faces[scratch.face[at + i]];
        __builtin_memcpy(&of[i], &face, sizeof of[i]);
        triangles[i] = face.triangle;
    }
    __builtin_memcpy(view.depth + pixel, scratch.q + at, sizeof(Words4));
    put(view.normals + 3 * pixel, __builtin_shufflevector(of[0], of[1], 0, 1, 2, 4));
    put(view.normals + 3 * pixel + 4, __builtin_shufflevector(of[1], of[2], 1, 2, 4, 5));
    put(view.normals + 3 * pixel + 8, __builtin_shufflevector(of[2], of[3], 2, 4, 5, 6));
    put(view.occluders + pixel, Words4{of[0][3], of[1][3], of[2][3], of[3][3]});
    put(view.triangles + pixel, triangles);
}

void write_images(const RasterView& given, const Window& window, const RasterScratch& scratch) {
    constexpr std::size_t lead = 3;
    const RasterView view = given;
    const std::size_t columns = window.columns;
    for (std::size_t y = 0; y < window.rows; ++y) {
        const std::size_t first = window.first + y * window.stride;
        // A block's rows are too short and too many for the CPU to fetch them ahead by itself.
        if (y + lead < window.rows) {
            const std::size_t ahead = first + lead * window.stride;
            prefetch_words(view.depth + ahead, columns);
            prefetch_words(view.normals + 3 * ahead, 3 * columns);
            prefetch_words(view.occluders + ahead, columns);
            prefetch_words(view.triangles + ahead, columns);
        }
        std::size_t x = 0;
        for (; x + strip <= columns; x += strip) {
            write_strip(view, scratch, x * block_size + y * strip, first + x);
        }
        for (; x < columns; ++x) {
            const std::size_t at = (x - x % strip) * block_size + y * strip + x % strip;
            const Face& face = scratch.faces[scratch.face[at]];
            view.depth[first + x] = scratch.q[at];
            __builtin_memcpy(view.normals + 3 * (first + x), face.normal, sizeof face.normal);
            view.occluders[first + x] = face.occluder;
            view.triangles[first + x] = face.triangle;
        }
    }
}

[[gnu::noinline]] void draw_item(const RasterItem& item, const RasterView& view, Canvas& canvas) {
    ItemDrawer drawer(item, view, canvas);
    traverse_near_first(*item.tree, drawer);
}

void draw(const RasterItem* const* items, std::size_t count, const RasterView& view,
          const Window& window, RasterScratch& scratch, Block& block) {
    Canvas canvas(view, block, scratch);
    for (std::size_t i = 0; i < count; ++i) {
        draw_item(*items[i], view, canvas);
    }
    finish_depths(view, window, scratch, block);
    write_images(view, window, scratch);
}

bool draw_alone(const RasterItem& item, const RasterView& view, const Window& window,
                RasterScratch& scratch, Block& block) {
    Canvas canvas(view, block, scratch);
    draw_item(item, view, canvas);
    if (canvas.is_blank()) {
        return false;
    }
    finish_depths(view, window, scratch, block);
    write_images(view, window, scratch);
    return true;
}

} // namespace

const RasterKernels SHADOWVOL_KERNELS(raster_kernels){draw, draw_alone};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
