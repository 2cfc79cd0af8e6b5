#pragma once

// Finds a shadow from a mesh's triangles, where its sides are too many to count or cannot tell.
//
// Surfaces and triangles go to *light space*. There a and b name a ray of the light, and z grows
// along it. A triangle shades a surface if it covers its (a, b), and its plane parts the surface
// from the light.

#include "bvh/layout.hpp"
#include "hard_shadows/count_kernels.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {

/// The first four rows of each matrix to light space are a w, b w, z and w.
struct LightSpace {
    float anchor[3];
    float light[4]; ///< From the anchor.
    float from_anchor[4][4];
    /// The last row is the point's weight in the mesh's space, by which z must be divided.
    float from_screen[5][4];
    float anchor_from_screen[4][4];
    float low[3], high[2]; ///< Around the mesh.
    float pixels;          ///< A surface may be this many pixels from where it seems.
};

struct TriangleJob {
    const LightSpace* space;
    const ClusterTree* tree;
    CountTile* tiles; ///< Their `dark` is set. No pixel is unsure.
    std::size_t tile_count;
};

/// A surface's coordinates: in light space, then in screen space.
struct SurfaceFields {
    enum Field { a, b, z, x, y, q, fields };
};

/// One worker's space.
struct alignas(64) GridScratch : SurfaceFields {
    static constexpr std::size_t capacity = CountJob::most_tiles * parts + 16;

    float found[fields][capacity];
    float sorted[fields][capacity];
    std::int32_t number[capacity]; ///< Of each that was found: its tile times 64, plus its pixel.
    std::int32_t place[capacity];  ///< Of each that was found: where it was sorted to.
    std::int32_t starts[capacity]; ///< Of each cell's surfaces.
};

struct TriangleKernels {
    void (*shade)(const TriangleJob& job, GridScratch& scratch);
};

SHADOWVOL_DECLARE_KERNELS(TriangleKernels, triangle_kernels);

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
