#pragma once

// The kernel that passes instances over a grid of points, under a directional light with no disc.
// Like mesh/layout.hpp, this header holds no function whose wide copy the linker might keep.

#include "rays/grid_layout.hpp"
#include "simd/dispatch.hpp"

namespace shadowvol::detail {

constexpr std::size_t points_per_grid = 4096;

/// After a, b and z, a point has the cosine of its light, and its own number.
using PointScratch = GridScratch<5, points_per_grid>;

/// One instance, on its way over a grid.
struct PointPass {
    GridProjection projection;
    const MeshBvh* tree;
};

/// The kernel's caller.
struct PointClient {
    /// Sets the next instance, or returns false if there is none.
    bool (*next)(void* context, PointPass& pass);
    /// Whether the triangle at a place in its tree darkens a point, where floats cannot tell.
    bool (*shades)(void* context, std::uint32_t place, std::uint32_t point);
    void* context;
    /// A triangle that is this near a point is always left to shades(): see
    /// ShadowRay::set_nearby().
    float nearby;
};

struct PointKernels {
    /// Takes `count` points from the scratch space's `found`, and sets `dark` for each. Returns
    /// false if it gave up, because crowded cells or long slivers would make rays quicker.
    bool (*shade)(PointScratch& scratch, std::size_t count, const PointClient& client, bool* dark);
};

SHADOWVOL_DECLARE_KERNELS(PointKernels, point_kernels);

} // namespace shadowvol::detail
