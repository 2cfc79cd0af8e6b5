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

/// Enough for 2^32 items.
constexpr std::uint32_t max_box_levels = 8;

/// An implicit 16-wide tree. Child c of node n is element 16 n + c of the next level. The first
/// level has one node, and the last holds the boxes of the items.
struct BoxLevels {
    const BoxNode* level[max_box_levels];
    std::uint32_t levels; ///< Zero if there are no items.
};

/// A mesh that covers a rectangle with no gap or overhang, as a height map's does. The rectangle is
/// that of its bounds. Any other mesh has all zeros here.
struct Relief {
    int up;      ///< The axis of its heights.
    float slope; ///< No triangle is steeper.
    /// Its border's heights along each side: low and high in the next axis, then in the last.
    float low[4], high[4];
};

/// A tree whose items are clusters, in the space of FrameMesh::points.
struct ClusterTree : BoxLevels {
    const Cluster* clusters;
    /// For each lane of each cluster, its triangle's number in EdgeSet::triangles().
    const std::uint32_t* triangles;
    const std::uint32_t* source_triangles; ///< The same, by their numbers in the MeshSource.
    const std::uint32_t* large;            ///< As large_triangles() gives them.
    std::size_t large_count;
    Relief relief; ///< A deformed mesh has none.
};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
