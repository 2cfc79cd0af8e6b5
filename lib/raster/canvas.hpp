#pragma once

// For raster_kernels.cpp: fills single triangles into one block's depth buffer.
//
// Coverage is by edge functions (Pineda, "A Parallel Algorithm for Polygon Rasterization", 1988). A
// large triangle's come from homogeneous corners, so that it needs no clipping (Olano and Greer,
// "Triangle Scan Conversion using 2D Homogeneous Coordinates", 1997).
//
// Nothing is snapped to a grid, because under a low sun a small error in a surface is a large one
// in its shadow. A pixel on an edge belongs to both triangles, so no crack opens between them.

#include "raster/grid.hpp"
#include "raster/raster_kernels.hpp"
#include "support/cancel.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

/// A register holds a patch of pixels that is this wide. See RasterScratch.
constexpr std::int32_t strip = 4;
constexpr std::int32_t patch_rows = width / strip;
constexpr std::int32_t last_pixel = block_size - 1;

/// A large triangle's edges are moved out by this many pixels. That is more than they or a small
/// neighbour's can round, so no crack opens between the two.
constexpr double edge_overlap = 0x1p-15;
/// An edge at the horizon has no direction on the screen. This share of its offset stands in for
/// one.
constexpr double least_edge_slope = 1e-9;
/// Rows are skipped only if they miss an edge by this many pixels, which is far over any rounding.
constexpr float row_margin = 0.01F;

/// Faces whose unit normals have a smaller product cross each other, and cannot lie in one plane.
constexpr float least_parallel = 0.995F;

/// How near to `q` another value must be to tie with it.
inline Floats margin_at(const TieMargin& ties, Floats q) {
    return abs(q) * min(abs(q) * ties.per_q + ties.share, all(TieMargin::most_share)) +
           ties.absolute;
}

/// Whether pixels are inside small triangles, and their q there. Corners are measured from the
/// pixel, so two triangles that share an edge get exactly opposite values for it.
struct Coverage {
    /// `dx` and `dy` lead from the pixel to each corner.
    template <class Value>
    Coverage(const Floats (&dx)[3], const Floats (&dy)[3], const Value (&corner_q)[3]) {
        const Floats a = dx[1] * dy[2] - dy[1] * dx[2];
        const Floats b = dx[2] * dy[0] - dy[2] * dx[0];
        const Floats c = dx[0] * dy[1] - dy[0] * dx[1];
        inside = (min(min(a, b), c) >= 0.0F) ^ (max(max(a, b), c) <= 0.0F);
        q = corner_q[0] +
            (b * (corner_q[1] - corner_q[0]) + c * (corner_q[2] - corner_q[0])) / (a + b + c);
    }

    Ints inside;
    Floats q;
};

/// A Span for each of sixteen boxes or triangles.
struct alignas(64) Spans {
    std::int32_t first[2][lanes];
    std::int32_t last[2][lanes];

    [[nodiscard]] Span operator[](std::size_t i) const {
        return {first[0][i], last[0][i], first[1][i], last[1][i]};
    }

    /// Sets one axis to the pixels of `area` from `low` to `high`, which are measured from the
    /// block's first. Returns which lanes have any.
    Ints set(int axis, std::size_t lane, Floats low, Floats high, const Span& area) {
        constexpr float size = block_size;
        constexpr float sum_error = 0x1p-14F; // Eight roundings of a number up to `size`.
        const Floats least = to_floats(all(axis == 0 ? area.left : area.bottom));
        const Floats most = to_floats(all(axis == 0 ? area.right : area.top));
        const Ints from = static_cast<std::int32_t>(block_size) -
                          to_ints((size + sum_error) - min(max(low, least), all(size)));
        const Ints to = to_ints(min(max(high, all(-1.0F)), most) + (1.0F + sum_error)) - 1;
        store(first[axis] + lane, from);
        store(last[axis] + lane, to);
        return from <= to;
    }
};

/// A leaf's triangles on the screen: by corner, then triangle.
struct alignas(64) Projected {
    float x[3][lanes];
    float y[3][lanes];
    float q[3][lanes];
    float margin[lanes]; ///< For ties.
    Spans spans;
};

/// The depth buffer of one job, and the face that each pixel shows.
///
/// A fill leaves alone the pixels where its depth ties. If there are any, it goes over the triangle
/// again and asks which face is on top. The nearest depth is kept either way, so that shadows do
/// not depend on the answer.
class Canvas {
public:
    /// The most pixels in the span of a triangle for fill_tiny().
    static constexpr std::int32_t tiny_area = 16;

    Canvas(const RasterView& view, const RasterJob& job, const Block& block, RasterScratch& scratch)
        : view_(view), ties_(job.ties), scratch_(scratch), x_(block.x), y_(block.y) {
        scratch.faces[0] = {{0.0F, 0.0F, 0.0F}, ~0U, ~0U, {}};
        const float least = view.perspective ? 0.0F : -__builtin_inff();
        for (std::int32_t x = job.area.left; x <= job.area.right; x += strip) {
            for (std::int32_t y = job.area.bottom; y <= job.area.top; y += patch_rows) {
                store(scratch.q + place(x, y), max(plane_at(view.far, x, y), all(least)));
                store(scratch.face + place(x, y), Ints{});
            }
        }
    }

    [[nodiscard]] float x() const { return x_; }
    [[nodiscard]] float y() const { return y_; }

    static std::size_t place(std::int32_t x, std::int32_t y) {
        return static_cast<std::size_t>(x) * block_size + static_cast<std::size_t>(y) * strip;
    }

    /// Makes room for a leaf's faces, by forgetting those that others have since covered.
    void begin_leaf() {
        if (++leaves_ % leaves_per_check == 0) {
            check_cancelled();
        }
        if (faces_ + 2 * lanes < 2 * RasterScratch::pixels) {
            return;
        }
        __builtin_memset(scratch_.renumbered, 0, sizeof scratch_.renumbered);
        for (const std::int32_t face : scratch_.face) {
            scratch_.renumbered[face] = 1;
        }
        scratch_.renumbered[0] = 0;
        const std::uint32_t before = faces_;
        faces_ = 1;
        for (std::uint32_t face = 1; face < before; ++face) {
            if (scratch_.renumbered[face] != 0) {
                scratch_.faces[faces_] = scratch_.faces[face];
                scratch_.renumbered[face] = static_cast<std::int32_t>(faces_++);
            }
        }
        for (std::int32_t& face : scratch_.face) {
            face = scratch_.renumbered[face];
        }
    }

    [[nodiscard]] bool is_blank() const { return faces_ == 1; }

    /// Whether any pixel of the span shows something further away than `q`.
    [[nodiscard]] bool any_behind(Span span, float q) const {
        for (std::int32_t left = span.left & -strip; left <= span.right; left += strip) {
            const Ints column = left + (lane_numbers() & 3);
            const Ints in_columns = (column >= span.left) & (column <= span.right);
            for (std::int32_t low = span.bottom & -patch_rows; low <= span.top; low += patch_rows) {
                const Ints row = low + (lane_numbers() >> 2);
                if (bits((load(scratch_.q + place(left, low)) < q) & in_columns &
                         (row >= span.bottom) & (row <= span.top)) != 0) {
                    return true;
                }
            }
        }
        return false;
    }

    /// Some of a leaf's triangles, a lane to each. All step through their own spans together.
    /// face_of(lane) is called for those that win a pixel. Returns those that tied, which must be
    /// given to fill_small().
    template <class FaceOf>
    std::uint32_t fill_tiny(const Projected& triangles, std::uint32_t pending,
                            const FaceOf& face_of) {
        const Spans& spans = triangles.spans;
        Fragments found; // NOLINT(*-member-init)
        std::size_t total = 0;
        alignas(64) std::int32_t next[2][lanes];
        __builtin_memcpy(next, spans.first, sizeof next);
        while (pending != 0) {
            for (std::size_t lane = 0; lane < lanes; lane += width) {
                if (flags_from(pending, lane) == 0) {
                    continue;
                }
                const Ints column = load(next[0] + lane);
                const Ints row = load(next[1] + lane);
                const auto from = [&](const float(&corner)[3][lanes], Floats origin) {
                    return CornerOffsets{{load(corner[0] + lane) - origin,
                                          load(corner[1] + lane) - origin,
                                          load(corner[2] + lane) - origin}};
                };
                const Coverage pixel(from(triangles.x, x_ + to_floats(column)).at,
                                     from(triangles.y, y_ + to_floats(row)).at,
                                     from(triangles.q, Floats{}).at);
                const std::uint32_t keep = bits(pixel.inside) & pending >> lane;
                const Ints at = (column >> 2 << 8) + (row << 2) + (column & 3);
                store(found.q + total, packed(keep, pixel.q));
                store(found.word + total,
                      packed(keep, (at << 4) + lane_numbers() + static_cast<std::int32_t>(lane)));
                total += count(keep);

                const Ints wraps = column >= load(spans.last[0] + lane);
                store(next[0] + lane, wraps ? load(spans.first[0] + lane) : column + 1);
                store(next[1] + lane, row - wraps);
                pending &= ~(bits(row - wraps > load(spans.last[1] + lane)) << lane);
            }
        }
        std::uint32_t tied = 0;
        for (std::uint32_t won = plot(found, total, triangles.margin, tied); won != 0;) {
            scratch_.faces[faces_++] = face_of(pop(won));
        }
        return tied;
    }

    /// A triangle whose corners are all near the block.
    void fill_small(const VisibleFace& face, const float (&x)[3], const float (&y)[3],
                    const float (&q)[3], Span span, float margin) {
        fill(face, margin, [&](const auto& plot) { scan_small(x, y, q, span, plot); });
    }

    /// Any triangle, from its corners (x, y, q, weight) in screen space. It may reach behind the
    /// eye. Its edges are those of the `rounded` corners, but not its depth: rounding a corner at
    /// the horizon would move a huge floor by millimetres.
    void fill_large(const VisibleFace& face, const double (&exact)[3][4],
                    const double (&rounded)[3][4], Span span, float margin) {
        const Edges inner(exact, x_, y_);
        const Edges outer(rounded, x_, y_);
        if (inner.volume == 0.0 || outer.volume == 0.0) {
            return;
        }
        double nearness[3] = {};
        float sides[3][3];
        for (int i = 0; i < 3; ++i) {
            const double* edge = outer.plane[i];
            const double across = __builtin_fabs(edge[0]) + __builtin_fabs(edge[1]);
            const double scale = __builtin_copysign(1.0, outer.volume) /
                                 (across + least_edge_slope * __builtin_fabs(edge[2]));
            for (int k = 0; k < 3; ++k) {
                nearness[k] += inner.plane[i][k] * (exact[i][2] / inner.volume);

                sides[i][k] = static_cast<float>(edge[k] * scale + (k == 2 ? edge_overlap : 0.0));
            }
        }
        // The part in this span may be much further away than the nearest corner.
        const double nearest = nearness[0] * (nearness[0] > 0.0 ? span.right : span.left) +
                               nearness[1] * (nearness[1] > 0.0 ? span.top : span.bottom) +
                               nearness[2];
        if (view_.perspective) {
            margin = min(margin_at(ties_, all(static_cast<float>(nearest)))[0], margin);
        }
        fill(face, margin, [&](const auto& plot) { scan_planes(sides, nearness, span, plot); });
    }

private:
    /// The planes through the eye and a triangle's edges, measured from the pixel (x, y).
    struct Edges {
        Edges(const double (&corner)[3][4], double x, double y) {
            for (int i = 0; i < 3; ++i) {
                const double* a = corner[(i + 1) % 3];
                const double* b = corner[(i + 2) % 3];
                plane[i][0] = a[1] * b[3] - a[3] * b[1];
                plane[i][1] = a[3] * b[0] - a[0] * b[3];
                plane[i][2] = a[0] * b[1] - a[1] * b[0];
            }
            volume = corner[0][0] * plane[0][0] + corner[0][1] * plane[0][1] +
                     corner[0][3] * plane[0][2];
            for (double* edge : plane) {
                edge[2] += edge[0] * x + edge[1] * y;
            }
        }

        double plane[3][3];
        double volume;
    };

    struct CornerOffsets {
        Floats at[3];
    };

    struct Fragments {
        float q[(tiny_area + 1) * lanes];
        std::int32_t word[(tiny_area + 1) * lanes]; ///< The pixel's place << 4 | the lane.
    };

    /// Returns the lanes that won a pixel. Their faces are numbered from `faces_` on.
    std::uint32_t plot(Fragments& fragments, std::size_t total, const float* margins,
                       std::uint32_t& tied) {
        std::uint32_t won = 0;
        std::size_t winners = 0;
        for (std::size_t i = 0; i < total; ++i) {
            const std::int32_t word = fragments.word[i];
            const float before = scratch_.q[word >> 4];
            if (__builtin_expect(__builtin_fabsf(fragments.q[i] - before) <= margins[word & 15],
                                 0)) {
                tied |= 1U << (word & 15);
                continue;
            }
            const auto wins = static_cast<std::uint32_t>(fragments.q[i] > before);
            scratch_.q[word >> 4] = max(all(fragments.q[i]), all(before))[0];
            fragments.word[winners] = word;
            winners += wins;
            won |= wins << (word & 15);
        }
        for (std::size_t i = 0; i < winners; ++i) {
            const std::int32_t word = fragments.word[i];
            scratch_.face[word >> 4] =
                static_cast<std::int32_t>(faces_ + count(won & ((1U << (word & 15)) - 1)));
        }
        return won;
    }

    [[nodiscard]] Floats plane_at(const float* plane, std::int32_t x, std::int32_t y) const {
        return (x_ + to_floats(x + (lane_numbers() & 3))) * plane[0] +
               (y_ + to_floats(y + (lane_numbers() >> 2))) * plane[1] + plane[2];
    }

    /// scan(plot) calls plot(place, inside, q) for each register of pixels that the face may cover.
    template <class Scan>
    void fill(const VisibleFace& face, float margin, const Scan& scan) {
        const Ints own = all(static_cast<std::int32_t>(faces_));
        float* const depths = scratch_.q;
        std::int32_t* const faces = scratch_.face;
        Ints won{};
        Ints tied{};
        scan([&](std::size_t at, Ints inside, Floats q) {
            const Floats before = load(depths + at);
            const Floats gap = q - before;
            const Ints wins = inside & (gap > margin);
            store(depths + at, wins ? q : before);
            store(faces + at, wins ? own : load(faces + at));
            won |= wins;
            tied |= inside & (abs(gap) <= margin);
        });
        bool shown = bits(won) != 0;
        if (__builtin_expect(bits(tied) != 0, 0)) {
            shown = break_ties(face, margin, scan) || shown;
        }
        if (shown) {
            scratch_.faces[faces_++] = face;
        }
    }

    /// Returns whether the face won any of the pixels where it tied.
    template <class Scan>
    [[gnu::noinline]] bool break_ties(const VisibleFace& face, float margin, const Scan& scan) {
        const auto own = static_cast<std::int32_t>(faces_);
        std::int32_t last = 0; // The last face that it was compared with, and the result.
        Stacking stacking = Stacking::apart;
        Ints won{};
        scan([&](std::size_t at, Ints inside, Floats q) {
            const Floats before = load(scratch_.q + at);
            const Ints others = load(scratch_.face + at);
            const Ints tied = inside & (abs(q - before) <= margin) & (others != own);
            const Ints nearer = tied & (q > before);
            Ints shown = nearer;
            for (std::uint32_t left = bits(tied); left != 0;) {
                if (const std::int32_t other = others[__builtin_ctz(left)]; other != last) {
                    last = other;
                    stacking = compare(face, scratch_.faces[other]);
                }
                const Ints same = tied & (others == last);
                left &= ~bits(same);
                if (stacking != Stacking::apart) {
                    shown = stacking == Stacking::above ? shown | same : shown & ~same;
                }
            }
            store(scratch_.q + at, nearer ? q : before);
            store(scratch_.face + at, shown ? all(own) : others);
            won |= shown;
        });
        return bits(won) != 0;
    }

    /// The sky's normal is zero, so it is apart from every face.
    [[nodiscard]] Stacking compare(const VisibleFace& a, const VisibleFace& b) const {
        const float cosine =
            a.normal[0] * b.normal[0] + a.normal[1] * b.normal[1] + a.normal[2] * b.normal[2];
        return view_.depth != nullptr && __builtin_fabsf(cosine) >= least_parallel
                   ? stacking_of(a.source, b.source)
                   : Stacking::apart;
    }

    template <class Plot>
    void scan_small(const float (&x)[3], const float (&y)[3], const float (&q)[3], Span span,
                    const Plot& plot) const {
        for (std::int32_t left = span.left & -strip; left <= span.right; left += strip) {
            const Ints column = left + (lane_numbers() & 3);
            const Ints in_columns = (column >= span.left) & (column <= span.right);
            const Floats px = x_ + to_floats(column);
            const Floats dx[3] = {x[0] - px, x[1] - px, x[2] - px};
            for (std::int32_t low = span.bottom & -patch_rows; low <= span.top; low += patch_rows) {
                const Ints row = low + (lane_numbers() >> 2);
                const Floats py = y_ + to_floats(row);
                const Coverage pixels(dx, {y[0] - py, y[1] - py, y[2] - py}, q);
                plot(place(left, low),
                     pixels.inside & in_columns & (row >= span.bottom) & (row <= span.top),
                     pixels.q);
            }
        }
    }

    /// Narrows a span's rows to those in which one strip may be inside all three sides.
    static Span rows_inside(const float (&sides)[3][3], std::int32_t left, Span span) {
        auto bottom = static_cast<float>(span.bottom);
        auto top = static_cast<float>(span.top);
        for (const float* side : sides) {
            const float most =
                side[0] * static_cast<float>(left + (side[0] > 0.0F ? strip - 1 : 0)) + side[2] +
                row_margin;
            if (!(most + side[1] * (side[1] > 0.0F ? top : bottom) >= 0.0F)) {
                return {0, 0, 0, -1};
            }
            bottom = most + side[1] * bottom < 0.0F ? -most / side[1] : bottom;
            top = most + side[1] * top < 0.0F ? -most / side[1] : top;
        }
        return {span.left, span.right, static_cast<std::int32_t>(bottom),
                static_cast<std::int32_t>(top)};
    }

    template <class Plot>
    void scan_planes(const float (&sides)[3][3], const double (&nearness)[3], Span whole,
                     const Plot& plot) const {
        for (std::int32_t left = whole.left & -strip; left <= whole.right; left += strip) {
            const Span span = rows_inside(sides, left, whole);
            const Ints column = left + (lane_numbers() & 3);
            const Ints in_columns = (column >= span.left) & (column <= span.right);
            const Floats px = to_floats(column);
            const Floats start[3] = {px * sides[0][0] + sides[0][2], px * sides[1][0] + sides[1][2],
                                     px * sides[2][0] + sides[2][2]};
            // A thin triangle's q can be steep, so it is measured from a pixel close to it.
            const Floats first_q =
                to_floats(column - left) * static_cast<float>(nearness[0]) +
                static_cast<float>(nearness[0] * left + nearness[1] * span.bottom + nearness[2]);
            for (std::int32_t low = span.bottom & -patch_rows; low <= span.top; low += patch_rows) {
                const Ints row = low + (lane_numbers() >> 2);
                const Floats py = to_floats(row);
                const Floats q =
                    first_q + to_floats(row - span.bottom) * static_cast<float>(nearness[1]);
                const Floats least =
                    min(min(start[0] + py * sides[0][1], start[1] + py * sides[1][1]),
                        start[2] + py * sides[2][1]);
                const Ints inside = (least >= 0.0F) & (q <= plane_at(view_.near, left, low)) &
                                    in_columns & (row >= span.bottom) & (row <= span.top);
                plot(place(left, low), inside, q);
            }
        }
    }

    const RasterView view_;
    const TieMargin ties_;
    RasterScratch& scratch_;
    float x_;
    float y_;
    std::uint32_t faces_ = 1;
    std::uint32_t leaves_ = 0;
};

} // namespace
} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
