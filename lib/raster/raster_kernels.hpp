#pragma once

#include "bvh/layout.hpp"
#include "raster/image_kernels.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {

/// An occluder to draw. Positions are measured from `anchor`.
struct RasterItem {
    double screen_from_anchor[4][4];
    float anchor[3];
    float eye[4];
    float normal_matrix[3][3]; ///< To the world, at any scale.
    float edge_scale;          ///< Applied to edges, so that their products stay in range.
    std::uint32_t occluder;
    const MeshBvh* tree;
    const std::uint32_t* fronts; ///< Fronts::by_leaf(), or null if both sides are seen.
    bool mirrored; ///< Whether a triangle that is anticlockwise to the eye is clockwise on screen.
};

/// What every block of one render shares.
struct RasterView {
    float near[3]; ///< The near plane's q, as a function of (x, y, 1); likewise the far plane's.
    float far[3];
    float half_size[2];
    float bias; ///< A share of the depth.
    bool perspective;
    float* depth;
    float* normals;
    std::uint32_t* occluders;
    std::uint32_t* triangles;
};

/// What is known of a triangle that has won a pixel.
struct Face {
    float normal[3];
    std::uint32_t occluder;
    std::uint32_t triangle;
};

/// One worker's block in progress. Pixels are in strips four wide, each running up the block, so
/// that a register of any width holds a near-square patch.
struct alignas(64) RasterScratch {
    static constexpr std::size_t pixels = block_size * block_size;
    float q[pixels];
    std::int32_t face[pixels];
    Face faces[2 * pixels]; ///< The first is the sky.
    std::int32_t renumbered[2 * pixels];
};

struct RasterKernels {
    /// Draws the items in one block, then writes its q and its part of the view's images.
    void (*draw)(const RasterItem* const* items, std::size_t count, const RasterView& view,
                 const Window& window, RasterScratch& scratch, Block& block);
    /// The same for one item, but it writes nothing and returns false if that covers no pixel.
    bool (*draw_alone)(const RasterItem& item, const RasterView& view, const Window& window,
                       RasterScratch& scratch, Block& block);
};

SHADOWVOL_DECLARE_KERNELS(RasterKernels, raster_kernels);

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
