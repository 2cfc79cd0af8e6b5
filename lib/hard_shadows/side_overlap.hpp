#pragma once

// For count_kernels.cpp: what sides do to boxes in epipolar space. The lanes are either many sides
// and one box, or one side and many boxes.

#include "hard_shadows/count_kernels.hpp"
#include "raster/grid.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

/// Slopes are scaled by this, four roundings short of 1, so that no value that is interpolated
/// along a side can round to beyond its ends.
constexpr float slope_shortfall = 1.0F - 0x1p-21F;

/// The coordinates are tangents, so one radian spans more of u away from zero. This bounds how
/// much.
inline Floats stretch(Floats angle, Floats u) {
    return max(max(abs(angle), abs(u)), all(1.0F));
}

/// How far beyond a side's ends, in u, a ray may be and still pass within `edge_angle` of it.
inline Floats end_error_bound(float edge_angle, Floats stretched) {
    return 2.0F * edge_angle * stretched * stretched;
}

struct EpipolarBoxes {
    static EpipolarBoxes of(const EpipolarBox& box) {
        return {{all(box.low[0]), all(box.low[1]), all(box.low[2])},
                {all(box.high[0]), all(box.high[1]), all(box.high[2])}};
    }

    [[nodiscard]] Floats most_stretch() const {
        return max(stretch(low[0], low[1]), stretch(high[0], high[1]));
    }

    Floats low[3], high[3];
};

struct Segments {
    /// read(field) gives a register from one of a list's arrays.
    template <class List, class Read>
    Segments(const List& list, const Read& read)
        : from(read(list.field[List::from])),
          to(read(list.field[List::to])), u{read(list.field[List::u_from]),
                                            read(list.field[List::u_to])},
          v{read(list.field[List::v_from]), read(list.field[List::v_to])} {}

    Floats from, to, u[2], v[2];
};

struct SideOverlap {
    Ints matters; ///< The side may add to some point of the box, or make it unsure.
    Ints passed;  ///< It matters, and adds to every point that is within its angles.
};

/// Compares the box around each side, which is quick but leaves more to test. `error_bound` is the
/// end_error_bound() of the boxes.
inline SideOverlap box_overlap(const Segments& sides, const EpipolarBoxes& boxes,
                               Floats error_bound) {
    const auto& [from, to, u, v] = sides;
    const auto& [low, high] = boxes;
    const Ints matters = (from <= high[0]) & (to > low[0]) &
                         (max(u[0], u[1]) > low[1] - error_bound) & (min(v[0], v[1]) < high[2]);
    return {matters,
            matters & (min(u[0], u[1]) > high[1] + error_bound) & (max(v[0], v[1]) < low[2])};
}

/// Compares only the part of each side that is within the box's angles. They must have one in
/// common.
struct ClippedOverlap : SideOverlap {
    ClippedOverlap(const Segments& sides, const EpipolarBoxes& boxes, float edge_angle)
        : SideOverlap{}, has_end{sides.from > boxes.low[0], sides.to <= boxes.high[0]} {
        const auto& [low, high] = boxes;
        const Floats from = sides.from;
        const Floats rate = slope_shortfall / max(sides.to - from, all(least_angle_range));
        for (int k = 0; k < 2; ++k) {
            const Floats* ends = k == 0 ? sides.u : sides.v;
            slope[k] = (ends[1] - ends[0]) * rate;
            at[k][0] = has_end[0] ? ends[0] : ends[0] + (low[0] - from) * slope[k];
            at[k][1] = has_end[1] ? ends[1] : ends[0] + (high[0] - from) * slope[k];
        }
        error_bound = edge_angle * (abs(sides.u[0] - from * slope[0]) + abs(slope[0]) + 1.0F);
        margin = error_bound * boxes.most_stretch();
        matters = (from <= high[0]) & (max(at[0][0], at[0][1]) - low[1] > -margin) &
                  (min(at[1][0], at[1][1]) < high[2]);
        passed = matters & (min(at[0][0], at[0][1]) - high[1] > margin) &
                 (max(at[1][0], at[1][1]) < low[2]);
    }

    Ints has_end[2];            ///< Whether the first, or second, end is within the box's angles.
    Floats slope[2];            ///< Of u, and of v.
    Floats at[2][2];            ///< u and v at the two ends of that part.
    Floats error_bound, margin; ///< As in SideLines.
};

} // namespace
} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
