#include "rays/hard_points.hpp"

#include "support/cancel.hpp"

namespace shadowvol::detail {

namespace {

using Lanes = Eigen::Array<double, RayPacket::most, 1>;

template <class Rows>
Eigen::Vector3d column_of(const Rows& rows, std::size_t ray) {
    return {rows[0][ray], rows[1][ray], rows[2][ray]};
}

template <class Rows>
void set_column(Rows& rows, std::size_t ray, const Eigen::Vector3d& value) {
    for (int axis = 0; axis < 3; ++axis) {
        rows[axis][ray] = value[axis];
    }
}

} // namespace

// NOLINTNEXTLINE(*-member-init): clearing the results too would slow a call for one point.
HardPoints::HardPoints(const RayCaster& caster, const SurfaceFinder& surfaces, const Light& light,
                       const LightSpace& space)
    : caster_(&caster), surfaces_(&surfaces), light_(&light), space_(&space),
      directional_(space.directional()) {
    for (int axis = 0; axis < 3; ++axis) {
        Lanes::Map(packet_.origins[axis]).setZero();
        Lanes::Map(packet_.ups[axis]).setZero();
        Lanes::Map(packet_.directions[axis]).fill(light.position[axis]);
    }
    Lanes::Map(packet_.lengths).fill(std::numeric_limits<double>::infinity());
    packet_.parallel = directional_;
}

bool HardPoints::aim_at_lamp(std::size_t ray, const Eigen::Vector3d& position) {
    constexpr double shortest = std::numeric_limits<double>::min();
    const Eigen::Vector3d way = light_->position.head<3>() - position;
    const double length = way.cwiseAbs().maxCoeff();
    // A point at the lamp itself gets a ray that is too short to meet anything.
    set_column(packet_.directions, ray,
               length >= shortest ? Eigen::Vector3d(way / length) : Eigen::Vector3d::UnitZ());
    packet_.lengths[ray] = std::max(length, shortest);
    return space_->reaches(space_->from_world(position));
}

void HardPoints::normalise_ups(std::size_t count) {
    const auto row = [&](int axis) { return Lanes::Map(packet_.ups[axis]); };
    const Lanes squares = row(0).square() + row(1).square() + row(2).square();
    // Most are of unit length already, as nearly as a lift needs.
    constexpr double enough = 0.01;
    if ((squares - 1.0).abs().maxCoeff() > enough) {
        for (std::size_t ray = 0; ray < count; ++ray) {
            if (std::abs(squares[static_cast<Eigen::Index>(ray)] - 1.0) > enough) {
                set_column(packet_.ups, ray, unit_or_zero(column_of(packet_.ups, ray)));
            }
        }
    }
}

void HardPoints::cast(std::uint32_t rays) {
    packet_.rays = rays;
    // A blocker this near a point may be its own surface, or lie under that.
    const double nearby = 2.0 * surfaces_->most_rise();
    caster_->any_hits({.layers = light_->layers, .nearby = nearby}, packet_);
    for (std::uint32_t lit = rays & ~packet_.hit & ~packet_.hit_nearby; lit != 0;) {
        *shares_[wide::pop(lit)] = 1.0F;
    }
}

void HardPoints::finish(std::size_t count) {
    if (count == 0) {
        return;
    }
    check_cancelled();
    normalise_ups(count);
    cast(~0U >> (RayPacket::most - count));
    std::uint32_t raised = 0;
    for (std::uint32_t left = packet_.hit_nearby & ~packet_.hit; left != 0;) {
        const std::uint32_t ray = wide::pop(left);
        const Eigen::Vector3d position = column_of(packet_.origins, ray);
        const Eigen::Vector3d up = column_of(packet_.ups, ray).normalized();
        const std::optional<Standing> standing = surfaces_->under(position, up);
        if (standing && !standing->rise.isZero(0.0) &&
            aim(ray, (position + standing->rise).eval().data(), up.data())) {
            raised |= 1U << ray;
        }
    }
    if (raised != 0) {
        cast(raised);
    }
}

} // namespace shadowvol::detail
