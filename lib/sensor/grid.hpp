#pragma once

// For kernels: places in a square of 8 by 8.

#include "sensor/layout.hpp"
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

/// The flags of the parts from `first` on, one bit a lane.
static inline std::uint32_t flags_from(std::uint64_t flags, std::size_t first) {
    return static_cast<std::uint32_t>(flags >> first) & ((1U << width) - 1);
}

} // namespace shadowvol::detail::sensing
