#pragma once

// The steps of EdgeSet::build, in order. Half-edge 3 t + c runs from corner c of triangle t to the
// next corner.

#include "mesh/mesh_data.hpp"
#include "support/cancel.hpp"

namespace shadowvol::detail {

constexpr std::uint32_t no_mate = 0xffffffff;

constexpr std::uint32_t next_corner(std::uint32_t half_edge) {
    return half_edge % 3 == 2 ? half_edge - 2 : half_edge + 1;
}

/// Per-triangle flags.
enum TriangleFlag : std::uint8_t {
    dropped = 1U << 0U,
    flipped = 1U << 1U,
    in_closed_part = 1U << 2U,
    first_edge_non_manifold = 1U << 3U, ///< The next two bits are for the other edges.
    two_fronts = 1U << 6U,              ///< A repeat in the other winding was dropped.
};

struct Topology {
    std::vector<std::uint32_t> corners; ///< The point at the start of each half-edge.
    std::vector<std::uint32_t> mates;   ///< The half-edge paired with each, or no_mate.
    std::vector<std::uint8_t> flags;    ///< TriangleFlags.
    std::vector<std::uint32_t> sources; ///< Each triangle's number in the MeshSource.
};

/// Fills the mesh's origin, points, bounds and vertex map, and turns `corners` into points.
void weld(const MeshSource& source, std::vector<std::uint32_t>& corners, MeshData& mesh);

/// Drops degenerate and repeated triangles, and pairs the half-edges of the rest.
Topology pair_edges(std::vector<std::uint32_t> corners, MeshData& mesh);

/// Drops the triangles that share no edge and are too narrow for floats to draw.
void drop_lone_needles(Topology& topology, MeshData& mesh);

/// Finds the parts, and marks the triangles that must flip and those in closed parts.
void orient(Topology& topology, MeshData& mesh);

/// Fills the mesh's triangles and border sections. Returns the mates in the new numbering.
std::vector<std::uint32_t> arrange_triangles(const Topology& topology, MeshData& mesh);

/// Fills the rest shape's planes and the estimate of layers.
void compute_planes(std::span<const std::uint32_t> mates, MeshData& mesh);

/// Fills the links and the sections over them.
void link_edges(std::span<const std::uint32_t> mates, MeshData& mesh);

/// Fills the boxes over the facing words.
void build_word_boxes(MeshData& mesh);

/// Fills the trees and the sections over them.
void build_trees(MeshData& mesh);

} // namespace shadowvol::detail
