#pragma once

// When two faces are taken to lie in one plane, and which of them is then on top. Areas, points and
// the sensor all decide it here.

#include "bvh/instances.hpp"

#include <array>

namespace shadowvol::detail {

/// How far rounding may have moved a face of an instance along its normal, in the world's units.
/// Two faces coincide where they are no further apart than the sum of theirs. `corners` are among
/// the mesh's points.
double plane_tolerance(const Instance& instance, const std::array<Eigen::Vector3d, 3>& corners);

/// No face of the instance has a greater plane_tolerance().
double most_plane_tolerance(const Instance& instance);

/// For each triangle of a mesh, the area of the flat patch that it is part of: all that it reaches
/// across edges without leaving its plane. It is found on first use, in the mesh's own units.
std::span<const float> patch_areas(const FrameMesh& mesh);

/// A face's claim to be on top of those that it coincides with.
struct Precedence {
    /// `triangle` is a number in EdgeSet::triangles(), as are those of patch_areas().
    Precedence(const Instance& instance, std::uint32_t triangle);

    /// The smaller patch is on top: the window, the cell or the rug. Of equal ones, the occluder
    /// that was added first is, and then the patch that comes first in the MeshSource.
    [[nodiscard]] bool is_above(const Precedence& other) const;

    double patch_area; ///< In the world.
    std::uint64_t serial;
    std::uint32_t source_triangle;
};

} // namespace shadowvol::detail
