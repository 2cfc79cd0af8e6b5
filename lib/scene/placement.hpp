#pragma once

#include <shadowvol/math.hpp>

namespace shadowvol::detail {

/// Whether a pose's linear part is so nearly singular that its inverse would be noise. Scaling an
/// axis, however much, does not make it so until it reaches zero.
template <class Matrix>
bool is_flat(const Matrix& linear) {
    const double volume = std::abs(linear.determinant());
    return !(volume > 1e-12 * linear.col(0).norm() * linear.col(1).norm() * linear.col(2).norm() &&
             std::isnormal(volume));
}

/// A box on the world's axes.
using WorldBox = Eigen::AlignedBox3d;

/// Where an occluder's bounds lie in the world.
struct Placement {
    Placement(const Pose& pose, const Vector3d& origin, const Eigen::AlignedBox3f& bounds)
        : linear(pose.linear()), translation(pose.translation()),
          local_centre(origin + bounds.center().cast<double>()),
          // The margin covers the rounding of vertices on their way to the screen.
          half_size(0.5 * bounds.sizes().cast<double>().array() +
                    1e-4 * static_cast<double>(bounds.sizes().maxCoeff())),
          centre(linear * local_centre + translation), half_extent(linear.cwiseAbs() * half_size) {}

    /// A homogeneous light, in the mesh's space. A direction takes no translation.
    [[nodiscard]] Eigen::Vector4d to_local(const Vector4d& light) const {
        const Eigen::Vector3d xyz = inverse * (light.head<3>() - translation * light.w());
        return {xyz.x(), xyz.y(), xyz.z(), light.w()};
    }

    /// The box around the bounds, grown by more than its own rounding.
    [[nodiscard]] WorldBox box() const {
        const Eigen::Vector3d reach = (1.0 + 1e-9) * half_extent + 1e-14 * centre.cwiseAbs();
        return {centre - reach, centre + reach};
    }

    Eigen::Matrix3d linear;
    Eigen::Vector3d translation;
    Eigen::Vector3d local_centre; ///< In the mesh's space, as is the next.
    Eigen::Vector3d half_size;
    Eigen::Vector3d centre; ///< Of a box on the world's axes, as is the next.
    Eigen::Vector3d half_extent;
    Eigen::Matrix3d inverse = Eigen::Matrix3d::Zero(); ///< Set once some light is near.
};

} // namespace shadowvol::detail
