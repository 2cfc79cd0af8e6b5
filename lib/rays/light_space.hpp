#pragma once

#include "bvh/basis.hpp"
#include "bvh/instances.hpp"

namespace shadowvol::detail {

/// Whether a light's shares can be other than 0 and 1.
inline bool has_disc(const Light& light) {
    return light.radius > 0.0 || light.angular_radius > 0.0;
}

/// The cone of rays from one point to a light.
struct LightCone {
    Eigen::Vector3d axis;
    double sine;    ///< Of its angular radius: zero if the light has no disc, or holds the point.
    double tangent; ///< Likewise.
    double depth;   ///< Along the axis, to the disc.
};

/// The world, measured from some point and turned so that z points from there to a light.
class LightSpace {
public:
    /// `world` is a box round all that there is. Its thinnest side is taken to be up.
    LightSpace(const Light& light, const Eigen::Vector3d& origin, const Eigen::AlignedBox3d& world);

    /// Takes the world's directions here.
    [[nodiscard]] const Eigen::Matrix3d& axes() const { return axes_; }
    [[nodiscard]] Eigen::Vector3d from_world(const Eigen::Vector3d& point) const {
        return axes_ * (point - origin_);
    }
    [[nodiscard]] const Eigen::Vector3d& origin() const { return origin_; }
    /// An instance of the world, as it stands here.
    [[nodiscard]] Instance place(Instance instance) const;

    [[nodiscard]] bool directional() const { return light_.position.w() == 0.0; }
    /// The way from a point to the light's centre, or the unit direction to a directional light.
    [[nodiscard]] Eigen::Vector3d light_from(const Eigen::Vector3d& point) const {
        return directional() ? Eigen::Vector3d::UnitZ() : Eigen::Vector3d(position_ - point);
    }
    /// The radius of the light as a ball at the end of light_from().
    [[nodiscard]] double radius() const { return radius_; }
    [[nodiscard]] LightCone cone_from(const Eigen::Vector3d& point) const {
        return directional() ? from_afar_ : find_cone(point);
    }
    /// The axes of the disc at the end of a cone. They lie along nothing that people build, because
    /// even rows measure an edge that runs along them least well.
    [[nodiscard]] Eigen::Matrix3d disc_axes(const LightCone& cone) const {
        return directional() ? disc_axes_ : basis_about(cone.axis);
    }
    /// Whether a point is within the light's range and cone.
    [[nodiscard]] bool reaches(const Eigen::Vector3d& point) const;
    /// How much a step along z parts two rays, against a step across it.
    [[nodiscard]] float depth_weight() const {
        return directional() ? static_cast<float>(std::clamp(8.0 * radius_, 0.02, 1.0)) : 1.0F;
    }

private:
    [[nodiscard]] LightCone find_cone(const Eigen::Vector3d& point) const;

    Light light_;
    Eigen::Vector3d origin_;
    double radius_;
    double spot_cosine_;
    Eigen::Matrix3d axes_;
    Eigen::Vector3d position_;
    Eigen::Vector3d spot_axis_;
    // For a directional light.
    LightCone from_afar_;
    Eigen::Matrix3d disc_axes_;
};

} // namespace shadowvol::detail
