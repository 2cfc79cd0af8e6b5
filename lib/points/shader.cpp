#include "points/shader.hpp"

#include "support/fail.hpp"

namespace shadowvol::detail::points {
namespace {

/// The horizon is one more edge, long enough to cross the whole disc.
void add_horizon(const Eigen::Vector3d& normal, const Eigen::Vector3d& axis, double tangent,
                 double depth, SeenEdges& seen) {
    const double size = std::min(0.5 * depth, 1.0);
    const Eigen::Vector3d nearest = size * (axis - normal.dot(axis) * normal).normalized();
    const Eigen::Vector3d along = 2.0 * size * tangent * normal.cross(axis).normalized();
    add_edge(nearest + along, nearest - along, seen);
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
    match_room(seen_, other.seen_);
    match_room(cover_, other.cover_);
}

float Shader::share(const Casters& casters, const Eigen::Vector3d& point, const Surface& surface) {
    if (!casters.reaches(point) ||
        (surface.is_normal &&
         surface.up.cast<double>().dot(casters.light_from(point)) < -casters.radius())) {
        return 0.0F;
    }
    single_.origin = point;
    single_.active = 1;
    single_.box = Eigen::AlignedBox3f(Eigen::Vector3f::Zero());
    gather(casters, single_, surface);
    return share_in_batch(0, Eigen::Vector3f::Zero(), surface);
}

bool Shader::gather(const Casters& casters, const Batch& batch, const Surface& surface) {
    casters_ = &casters;
    origin_ = batch.origin;
    return gatherer_.gather(casters, batch, surface, found_);
}

float Shader::share_in_batch(std::uint32_t number, const Eigen::Vector3f& position,
                             Surface surface) {
    const Eigen::Vector3d point = origin_ + position.cast<double>();
    const Sight sight = casters_->sight_from(point);
    const bool pixel = !surface.to_eye.isZero(0.0F);
    // The line on which the point's own surface is looked for.
    const Eigen::Vector3d line = pixel               ? surface.to_eye.cast<double>()
                                 : surface.is_normal ? surface.up.cast<double>()
                                                     : sight.axis;
    std::optional<const Footing*> top;
    const auto find_surface = [&] {
        top = stand(point, line, surface.is_normal && !pixel ? 1.0 : oblique_lift, surface.slack);
        if (*top != nullptr && (pixel || !surface.is_normal)) {
            surface.up = (*top)->normal.cast<float>();
            surface.is_normal = true;
        }
    };
    const auto height = [&] {
        return surface.is_normal ? surface.up.cast<double>().dot(sight.axis) : 1.0;
    };
    if (pixel && !surface.is_normal) {
        find_surface(); // A point that is lifted off its surface would see below the horizon.
    }
    if (height() <= -sight.sine || (surface.centre != Centre::lit && !casters_->reaches(point))) {
        return 0.0F;
    }
    const Eigen::Vector3d up = surface.lifting(sight.axis);
    for (Met& met : found_.met) {
        met.step = up * met.lift;
        met.slack = surface.slack;
    }

    SeenEdges seen{};
    if (sight.sine > 0.0) {
        seen.stride = found_.list.count + 4 * found_.touching + 1 + lanes;
        seen.rows = room_for(seen_, seen_edge_rows * seen.stride);
        const Eigen::Vector3f lift = up.cast<float>();
        const double nearest = std::sqrt(
            beam_kernels_->collect(found_.list, number, position.data(), lift.data(), seen));
        // A point within rounding of an edge was meant to be on it, and the lift clears both faces.
        if (nearest * sight.tangent * most_shift_ < 1.0 && (pixel || nearest > up.norm() + 1.0)) {
            if (!top) {
                find_surface();
            }
            if (height() <= -sight.sine) {
                return 0.0F;
            }
            if (!pixel || *top != nullptr) {
                look_closely(number, point, line, pixel ? (*top)->height : 0.0, sight, seen);
                // An edge that was far enough off may have left the disc, and the centre, unseen.
                surface.centre = nearest * sight.tangent > 4.0 ? surface.centre : Centre::unknown;
            }
        }
        if (found_.touching > 0) {
            add_touching(point, sight, seen);
        }
        if (height() < sight.sine) {
            add_horizon(surface.up.cast<double>(), sight.axis, sight.tangent, sight.depth, seen);
        }
    }
    if (seen.count > 0) {
        return disc_share(point, sight, surface, seen);
    }
    const bool lit = surface.centre == Centre::unknown
                         ? is_clear(point, surface, sight.axis, sight.depth)
                         : surface.centre == Centre::lit;
    return lit ? 1.0F : 0.0F;
}

const Footing* Shader::stand(const Eigen::Vector3d& point, const Eigen::Vector3d& up, double scale,
                             float slack) {
    const Footing* top = nullptr;
    for (Met& met : found_.met) {
        const double reach = scale * met.lift;
        met.footing = reach == 0.0 ? std::nullopt
                                   : find_footing(*ray_kernels_, *met.caster, point, up, reach,
                                                  reach + deepest_surface * slack);
        if (met.footing && (top == nullptr || met.footing->height > top->height)) {
            top = &*met.footing;
        }
    }
    return top;
}

void Shader::look_closely(std::uint32_t number, const Eigen::Vector3d& point,
                          const Eigen::Vector3d& up, double height, const Sight& sight,
                          SeenEdges& seen) {
    for (Met& met : found_.met) {
        const std::optional<Footing>& on = met.footing;
        met.step =
            on ? Eigen::Vector3d(up * std::max(on->height, height) + on->normal * on->clearance)
               : up * height;
        met.slack = static_cast<float>((on ? on->doubt : 0.0) + 0x1p-50 * point.lpNorm<1>());
    }
    const Pyramid pyramid{axes_about(sight.axis), sight.tangent};
    seen.count = 0;
    const Met* met = nullptr;
    Eigen::Vector3d eye;
    for (std::size_t i = 0; i < found_.list.count; ++i) {
        const Candidates& edges = found_.list.blocks[i / lanes];
        if ((edges.points[number / 32][i % lanes] >> (number % 32) & 1) == 0) {
            continue;
        }
        if (const Met* owner = &found_.met[edges.run[i % lanes]]; owner != met) {
            met = owner;
            eye = met->caster->in_mesh(point) + met->caster->to_mesh * met->step;
        }
        add_close_edge(*met->caster, *met->outline, edges.edge[i % lanes], eye, pyramid, seen);
    }
}

float Shader::disc_share(const Eigen::Vector3d& point, const Sight& sight, const Surface& surface,
                         const SeenEdges& seen) {
    const Eigen::Matrix3d axes = axes_about(sight.axis);
    const double narrow = 1.0 / sight.tangent;
    // From just above its surface, the central ray may have passed below the horizon.
    const bool grazing = surface.is_normal && surface.up.cast<double>().dot(sight.axis) <= 0.0;
    Disc disc{.map = {},
              .depth = static_cast<float>(sight.depth),
              .doubt = static_cast<float>(
                  (2.0 * oblique_lift * found_.most_lift + 4.0 * surface.slack) * narrow),
              // The central ray went on past the disc, to what may be within the ball.
              .centre = found_.touching > 0 || grazing ? Centre::unknown : surface.centre,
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
    return is_clear(point, surface, way, sight.depth) ? cover.share : 0.0F;
}

void Shader::add_touching(const Eigen::Vector3d& point, const Sight& sight, SeenEdges& seen) const {
    for (const Met& met : found_.met) {
        const Eigen::Vector3d eye = point + met.step - met.caster->centre;
        for (const Outline::Triangle& triangle : met.outline->touching) {
            std::array<Eigen::Vector3d, 3> corners;
            for (std::size_t c = 0; c < 3; ++c) {
                corners[c] = triangle[c].cast<double>() - eye;
            }
            if (corners[0].dot(corners[1].cross(corners[2])) < 0.0) {
                std::swap(corners[0], corners[1]);
            }
            std::array<Eigen::Vector3d, 4> clipped;
            std::size_t size = 0;
            for (std::size_t c = 0; c < 3; ++c) {
                const Eigen::Vector3d& a = corners[c];
                const Eigen::Vector3d& b = corners[(c + 1) % 3];
                const double a_past = a.dot(sight.axis) - sight.depth;
                const double b_past = b.dot(sight.axis) - sight.depth;
                if (a_past < 0.0) {
                    clipped[size++] = a;
                }
                if ((a_past < 0.0) != (b_past < 0.0)) {
                    clipped[size++] = (b * a_past - a * b_past) / (a_past - b_past);
                }
            }
            // At half the distance it looks the same, and is clearly in front of the disc.
            for (std::size_t c = 0; c < size; ++c) {
                add_edge(0.5 * clipped[c], 0.5 * clipped[(c + 1) % size], seen);
            }
        }
    }
}

bool Shader::is_clear(const Eigen::Vector3d& point, Surface surface, const Eigen::Vector3d& way,
                      double length) {
    if (surface.is_normal && surface.up.cast<double>().dot(way) <= 0.0) {
        return false;
    }
    return length == 0.0 || std::none_of(found_.met.begin(), found_.met.end(), [&](Met& met) {
               surface.slack = met.slack;
               const auto [source, start] = met.caster->ray(point, met.step, way, length, surface);
               return ray_kernels_->blocked_like(*met.caster->tree, source, start, met.hint);
           });
}

} // namespace shadowvol::detail::points
