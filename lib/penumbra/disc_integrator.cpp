#include "penumbra/disc_integrator.hpp"

#include "penumbra/exact_edges.hpp"
#include "support/fail.hpp"

namespace shadowvol::detail::penumbra {
namespace {

/// The horizon is one more edge, long enough to cross the whole disc.
void add_horizon(const Eigen::Vector3d& normal, const LightCone& cone, SeenEdges& seen) {
    const double size = std::min(0.5 * cone.depth, 1.0);
    const Eigen::Vector3d nearest =
        size * (cone.axis - normal.dot(cone.axis) * normal).normalized();
    const Eigen::Vector3d along = 2.0 * size * cone.tangent * normal.cross(cone.axis).normalized();
    add_edge(nearest + along, nearest - along, seen);
}

void add_touching(const Gathered& gathered, const ShadingPoint& point, SeenEdges& seen) {
    const Pyramid pyramid(*gathered.space, point.cone);
    std::size_t next = 0;
    for (const BeamCaster& met : gathered.met) {
        const Eigen::Vector3d eye = met.eye_at(point.position);
        for (; next < met.touching_end; ++next) {
            met.silhouette->touching.add_edges(*met.caster, gathered.touching[next], eye, pyramid,
                                               seen);
        }
    }
}

/// The central ray went on past the disc, so what is within a ball may have stopped it.
CentreRay centre_ray(const ShadingPoint& point, const Gathered& gathered) {
    return gathered.is_ball_cut ? CentreRay::unknown : point.surface.centre;
}

} // namespace

void check_tolerance(const char* field, double tolerance) {
    if (!(tolerance >= 0.0001 && tolerance <= 0.25)) {
        reject(field, " is ", tolerance, ": give a share from 0.0001 to 0.25");
    }
}

DiscIntegrator::DiscIntegrator(InstructionSet set, double tolerance)
    : cover_kernels_(&SHADOWVOL_SELECT_KERNELS(set, cover_kernels)),
      ray_kernels_(&SHADOWVOL_SELECT_KERNELS(set, ray_kernels)),
      // A wire that hides between two rows costs half the tolerance at most.
      rows_(2 * static_cast<std::size_t>(std::ceil(std::max(1.28 / tolerance, 8.0)))),
      least_share_(static_cast<float>(tolerance / 4)),
      // Taking a disc as flat moves 3/16 of its squared tangent at most.
      flat_tangent_(std::sqrt(tolerance)) {}

void DiscIntegrator::match(const DiscIntegrator& other) {
    match_room(seen_, other.seen_);
    match_room(cover_, other.cover_);
}

SeenEdges DiscIntegrator::room_for_edges(const Gathered& gathered) {
    const std::size_t stride =
        gathered.list.count + TouchingTriangles::most_edges * gathered.touching.size() + 1 + lanes;
    return {room_for(seen_, seen_edge_rows * stride), stride, 0};
}

float DiscIntegrator::share(const ShadingPoint& point, SeenEdges& seen, Gathered& gathered) {
    const LightCone& cone = point.cone;
    if (!gathered.touching.empty() && cone.sine > 0.0) {
        add_touching(gathered, point, seen);
    }
    if (std::abs(point.elevation()) < cone.sine) {
        add_horizon(point.surface.up.cast<double>(), cone, seen);
    }
    if (seen.count > 0) {
        return integrate(point, seen, gathered);
    }
    const CentreRay centre = centre_ray(point, gathered);
    const bool lit = centre == CentreRay::unknown ? is_clear(point, cone.axis, gathered)
                                                  : centre == CentreRay::lit;
    return lit ? 1.0F : 0.0F;
}

float DiscIntegrator::integrate(const ShadingPoint& point, const SeenEdges& seen,
                                Gathered& gathered) {
    const LightCone& cone = point.cone;
    const Eigen::Matrix3d axes = gathered.space->disc_axes(cone);
    const double narrow = 1.0 / cone.tangent;
    // From just above its surface, the central ray may have passed below the horizon. Under a
    // setting disc, the mask may also have taken a pixel for a neighbour that is turned away.
    const bool grazing =
        point.elevation() <= (point.surface.centre == CentreRay::dark ? cone.sine : 0.0);
    // How far the central ray may have started from the point.
    const double error = 2.0 * oblique_offset * gathered.most_ray_offset + 4.0 * gathered.error;
    Disc disc{.map = {},
              .depth = static_cast<float>(cone.depth),
              .error_bound = static_cast<float>(error * narrow),
              .centre = grazing ? CentreRay::unknown : centre_ray(point, gathered),
              .bend = cone.tangent > flat_tangent_ ? static_cast<float>(cone.tangent) : 0.0F,
              .rows = rows_,
              .least_share = least_share_};
    Eigen::Matrix<float, 3, 3, Eigen::RowMajor>::Map(disc.map[0]) =
        (Eigen::Vector3d(narrow, narrow, 1.0).asDiagonal() * axes).cast<float>();
    float* scratch = room_for(cover_, cover_floats_per_edge * (seen.count + lanes) +
                                          cover_floats_per_row * rows_);
    const Cover cover = cover_kernels_->cover(seen, disc, scratch);
    if (cover.sure) {
        return cover.share;
    }
    const Eigen::Vector3d way =
        axes.transpose() * Eigen::Vector3d(cover.x * cone.tangent, cover.y * cone.tangent, 1.0);
    return is_clear(point, way, gathered) ? cover.share : 0.0F;
}

bool DiscIntegrator::is_clear(const ShadingPoint& point, const Eigen::Vector3d& way,
                              Gathered& gathered) const {
    if (point.surface.is_normal && point.surface.up.cast<double>().dot(way) <= 0.0) {
        return false;
    }
    const double length = point.cone.depth;
    const Eigen::Vector3d aim = way + point.moved * (1.0 / length);
    const auto blocks = [&](BeamCaster& met) {
        const ShadowRay ray(*met.caster, point.position, met.step, aim, length, point.surface);
        return !ray.leaves_behind(met.caster->mesh->bounds) &&
               ray_kernels_->blocked(*met.caster->tree, ray.source, ray.start, met.hint);
    };
    // What blocked a neighbour's ray is tried first.
    for (std::size_t left = length == 0.0 ? 0 : gathered.met.size(); left > 0; --left) {
        if (blocks(gathered.met[gathered.blocker])) {
            return false;
        }
        gathered.blocker = gathered.blocker + 1 < gathered.met.size() ? gathered.blocker + 1 : 0;
    }
    return true;
}

} // namespace shadowvol::detail::penumbra
