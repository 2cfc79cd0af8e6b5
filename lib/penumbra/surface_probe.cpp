#include "penumbra/surface_probe.hpp"

#include "bvh/mesh_bvh.hpp"
#include "support/assert.hpp"
#include "support/bits.hpp"

namespace shadowvol::detail::penumbra {
namespace {

/// Shares of a coordinate: 512 roundings of a double, for a plane's tilt, and eight for a point.
constexpr double plane_rounding = 0x1p-44;
constexpr double point_rounding = 0x1p-50;

/// `point` and `up` are the probe ray, among the mesh's points.
SurfaceHit surface_at(const Caster& caster, const ProbeHit& hit, const Eigen::Vector3d& point,
                      const Eigen::Vector3d& up) {
    const auto corner = [&](int c) { return corner_at(*caster.tree, hit.place, c); };
    const Eigen::Vector3d ab = corner(1) - corner(0);
    const Eigen::Vector3d ac = corner(2) - corner(0);
    const Eigen::Vector3d normal = ab.cross(ac);
    const Eigen::Vector3d turned = caster.to_mesh.transpose() * normal;
    const double scale = 1.0 / turned.norm();
    // Rounding tilts a plane, and more so the thinner its triangle is.
    const double size = std::max(ab.lpNorm<1>(), ac.lpNorm<1>());
    return {.height = hit.height,
            .normal = turned * std::copysign(scale, normal.dot(up)),
            .clearance = std::min(plane_rounding * (size + point.lpNorm<1>()) * size * size * scale,
                                  caster.most_offset())};
}

/// Probes one occluder, from `low` to `high` along each point's line.
void probe_caster(const RayKernels& kernels, const Caster& caster, double low, double high,
                  std::uint64_t some, ShadingPoints& points, CasterHits& out) {
    static_assert(batch_size <= ProbeRays::most);
    ProbeRays rays; // NOLINT(*-member-init)
    rays.count = 0;
    for_each_bit(some, [&](std::size_t i) {
        Eigen::Vector3d::Map(rays.points[rays.count]) = caster.in_mesh(points[i].position);
        Eigen::Vector3d::Map(rays.up[rays.count++]) = caster.to_mesh * points[i].line;
    });
    rays.low = low;
    rays.high = high;
    std::array<ProbeHit, batch_size> found; // NOLINT(*-member-init)
    kernels.probe(*caster.tree, rays, found.data());

    std::size_t next = 0;
    for_each_bit(some, [&](std::size_t i) {
        const std::size_t ray = next++;
        if (found[ray].place == ProbeHit::none) {
            return;
        }
        out.found |= std::uint64_t{1} << i;
        const SurfaceHit& hit = out.hits[i] = surface_at(
            caster, found[ray], Eigen::Vector3d(rays.points[ray]), Eigen::Vector3d(rays.up[ray]));
        const SurfaceHit*& top = points[i].top;
        top = top == nullptr || hit.height > top->height ? &hit : top;
    });
}

} // namespace

void probe_surfaces(const RayKernels& kernels, std::uint64_t some, ShadingPoints& points,
                    Gathered& gathered) {
    if (some == 0) {
        return;
    }
    SHADOWVOL_ASSERT((some & gathered.probed) == 0);
    // Only pixels come several at a time.
    const ShadedSurface& first = points[std::countr_zero(some)].surface;
    const bool given = first.is_normal && !first.is_pixel();
    for_each_bit(some, [&](std::size_t i) {
        ShadingPoint& point = points[i];
        point.top = nullptr;
        point.line = point.surface.is_pixel() ? point.surface.to_eye.cast<double>()
                     : given                  ? point.surface.up.cast<double>()
                                              : point.cone.axis;
    });
    const auto is_near = [](const BeamCaster& met) { return met.ray_offset > 0.0; };
    CasterHits* hits = room_for(gathered.hits, std::ranges::count_if(gathered.met, is_near));
    for (const BeamCaster& met : gathered.met) {
        if (is_near(met)) {
            const double reach = (given ? 1.0 : oblique_offset) * met.ray_offset;
            hits->found &= gathered.probed; // The rest are from another batch.
            probe_caster(kernels, *met.caster, -(reach + deepest_surface * gathered.error), reach,
                         some, points, *hits++);
        }
    }
    gathered.probed |= some;
    for_each_bit(given ? 0 : some, [&](std::size_t i) {
        ShadingPoint& point = points[i];
        // Further off than that, a pixel may be on an occluder that was not searched so far.
        if (point.top != nullptr && (!point.surface.is_normal || point.is_on_top())) {
            point.surface.up = point.top->normal.cast<float>();
            point.surface.is_normal = true;
        }
    });
}

void snap_to_surface(ShadingPoint& point, Gathered& gathered) {
    SHADOWVOL_ASSERT((gathered.probed >> point.number & 1U) != 0);
    // A pixel goes to its surface. A point stays, unless it is under one.
    const double least = point.surface.is_pixel() ? point.top->height : 0.0;
    // A lamp lies another way from there.
    if (const LightCone cone = gathered.space->cone_from(point.position + point.line * least);
        cone.sine > 0.0) {
        point.cone = cone;
        point.moved = point.line * least;
    }
    const CasterHits* hits = gathered.hits.data();
    for (BeamCaster& met : gathered.met) {
        met.step = point.line * least;
        if (met.ray_offset == 0.0) {
            continue;
        }
        if ((hits->found >> point.number & 1U) != 0) {
            const SurfaceHit& on = hits->hits[point.number];
            met.step = point.line * std::max(on.height, least) + on.normal * on.clearance;
        }
        ++hits;
    }
    point.surface.error = static_cast<float>(point_rounding * point.position.lpNorm<1>());
}

} // namespace shadowvol::detail::penumbra
