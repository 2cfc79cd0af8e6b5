#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace shadowvol::detail {

/// An edge, as the quantised 4D box around its two planes.
struct PlaneKey {
    std::array<std::int16_t, 8> box; ///< The low corner, then the high one.
    std::uint32_t link;
};

/// Orders the keys so that every aligned run of 16, 256, 4,096... has a small box around it.
void sort_by_planes(std::span<PlaneKey> keys);

} // namespace shadowvol::detail
