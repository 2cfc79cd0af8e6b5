#pragma once

#include "bvh/layout.hpp"
#include "raster/image_kernels.hpp"
#include "raster/stacking.hpp"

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
    const Instance* instance;
    const std::uint32_t* fronts; ///< Fronts::by_leaf(), or null if both sides are seen.
    bool mirrored; ///< Whether a triangle that is anticlockwise to the eye is clockwise on screen.
};

/// What every block of one render shares.
struct RasterView {
    float near[3]; ///< The near plane's q, as a function of (x, y, 1); likewise the far plane's.
    float far[3];
    float half_size[2];
    float box_error; ///< In pixels: how far rounding may move a box or a corner on the screen.
    float bias;      ///< A share of the depth.
    bool perspective;
    float* depth; ///< Null if no image is wanted.
    float* normals;
    std::uint32_t* occluders;
    std::uint32_t* triangles;
};

/// What is known of a triangle that has won a pixel.
struct VisibleFace {
    float normal[3];
    std::uint32_t occluder;
    std::uint32_t triangle;
    PlacedTriangle source;
};

/// Columns and rows of a block, both ends included.
struct Span {
    std::int32_t left, right, bottom, top;
};

/// Two values of q may be those of faces in one plane if they differ by no more than
/// |q| min(|q| per_q + share, most_share) + absolute. Only such *ties* are looked into.
struct TieMargin {
    /// Bounds the work where tolerances are huge. Faces that coincide are closer than this unless
    /// the eye is within a thousand tolerances of their plane.
    static constexpr float most_share = 0x1p-10F;

    float per_q, share, absolute;
};

/// One part of a block, and what may show there.
struct RasterJob {
    const RasterItem* const* items;
    std::size_t item_count;
    Span area;     ///< Within the image. It starts on a tile's corner.
    Window window; ///< Of the whole block.
    TieMargin ties;
    bool skips_blank; ///< Whether to write nothing if no pixel is covered.
};

/// One worker's block in progress. Pixels are in strips four wide, each running up the block, so
/// that a register of any width holds a near-square patch.
struct alignas(64) RasterScratch {
    static constexpr std::size_t pixels = block_size * block_size;
    float q[pixels];
    std::int32_t face[pixels];
    VisibleFace faces[2 * pixels]; ///< The first is the sky.
    std::int32_t renumbered[2 * pixels];
};

struct RasterKernels {
    /// Draws a job's items, then writes its part of the block's q and of the view's images. Returns
    /// false if it wrote nothing.
    bool (*draw)(const RasterJob& job, const RasterView& view, RasterScratch& scratch,
                 Block& block);
};

SHADOWVOL_DECLARE_KERNELS(RasterKernels, raster_kernels);

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
