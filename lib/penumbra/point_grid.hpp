#pragma once

// The kernel that passes a mesh's triangles over a grid of points. Like mesh/layout.hpp, this
// header holds no function or template whose wide copy the linker might keep.

#include "mesh/layout.hpp"
#include "simd/dispatch.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {

/// Points in light space, sorted into rows of cells as a directional light sees them.
struct PointGrid {
    float low[3]; ///< The corners of the box around them.
    float high[3];
    float scale[2];             ///< A cell's column or row is the distance from `low`, times this.
    std::int32_t cells[2];      ///< The columns and the rows.
    const std::int32_t* starts; ///< Of each cell's points, and then the end of the last.
    const float* position[3];   ///< Each has `lanes` to spare.
};

/// Some of a mesh's triangles, and the map that takes its points to light space.
struct TriangleRun {
    const float* points;
    const std::uint32_t* triangles;
    std::size_t count;
    float map[3][4];
    float pad;        ///< For rounding, and for how far points are lifted.
    std::size_t work; ///< The most rows of cells, and registers of points, to test.
};

/// A triangle of a run that may shade the point at some place in the grid.
struct GridPair {
    std::uint32_t triangle;
    std::uint32_t place;
};

struct PairSink {
    void (*take)(const void* context, const GridPair* pairs, std::size_t count);
    const void* context;
};

struct GridKernels {
    /// Returns the work that it took, which is more than `run.work` if it gave up.
    std::size_t (*pass)(const TriangleRun& run, const PointGrid& grid, const PairSink& sink);
};

SHADOWVOL_DECLARE_KERNELS(GridKernels, grid_kernels);

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
