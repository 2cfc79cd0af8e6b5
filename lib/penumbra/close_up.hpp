#pragma once

// An outline is rounded to floats, and a point is lifted clear of that rounding. Both shift the
// penumbra of an edge that is close by. These functions need neither: they work in doubles, on the
// mesh's own points.

#include "penumbra/casters.hpp"

namespace shadowvol::detail::penumbra {

/// Where a point stands on an occluder.
struct Footing {
    double height;          ///< Of the surface above the point.
    Eigen::Vector3d normal; ///< Unit, in light space, and on the upper side.
    double clearance; ///< A point this far over the surface is on its upper side, despite rounding.
};

/// Where the line along `up`, which is among the mesh's points, landed from `point`, which is too.
Footing footing_at(const Caster& caster, const Landing& landing, const Eigen::Vector3d& point,
                   const Eigen::Vector3d& up);

/// A pyramid about a light's disc, with room to spare.
struct Pyramid {
    explicit Pyramid(const Sight& sight)
        : axes(axes_about(sight.axis)), tangent(sight.tangent), depth(sight.depth) {}

    Eigen::Matrix3d axes; ///< One to a row. The last points at the disc's centre.
    double tangent;       ///< Of the disc's angular radius.
    double depth;         ///< Along the last axis, to the disc.
};

/// Adds one of an outline's edges, if it is on a silhouette and in the pyramid from `eye`. That is
/// among the mesh's points, and `edge` counts the lanes of the outline's blocks.
void add_close_edge(const Caster& caster, const Outline& outline, std::uint32_t edge,
                    const Eigen::Vector3d& eye, const Pyramid& pyramid, SeenEdges& seen);

/// The numbers of the one or two triangles that add_close_edge() reads.
std::array<std::uint32_t, 2> triangles_at(const Outline& outline, std::uint32_t edge);

/// Adds up to four edges, round the part of one of Outline::touching that is in front of the disc.
void add_touching(const Caster& caster, std::uint32_t triangle, const Eigen::Vector3d& eye,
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
