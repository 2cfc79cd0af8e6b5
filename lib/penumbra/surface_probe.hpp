#pragma once

// A ray offset clears a point's surface, but shifts the penumbra of an edge that is close by. A
// probe ray finds just where the surface is, so that the point can be put on it instead.

#include "penumbra/batch.hpp"

namespace shadowvol::detail::penumbra {

/// Finds where the probe rays of `some` points meet each occluder. A point that has no normal gets
/// that of its highest hit.
void probe_surfaces(const RayKernels& kernels, std::uint64_t some, ShadingPoints& points,
                    Gathered& gathered);

/// Has each occluder see a probed point just over its hit there, and not offset.
void snap_to_surface(ShadingPoint& point, Gathered& gathered);

} // namespace shadowvol::detail::penumbra
