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

    /// Sets the shares of the points number_of(0) to number_of(count - 1), to 0 or 1. `normals` may
    /// be null. Points are quickest when neighbours follow each other.
    template <class NumberOf>
    void shade(const double* points, const double* normals, float* shares, std::size_t count,
               const NumberOf& number_of) {
        static constexpr std::array<double, 3> none{};
        for (std::size_t k = 0; k < count;) {
            std::size_t rays = 0;
            for (; k < count && rays < RayPacket::most; ++k) {
                const std::size_t ahead = number_of(std::min(k + fetch_ahead, count - 1));
                __builtin_prefetch(points + 3 * ahead + 1);
                __builtin_prefetch(normals != nullptr ? normals + 3 * ahead + 1 : nullptr);
                __builtin_prefetch(shares + ahead);
                const std::size_t i = number_of(k);
                *(shares_[rays] = shares + i) = 0.0F;
                rays +=
                    aim(rays, points + 3 * i, normals != nullptr ? normals + 3 * i : none.data())
                        ? 1
                        : 0;
            }
            finish(rays);
        }
    }

private:
    /// A packet's work pushes the arrays out of the CPU's own guesses, so they are asked for.
    static constexpr std::size_t fetch_ahead = 2 * RayPacket::most;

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
    /// Casts the first so many rays, and again from any point that was under its surface.
    void finish(std::size_t count);
    void normalise_ups(std::size_t count);
    void cast(std::uint32_t rays);

    const RayCaster* caster_;
    const SurfaceFinder* surfaces_;
    const Light* light_;
    const LightSpace* space_;
    bool directional_;
    std::array<float*, RayPacket::most> shares_;
    RayPacket packet_;
};

} // namespace shadowvol::detail
