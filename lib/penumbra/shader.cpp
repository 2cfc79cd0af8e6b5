#include "penumbra/shader.hpp"

#include "support/fail.hpp"

namespace shadowvol::detail::penumbra {
namespace {

/// The horizon is one more edge, long enough to cross the whole disc.
void add_horizon(const Eigen::Vector3d& normal, const Sight& sight, SeenEdges& seen) {
    const double size = std::min(0.5 * sight.depth, 1.0);
    const Eigen::Vector3d nearest =
        size * (sight.axis - normal.dot(sight.axis) * normal).normalized();
    const Eigen::Vector3d along =
        2.0 * size * sight.tangent * normal.cross(sight.axis).normalized();
    add_edge(nearest + along, nearest - along, seen);
}

/// Whether a ray starts beyond one side of a box and heads away from it, as from a floor.
bool leaves_behind(const Eigen::AlignedBox3f& box, const RaySource& ray) {
    for (int axis = 0; axis < 3; ++axis) {
        const auto [least, most] = std::minmax(ray.light[axis], ray.eye[axis]);
        if ((ray.anchor[axis] > box.max()[axis] && least >= 0.0F) ||
            (ray.anchor[axis] < box.min()[axis] && most <= 0.0F)) {
            return true;
        }
    }
    return false;
}

} // namespace

void check_tolerance(const char* field, double tolerance) {
    if (!(tolerance >= 0.0001 && tolerance <= 0.25)) {
        reject(field, " is ", tolerance, ": give a share from 0.0001 to 0.25");
    }
}

Shader::Shader(InstructionSet set, double tolerance)
    : beam_kernels_(&SHADOWVOL_SELECT_KERNELS(set, beam_kernels)),
      cover_kernels_(&SHADOWVOL_SELECT_KERNELS(set, cover_kernels)),
      ray_kernels_(&SHADOWVOL_SELECT_KERNELS(set, ray_kernels)),
      // A wire that hides between two rows costs half the tolerance at most.
      rows_(2 * static_cast<std::size_t>(std::ceil(std::max(1.28 / tolerance, 8.0)))),
      least_share_(static_cast<float>(tolerance / 4)),
      // An edge that moves by a share of the radius uncovers 2 / pi of that, at most.
      most_shift_(tolerance),
      // Taking a disc as flat moves 3/16 of its squared tangent at most.
      flat_tangent_(std::sqrt(tolerance)), gatherer_(set) {}

void Shader::share_room(std::span<Shader> shaders) {
    for (const Shader& shader : shaders.subspan(1)) {
        shaders.front().match(shader);
    }
    for (Shader& shader : shaders.subspan(1)) {
        shader.match(shaders.front());
    }
}

void Shader::match(const Shader& other) {
    gatherer_.match(other.gatherer_);
    found_.met.reserve(other.found_.met.capacity());
    match_room(grounds_, other.grounds_);
    match_room(seen_, other.seen_);
    match_room(cover_, other.cover_);
}

float Shader::share(const Casters& casters, const Eigen::Vector3d& point, const Surface& surface) {
    if (!casters.reaches(point) ||
        (surface.is_normal && surface.up.cast<double>().dot(casters.light_from(point)) <
                                  -(casters.radius() + most_pull * surface.slack))) {
        return 0.0F;
    }
    single_.origin = point;
    single_.active = 1;
    single_.box = Eigen::AlignedBox3f(Eigen::Vector3f::Zero());
    gather(casters, single_, surface);
    if (found_.eclipsed != 0) {
        return 0.0F;
    }
    spots_[0].surface = surface;
    measure(single_, 1);
    return spots_[0].share;
}

bool Shader::gather(const Casters& casters, const Batch& batch, const Surface& surface) {
    casters_ = &casters;
    slack_ = surface.slack;
    blocker_ = 0;
    stood_ = 0;
    return gatherer_.gather(casters, batch, surface, found_);
}

void Shader::measure(const Batch& batch, std::uint64_t points) {
    std::uint64_t bare = 0;
    for_each_bit(points, [&](std::size_t i) {
        Spot& spot = spots_[i];
        spot.number = static_cast<std::uint32_t>(i);
        spot.position = batch.at(i);
        spot.point = batch.origin + spot.position.cast<double>();
        spot.sight = casters_->sight_from(spot.point);
        spot.moved.setZero();
        spot.share = 0.0F;
        bare |= static_cast<std::uint64_t>(!spot.surface.is_normal && spot.surface.is_pixel()) << i;
    });
    stand(bare); // A pixel that is lifted off its surface would see below the horizon.
    std::uint64_t close = 0;
    for_each_bit(points, [&](std::size_t i) {
        Spot& spot = spots_[i];
        if (spot.surface.centre != Centre::lit && !casters_->reaches(spot.point)) {
            return;
        }
        spot.shift = 1.0;
        const bool is_close =
            spot.doubts_horizon(most_shift_) || (!spot.has_set() && !measure_lifted(spot, false));
        close |= static_cast<std::uint64_t>(is_close) << i;
    });
    if (close != 0) {
        measure_closely(close);
    }
}

bool Shader::measure_lifted(Spot& spot, bool must) {
    const Eigen::Vector3d up = spot.surface.lifting(spot.sight.axis);
    SeenEdges seen{};
    if (spot.sight.sine > 0.0) {
        seen = no_edges();
        const Eigen::Vector3f lift = up.cast<float>();
        const double nearest = std::sqrt(beam_kernels_->collect(
            found_.list, spot.number, spot.position.data(), lift.data(), seen));
        // A point within rounding of an edge was meant to be on it, and the lift clears both faces.
        const bool on_edge = !spot.surface.is_pixel() && nearest <= up.norm() + 1.0;
        spot.shift = 1.0 / (nearest * spot.sight.tangent);
        if (spot.shift > most_shift_ && !on_edge && !must) {
            return false;
        }
    }
    for (Met& met : found_.met) {
        met.step = up * met.lift;
    }
    finish(spot, seen);
    return true;
}

SeenEdges Shader::no_edges() {
    const std::size_t stride = found_.list.count + 4 * found_.touching + 1 + lanes;
    return {room_for(seen_, seen_edge_rows * stride), stride, 0};
}

void Shader::finish(Spot& spot, SeenEdges& seen) {
    const Sight& sight = spot.sight;
    if (found_.touching > 0 && sight.sine > 0.0) {
        const Pyramid pyramid(sight);
        for (const Met& met : found_.met) {
            const Eigen::Vector3d eye = met.eye_at(spot.point);
            for (const std::uint32_t triangle : met.outline->touching) {
                add_touching(*met.caster, triangle, eye, pyramid, seen);
            }
        }
    }
    if (std::abs(spot.elevation()) < sight.sine) {
        add_horizon(spot.surface.up.cast<double>(), sight, seen);
    }
    if (seen.count > 0) {
        spot.share = disc_share(spot, seen);
        return;
    }
    const Centre centre = spot.surface.centre;
    const bool lit = centre == Centre::unknown ? is_clear(spot, sight.axis) : centre == Centre::lit;
    spot.share = lit ? 1.0F : 0.0F;
}

float Shader::disc_share(const Spot& spot, const SeenEdges& seen) {
    const Sight& sight = spot.sight;
    const Eigen::Matrix3d axes = axes_about(sight.axis);
    const double narrow = 1.0 / sight.tangent;
    // From just above its surface, the central ray may have passed below the horizon. Under a
    // setting disc, the mask may also have taken a pixel for a neighbour that is turned away.
    const bool grazing =
        spot.elevation() <= (spot.surface.centre == Centre::dark ? sight.sine : 0.0);
    Disc disc{.map = {},
              .depth = static_cast<float>(sight.depth),
              .doubt = static_cast<float>((2.0 * oblique_lift * found_.most_lift + 4.0 * slack_) *
                                          narrow),
              // The central ray went on past the disc, to what may be within the ball.
              .centre = found_.touching > 0 || grazing ? Centre::unknown : spot.surface.centre,
              .bend = sight.tangent > flat_tangent_ ? static_cast<float>(sight.tangent) : 0.0F,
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
        axes.transpose() * Eigen::Vector3d(cover.x * sight.tangent, cover.y * sight.tangent, 1.0);
    return is_clear(spot, way) ? cover.share : 0.0F;
}

bool Shader::is_clear(const Spot& spot, const Eigen::Vector3d& way) {
    if (spot.surface.is_normal && spot.surface.up.cast<double>().dot(way) <= 0.0) {
        return false;
    }
    const double length = spot.sight.depth;
    const Eigen::Vector3d aim = way + spot.moved * (1.0 / length);
    const auto blocks = [&](Met& met) {
        const auto [source, start] =
            met.caster->ray(spot.point, met.step, aim, length, spot.surface);
        return !leaves_behind(met.caster->mesh->bounds, source) &&
               ray_kernels_->blocked(*met.caster->tree, source, start, met.hint);
    };
    // What blocked a neighbour's ray is tried first.
    for (std::size_t left = length == 0.0 ? 0 : found_.met.size(); left > 0; --left) {
        if (blocks(found_.met[blocker_])) {
            return false;
        }
        blocker_ = blocker_ + 1 < found_.met.size() ? blocker_ + 1 : 0;
    }
    return true;
}

} // namespace shadowvol::detail::penumbra
