#pragma once

// The kernels that prove points to be wholly dark, under a directional light. Like mesh/layout.hpp,
// this header holds no function or template whose wide copy the linker might keep.

#include "penumbra/beam.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {

constexpr std::size_t umbra_planes = 5;

/// The umbras of sixteen triangles. In each, none of its planes is negative. The sizes of a
/// plane's first three factors sum to 1. Unused lanes are NaN.
struct alignas(64) UmbraBlock {
    float plane[umbra_planes][4][lanes];
};

/// The ground ahead of each place on a relief. Columns are lines toward the sun, and rows are bands
/// across them. Heights are measured from a plane that climbs faster than any ray can gain on the
/// ground. Each array of four is a linear form of a point.
struct SkylineTable {
    float column[4];
    float row[4];
    float height[4];
    /// Two planes for each side. The table says nothing of a point that is behind one.
    float fence[4][2][4];
    float step; ///< The most that the ground drops from one column to the next.
    float rate; ///< The most that a point gains on it by moving one unit.
    std::int32_t columns, rows;
    const float* heights; ///< By row and column, a height that the ground reaches beyond that row.
};

struct UmbraKernels {
    /// The active points that are well within some umbra.
    std::uint64_t (*eclipsed)(const UmbraBlock* blocks, std::size_t count, const Beam& beam,
                              const BeamPoints& points);
    /// The same for the points that are well below a skyline.
    std::uint64_t (*overtopped)(const SkylineTable& table, const Beam& beam,
                                const BeamPoints& points);
};

SHADOWVOL_DECLARE_KERNELS(UmbraKernels, umbra_kernels);

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
