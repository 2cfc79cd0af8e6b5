#pragma once

// For count_kernels.cpp: finds the count of a whole tile or block that no side cuts, without
// reading its pixels. Such a square is *settled*.

#include "hard_shadows/cell_counter.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

/// On the line through the eye and the light, x is 0 and the angle is undefined. A pixel's x is
/// raised to this, which is below the rounding of its ray.
constexpr float least_pixel_x = 1e-6F;

/// A linear form's error, as a share of the sum of its terms' sizes: 32 roundings of a float.
constexpr float form_error = 0x1p-19F;
/// Where x is under this share of its terms, dividing by it has no useful error bound.
constexpr float least_sure_x = 0x1p-12F;

/// With this few, sides are likely to be long, so they are clipped to a box before it is compared.
constexpr std::size_t few_sides = 8;

/// One of the wedge's forms at a pixel, less the term in q.
template <class Value>
Value form_at(const float* row, Value x, Value y) {
    return x * row[0] + y * row[1] + row[3];
}

/// Bounds the coordinates that the pixels of some squares would get, rounding included. `x` and `y`
/// are their first pixels. A quotient of linear forms is extreme at a corner.
inline EpipolarBoxes bound_squares(const Wedge& wedge, float size, Floats x, Floats y,
                                   Floats least_q, Floats most_q) {
    const auto& rows = wedge.from_screen;
    const float last = size - 1.0F;
    const Floats endless = all(__builtin_inff());
    const Floats from_q[2] = {least_q * rows[3][2], most_q * rows[3][2]};
    EpipolarBoxes boxes{{endless, endless, endless}, {-endless, -endless, -endless}};
    auto& [low, high] = boxes;
    Floats least_x = endless;
    for (int corner = 0; corner < 4; ++corner) {
        const auto form = [&](int k) {
            return form_at(rows[k], corner % 2 == 0 ? x : x + last, corner < 2 ? y : y + last);
        };
        least_x = min(form(0), least_x);
        const Floats inverse = 1.0F / form(0);
        for (int k = 0; k < 3; ++k) {
            const Floats own = form(k + 1);
            low[k] = min((k < 2 ? own : own + min(from_q[0], from_q[1])) * inverse, low[k]);
            high[k] = max((k < 2 ? own : own + max(from_q[0], from_q[1])) * inverse, high[k]);
        }
    }
    Floats terms[4]; // A form's rounding goes by the size of these.
    for (int k = 0; k < 4; ++k) {
        terms[k] = (abs(x) + last) * __builtin_fabsf(rows[k][0]) +
                   (abs(y) + last) * __builtin_fabsf(rows[k][1]) + __builtin_fabsf(rows[k][3]);
    }
    terms[3] += max(abs(from_q[0]), abs(from_q[1]));
    const Floats scale = form_error / least_x;
    for (int k = 0; k < 3; ++k) {
        const Floats error = scale * (terms[k + 1] + terms[0] * max(abs(low[k]), abs(high[k])));
        const Ints known = (least_x > least_pixel_x + least_sure_x * terms[0]) & (error < endless);
        low[k] = known ? low[k] - error : -endless;
        high[k] = known ? high[k] + error : endless;
    }
    return boxes;
}

/// Sets of boxes whose pixels all have one answer.
struct Settled {
    std::uint32_t lit, dark;
};

/// Settles those of the `asked` boxes that every side either misses or passes. `sides` must hold
/// all that can add to them.
template <class List>
Settled settle(const Wedge& wedge, const EpipolarBox& shadow, const List& sides,
               EpipolarBoxes boxes, std::uint32_t asked) {
    auto& [low, high] = boxes;
    Ints within = all(-1); // Pixels outside the shadow's box are not this wedge's to darken.
    for (int k = 0; k < 3; ++k) {
        within &= (low[k] >= shadow.low[k]) & (high[k] <= shadow.high[k]);
        low[k] = max(low[k], all(shadow.low[k]));
        high[k] = min(high[k], all(shadow.high[k]));
    }
    const Floats error_bound = end_error_bound(wedge.edge_angle, boxes.most_stretch());
    Floats counts{};
    for (std::size_t i = 0; i < sides.count && asked != 0; ++i) {
        const Segments side(sides, [&](const float* values) { return all(values[i]); });
        auto [matters, passed] = box_overlap(side, boxes, error_bound);
        if (sides.count <= few_sides) {
            const ClippedOverlap close(side, boxes, wedge.edge_angle);
            matters &= close.matters | passed;
            passed |= close.passed;
        }
        asked &= ~bits(matters & ~passed);
        counts += (matters & (side.from <= low[0])) ? all(sides.field[List::weight][i]) : Floats{};
    }
    const Ints dark = to_ints(counts) + wedge.eye_count > 0;
    return {asked & ~bits(dark), asked & bits(dark & within)};
}

inline void bound_tiles(const CountJob& job, CountScratch::TileBoxes& boxes) {
    // Each tile's x, y and range of q are first laid out in `boxes`, padded to a whole register.
    for (std::size_t t = 0; t < job.tile_count + width; ++t) {
        const CountTile& tile = job.tiles[t < job.tile_count ? t : 0];
        boxes.low[0][t] = boxes.high[0][t] = tile.x;
        boxes.low[1][t] = boxes.high[1][t] = tile.y;
        boxes.low[2][t] = tile.least_q;
        boxes.high[2][t] = tile.most_q;
    }
    const Wedge wedge = *job.wedge;
    for (std::size_t t = 0; t < job.tile_count; t += width) {
        const EpipolarBoxes found =
            bound_squares(wedge, tile_size, load(boxes.low[0] + t), load(boxes.low[1] + t),
                          load(boxes.low[2] + t), load(boxes.high[2] + t));
        for (int k = 0; k < 3; ++k) {
            store(boxes.low[k] + t, found.low[k]);
            store(boxes.high[k] + t, found.high[k]);
        }
    }
}

/// The box around some tiles, clipped to the job's shadow.
inline EpipolarBox box_around(const CountJob& job, const CountScratch::TileBoxes& boxes,
                              std::size_t first, std::size_t end) {
    EpipolarBox box; // NOLINT(*-member-init)
    for (int k = 0; k < 3; ++k) {
        Floats low = all(__builtin_inff());
        Floats high = -low;
        for (std::size_t t = first; t < end; t += width) {
            const Ints own = lane_numbers() < static_cast<std::int32_t>(end - t);
            low = own ? min(load(boxes.low[k] + t), low) : low;
            high = own ? max(load(boxes.high[k] + t), high) : high;
        }
        box.low[k] = lowest(max(low, all(job.shadow.low[k])));
        box.high[k] = highest(min(high, all(job.shadow.high[k])));
    }
    return box;
}

/// Sets `dark` for each of a cell's tiles that can be settled, and clears its `asked`.
inline void settle_tiles(const CountJob& job, const CountScratch::TileBoxes& all_boxes,
                         const PixelCell& cell, const NearbySides& sides) {
    for (std::size_t t = cell.first_tile; t < cell.end_tile; t += width) {
        EpipolarBoxes boxes; // NOLINT(*-member-init)
        for (int k = 0; k < 3; ++k) {
            boxes.low[k] = load(all_boxes.low[k] + t);
            boxes.high[k] = load(all_boxes.high[k] + t);
        }
        const Settled settled =
            settle(*job.wedge, job.shadow, sides, boxes,
                   bits(lane_numbers() < static_cast<std::int32_t>(cell.end_tile - t)));
        for (std::uint32_t rest = settled.lit | settled.dark; rest != 0;) {
            const std::uint32_t i = pop(rest);
            CountTile& tile = job.tiles[t + i];
            tile.dark = (settled.dark >> i & 1U) != 0 ? tile.asked : 0;
            tile.asked = 0;
        }
    }
}

} // namespace
} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
