#include "support/depth_convention.hpp"
#include "support/fail.hpp"

namespace shadowvol {

Light Light::point(const Vector3d& position, double range) {
    return {.position = position.homogeneous(), .range = range};
}

Light Light::spot(const Vector3d& position, const Vector3d& axis, double half_angle, double range) {
    return {
        .position = position.homogeneous(), .range = range, .axis = axis, .half_angle = half_angle};
}

Light Light::directional(const Vector3d& toward_light) {
    return {.position = {toward_light.x(), toward_light.y(), toward_light.z(), 0.0}};
}

Pose look_at(const Vector3d& eye, const Vector3d& target, const Vector3d& up) {
    detail::require_finite("eye", eye);
    detail::require_finite("target", target);
    detail::require_finite("up", up);
    if (eye == target) {
        detail::reject("eye and target are both (", eye.x(), ", ", eye.y(), ", ", eye.z(),
                       "): move them apart");
    }
    const Eigen::Vector3d back = (eye - target).stableNormalized();
    const Eigen::Vector3d across = up.cross(back);
    const Eigen::Vector3d right =
        across.norm() > 1e-9 * up.norm() ? across.normalized() : back.unitOrthogonal();
    Pose pose = Pose::Identity();
    pose.linear() << right, back.cross(right), back;
    pose.translation() = eye;
    return pose;
}

Matrix4d perspective(const Lens& lens) {
    if (!(lens.fov_y > 0.0 && lens.fov_y < std::numbers::pi)) {
        detail::reject("Lens.fov_y is ", lens.fov_y, ": give radians between 0 and pi");
    }
    if (!(lens.aspect > 0.0 && std::isfinite(lens.aspect))) {
        detail::reject("Lens.aspect is ", lens.aspect, ": give width over height");
    }
    if (!(lens.z_near > 0.0 && lens.z_far > lens.z_near)) {
        detail::reject("Lens.z_near is ", lens.z_near, " and z_far is ", lens.z_far,
                       ": give 0 < z_near < z_far");
    }
    detail::require_enumerator("Lens.depth", lens.depth, DepthConvention::one_to_minus_one);

    // Device z is at_infinity + per_inverse / distance.
    const double per_inverse = (detail::near_z(lens.depth) - detail::far_z(lens.depth)) /
                               (1.0 / lens.z_near - 1.0 / lens.z_far);
    const double at_infinity = detail::far_z(lens.depth) - per_inverse / lens.z_far;
    Matrix4d projection = Matrix4d::Zero();
    projection(1, 1) = 1.0 / std::tan(lens.fov_y / 2.0);
    projection(0, 0) = projection(1, 1) / lens.aspect;
    projection(2, 2) = -at_infinity;
    projection(2, 3) = per_inverse;
    projection(3, 2) = -1.0;
    return projection;
}

Matrix4d model_view(const View& view, const Pose& pose, const Vector3d& origin) {
    const Eigen::Matrix3d to_eye = view.pose.linear().inverse();
    Matrix4d result = Matrix4d::Identity();
    result.topLeftCorner<3, 3>() = to_eye * pose.linear();
    result.topRightCorner<3, 1>() =
        to_eye * (pose.translation() - view.pose.translation() + pose.linear() * origin);
    return result;
}

} // namespace shadowvol
