#pragma once

// A bounding volume hierarchy, as kernels read it. Like mesh/layout.hpp, this header holds no
// function or template whose wide copy the linker might keep.

#include "mesh/layout.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {

/// The boxes of up to sixteen children, padded for rounding. Unused lanes come last, and are NaN.
struct alignas(64) BvhNode {
    float centre[3][lanes];
    float half[3][lanes];
    std::int32_t child[lanes]; ///< A later node's number, or the complement (~) of a leaf's.
};

/// No leaf has more nodes above it.
constexpr std::uint32_t max_bvh_depth = 60;

/// The nodes of a BVH. The first is the root.
struct BvhView {
    const BvhNode* nodes;
    std::uint32_t node_count; ///< Zero if there is no leaf.
};

/// Up to sixteen triangles that lie close together. Unused lanes come last, and are points.
struct alignas(64) TriangleBlock {
    float corner[3][3][lanes]; ///< By corner, then axis.
};

/// Marks an unused lane of a leaf.
constexpr std::uint32_t no_item = 0xffffffff;

/// A BVH whose leaves are blocks of triangles, in the space of FrameMesh::points. A triangle's
/// *place* is 16 times its leaf's number, plus its lane.
struct MeshBvh : BvhView {
    const TriangleBlock* blocks;
    std::uint32_t block_count;
    const std::uint32_t* leaf_nodes; ///< For each leaf, the node that holds its box.
    /// For each place, the triangle's number in EdgeSet::triangles(), or no_item.
    const std::uint32_t* triangles;
    const std::uint32_t* source_triangles; ///< The same, by their numbers in the MeshSource.
};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
