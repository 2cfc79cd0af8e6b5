#pragma once

// For kernels: places in a square of 8 by 8, and among the sixteen boxes of a node.

#include "mesh/layout.hpp"
#include "raster/layout.hpp"
#include "simd/wide.hpp"

namespace shadowvol::detail::sensing {

using namespace wide;

/// The columns of the parts from `first` on.
static inline Floats columns_from(std::size_t first) {
    return to_floats((lane_numbers() + static_cast<std::int32_t>(first)) & 7);
}

static inline Floats rows_from(std::size_t first) {
    return to_floats((lane_numbers() + static_cast<std::int32_t>(first)) >> 3);
}

/// Lists the lanes in `found` by ascending key, and returns how many there are. Their keys must
/// differ, and be below those of the other lanes.
static inline std::size_t rank_lanes(const std::int32_t* keys, std::uint32_t found,
                                     std::uint32_t* order) {
    for (std::uint32_t rest = found; rest != 0;) {
        const std::uint32_t i = pop(rest);
        std::uint32_t lower = 0;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            lower |= bits(load(keys + lane) < keys[i]) << lane;
        }
        order[count(lower)] = i;
    }
    return count(found);
}

} // namespace shadowvol::detail::sensing
