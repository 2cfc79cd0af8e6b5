#pragma once

// When two faces are taken to lie in one plane, and which of them is then on top. Areas, points and
// the sensor all decide it here.

#include "bvh/instances.hpp"

#include <array>

namespace shadowvol::detail {

/// For each of a mesh's axes, how far rounding may have moved a point whose coordinates are no
/// larger than `reach`.
Eigen::Vector3d point_error(const FrameMesh& mesh, const Eigen::Vector3d& reach);

/// The same for the rounding of an instance's pose, on the world's axes.
Eigen::Vector3d pose_error(const Instance& instance);

/// The angle by which rounding may have turned a pose. One along the axes is taken to be exact.
double pose_tilt(const Instance& instance);

/// How far rounding may have moved a face of an instance along its normal, in the world's units.
/// Two faces coincide where they are no further apart than the sum of theirs. `corners` are among
/// the mesh's points.
double plane_tolerance(const Instance& instance, const std::array<Eigen::Vector3d, 3>& corners);

/// No face of the instance has a greater plane_tolerance().
double most_plane_tolerance(const Instance& instance);

/// A bound on the part of most_plane_tolerance() that the instances' boxes do not allow for, for
/// any that reaches `place`.
double most_guessed_error(const Instances& instances, const Eigen::Vector3d& place);

/// For each triangle of a mesh, the area of the flat patch that it is part of: all that it reaches
/// across edges without leaving its plane. It is found on first use, in the mesh's own units.
std::span<const float> patch_areas(const FrameMesh& mesh);

/// A face's claim to be on top of those that it coincides with.
struct Precedence {
    /// `triangle` is a number in EdgeSet::triangles(), as are those of patch_areas().
    Precedence(const Instance& instance, std::uint32_t triangle);
    /// For comparing two faces of one mesh, whatever its pose.
    Precedence(const FrameMesh& mesh, std::uint32_t triangle);

    /// The smaller patch is on top: the window, the cell or the rug. Of equal ones, the occluder
    /// that was added first is, and then the patch that comes first in the MeshSource.
    [[nodiscard]] bool is_above(const Precedence& other) const;

    double patch_area; ///< In the world.
    std::uint64_t serial;
    std::uint32_t source_triangle; ///< The patch's first.
    std::uint32_t own_triangle;    ///< The face's own number in the MeshSource, for a patch that
                                   ///< overlaps itself.
};

} // namespace shadowvol::detail
