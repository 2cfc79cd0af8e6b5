#include "suns/sky_rays.hpp"

#include "suns/shadow_cache.hpp"
#include "support/cancel.hpp"

#include <bit>

namespace shadowvol::detail::suns {
namespace {

using PacketRow = Eigen::Array<double, RayPacket::most, 1>;

/// A bit for each lane that is above zero.
std::uint32_t positive_lanes(const Fan::Floats& values) {
    std::uint32_t flags = 0;
    for (std::size_t lane = 0; lane < RayPacket::most; lane += wide::width) {
        flags |= wide::below(wide::Floats{}, wide::load(values.data() + lane)) << lane;
    }
    return flags;
}

void aim(RayPacket& packet, const Fan& fan, std::uint32_t rays) {
    packet.rays = rays;
    for (int axis = 0; axis < 3; ++axis) {
        PacketRow::Map(packet.directions[axis]) = fan.directions[axis].cast<double>();
    }
}

} // namespace

SkyRays::SkyRays(const Frame& frame, const SkyLattice& lattice, const QueryConfig& config)
    : lattice_(&lattice), instances_(&Instances::of(frame)),
      surfaces_(*instances_, config.surface_reach),
      caster_(frame, SHADOWVOL_SELECT_KERNELS(config.instruction_set, cast_kernels), 0.0) {}

template <class Cast>
double SkyRays::converge(const Eigen::Vector3d& normal, const Cast& cast) const {
    const Eigen::Vector3f up = normal.cast<float>();
    BlockSums found;
    for (std::size_t round = 0;; ++round, found.halve()) {
        for (const Fan& fan : lattice_->fans(round)) {
            const Fan::Floats cosines = up.x() * fan.directions[0] + up.y() * fan.directions[1] +
                                        up.z() * fan.directions[2];
            const std::uint32_t rays = positive_lanes(cosines);
            if (rays == 0) {
                continue;
            }
            check_cancelled();
            const std::uint32_t hidden = cast(fan, rays);
            for (std::uint32_t left = rays; left != 0;) {
                const std::uint32_t ray = wide::pop(left);
                found.sums[hidden >> ray & 1U][fan.blocks[ray]] += cosines[ray];
            }
        }
        const Estimate estimate = lattice_->estimate(normal, found, round);
        if (estimate.error <= lattice_->sky().tolerance || round + 1 == SkyLattice::rounds) {
            return estimate.view;
        }
    }
}

double SkyRays::view_at(const Eigen::Vector3d& point, const Eigen::Vector3d& normal) const {
    const std::optional<Standing> standing = surfaces_.under(point, normal);
    const Eigen::Vector3d origin = standing ? Eigen::Vector3d(point + standing->rise) : point;
    RayPacket packet; // NOLINT(*-member-init)
    PacketRow::Map(packet.lengths).fill(std::numeric_limits<double>::infinity());
    for (int axis = 0; axis < 3; ++axis) {
        PacketRow::Map(packet.origins[axis]).fill(origin[axis]);
        PacketRow::Map(packet.ups[axis]).fill(normal[axis]);
    }
    // Any `nearby` lifts the rays off the surface. So a slope hides the sky behind it from a level
    // sensor, as it would not from rays that started in its plane.
    const CastTerms terms{.layers = lattice_->sky().layers,
                          .nearby = std::numeric_limits<float>::min()};
    ShadowCache cache(origin);
    return converge(normal, [&](const Fan& fan, std::uint32_t rays) {
        const std::uint32_t known = cache.hidden(fan, rays);
        if (known == rays) {
            return known;
        }
        aim(packet, fan, rays & ~known);
        caster_.any_hits(terms, packet);
        const std::uint32_t hidden = packet.hit | packet.hit_nearby;
        if (cache.wants_blocker_of(hidden)) {
            const int ray = std::countr_zero(hidden);
            packet.rays = 1U << ray;
            caster_.first_hits(terms, packet);
            if (packet.hit != 0) {
                const auto [instance, place] = packet.hits.faces[ray];
                cache.offer(instances_->all()[instance], place, fan, hidden);
            }
        }
        return known | hidden;
    });
}

double SkyRays::view_from_side(const WorldTriangle& face, const Covers& covers,
                               const Eigen::Vector3d& normal) const {
    const Eigen::Vector3d corner = face.corner + covers.ray_offset() * normal;
    RayPacket packet; // NOLINT(*-member-init)
    PacketRow::Map(packet.lengths).fill(std::numeric_limits<double>::infinity());
    // Each ray has a start of its own. A fan's then fill a beam as wide as the triangle.
    return converge(normal, [&](const Fan& fan, std::uint32_t rays) {
        aim(packet, fan, rays);
        for (int axis = 0; axis < 3; ++axis) {
            PacketRow::Map(packet.origins[axis]) =
                corner[axis] + (face.edges[0][axis] * fan.starts[0].cast<double>() +
                                face.edges[1][axis] * fan.starts[1].cast<double>());
        }
        caster_.any_hits({.layers = lattice_->sky().layers}, packet);
        std::uint32_t hidden = packet.hit;
        for (std::uint32_t left = covers.empty() ? 0 : packet.rays & ~hidden; left != 0;) {
            const std::uint32_t ray = wide::pop(left);
            hidden |= covers.hide({fan.starts[0][ray], fan.starts[1][ray]}) ? 1U << ray : 0;
        }
        return hidden;
    });
}

SkyView SkyRays::view_from(const WorldTriangle& face) const {
    if (!(face.area() > 0.0)) {
        return {};
    }
    const Covers covers(*instances_, face, lattice_->sky().layers);
    const Eigen::Vector3d front = face.normal.stableNormalized();
    return {face.area(), view_from_side(face, covers, front), view_from_side(face, covers, -front)};
}

} // namespace shadowvol::detail::suns
