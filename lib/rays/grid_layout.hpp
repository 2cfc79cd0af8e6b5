#pragma once

// What passing a mesh over a grid of receivers takes. Like mesh/layout.hpp, this header holds no
// function whose wide copy the linker might keep.

#include "bvh/layout.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {

/// Takes a mesh's points, less `anchor`, to a grid's space. The rows give a w, b w, z and w.
struct GridProjection {
    float anchor[3];
    float rows[4][4];
};

/// One worker's space for a grid of up to `most` receivers. The first three of their `field_count`
/// coordinates are a, b and z.
template <int field_count, std::size_t most>
struct alignas(64) GridScratch {
    static constexpr int fields = field_count;
    static constexpr std::size_t capacity = most + lanes;

    float found[fields][capacity];
    float sorted[fields][capacity];
    std::int32_t place[capacity];  ///< Of each that was found: where it was sorted to.
    std::int32_t starts[capacity]; ///< Of each cell's receivers.
};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
