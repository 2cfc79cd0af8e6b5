#include "points/shader.hpp"

#include "support/fail.hpp"

namespace shadowvol::detail::points {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();
/// How far behind a pixel its triangle is looked for, in Surface::slack.
constexpr double deepest_surface = 16.0;

/// Right-handed rows, of which the last is `z`. The first two lie along nothing that people build,
/// because even rows measure an edge that runs along them least well.
Eigen::Matrix3d axes_about(const Eigen::Vector3d& z) {
    Eigen::Vector3d x(0.8, 0.6, 0.0);
    if (z.z() != 1.0) {
        x = (std::abs(z.dot(x)) < 0.9 ? x : Eigen::Vector3d(0.6, 0.0, -0.8)).cross(z).normalized();
    }
    Eigen::Matrix3d axes;
    axes.row(0) = x;
    axes.row(1) = z.cross(x);
    axes.row(2) = z;
    return axes;
}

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
      flat_tangent_(std::sqrt(tolerance)), builder_(set) {}

void Shader::share_room(std::span<Shader> shaders) {
    for (const Shader& shader : shaders.subspan(1)) {
        shaders.front().match(shader);
    }
    for (Shader& shader : shaders.subspan(1)) {
        shader.match(shaders.front());
    }
}

void Shader::match(const Shader& other) {
    builder_.match(other.builder_);
    met_.reserve(other.met_.capacity());
    match_room(met_numbers_, other.met_numbers_);
    match_room(blocks_, other.blocks_);
    match_room(candidates_, other.candidates_);
    match_room(seen_, other.seen_);
    match_room(cover_, other.cover_);
}

void Shader::place(const BatchPoints& points, const Eigen::Matrix4f& map, Batch& batch) const {
    // NOLINTBEGIN(modernize-avoid-c-arrays)
    float rows[4][4];
    float box[2][3];
    // NOLINTEND(modernize-avoid-c-arrays)
    Eigen::Matrix<float, 4, 4, Eigen::RowMajor>::Map(rows[0]) = map;
    beam_kernels_->place(points, batch.active, rows, batch.points, box);
    batch.box = {Eigen::Vector3f(box[0]), Eigen::Vector3f(box[1])};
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

Shader::Sight Shader::sight_from(const Eigen::Vector3d& point) const {
    Sight sight{Eigen::Vector3d::UnitZ(), casters_->radius(), 0.0, endless};
    if (!casters_->directional()) {
        const Eigen::Vector3d way = casters_->light_from(point);
        sight.depth = way.norm() < endless ? way.norm() : way.stableNorm();
        sight.axis = sight.depth > 0.0 ? Eigen::Vector3d(way / sight.depth) : sight.axis;
        sight.sine = sight.depth > 1.0001 * sight.sine ? sight.sine / sight.depth : 0.0;
        sight.depth *= 1.0 - sight.sine * sight.sine;
    }
    if (sight.sine > 0.0) {
        // Floats could tell no narrower disc from a point, nor a wider one from half the sky.
        const double cosine = std::sqrt(1.0 - sight.sine * sight.sine);
        sight.tangent = std::max(sight.sine, 1e-7) / std::max(cosine, 1e-3);
    }
    return sight;
}

bool Shader::aim_at_ball(const Batch& batch, Beam& beam, BeamPoints& points) {
    const Eigen::Vector3f centre = batch.box.center();
    const Eigen::Vector3d middle = batch.origin + centre.cast<double>();
    const Sight sight = sight_from(middle);
    const Eigen::Matrix3f axes = axes_about(sight.axis).cast<float>();
    Eigen::Matrix<float, 3, 3, Eigen::RowMajor>::Map(beam.axes[0]) = axes;
    const double size = 0.5 * batch.box.diagonal().cast<double>().norm();
    points.slopes = &slopes_;
    if (size == 0.0) {
        beam.spread = static_cast<float>(sight.tangent);
        beam.length = static_cast<float>(sight.depth * 1.0001);
        slopes_ = {};
        return true;
    }
    const double distance = casters_->light_from(middle).norm();
    const double gap = distance - casters_->radius() - size;
    if (!(gap > 4.0 * size)) {
        return false;
    }
    // No point's ray leans by more than a quarter, which widens its cone by under a twentieth.
    beam.spread = static_cast<float>(1.05 * casters_->radius() / gap);
    beam.length = static_cast<float>(distance + casters_->radius());
    Eigen::Matrix4f map = Eigen::Matrix4f::Identity();
    map.topLeftCorner<3, 3>() = axes;
    map.col(3).head<3>() = -(axes * centre);
    turned_.active = batch.active;
    place(batch.points, map, turned_);
    Eigen::Vector3f::Map(beam.half) = turned_.box.max().cwiseMax(-turned_.box.min());
    const auto& at = turned_.points.position;
    for (std::size_t i = 0; i < batch_size; ++i) {
        const float rate = 1.0F / (at[2][i] - static_cast<float>(distance));
        slopes_.position[0][i] = at[0][i] * rate;
        slopes_.position[1][i] = at[1][i] * rate;
    }
    points.points = &turned_.points;
    Eigen::Vector3f::Map(points.centre).setZero();
    return true;
}

bool Shader::gather(const Casters& casters, const Batch& batch, const Surface& surface) {
    casters_ = &casters;
    origin_ = batch.origin;
    const Eigen::Vector3f centre = batch.box.center();
    const Eigen::Vector3f half = 0.5F * batch.box.sizes();
    const Eigen::Vector3d middle = batch.origin + centre.cast<double>();
    Beam beam{};
    BeamPoints points{&batch.points, nullptr, {centre.x(), centre.y(), centre.z()}, batch.active};
    Eigen::Vector3f::Map(beam.half) = half;
    beam.parallel = casters.directional();
    if (beam.parallel) {
        beam.spread = static_cast<float>(sight_from(middle).tangent);
    } else if (!aim_at_ball(batch, beam, points)) {
        return false;
    }
    const float own_pad = 0x1p-20F * (centre.lpNorm<1>() + half.sum()) +
                          static_cast<float>(deepest_surface) * surface.slack;
    Eigen::Vector3f::Map(beam.origin) = middle.cast<float>();
    beam.pad = own_pad + 0x1p-20F * static_cast<float>(middle.lpNorm<1>());

    std::uint32_t* numbers = room_for(met_numbers_, casters.all().size());
    const std::size_t count = beam_kernels_->walk(casters.tree(), beam, numbers);
    met_.clear();
    reserve_spare(met_, count);
    list_.count = 0;
    list_.shaded = 0;
    touching_ = 0;
    most_lift_ = 0.0F;
    beam.pad = own_pad;
    for (const std::uint32_t number : std::span(numbers, count)) {
        const Caster& caster = casters.all()[number];
        const double lift = caster.lift_at(middle, half.cast<double>().array() + own_pad, surface);
        met_.push_back({&caster, nullptr, lift});
        if (casters.radius() > 0.0) {
            gather_edges(number, beam, points, middle, surface.slack);
        }
    }
    list_.shaded |= touching_ > 0 ? batch.active : 0;
    return true;
}

void Shader::gather_edges(std::uint32_t number, Beam beam, const BeamPoints& points,
                          const Eigen::Vector3d& middle, float slack) {
    Met& met = met_.back();
    const Caster& caster = *met.caster;
    const Outline& outline = casters_->outline(number, builder_);
    met.outline = &outline;
    touching_ += outline.touching.size();
    const Eigen::Vector3f from = (middle - caster.centre).cast<float>();
    Eigen::Vector3f::Map(beam.origin) = from;
    beam.pad +=
        static_cast<float>((oblique_lift + 2.0) * caster.lift) + 0x1p-21F * from.lpNorm<1>();
    std::uint32_t* blocks = room_for(blocks_, outline.blocks.size());
    const std::size_t count = beam_kernels_->walk(outline.tree.levels(), beam, blocks);
    if (count == 0) {
        return;
    }
    Run run{};
    Eigen::Vector3f::Map(run.offset) = (origin_ - caster.centre).cast<float>();
    run.lift = static_cast<float>(met.lift);
    run.shift = static_cast<float>(met.lift + caster.least_lift) + 4.0F * slack;
    run.number = static_cast<std::uint32_t>(met_.size() - 1);
    run.blocks = outline.blocks.data();
    run.boxes = outline.tree.levels().level[outline.tree.levels().levels - 1];
    run.faces = outline.faces.data();
    const std::size_t before = list_.count;
    list_.blocks = room_for(candidates_, before / lanes + count + 1);
    beam_kernels_->gather(run, blocks, count, beam, points, list_);
    if (list_.count > before) {
        most_lift_ = std::max(most_lift_, static_cast<float>(caster.lift));
    }
}

float Shader::share_in_batch(std::uint32_t number, const Eigen::Vector3f& position,
                             Surface surface) {
    const Eigen::Vector3d point = origin_ + position.cast<double>();
    const Sight sight = sight_from(point);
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
    for (Met& met : met_) {
        met.step = up * met.lift;
        met.slack = surface.slack;
    }

    SeenEdges seen{};
    if (sight.sine > 0.0) {
        seen.stride = list_.count + 4 * touching_ + 1 + lanes;
        seen.rows = room_for(seen_, seen_edge_rows * seen.stride);
        const Eigen::Vector3f lift = up.cast<float>();
        const double nearest =
            std::sqrt(beam_kernels_->collect(list_, number, position.data(), lift.data(), seen));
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
                surface.centre = Centre::unknown;
            }
        }
        if (touching_ > 0) {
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
    for (Met& met : met_) {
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
    for (Met& met : met_) {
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
    for (std::size_t i = 0; i < list_.count; ++i) {
        const Candidates& edges = list_.blocks[i / lanes];
        if ((edges.points[number / 32][i % lanes] >> (number % 32) & 1) == 0) {
            continue;
        }
        if (const Met* owner = &met_[edges.run[i % lanes]]; owner != met) {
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
              .doubt = static_cast<float>((2.0 * oblique_lift * most_lift_ + 4.0 * surface.slack) *
                                          narrow),
              // The central ray went on past the disc, to what may be within the ball.
              .centre = touching_ > 0 || grazing ? Centre::unknown : surface.centre,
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
    for (const Met& met : met_) {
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
                      double length) const {
    if (surface.is_normal && surface.up.cast<double>().dot(way) <= 0.0) {
        return false;
    }
    return length == 0.0 || std::none_of(met_.begin(), met_.end(), [&](const Met& met) {
               surface.slack = met.slack;
               const auto [source, start] = met.caster->ray(point, met.step, way, length, surface);
               return ray_kernels_->blocked(*met.caster->tree, source, start);
           });
}

} // namespace shadowvol::detail::points
