#pragma once

// A ray from a point on a surface to a light. Rounding may have left the point just under its own
// surface, so each instance that it may be on sees the ray start from a little way off.

#include "bvh/instances.hpp"
#include "bvh/rays.hpp"

namespace shadowvol::detail {

/// The most that a ray is offset along a normal, in Instance::rounding.
constexpr double most_ray_offset = 4.0;
/// With no normal it is offset along another line, which may be nearly in the surface, and so by
/// this many times as much.
constexpr double oblique_offset = 4.0;

/// A caller's normal, which may have any length.
inline Eigen::Vector3d unit_or_zero(const Eigen::Vector3d& normal) {
    if (const double square = normal.squaredNorm(); square > 1e-200 && square < 1e200) {
        return normal * (1.0 / std::sqrt(square));
    }
    const double longest = normal.cwiseAbs().maxCoeff();
    return longest > 0.0 ? (normal / longest).normalized() : normal;
}

/// What is known of the surface that a point is on. Directions are in the instances' space.
struct PointSurface {
    PointSurface() = default;
    /// A caller's normal, which may have any length, or be zero.
    explicit PointSurface(const Eigen::Vector3d& normal);

    /// How the point moves for each unit of ray offset, with the light along `axis`.
    [[nodiscard]] Eigen::Vector3d offset_direction(const Eigen::Vector3d& axis) const {
        const Eigen::Vector3d given = up.cast<double>();
        return is_normal ? given : oblique_offset * (given.isZero(0.0) ? axis : given);
    }

    /// The unit direction off the surface, or zero if that is not known.
    Eigen::Vector3f up = Eigen::Vector3f::Zero();
    /// Whether `up` is the surface's normal, so that it hides what is behind it.
    bool is_normal = false;
    float error = 0.0F; ///< How far rounding may have moved the point.
};

/// How far an instance sees rays from the points in a box offset from their surface. An offset
/// moves shadows a little, so it is zero unless a point may be on the instance.
double ray_offset(const Instance& instance, const Eigen::Vector3d& middle,
                  const Eigen::Vector3d& half, const PointSurface& surface);

/// A ray in one instance's mesh, as the kernels take it.
struct ShadowRay {
    /// From `point + step` to `length` times `way` from the point. `length` may be infinite.
    ShadowRay(const Instance& instance, const Eigen::Vector3d& point, const Eigen::Vector3d& step,
              const Eigen::Vector3d& way, double length, const PointSurface& surface);

    /// Whether it starts beyond one side of a mesh's bounds and heads away, as from a floor.
    [[nodiscard]] bool leaves_behind(const Eigen::AlignedBox3f& bounds) const;

    RaySource source;
    RayStart start;
};

} // namespace shadowvol::detail
