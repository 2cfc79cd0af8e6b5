#pragma once

// For raster_kernels.cpp: fills single triangles into one block's depth buffer.
//
// Nothing is snapped to a grid, because under a low sun a small error in a surface is a large one
// in its shadow. A pixel on an edge belongs to both triangles, so no crack opens between them.

#include "sensor/grid.hpp"
#include "sensor/raster_kernels.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

constexpr std::int32_t strip = 4;
constexpr std::int32_t patch_rows = width / strip;
constexpr std::int32_t last_pixel = block_size - 1;

/// Columns and rows of a block, both ends included.
struct Span {
    std::int32_t left, right, bottom, top;
};

class Canvas {
public:
    Canvas(const RasterView& view, const Block& block, RasterScratch& scratch)
        : view_(view), scratch_(scratch), x_(block.x), y_(block.y) {
        scratch.faces[0] = {{0.0F, 0.0F, 0.0F}, ~0U, ~0U};
        const float least = view.perspective ? 0.0F : -__builtin_inff();
        for (std::int32_t x = 0; x <= last_pixel; x += strip) {
            for (std::int32_t y = 0; y <= last_pixel; y += patch_rows) {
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

    /// Makes room for a cluster's faces, by forgetting those that others have since covered.
    void make_room() {
        if (faces_ + lanes < 2 * RasterScratch::pixels) {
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

    /// Where to describe the triangle that is filled next.
    Face& next_face() { return scratch_.faces[faces_]; }

    /// A triangle whose corners are all near the block. Edges are measured from the pixel, which
    /// gives two neighbours exactly opposite values.
    void fill_small(const float (&x)[3], const float (&y)[3], const float (&q)[3], Span span) {
        Ints won{};
        for (std::int32_t left = span.left & -strip; left <= span.right; left += strip) {
            const Ints column = left + (lane_numbers() & 3);
            const Ints in_columns = (column >= span.left) & (column <= span.right);
            const Floats px = x_ + to_floats(column);
            const Floats dx[3] = {x[0] - px, x[1] - px, x[2] - px};
            for (std::int32_t low = span.bottom & -patch_rows; low <= span.top; low += patch_rows) {
                const Ints row = low + (lane_numbers() >> 2);
                const Floats py = y_ + to_floats(row);
                const Floats dy[3] = {y[0] - py, y[1] - py, y[2] - py};
                const Floats a = dx[1] * dy[2] - dy[1] * dx[2];
                const Floats b = dx[2] * dy[0] - dy[2] * dx[0];
                const Floats c = dx[0] * dy[1] - dy[0] * dx[1];
                const Ints inside = ((min(min(a, b), c) >= 0.0F) ^ (max(max(a, b), c) <= 0.0F)) &
                                    in_columns & (row >= span.bottom) & (row <= span.top);
                won |= plot(place(left, low), inside,
                            q[0] + (b * (q[1] - q[0]) + c * (q[2] - q[0])) / (a + b + c));
            }
        }
        faces_ += bits(won) != 0 ? 1 : 0;
    }

    /// Any triangle, from its corners (x, y, q, weight) in screen space. It may reach behind the
    /// eye.
    void fill_large(const double (&corner)[3][4], Span span) {
        double edge[3][3];
        for (int i = 0; i < 3; ++i) {
            const double* a = corner[(i + 1) % 3];
            const double* b = corner[(i + 2) % 3];
            edge[i][0] = a[1] * b[3] - a[3] * b[1];
            edge[i][1] = a[3] * b[0] - a[0] * b[3];
            edge[i][2] = a[0] * b[1] - a[1] * b[0];
        }
        const double volume =
            corner[0][0] * edge[0][0] + corner[0][1] * edge[0][1] + corner[0][3] * edge[0][2];
        if (volume == 0.0) {
            return;
        }
        // From here on, planes are measured from the block's first pixel.
        double nearness[3] = {};
        float sides[3][3];
        for (int i = 0; i < 3; ++i) {
            edge[i][2] += edge[i][0] * x_ + edge[i][1] * y_;
            const double across = __builtin_fabs(edge[i][0]) + __builtin_fabs(edge[i][1]);
            const double scale =
                __builtin_copysign(1.0, volume) / (across + 1e-9 * __builtin_fabs(edge[i][2]));
            for (int k = 0; k < 3; ++k) {
                nearness[k] += edge[i][k] * (corner[i][2] / volume);
                // Moved out by more than the rounding here and in fill_small().
                sides[i][k] = static_cast<float>(edge[i][k] * scale + (k == 2 ? 0x1p-15 : 0.0));
            }
        }
        fill_planes(sides, nearness, span);
    }

private:
    [[nodiscard]] Floats plane_at(const float* plane, std::int32_t x, std::int32_t y) const {
        return (x_ + to_floats(x + (lane_numbers() & 3))) * plane[0] +
               (y_ + to_floats(y + (lane_numbers() >> 2))) * plane[1] + plane[2];
    }

    Ints plot(std::size_t at, Ints inside, Floats q) {
        const Floats before = load(scratch_.q + at);
        const Ints wins = inside & (q > before);
        store(scratch_.q + at, wins ? q : before);
        store(scratch_.face + at,
              wins ? all(static_cast<std::int32_t>(faces_)) : load(scratch_.face + at));
        return wins;
    }

    /// Narrows a span's rows to those in which one strip may be inside all three sides.
    static Span rows_inside(const float (&sides)[3][3], std::int32_t left, Span span) {
        auto bottom = static_cast<float>(span.bottom);
        auto top = static_cast<float>(span.top);
        for (const float* side : sides) {
            const float most =
                side[0] * static_cast<float>(left + (side[0] > 0.0F ? strip - 1 : 0)) + side[2] +
                0.01F;
            if (!(most + side[1] * (side[1] > 0.0F ? top : bottom) >= 0.0F)) {
                return {0, 0, 0, -1};
            }
            bottom = most + side[1] * bottom < 0.0F ? -most / side[1] : bottom;
            top = most + side[1] * top < 0.0F ? -most / side[1] : top;
        }
        return {span.left, span.right, static_cast<std::int32_t>(bottom),
                static_cast<std::int32_t>(top)};
    }

    void fill_planes(const float (&sides)[3][3], const double (&nearness)[3], Span whole) {
        Ints won{};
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
                won |= plot(place(left, low), inside, q);
            }
        }
        faces_ += bits(won) != 0 ? 1 : 0;
    }

    const RasterView view_;
    RasterScratch& scratch_;
    float x_;
    float y_;
    std::uint32_t faces_ = 1;
};

} // namespace
} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
