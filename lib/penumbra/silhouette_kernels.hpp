#pragma once

// The kernels that find an occluder's silhouette. Like mesh/layout.hpp, this header holds no
// function or template whose wide copy the linker might keep.

#include "mesh/layout.hpp"
#include "simd/dispatch.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {

/// Which way a triangle faces, over all of a light's disc. Or'ed together, those of an edge's two
/// triangles have both bits of `unsure` exactly if the edge can be on a silhouette.
enum Facing : std::uint8_t {
    away = 1,
    toward = 2,
    unsure = 3,
    touching = 7, ///< It may cut a ball light, and is in no silhouette.
};

/// A light as a mesh's planes see it.
struct DiscLight {
    float centre[4];
    float rim[3][3]; ///< The length of this times a normal is the most that the disc adds.
};

/// Edges with two triangles, as in MeshData.
struct Links {
    const std::uint32_t* sides;
    const std::uint32_t* others;
    std::size_t count;
    bool twisted;
};

/// Where to write a list of edges. Each array needs `lanes` to spare.
struct EdgeList {
    std::uint32_t* sides;
    std::uint32_t* others; ///< The triangle across each.
};

/// A mesh, and the map from its points to light space.
struct PlacedMesh {
    const float* points;
    const std::uint32_t* triangles;
    double columns[4][4]; ///< For x, y, z and 1. The last of each is zero.
};

/// An edge of a silhouette, before it is sorted.
struct alignas(32) LooseEdge {
    float from[3];
    std::uint32_t side;
    float to[3];
    std::uint32_t marks; ///< As in EdgeBlock.
};

/// The low and high corners of a box, each padded with a zero. Do not align it: GCC 12 may not
/// honour that for a returned value, and the wide kernels then crash.
struct PaddedBox {
    float at[2][4];
};

struct SilhouetteKernels {
    /// Writes a Facing for each plane of `blocks` blocks.
    void (*classify)(const PlaneBlock* planes, std::size_t blocks, const DiscLight& light,
                     std::uint8_t* out);
    /// Lists the links that can be on a silhouette, and returns how many. It may read three bytes
    /// past a triangle's Facing.
    std::size_t (*select)(const Links& links, const std::uint8_t* facing, const EdgeList& out);
    /// Writes each side and its ends. Returns a box round the sums of the ends.
    PaddedBox (*place)(const PlacedMesh& mesh, const std::uint32_t* sides, std::size_t count,
                       LooseEdge* out);
    /// Writes a triangle's corners, with the bits that place() gives them.
    void (*corners)(const PlacedMesh& mesh, std::size_t triangle, float (&out)[3][4]);
};

SHADOWVOL_DECLARE_KERNELS(SilhouetteKernels, silhouette_kernels);

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
