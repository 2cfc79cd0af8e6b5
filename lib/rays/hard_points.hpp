#pragma once

#include "rays/light_space.hpp"
#include "rays/ray_caster.hpp"
#include "rays/shadow_ray.hpp"
#include "rays/surface_finder.hpp"

namespace shadowvol::detail {

/// A caller's point, in the world.
struct SurfacePoint {
    Eigen::Vector3d position;
    PointSurface surface;
};

/// Tells whether a light with no disc reaches points. Each thread needs its own.
///
/// Most points are on their surfaces or over them, so a point's surface is looked for only if its
/// ray is blocked, and by nothing but what is nearby.
class HardPoints {
public:
    HardPoints(const RayCaster& caster, const SurfaceFinder& surfaces, const Light& light,
               const LightSpace& space);

    /// Sets `share` to 0 or 1, now or by the end of finish(). `normal` may be null. Points are
    /// quickest when neighbours follow each other.
    void add(const double* position, const double* normal, float& share) {
        static constexpr std::array<double, 3> none{};
        share = 0.0F;
        if (aim(count_, position, normal != nullptr ? normal : none.data())) {
            shares_[count_] = &share;
            if (++count_ == RayPacket::most) {
                finish();
            }
        }
    }

    void finish();

private:
    /// Returns false if no ray could bring the point any light.
    bool aim(std::size_t ray, const double* position, const double* normal) {
        if (!directional_ && !aim_at_lamp(ray, Eigen::Vector3d(position))) {
            return false;
        }
        double facing = 0.0;
        for (int axis = 0; axis < 3; ++axis) {
            packet_.origins[axis][ray] = position[axis];
            packet_.ups[axis][ray] = normal[axis];
            facing += normal[axis] * packet_.directions[axis][ray];
        }
        return facing > 0.0 ||
               (facing == 0.0 && normal[0] == 0.0 && normal[1] == 0.0 && normal[2] == 0.0);
    }

    bool aim_at_lamp(std::size_t ray, const Eigen::Vector3d& position);
    void normalise_ups();
    void cast(std::uint32_t rays);

    const RayCaster* caster_;
    const SurfaceFinder* surfaces_;
    const Light* light_;
    const LightSpace* space_;
    bool directional_;
    std::size_t count_ = 0;
    std::array<float*, RayPacket::most> shares_{};
    RayPacket packet_{};
};

} // namespace shadowvol::detail
