#pragma once

// The kernel that proves points to be wholly dark, under a directional light. Like mesh/layout.hpp,
// this header holds no function or template whose wide copy the linker might keep.

#include "penumbra/beam.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {

constexpr std::size_t umbra_planes = 4;

/// Sixteen of bvh/umbra.hpp's umbras. In each, none of its planes is negative. The sizes of a
/// plane's first three factors sum to 1. Unused lanes are NaN.
struct alignas(64) UmbraBlock {
    float plane[umbra_planes][4][lanes];
};

struct UmbraKernels {
    /// The active points that are well within some umbra.
    std::uint64_t (*eclipsed)(const UmbraBlock* blocks, std::size_t count, const Beam& beam,
                              const BeamPoints& points);
};

SHADOWVOL_DECLARE_KERNELS(UmbraKernels, umbra_kernels);

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
