#pragma once

// Expands compact streams into the homogeneous layout.

#include "volume/lit_shape.hpp"

namespace shadowvol::detail {

inline Segment segment_of(const MeshData& mesh, std::uint32_t side) {
    const std::uint32_t* triangle = &mesh.triangles[3 * std::size_t{side >> side_triangle_shift}];
    // Two bits for each value of a side's corner and lit bits: the corner where it starts or ends.
    constexpr std::uint32_t starts = 0b00'10'10'01'01'00;
    constexpr std::uint32_t ends = 0b10'00'01'10'00'01;
    const std::uint32_t shift = 2 * (side & 7U);
    return {triangle[starts >> shift & 3U], triangle[ends >> shift & 3U]};
}

inline std::size_t vertices_per_side(const Vector4f& light) {
    return light.w() == 0.0F ? 3 : 4;
}

void expand_sides(const LitShape& lit, std::span<const std::uint32_t> sides, Vector4f* out);

/// Lengths of index lists.
struct CapCounts {
    std::size_t cap = 0;
    std::size_t boot = 0;
};

CapCounts count_caps(const LitShape& lit, const std::uint32_t* facing, WordRange words);

void expand_caps(const LitShape& lit, const std::uint32_t* facing, WordRange words,
                 std::uint32_t* cap, std::uint32_t* boot);

} // namespace shadowvol::detail
