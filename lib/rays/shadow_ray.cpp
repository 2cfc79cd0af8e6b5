#include "rays/shadow_ray.hpp"

#include "support/rounding.hpp"

namespace shadowvol::detail {

PointSurface::PointSurface(const Eigen::Vector3d& normal)
    : up(unit_or_zero(normal).cast<float>()), is_normal(!normal.isZero(0.0)) {}

double ray_offset(const Instance& instance, const Eigen::Vector3d& middle,
                  const Eigen::Vector3d& half, const PointSurface& surface) {
    const double most = most_ray_offset * instance.rounding;
    const Eigen::Vector3d reach =
        instance.mesh_half + instance.to_mesh.cwiseAbs() * (half.array() + most).matrix();
    if (!((instance.to_mesh * (middle - instance.centre)).cwiseAbs().array() <= reach.array())
             .all()) {
        return 0.0;
    }
    if (!surface.is_normal) {
        return most;
    }
    // Under a low sun any offset shifts a penumbra, and flat ground needs less than the most.
    // Points are rounded along the mesh's axes, and then silhouettes along the instance's.
    const Eigen::Vector3d normal = surface.up.cast<double>();
    const double magnitude =
        (instance.from_mesh.transpose() * normal)
            .cwiseAbs()
            .dot(instance.mesh_centre.cwiseAbs() + instance.mesh_half) +
        normal.cwiseAbs().dot(instance.from_mesh.cwiseAbs() * instance.mesh_half);
    return std::min(instance.rounding + std::numeric_limits<float>::epsilon() * magnitude, most);
}

[[gnu::flatten]] ShadowRay::ShadowRay(const Instance& instance, const Eigen::Vector3d& point,
                                      const Eigen::Vector3d& step, const Eigen::Vector3d& way,
                                      double length, const PointSurface& surface) {
    // No mesh can tell a ray that ends further away than this from an endless one.
    constexpr double horizon = 1e30;
    const Eigen::Vector3d from = instance.in_mesh(point + step);
    const Eigen::Vector3d along = instance.to_mesh * way;
    const double longest = along.cwiseAbs().maxCoeff();
    const double scale = 1.0 / longest;
    const bool ends = length < horizon * scale;
    const Eigen::Vector3d end =
        ends ? Eigen::Vector3d(from + along * length - instance.to_mesh * step) : along * scale;
    const Eigen::Vector3d up = instance.to_mesh * surface.up.cast<double>();
    Eigen::Vector3f::Map(source.anchor) = from.cast<float>();
    keep_rounded(source.anchor);
    for (int axis = 0; axis < 3; ++axis) {
        // What rounding takes from the anchor is kept in the point.
        const float anchor = source.anchor[axis];
        start.point[axis] = static_cast<float>(from[axis] - anchor);
        source.light[axis] = static_cast<float>(ends ? end[axis] - anchor : end[axis]);
        source.eye[axis] = static_cast<float>(up[axis] * scale);
    }
    source.light[3] = ends ? 1.0F : 0.0F;
    source.eye[3] = 0.0F;
    Eigen::Matrix3f::Map(source.spread[0]) = instance.to_mesh.cast<float>();
    start.error = surface.error;
}

bool ShadowRay::leaves_behind(const Eigen::AlignedBox3f& bounds) const {
    for (int axis = 0; axis < 3; ++axis) {
        const auto [least, most] = std::minmax(source.light[axis], source.eye[axis]);
        if ((source.anchor[axis] > bounds.max()[axis] && least >= 0.0F) ||
            (source.anchor[axis] < bounds.min()[axis] && most <= 0.0F)) {
            return true;
        }
    }
    return false;
}

} // namespace shadowvol::detail
