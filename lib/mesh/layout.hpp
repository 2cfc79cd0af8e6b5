#pragma once

// The structure-of-arrays data that the kernels read. They are compiled once per instruction set,
// so this header holds no function or template whose wide copy the linker might keep.

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {

constexpr std::uint32_t lanes = 16;

/// A side's word is triangle << 3 | corner << 1 | lit. It names the edge from that corner to the
/// next, which the side runs along backward if the triangle is lit.
constexpr std::uint32_t side_triangle_shift = 3;
constexpr std::uint32_t side_corner_shift = 1;

/// Sixteen planes, one row to a coefficient.
struct alignas(64) PlaneBlock {
    float row[4][lanes];
};

/// Sixteen edges with both their planes. Unused lanes are NaN, which compares false.
///
/// A search is bound by the bytes that it reads. So a rigid mesh's planes are all scaled to offsets
/// of one size, of which a leaf keeps only the signs.
struct alignas(64) Leaf {
    float normal[2][3][lanes];
    std::uint32_t side[lanes]; ///< On the first plane's triangle, plus the two bits below.
};

/// The bits of Leaf::side that are set where the first, or the second, offset is negative.
constexpr std::uint32_t first_sign_bit = 31;
constexpr std::uint32_t second_sign_bit = 0;

/// The 4D boxes around all the planes in each of sixteen children. Unused lanes are NaN.
struct alignas(64) Node {
    PlaneBlock bound[2]; ///< Low, high.
};

constexpr std::uint32_t max_tree_levels = 3;
/// A large mesh has many trees of this size: they bound scratch space, and are the unit of a job.
constexpr std::uint32_t max_tree_leaves = lanes * lanes * lanes;

/// An implicit 16-wide tree: child c of node n is element 16 n + c of the next level.
struct Tree {
    const Leaf* leaves;
    const Node* level[max_tree_levels]; ///< From the top.
    std::uint32_t levels;
    std::uint32_t roots; ///< Nodes in the top level, or leaves if there is no level.
    float offset;        ///< The size of every plane's offset.
};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
