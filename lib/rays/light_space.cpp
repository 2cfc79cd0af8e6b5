#include "rays/light_space.hpp"

namespace shadowvol::detail {

LightSpace::LightSpace(const Light& light, const Eigen::Vector3d& origin,
                       const Eigen::AlignedBox3d& world)
    : light_(light), origin_(origin),
      radius_(directional() ? std::sin(light.angular_radius) : light.radius),
      spot_cosine_(std::cos(light.half_angle)) {
    const Eigen::Vector3d way = light.position.head<3>() - origin * light.position.w();
    // With x along the ground, boxes fit it closely.
    Eigen::Index up = 0;
    world.sizes().minCoeff(&up);
    axes_ = basis_about(way.isZero(0.0) ? Eigen::Vector3d::UnitZ() : way.stableNormalized(),
                        Eigen::Vector3d::Unit(up));
    position_ = axes_ * way;
    spot_axis_ = axes_ * light.axis;
    from_afar_ = find_cone(Eigen::Vector3d::Zero());
    static const Eigen::Matrix3d about_z = basis_about(Eigen::Vector3d::UnitZ());
    disc_axes_ = about_z;
}

Instance LightSpace::place(Instance instance) const {
    instance.centre = from_world(instance.centre);
    instance.to_mesh = instance.to_mesh * axes_.transpose();
    instance.from_mesh = axes_ * instance.from_mesh;
    return instance;
}

LightCone LightSpace::find_cone(const Eigen::Vector3d& point) const {
    // Floats could tell no narrower disc from a point, nor a wider one from half the sky.
    constexpr double least_sine = 1e-7;
    constexpr double least_cosine = 1e-3;
    // A point this many radii from a ball's centre is taken to be inside it.
    constexpr double inside = 1.0001;
    constexpr double endless = std::numeric_limits<double>::infinity();
    LightCone cone{Eigen::Vector3d::UnitZ(), radius_, 0.0, endless};
    if (!directional()) {
        const Eigen::Vector3d way = light_from(point);
        cone.depth = way.norm() < endless ? way.norm() : std::hypot(way.x(), way.y(), way.z());
        cone.axis = cone.depth > 0.0 ? Eigen::Vector3d(way / cone.depth) : cone.axis;
        cone.sine = cone.depth > inside * radius_ ? radius_ / cone.depth : 0.0;
        cone.depth *= 1.0 - cone.sine * cone.sine;
    }
    if (cone.sine > 0.0) {
        const double cosine = std::sqrt(1.0 - cone.sine * cone.sine);
        cone.tangent = std::max(cone.sine, least_sine) / std::max(cosine, least_cosine);
    }
    return cone;
}

bool LightSpace::reaches(const Eigen::Vector3d& point) const {
    if (directional()) {
        return true;
    }
    const Eigen::Vector3d way = point - position_;
    const double distance = way.norm();
    return distance <= light_.range &&
           (spot_cosine_ == -1.0 || way.dot(spot_axis_) >= spot_cosine_ * distance);
}

} // namespace shadowvol::detail
