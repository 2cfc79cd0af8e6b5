#pragma once

// Which face a pixel shows where two have the same depth. Kernels call this, so the header holds no
// inline function.

#include <cstdint>

namespace shadowvol::detail {

struct Instance;

namespace sensing {

/// One triangle of one occluder.
struct PlacedTriangle {
    const Instance* instance;
    std::uint32_t place; ///< In its mesh's BVH.
};

enum class Stacking : std::uint8_t {
    apart, ///< They do not overlap in one plane, so the nearer is shown.
    above,
    below,
};

/// How one triangle lies on another, by the rule of bvh/coincidence.hpp.
Stacking stacking_of(const PlacedTriangle& triangle, const PlacedTriangle& other);

/// No face of the instance has a greater plane_tolerance(). It is tight for a flat mesh, such as a
/// huge floor, where most_plane_tolerance() is not.
double tolerance_bound(const Instance& instance);

} // namespace sensing
} // namespace shadowvol::detail
