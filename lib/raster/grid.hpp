#pragma once

// For kernels: places in a square of 8 by 8.

#include "mesh/layout.hpp"
#include "raster/layout.hpp"
#include "simd/wide.hpp"

namespace shadowvol::detail::sensing {

using namespace wide;

/// One job may meet all of a huge mesh, so it asks whether to stop after this many leaves. They
/// take some milliseconds at most.
constexpr std::uint32_t leaves_per_check = 256;

/// The columns of the parts from `first` on.
static inline Floats columns_from(std::size_t first) {
    return to_floats((lane_numbers() + static_cast<std::int32_t>(first)) & 7);
}

static inline Floats rows_from(std::size_t first) {
    return to_floats((lane_numbers() + static_cast<std::int32_t>(first)) >> 3);
}

} // namespace shadowvol::detail::sensing
