#pragma once

// The space in which boxes are culled: coordinates in which whatever shades a point has the same
// first three as the point, and a larger fourth. Under a directional light the three are distances
// across it, along axes 45 degrees apart. Under any other they are the unit vector from the light,
// so that no direction is special.

#include "areas/geometry.hpp"
#include "bvh/basis.hpp"

#include <shadowvol/scene.hpp>

namespace shadowvol::detail::areas {

using CullPoint = Eigen::Array4d;

inline Float4 narrowed(const CullPoint& point) {
    return Float4{static_cast<float>(point[0]), static_cast<float>(point[1]),
                  static_cast<float>(point[2]), static_cast<float>(point[3])};
}

class CullSpace {
public:
    explicit CullSpace(const Light& light)
        : directional_(light.position.w() == 0.0), radius_(light.radius),
          slope_(std::tan(light.angular_radius)) {
        if (directional_) {
            const Vec3 xyz = light.position.head<3>() / light.position.cwiseAbs().maxCoeff();
            // Upright edges, of which buildings have many, then get thin boxes.
            const Mat3 basis = basis_about(xyz / length(xyz), Vec3::UnitZ());
            axes_[0] = basis.row(0);
            axes_[1] = basis.row(1);
            axes_[3] = basis.row(2);
            axes_[2] = std::sqrt(0.5) * (axes_[0] + axes_[1]);
        }
    }

    [[nodiscard]] bool directional() const { return directional_; }
    /// The tangent of its angular radius.
    [[nodiscard]] double slope() const { return slope_; }
    /// The unit vector toward a directional light.
    [[nodiscard]] const Vec3& toward() const { return axes_[3]; }

    /// `point` is on the world's axes, and measured from the light if that has a position.
    [[nodiscard]] CullPoint to_cull_space(const Vec3& point) const {
        if (directional_) {
            return {dot(axes_[0], point), dot(axes_[1], point), dot(axes_[2], point),
                    dot(axes_[3], point)};
        }
        const double distance = std::max(length(point), std::numeric_limits<double>::min());
        const double shrink = 1.0 / distance;
        return {point.x() * shrink, point.y() * shrink, point.z() * shrink, -distance};
    }

    /// Widens a box around some points, measured from one whose fourth coordinate is
    /// `level`, to hold all that lies between them. Around a light, straight lines bulge.
    [[nodiscard]] CullBox hull(CullBox box, double level) const {
        if (!directional_) {
            const Float4 size = box.high - box.low;
            // Half the square of a chord bounds how far its arc of the unit sphere is from it.
            const float bulge =
                std::min(0.5F * (size[0] * size[0] + size[1] * size[1] + size[2] * size[2]), 1.0F);
            const auto nearest = static_cast<float>(std::abs(level + box.high[3]));
            box.low -= Float4{bulge, bulge, bulge, 0.0F};
            box.high += Float4{bulge, bulge, bulge, bulge * nearest};
        }
        return box;
    }

    /// How much a point's coordinates can change if it moves by `distance`. Its fourth is no more
    /// than `level`.
    [[nodiscard]] Float4 spread_of(double distance, double level) const {
        const double across = directional_ ? distance : 2.0 * distance / std::max(-level, distance);
        return narrowed({across, across, across, distance});
    }

    /// How far the light's disc spreads a shadow across, between two values of the fourth
    /// coordinate.
    [[nodiscard]] double penumbra(double blocker, double receiver) const {
        const double drop = std::max(blocker - receiver, 0.0);
        if (directional_ || radius_ == 0.0) {
            return slope_ * drop;
        }
        if (-blocker <= radius_ || -receiver <= radius_) {
            return 2.0; // All round the unit sphere.
        }
        return 1.5 * std::min(drop / (-receiver - radius_), 1.0) * radius_ / -blocker;
    }

private:
    bool directional_ = true;
    double radius_ = 0.0;
    double slope_ = 0.0;
    std::array<Vec3, 4> axes_{Vec3::Zero(), Vec3::Zero(), Vec3::Zero(), Vec3::Zero()};
};

} // namespace shadowvol::detail::areas
