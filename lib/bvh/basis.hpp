#pragma once

#include <Eigen/Geometry>

namespace shadowvol::detail {

/// A direction that nothing is built along, for basis_about().
inline Eigen::Vector3d unaligned_axis() {
    return {0.48, -0.64, 0.6};
}

/// The rotation to a right-handed space whose z axis is the unit vector `z`: one axis to a row.
/// Its x axis is at right angles to `up`, unless that is within some degrees of `z`.
inline Eigen::Matrix3d basis_about(const Eigen::Vector3d& z,
                                   const Eigen::Vector3d& up = unaligned_axis()) {
    const Eigen::Vector3d x =
        std::abs(z.dot(up)) < 0.99 ? up.cross(z).normalized() : z.unitOrthogonal();
    Eigen::Matrix3d rows;
    rows << x.transpose(), z.cross(x).transpose(), z.transpose();
    return rows;
}

} // namespace shadowvol::detail
