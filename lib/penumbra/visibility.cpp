#include "penumbra/visibility.hpp"

#include "penumbra/exact_edges.hpp"
#include "penumbra/surface_probe.hpp"
#include "support/cancel.hpp"

namespace shadowvol::detail::penumbra {
namespace {

/// An edge that was off by more than this many radii may have crossed the centre and left the disc.
constexpr double shift_past_centre = 0.25;
/// With more edges than this, one point can take long enough to be worth cancelling.
constexpr std::size_t many_edges = 256;

} // namespace

Visibility::Visibility(InstructionSet set, double tolerance)
    : beam_kernels_(&SHADOWVOL_SELECT_KERNELS(set, beam_kernels)),
      ray_kernels_(&SHADOWVOL_SELECT_KERNELS(set, ray_kernels)),
      // An edge that moves by a share of the radius uncovers 2 / pi of that, at most.
      most_shift_(tolerance), gatherer_(set), integrator_(set, tolerance) {}

void Visibility::share_room(std::span<Visibility> workers) {
    for (const Visibility& worker : workers.subspan(1)) {
        workers.front().match(worker);
    }
    for (Visibility& worker : workers.subspan(1)) {
        worker.match(workers.front());
    }
}

void Visibility::match(const Visibility& other) {
    gatherer_.match(other.gatherer_);
    integrator_.match(other.integrator_);
    gathered_.met.reserve(other.gathered_.met.capacity());
    gathered_.touching.reserve(other.gathered_.touching.capacity());
    match_room(gathered_.hits, other.gathered_.hits);
}

float Visibility::share(const Shadowing& shadowing, const Eigen::Vector3d& point,
                        const ShadedSurface& surface) {
    const LightSpace& space = shadowing.casters->space();
    if (!space.reaches(point) ||
        (surface.is_normal && surface.up.cast<double>().dot(space.light_from(point)) <
                                  -(space.radius() + most_bias * surface.error))) {
        return 0.0F;
    }
    single_.origin = point;
    single_.active = 1;
    single_.box = Eigen::AlignedBox3f(Eigen::Vector3f::Zero());
    gatherer_.gather(shadowing, single_, surface, gathered_);
    if (gathered_.eclipsed != 0) {
        return 0.0F;
    }
    points_[0].surface = surface;
    measure(single_, 1);
    return points_[0].share;
}

void Visibility::measure(const Batch& batch, std::uint64_t some) {
    const LightSpace& space = *gathered_.space;
    std::uint64_t without_normal = 0;
    for_each_bit(some, [&](std::size_t i) {
        ShadingPoint& point = points_[i];
        point.number = static_cast<std::uint32_t>(i);
        point.offset = batch.at(i);
        point.position = batch.origin + point.offset.cast<double>();
        point.cone = space.cone_from(point.position);
        point.moved.setZero();
        point.share = 0.0F;
        without_normal |=
            static_cast<std::uint64_t>(!point.surface.is_normal && point.surface.is_pixel()) << i;
    });
    // From the start of its offset rays, such a pixel would see below its horizon.
    probe_surfaces(*ray_kernels_, without_normal, points_, gathered_);
    std::uint64_t close = 0;
    for_each_bit(some, [&](std::size_t i) {
        ShadingPoint& point = points_[i];
        if (point.surface.centre != CentreRay::lit && !space.reaches(point.position)) {
            return;
        }
        if (gathered_.list.count + gathered_.touching.size() > many_edges) {
            check_cancelled();
        }
        point.shift = 1.0;
        const bool is_close = point.has_uncertain_horizon(most_shift_) ||
                              (!point.has_set() && !measure_offset(point, false));
        close |= static_cast<std::uint64_t>(is_close) << i;
    });
    if (close != 0) {
        measure_exactly(close);
    }
}

bool Visibility::measure_offset(ShadingPoint& point, bool must) {
    const Eigen::Vector3d up = point.surface.offset_direction(point.cone.axis);
    SeenEdges seen{};
    if (point.cone.sine > 0.0) {
        seen = integrator_.room_for_edges(gathered_);
        const Eigen::Vector3f direction = up.cast<float>();
        const double nearest = std::sqrt(beam_kernels_->collect(
            gathered_.list, point.number, point.offset.data(), direction.data(), seen));
        // A point within rounding of an edge was meant to be on it, and its offset clears both
        // faces.
        const bool on_edge = !point.surface.is_pixel() && nearest <= up.norm() + 1.0;
        point.shift = 1.0 / (nearest * point.cone.tangent);
        if (point.shift > most_shift_ && !on_edge && !must) {
            return false;
        }
    }
    for (BeamCaster& met : gathered_.met) {
        met.step = up * met.ray_offset;
    }
    point.share = integrator_.share(point, seen, gathered_);
    return true;
}

void Visibility::measure_exactly(std::uint64_t some) {
    fetch_exact_edges(gathered_, some);
    probe_surfaces(*ray_kernels_, some & ~gathered_.probed, points_, gathered_);
    for_each_bit(some, [&](std::size_t i) {
        ShadingPoint& point = points_[i];
        const bool snaps = !point.surface.is_pixel() || point.is_on_top();
        if (snaps) {
            snap_to_surface(point, gathered_);
        }
        if (point.has_set()) {
            return; // By the normal that its probe found.
        }
        if (!snaps) {
            measure_offset(point, true);
            return;
        }
        SeenEdges seen = integrator_.room_for_edges(gathered_);
        add_exact_edges(gathered_, point, seen);
        if (!(point.shift < shift_past_centre)) {
            point.surface.centre = CentreRay::unknown;
        }
        point.share = integrator_.share(point, seen, gathered_);
    });
}

} // namespace shadowvol::detail::penumbra
