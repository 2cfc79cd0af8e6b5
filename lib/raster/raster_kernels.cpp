// Finds the surfaces in one bin. Each occluder's tree is walked from near to far, past the boxes
// that are outside the bin, between its pixels or hidden. Leaves are projected sixteen
// triangles at a time. Most small triangles cover no pixel's centre, and go no further.

#include "bvh/traversal.hpp"
#include "raster/canvas.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace {

/// A triangle wider or taller than this is filled from planes, which is quicker for many pixels.
constexpr float small_triangle = 32.0F;
/// The rounding of a linear form over a box, as a share of its reach: sixteen of a float's.
constexpr float reach_error = 0x1p-20F;
/// The same for the q of a triangle in the box, which has been through a division and an
/// interpolation.
constexpr float nearness_error = 0x1p-18F;
/// A box whose nearest weight is under this share of its furthest is taken to reach the eye's
/// plane. Dividing by that weight would magnify its rounding too much.
constexpr float least_weight_share = 0x1p-8F;
/// A pixel coordinate that is beyond any image.
constexpr float off_screen = 1e9F;
/// A box is tested against its pixels' rays if its span's last pixel is within this many steps of
/// the first.
constexpr std::int32_t few_steps = 2;

class ItemDrawer {
public:
    ItemDrawer(const RasterItem& item, const RasterView& view, const RasterJob& job, Canvas& canvas)
        : item_(item), view_(view), area_(job.area), ties_(job.ties),
          canvas_(canvas), middle_{0.5F * static_cast<float>(area_.left + area_.right),
                                   0.5F * static_cast<float>(area_.bottom + area_.top)},
          half_{0.5F * static_cast<float>(area_.right + 1 - area_.left),
                0.5F * static_cast<float>(area_.top + 1 - area_.bottom)} {
        const auto& rows = item.screen_from_anchor;
        for (int k = 0; k < 4; ++k) {
            for (int row = 0; row < 4; ++row) {
                matrix_[row][k] = static_cast<float>(rows[row][k]);
            }
            for (int axis = 0; axis < 2; ++axis) {
                const double middle = (axis == 0 ? canvas.x() : canvas.y()) + double{middle_[axis]};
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
        if (node.child[lane] == 0) {
            return 0; // Unused lanes come last.
        }
        const float error = view_.box_error;
        Floats centres[2];
        const FormRange weight = range_of(matrix_[3], node, lane);
        const Floats least = weight.middle - weight.reach * (1.0F + reach_error);
        const Floats most = weight.middle + weight.reach;
        const Ints ahead = least > least_weight_share * most;
        const Floats scale[2] = {1.0F / least, 1.0F / most};
        Ints covers = most > 0.0F;
        for (int axis = 0; axis < 2; ++axis) {
            const float middle = middle_[axis];
            const FormRange at = range_of(from_middle_[axis], node, lane);
            centres[axis] = at.middle;
            const Floats low = at.middle - at.reach;
            const Floats high = at.middle + at.reach;
            covers &= (max(low, -high) <= half_[axis] * most) &
                      boxes.spans.set(
                          axis, lane,
                          ahead ? min(low * scale[0], low * scale[1]) + (middle - error) : Floats{},
                          ahead ? max(high * scale[0], high * scale[1]) + (middle + error)
                                : all(off_screen),
                          area_);
        }
        const auto steps = [&](int axis) {
            return load(boxes.spans.last[axis] + lane) - load(boxes.spans.first[axis] + lane);
        };
        if (const Ints few = covers & ahead & (steps(0) + steps(1) <= few_steps); bits(few) != 0) {
            covers &= ~(few & misses_pixels(node, lane, boxes.spans, centres, weight.middle, most));
        }
        Floats nearest = ahead ? scale[0] : all(__builtin_inff());
        distance = weight.middle;
        if (!view_.perspective) {
            const FormRange q = range_of(matrix_[2], node, lane);
            nearest = q.middle + q.reach;
            distance = -q.middle;
        }
        store(boxes.nearest + lane,
              nearest + (abs(nearest) * nearness_error + margin_at(ties_, nearest)));
        return bits(covers);
    }

    [[nodiscard]] bool enters(const Boxes& boxes, std::size_t i) const {
        return canvas_.any_behind(boxes.spans[i], boxes.nearest[i]);
    }

    void visit(const Boxes& boxes, std::size_t i, std::size_t leaf) {
        if (enters(boxes, i)) {
            draw_leaf(leaf);
        }
    }

private:
    /// The values of a linear form over some boxes.
    struct FormRange {
        Floats middle, reach;
    };

    [[nodiscard]] FormRange range_of(const float* form, const BvhNode& node,
                                     std::size_t lane) const {
        FormRange range{all(form[3]), Floats{}};
        for (int axis = 0; axis < 3; ++axis) {
            range.middle += (load(node.centre[axis] + lane) - item_.anchor[axis]) * form[axis];
            range.reach += load(node.half[axis] + lane) * __builtin_fabsf(form[axis]);
        }
        return range;
    }

    /// Which boxes miss the rays of all the pixels in their spans. A box fills only about half of
    /// its rectangle on the screen, so where that holds a pixel or two, this often finds that it
    /// has none.
    ///
    /// It is the separating axis test. Two planes meet in the ray through the middle of a span, and
    /// for each of the box's axes, one blend of them is parallel to that axis. `centres` and
    /// `weight` are the x, y and weight of each box's centre, and `most` is its greatest weight.
    [[nodiscard]] Ints misses_pixels(const BvhNode& node, std::size_t lane, const Spans& spans,
                                     const Floats (&centres)[2], Floats weight, Floats most) const {
        Floats planes[2][3];
        Floats reaches[2][3]; // What each half axis of the box adds to each plane.
        Floats at_centre[2];
        Floats spread[2]; // What the span's other rays may add.
        for (int k = 0; k < 2; ++k) {
            const Floats first = to_floats(load(spans.first[k] + lane));
            const Floats half = 0.5F * (to_floats(load(spans.last[k] + lane)) - first);
            const Floats pixel = first + half - middle_[k];
            at_centre[k] = centres[k] - pixel * weight;
            spread[k] = (half + view_.box_error) * most;
            for (int axis = 0; axis < 3; ++axis) {
                planes[k][axis] = from_middle_[k][axis] - pixel * matrix_[3][axis];
                reaches[k][axis] = planes[k][axis] * load(node.half[axis] + lane);
            }
        }
        Ints misses{};
        for (int axis = 0; axis < 3; ++axis) {
            const Floats a = planes[1][axis];
            const Floats b = planes[0][axis];
            const auto reach = [&](int other) {
                return abs(a * reaches[0][other % 3] - b * reaches[1][other % 3]);
            };
            misses |=
                abs(a * at_centre[0] - b * at_centre[1]) >
                (reach(axis + 1) + reach(axis + 2)) + (abs(a) * spread[0] + abs(b) * spread[1]);
        }
        return misses;
    }

    /// Sets of a leaf's triangles.
    struct Sizes {
        std::uint32_t any; ///< Those that may cover a pixel.
        std::uint32_t tiny;
        std::uint32_t large;
        std::uint32_t anticlockwise; ///< On screen. It says nothing of large ones.
    };

    /// Projects one register of triangles.
    void project(const TriangleBlock& block, std::size_t lane, Sizes& sizes) {
        Floats x[3];
        Floats y[3];
        Floats nearest = all(-__builtin_inff());
        Floats furthest = -nearest;
        Ints all_ahead = all(-1);
        Ints any_ahead{};
        for (int c = 0; c < 3; ++c) {
            Floats point[3];
            for (int axis = 0; axis < 3; ++axis) {
                point[axis] = load(block.corner[c][axis] + lane) - item_.anchor[axis];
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
            furthest = min(furthest, q);
            all_ahead &= weight > 0.0F;
            any_ahead |= weight > 0.0F;
        }
        store(projected_.margin + lane,
              all_ahead ? margin_at(ties_, view_.perspective ? nearest : max(nearest, -furthest))
                        : all(__builtin_inff()));
        Spans& spans = projected_.spans;
        Ints covers = any_ahead;
        Ints small = all_ahead & (nearest < nearest_);
        for (int axis = 0; axis < 2; ++axis) {
            const Floats* at = axis == 0 ? x : y;
            const float first = axis == 0 ? canvas_.x() : canvas_.y();
            const Floats low = all_ahead ? min(min(at[0], at[1]), at[2]) - first : all(0.0F);
            const Floats high = all_ahead ? max(max(at[0], at[1]), at[2]) - first : all(off_screen);
            covers &= spans.set(axis, lane, low, high, area_);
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

    void find_normals(const TriangleBlock& block, std::size_t lane) {
        Floats edges[2][3];
        Floats to_eye[3];
        for (int axis = 0; axis < 3; ++axis) {
            const Floats first = load(block.corner[0][axis] + lane);
            to_eye[axis] = (item_.eye[axis] - (first - item_.anchor[axis]) * item_.eye[3]);
            for (int c = 0; c < 2; ++c) {
                edges[c][axis] =
                    (load(block.corner[c + 1][axis] + lane) - first) * item_.edge_scale;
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

    [[gnu::noinline]] void draw_large(std::size_t leaf, std::size_t lane, const VisibleFace& face) {
        const TriangleBlock& block = item_.tree->blocks[leaf];
        double corners[3][4];
        double rounded[3][4];
        for (int c = 0; c < 3; ++c) {
            double* corner = corners[c];
            for (int k = 0; k < 4; ++k) {
                const double* row = item_.screen_from_anchor[k];
                corner[k] = row[3];
                for (int axis = 0; axis < 3; ++axis) {
                    corner[k] +=
                        row[axis] * (double{block.corner[c][axis][lane]} - item_.anchor[axis]);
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
        if ((showing(leaf, turn > 0.0 ? ~0U : 0U) >> lane & 1U) != 0) {
            canvas_.fill_large(face, corners, rounded, projected_.spans[lane],
                               projected_.margin[lane]);
        }
    }

    [[gnu::flatten]] void draw_leaf(std::size_t index) {
        const TriangleBlock& block = item_.tree->blocks[index];
        const std::uint32_t* triangles = item_.tree->source_triangles + index * lanes;
        __builtin_prefetch(triangles);
        Sizes sizes{};
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            project(block, lane, sizes);
        }
        sizes.any &= showing(index, sizes.anticlockwise) | sizes.large;
        sizes.tiny &= sizes.any;
        if (sizes.any == 0) {
            return;
        }
        // Most leaves of a distant mesh win no pixel, and then need no normals.
        bool has_normals = false;
        const auto face_of = [&](std::uint32_t i) -> VisibleFace {
            for (std::size_t lane = 0; lane < lanes && !has_normals; lane += width) {
                find_normals(block, lane);
            }
            has_normals = true;
            return {{normal_[0][i], normal_[1][i], normal_[2][i]},
                    item_.occluder,
                    triangles[i],
                    {item_.instance, static_cast<std::uint32_t>(index * lanes + i)}};
        };
        canvas_.begin_leaf();
        const std::uint32_t tied = canvas_.fill_tiny(projected_, sizes.tiny, face_of);
        const auto& [x, y, q, margin, spans] = projected_;
        for (std::uint32_t rest = (sizes.any & ~sizes.tiny) | tied; rest != 0;) {
            const std::uint32_t i = pop(rest);
            const VisibleFace face = face_of(i);
            if ((sizes.large >> i & 1U) != 0) {
                draw_large(index, i, face);
            } else {
                canvas_.fill_small(face, {x[0][i], x[1][i], x[2][i]}, {y[0][i], y[1][i], y[2][i]},
                                   {q[0][i], q[1][i], q[2][i]}, spans[i], margin[i]);
            }
        }
    }

    const RasterItem item_;
    const RasterView& view_;
    const Span area_;
    const TieMargin ties_;
    Canvas& canvas_;
    const float middle_[2]; ///< Of the area, from the block's first pixel.
    const float half_[2];   ///< Half the area's size.
    float matrix_[4][4];
    float from_middle_[2][4]; ///< The first two rows, measured from `middle_`.
    float nearest_;           ///< No q below this is cut by the near plane, anywhere in the block.

    // The current leaf.
    Projected projected_;
    float normal_[3][lanes];
};

/// Copies the area's q to the block, with the depth bias, and turns the scratch copy into linear
/// depths.
void finish_depths(const RasterView& view, const Span& area, RasterScratch& scratch, Block& block) {
    for (std::int32_t x = area.left; x <= area.right; x += strip) {
        const Ints in_image = x + (lane_numbers() & 3) <= area.right;
        for (std::int32_t y = area.bottom; y <= area.top; y += patch_rows) {
            const std::size_t at = Canvas::place(x, y);
            const Floats q = load(scratch.q + at);
            const Ints present =
                (load(scratch.face + at) != 0) & in_image & (y + (lane_numbers() >> 2) <= area.top);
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
        const VisibleFace& face = scratch.faces[scratch.face[at + i]];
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

void write_images(const RasterView& given, const Window& window, const Span& area,
                  const RasterScratch& scratch) {
    constexpr std::size_t lead = 3;
    const RasterView view = given;
    const auto left = static_cast<std::size_t>(area.left);
    const auto columns = static_cast<std::size_t>(area.right) + 1;
    const auto rows = static_cast<std::size_t>(area.top) + 1;
    for (auto y = static_cast<std::size_t>(area.bottom); y < rows; ++y) {
        const std::size_t first = window.first + y * window.stride;
        // A block's rows are too short and too many for the CPU to fetch them ahead by itself.
        if (y + lead < rows) {
            const std::size_t ahead = first + left + lead * window.stride;
            prefetch_words(view.depth + ahead, columns - left);
            prefetch_words(view.normals + 3 * ahead, 3 * (columns - left));
            prefetch_words(view.occluders + ahead, columns - left);
            prefetch_words(view.triangles + ahead, columns - left);
        }
        std::size_t x = left;
        for (; x + strip <= columns; x += strip) {
            write_strip(view, scratch, x * block_size + y * strip, first + x);
        }
        for (; x < columns; ++x) {
            const std::size_t at = (x - x % strip) * block_size + y * strip + x % strip;
            const VisibleFace& face = scratch.faces[scratch.face[at]];
            view.depth[first + x] = scratch.q[at];
            __builtin_memcpy(view.normals + 3 * (first + x), face.normal, sizeof face.normal);
            view.occluders[first + x] = face.occluder;
            view.triangles[first + x] = face.triangle;
        }
    }
}

bool draw(const RasterJob& job, const RasterView& view, RasterScratch& scratch, Block& block) {
    Canvas canvas(view, job, block, scratch);
    for (std::size_t i = 0; i < job.item_count; ++i) {
        ItemDrawer drawer(*job.items[i], view, job, canvas);
        traverse_near_first(*job.items[i]->tree, drawer);
    }
    if (job.skips_blank && canvas.is_blank()) {
        return false;
    }
    finish_depths(view, job.area, scratch, block);
    if (view.depth != nullptr) {
        write_images(view, job.window, job.area, scratch);
    }
    return true;
}

} // namespace

const RasterKernels SHADOWVOL_KERNELS(raster_kernels){draw};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
