#pragma once

// A silhouette is rounded to floats, and a point's rays are offset to clear that rounding. Both
// shift the penumbra of an edge that is close by. These functions need neither: they work in
// doubles, on the mesh's own points.

#include "penumbra/batch.hpp"

namespace shadowvol::detail::penumbra {

/// A pyramid about a light's disc, with room to spare.
struct Pyramid {
    Pyramid(const LightSpace& space, const LightCone& cone)
        : axes(space.disc_axes(cone)), tangent(cone.tangent), depth(cone.depth) {}

    Eigen::Matrix3d axes; ///< One to a row. The last points at the disc's centre.
    double tangent;       ///< Of the disc's angular radius.
    double depth;         ///< Along the last axis, to the disc.
};

/// Starts fetching the corners that add_exact_edges() will read for some points.
void fetch_exact_edges(const Gathered& gathered, std::uint64_t points);

/// Adds the gathered edges that are on a silhouette from a point, and over its disc.
void add_exact_edges(const Gathered& gathered, const ShadingPoint& point, SeenEdges& seen);

/// Adds the part of an edge that is in a pyramid, because floats would lose the line of a long one
/// that passes close by. It has `layers` more to its left, or fewer if that is negative.
void add_clipped(const Eigen::Vector3d& from, const Eigen::Vector3d& to, int layers,
                 const Pyramid& pyramid, SeenEdges& seen);

/// Adds an edge that has `layers` more to its left.
inline void add_edge(const Eigen::Vector3d& from, const Eigen::Vector3d& to, SeenEdges& seen,
                     int layers = 1) {
    float* column = seen.rows + seen.count++;
    for (int axis = 0; axis < 3; ++axis) {
        column[axis * seen.stride] = static_cast<float>(from[axis]);
        column[(3 + axis) * seen.stride] = static_cast<float>(to[axis]);
    }
    column[6 * seen.stride] = static_cast<float>(layers);
}

} // namespace shadowvol::detail::penumbra
