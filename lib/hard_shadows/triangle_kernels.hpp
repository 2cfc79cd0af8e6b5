#pragma once

// Finds a shadow from a mesh's triangles, where its sides are too many to count or cannot tell.
//
// Surfaces go into a grid as the light sees them: see rays/triangle_pass.hpp. A triangle shades a
// surface if it covers it there, and its plane parts the surface from the light.

#include "hard_shadows/count_kernels.hpp"
#include "rays/grid_layout.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {

/// One mesh as its light sees it, and the maps from the screen to there.
struct LightProjection {
    GridProjection mesh;
    float light[4]; ///< From the anchor.
    /// The first four rows are as in `mesh`. The last is the point's weight in the mesh's space, by
    /// which z must be divided.
    float from_screen[5][4];
    float anchor_from_screen[4][4];
    float low[3], high[2]; ///< Around the mesh.
    float pixels;          ///< A surface may be this many pixels from where it seems.
};

struct TriangleJob {
    const LightProjection* space;
    const MeshBvh* tree;
    CountTile* tiles; ///< Their `dark` is set. No pixel is unsure.
    std::size_t tile_count;
};

/// One worker's space. A surface's coordinates are a, b and z, and then x, y and q on the screen.
struct SurfaceScratch : GridScratch<6, CountJob::most_tiles * parts> {
    std::int32_t number[capacity]; ///< Of each that was found: its tile times 64, plus its pixel.
};

struct TriangleKernels {
    void (*shade)(const TriangleJob& job, SurfaceScratch& scratch);
};

SHADOWVOL_DECLARE_KERNELS(TriangleKernels, triangle_kernels);

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
