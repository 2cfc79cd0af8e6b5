#pragma once

// A box tree over a mesh's triangles, as kernels read it. Like mesh/layout.hpp, this header holds
// no function or template whose wide copy the linker might keep.

#include "mesh/layout.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {

/// Sixteen triangles that lie close together. Unused lanes are triangles shrunk to a point.
struct alignas(64) Cluster {
    float corner[3][3][lanes]; ///< By corner, then axis.
};

/// The boxes around sixteen clusters or nodes, padded for rounding. Unused lanes are NaN.
struct alignas(64) BoxNode {
    float centre[3][lanes];
    float half[3][lanes];
};

/// Enough for max_triangles.
constexpr std::uint32_t max_cluster_levels = 6;

/// An implicit 16-wide tree in the space of FrameMesh::points. Child c of node n is element
/// 16 n + c of the next level, and the level after the last is `clusters`. The first has one node.
struct ClusterTree {
    const Cluster* clusters;
    /// For each lane of each cluster, its triangle's number in EdgeSet::triangles().
    const std::uint32_t* triangles;
    const BoxNode* level[max_cluster_levels];
    std::uint32_t levels; ///< Zero if the mesh has no triangles.
};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
