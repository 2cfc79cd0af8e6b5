#pragma once

#include "rays/light_space.hpp"
#include "rays/point_kernels.hpp"
#include "rays/shadow_ray.hpp"
#include "rays/surface_finder.hpp"

namespace shadowvol::detail {

/// A caller's point, in the world.
struct SurfacePoint {
    Eigen::Vector3d position;
    PointSurface surface;
};

/// Tells whether a light with no disc reaches points. It owns nothing, and any thread may use it.
///
/// Most points are on their surfaces or over them, so a point's surface is looked for only if its
/// ray is blocked, and by nothing but what is nearby.
class HardPoints {
public:
    /// One worker's space for shade().
    struct Scratch {
        std::unique_ptr<PointScratch> grid = std::make_unique_for_overwrite<PointScratch>();
        std::vector<std::pair<float, std::uint32_t>> instances;
    };

    HardPoints(const RayKernels& rays, const PointKernels& kernels, const Instances& instances,
               const SurfaceFinder& surfaces, const Light& light, const LightSpace& space)
        : rays_(&rays), kernels_(&kernels), instances_(&instances), surfaces_(&surfaces),
          light_(&light), space_(&space) {}

    [[nodiscard]] bool is_lit(const SurfacePoint& point) const;
    /// The same for up to `points_per_grid` that lie close together as the light sees them. Under a
    /// directional light they go into a grid, and each triangle near them passes over it once.
    void shade(std::span<const SurfacePoint> points, Scratch& scratch, std::span<bool> lit) const;

private:
    class Grid;

    /// The unit direction from a point to the light, and its distance.
    struct Way {
        Eigen::Vector3d direction;
        double length;
    };

    [[nodiscard]] Way way_from(const Eigen::Vector3d& point) const;
    /// A blocker this near a point may be its own surface, or lie under that.
    [[nodiscard]] double nearby() const { return 2.0 * surfaces_->most_rise(); }
    [[nodiscard]] ShadowRay ray_in(const Instance& instance, const SurfacePoint& point,
                                   const Way& way) const;
    [[nodiscard]] Blocked cast(const SurfacePoint& point, const Way& way) const;
    /// For a point whose ray is Blocked::nearby.
    [[nodiscard]] bool is_lit_on_surface(const SurfacePoint& point, const Way& way) const;

    const RayKernels* rays_;
    const PointKernels* kernels_;
    const Instances* instances_;
    const SurfaceFinder* surfaces_;
    const Light* light_;
    const LightSpace* space_;
};

} // namespace shadowvol::detail
