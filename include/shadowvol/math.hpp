#pragma once

#include <Eigen/Geometry>

namespace shadowvol {

// Eigen's aligned types change layout with the host's -march, so the API holds only these.
// They convert to and from Eigen's usual types.

/// A point of a mesh.
using Vector3f = Eigen::Matrix<float, 3, 1, Eigen::DontAlign>;
/// A homogeneous vertex.
using Vector4f = Eigen::Matrix<float, 4, 1, Eigen::DontAlign>;
/// A position or direction in the world.
using Vector3d = Eigen::Matrix<double, 3, 1, Eigen::DontAlign>;
/// A homogeneous light: w = 1 is a position, w = 0 the direction toward the light.
using Vector4d = Eigen::Matrix<double, 4, 1, Eigen::DontAlign>;
/// A column-major matrix that multiplies column vectors, as in OpenGL.
using Matrix4d = Eigen::Matrix<double, 4, 4, Eigen::DontAlign>;
/// An affine map from an object's own space to the world. It may scale, shear and mirror.
using Pose = Eigen::Transform<double, 3, Eigen::Affine, Eigen::DontAlign>;

} // namespace shadowvol
