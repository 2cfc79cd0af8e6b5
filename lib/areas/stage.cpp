#include "areas/stage.hpp"

#include "areas/survey.hpp"
#include "scene/placement.hpp"
#include "support/sizes.hpp"

#include <algorithm>

namespace shadowvol::detail::areas {
namespace {

/// The contacts of two occluders are dropped after this many frames without use.
constexpr std::uint64_t meeting_lifetime = 16;
/// Less work than this many faces or points is not worth waking a thread for.
constexpr std::size_t stage_batch = 4096;
constexpr std::size_t most_screens = 512;

const FrameMesh& mesh_of(const Frame& frame, std::size_t occluder) {
    return frame.mesh(frame.occluders()[occluder].mesh);
}

/// No vector is lengthened by more than this.
double most_stretch(const Mat3& m) {
    double most = 0.0;
    for (int i = 0; i < 3; ++i) {
        most =
            std::max(most, std::abs(dot(m.col(i), m.col(0))) + std::abs(dot(m.col(i), m.col(1))) +
                               std::abs(dot(m.col(i), m.col(2))));
    }
    return std::sqrt(most);
}

/// What a map multiplies every length by, or 0 if that depends on the direction.
double even_stretch(const Mat3& m) {
    const double square = dot(m.col(0), m.col(0));
    double uneven = 0.0;
    for (int i = 0; i < 3; ++i) {
        uneven += std::abs(dot(m.col(i), m.col(i)) - square) +
                  std::abs(dot(m.col(i), m.col((i + 1) % 3)));
    }
    return uneven < 1e-14 * square ? std::sqrt(square) : 0.0;
}

/// From one body's space to another's. Positions are subtracted first, and parts that share a pose
/// get a map that does not depend on it.
Map between(const Body& from, const Body& to) {
    const Vec3 apart = from.translation - to.translation;
    if (from.linear == to.linear) {
        return {Mat3::Identity(), times(to.inverse, apart) + (from.origin - to.origin)};
    }
    Map map;
    for (int i = 0; i < 3; ++i) {
        map.linear.col(i) = times(to.inverse, from.linear.col(i));
    }
    map.shift =
        times(to.inverse, apart + (times(from.linear, from.origin) - times(to.linear, to.origin)));
    return map;
}

/// The lift that covers the rounding of between(), and of what follows.
double lift_between(const Body& caster, const Body& receiver) {
    double size = caster.surface().reach + receiver.surface().reach;
    if (caster.linear != receiver.linear) {
        size = most_stretch(receiver.inverse) *
               (most_stretch(caster.linear) * caster.surface().reach +
                most_stretch(receiver.linear) * receiver.surface().reach);
    }
    return relative_lift * size;
}

Eigen::AlignedBox3d widened(const Eigen::AlignedBox3d& box, double margin) {
    return {Vec3(box.min().array() - margin), Vec3(box.max().array() + margin)};
}

/// The first three dimensions of a body's box, measured from another base.
Box rebased(const Body& body, const Spot& base, double margin) {
    const Vec3 shift = (body.base - base).head<3>();
    const auto corner = [&](Float4 at) -> Vec3 { return shift + Vec3(at[0], at[1], at[2]); };
    return box_around({corner(body.box.low), corner(body.box.high)}, margin);
}

void find_facing(Body& body) {
    const Surface& surface = body.surface();
    body.facing.resize(surface.planes.size());
    const Source light = body.light;
    const double blur = body.blur;
    std::transform(
        surface.planes.begin(), surface.planes.end(), body.facing.begin(), [=](const Plane& plane) {
            const double height = plane.height(light);
            return static_cast<std::int8_t>(unsure +
                                            (1 - unsure) * static_cast<int>(height > blur) -
                                            (1 + unsure) * static_cast<int>(height <= -blur));
        });
    body.faced = true;
}

int weight_of(const Edge& edge, const std::int8_t* facing) {
    return facing[edge.faces[0]] + edge.sign * facing[edge.faces[1]];
}

/// Lists the edges whose weight may not be zero.
void find_silhouette(const Surface& surface, const std::int8_t* facing,
                     std::vector<std::uint32_t>& silhouette) {
    silhouette.clear();
    std::array<std::uint32_t, 256> found;
    for (std::size_t first = 0; first < surface.edges.size(); first += found.size()) {
        const std::size_t end = std::min(surface.edges.size(), first + found.size());
        std::size_t count = 0;
        for (std::size_t i = first; i < end; ++i) {
            const Edge& edge = surface.edges[i];
            found[count] = static_cast<std::uint32_t>(i);
            count +=
                (weight_of(edge, facing) | static_cast<int>(facing[edge.faces[0]] == unsure)) != 0
                    ? 1
                    : 0;
        }
        silhouette.insert(silhouette.end(), found.begin(), found.begin() + count);
    }
}

} // namespace

void Stage::set(const Frame& frame, const FrameLight& light) {
    if (frame.key() == frame_key_ && light.id == light_id_) {
        return;
    }
    // If this fails, the next call starts again.
    if (std::exchange(frame_key_, 0) != frame.key()) {
        forget_unused(frame);
        place(frame);
    }
    setting_.light = static_cast<const Light&>(light);
    setting_.space = LightSpace(light);
    setting_.soft = light.radius > 0.0 || light.angular_radius > 0.0;

    // A lamp exactly on an edge would give that edge no shadow, and leave a gap among the strokes.
    // So a lamp is moved, by far less than an area can show.
    double nearest = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < bodies_.size() && light.position.w() != 0.0; ++i) {
        if (const Body& body = bodies_[i]; body.prepared != nullptr) {
            const Vec3 centre = (body.translation - light.position.head<3>()) +
                                times(body.linear, body.origin + body.centre);
            const double size = length(mesh_of(frame, i).bounds.sizes().cast<double>());
            nearest = std::min(nearest, length(centre) + 0.5 * most_stretch(body.linear) * size);
        }
    }
    shine(frame, (std::isfinite(nearest) ? 0x1p-35 * nearest : 0.0) * Vec3(0.5772, 0.6931, 0.4343));
    frame_key_ = frame.key();
    light_id_ = light.id;
}

void Stage::forget_unused(const Frame& frame) {
    ++clock_;
    for (const FrameMesh& mesh : frame.meshes()) {
        shapes_[mesh.points_key].seen = clock_;
    }
    std::erase_if(shapes_, [&](const auto& entry) { return entry.second.seen != clock_; });
    if (clock_ % meeting_lifetime == 0) {
        std::erase_if(meetings_, [&](const auto& entry) {
            return entry.second.seen + meeting_lifetime < clock_;
        });
    }
}

void Stage::place(const Frame& frame) {
    bodies_.resize(frame.occluders().size());
    for (std::size_t i = 0; i < bodies_.size(); ++i) {
        const FrameMesh& mesh = mesh_of(frame, i);
        Body& body = bodies_[i];
        body.linear = frame.occluders()[i].pose.linear();
        body.prepared = nullptr;
        if (!mesh.edge_set.triangles().empty() && !is_flat(body.linear)) {
            body.prepared = &shapes_[mesh.points_key];
            body.inverse = body.linear.inverse();
            body.determinant = body.linear.determinant();
            body.even_stretch = even_stretch(body.inverse);
            body.translation = frame.occluders()[i].pose.translation();
            body.origin = mesh.edge_set.origin();
            body.centre = mesh.bounds.cast<double>().center();
        }
    }
}

void Stage::shine(const Frame& frame, const Vec3& nudge) {
    const Light& light = setting_.light;
    const LightSpace& space = setting_.space;
    const double blur = light.radius + 2.0 * std::sin(0.5 * light.angular_radius);
    casting_.clear();
    casting_boxes_.clear();
    top_ = -std::numeric_limits<double>::infinity();
    for (std::uint32_t i = 0; i < bodies_.size(); ++i) {
        Body& body = bodies_[i];
        body.faced = false;
        body.outlined = false;
        body.casts = body.prepared != nullptr && (frame.occluders()[i].layers & light.layers) != 0;
        if (body.prepared == nullptr) {
            continue;
        }
        const Vec3 position =
            body.translation - light.position.w() * light.position.head<3>() - nudge;
        const Vec3 arm = times(body.linear, body.origin + body.centre);
        body.anchor = position + arm;
        body.light = space.directional()
                         ? Source{times(body.inverse, space.toward()), 0.0}
                         : Source{-times(body.inverse, position) - body.origin, 1.0};
        body.blur = setting_.soft ? blur * most_stretch(body.inverse) : 0.0;
        body.base = space.spot(body.anchor);
        for (int axis = 0; axis < 3; ++axis) {
            body.axes[axis] = space.spot(body.linear.col(axis));
        }

        const Eigen::AlignedBox3f& bounds = mesh_of(frame, i).bounds;
        Box box;
        for (int corner = 0; corner < 8; ++corner) {
            const auto which = static_cast<Eigen::AlignedBox3f::CornerType>(corner);
            const Float4 spot = body.spot(space, bounds.corner(which).cast<double>());
            box.extend({spot, spot});
        }
        box = space.hull(box, body.base[3]);
        const Float4 size = box.high - box.low;
        const double across = 1e-6 * std::max({size[0], size[1], size[2]});
        const double noise = 1e-14 * (length(position) + length(arm));
        const double sideways =
            across + (space.directional() ? noise + 1e-9 * size[3]
                                          : noise / std::max(-body.base[3], noise + 1e-300));
        body.rounding = narrowed({sideways, sideways, sideways, 1e-6 * size[3] + across + noise});
        body.box = {box.low - body.rounding, box.high + body.rounding};
        if (body.casts) {
            tree_base_ = casting_.empty() ? body.base : tree_base_;
            top_ = std::max(top_, body.base[3] + body.box.high[3]);
            casting_.push_back(i);
            casting_boxes_.push_back(rebased(body, tree_base_, 0.0));
        }
    }
    tree_.build(casting_boxes_);
}

Box Setting::as_received(const Body& caster, const Box& box) const {
    const Body& receiver = *body;
    const Float4 shift = narrowed(caster.base - receiver.base);
    Float4 margin = 3e-7F * greater(shift, -shift);
    if (soft) {
        const auto spread = static_cast<float>(
            space.penumbra(caster.base[3] + box.high[3], receiver.base[3] + receiver.box.low[3]));
        margin += Float4{spread, spread, spread, 0.0F};
    }
    Box moved{box.low + shift - margin, box.high + shift + margin};
    // However far it is toward the light, it shades what is below.
    moved.low[3] = -endless;
    return moved;
}

void Stage::find_casters(std::size_t receiver) {
    const Body& body = bodies_[receiver];
    near_.assign(1, static_cast<std::uint32_t>(receiver));
    const double spread =
        casting_.empty() ? 0.0 : setting_.space.penumbra(top_, body.base[3] + body.box.low[3]);
    tree_.near_box(rebased(body, tree_base_, spread), [&](std::uint32_t place) {
        const std::uint32_t other = casting_[tree_.order()[place]];
        if (other != receiver &&
            setting_.as_received(bodies_[other], bodies_[other].box).meets(body.box)) {
            near_.push_back(other);
        }
    });
}

void Stage::outline(Body& body) const {
    const Surface& surface = body.surface();
    if (!body.faced) {
        find_facing(body);
    }
    find_silhouette(surface, body.facing.data(), body.silhouette);
    body.silhouette_boxes.clear();
    for (const std::uint32_t i : body.silhouette) {
        const Float4 a = body.spot(setting_.space, surface.points[surface.edges[i].a]);
        const Float4 b = body.spot(setting_.space, surface.points[surface.edges[i].b]);
        body.silhouette_boxes.push_back(body.around(setting_.space, {lesser(a, b), greater(a, b)}));
    }
    body.outlined = true;
}

void Stage::prepare_casters(const Frame& frame, std::size_t receiver, Team& team) {
    pending_.clear();
    for (const std::uint32_t i : near_) {
        if (!bodies_[i].prepared->surface) {
            pending_.push_back(i);
        }
    }
    const auto shape = [&](std::uint32_t i) { return bodies_[i].prepared; };
    std::ranges::sort(pending_, {}, shape);
    const auto same = [&](std::uint32_t a, std::uint32_t b) { return shape(a) == shape(b); };
    pending_.erase(std::unique(pending_.begin(), pending_.end(), same), pending_.end());
    team.run(pending_.size(), [&](std::size_t job, std::size_t) {
        shape(pending_[job])->surface.emplace(mesh_of(frame, pending_[job]));
    });
    if (Prepared& own = *bodies_[receiver].prepared; !own.receptor) {
        own.receptor.emplace(*own.surface, team);
    }

    if (!bodies_[receiver].faced) {
        find_facing(bodies_[receiver]);
    }
    pending_.clear();
    std::size_t faces = 0;
    for (const std::uint32_t i : std::span(near_).subspan(1)) {
        if (!bodies_[i].outlined) {
            pending_.push_back(i);
            faces += bodies_[i].surface().faces.size();
        }
    }
    const std::size_t jobs = std::min(pending_.size(), divide_up(faces, stage_batch));
    team.run(jobs, [&](std::size_t job, std::size_t) {
        for (std::size_t i = job; i < pending_.size(); i += jobs) {
            outline(bodies_[pending_[i]]);
        }
    });
}

std::span<const Contact> Stage::contacts(const Frame& frame, std::size_t receiver,
                                         std::size_t caster, const Relation& relation, Team& team) {
    const auto slot = [&](std::size_t i) { return std::uint64_t{frame.occluders()[i].id.slot}; };
    Meeting& meeting = meetings_[slot(receiver) << 32U | slot(caster)];
    meeting.seen = clock_;
    const std::array shapes{mesh_of(frame, receiver).points_key, mesh_of(frame, caster).points_key};
    const Relation& old = meeting.relation;
    if (meeting.shapes != shapes || old.rank != relation.rank || old.lift != relation.lift ||
        old.to_receiver.linear != relation.to_receiver.linear ||
        old.to_receiver.shift != relation.to_receiver.shift) {
        const Prepared& own = *bodies_[receiver].prepared;
        meeting.contacts = find_contacts(*own.surface, own.receptor->charts,
                                         bodies_[caster].surface(), relation, team);
        meeting.shapes = shapes;
        meeting.relation = relation;
    }
    return meeting.contacts;
}

void Stage::add_shaders(std::uint32_t index) {
    const Caster& caster = setting_.casters[index];
    const Body& body = *caster.body;
    const Surface& surface = body.surface();
    const auto add = [&](const Edge& edge, const Vec3& a, const Vec3& b, const Box& box) {
        setting_.shadows.add(static_cast<std::uint32_t>(setting_.shaders.size()), box);
        setting_.shaders.push_back({{a.x(), a.y(), a.z()},
                                    {b.x(), b.y(), b.z()},
                                    caster.relation.lift,
                                    &edge,
                                    index,
                                    caster.handedness * weight_of(edge, caster.facing)});
    };
    if (index == 0) {
        for (const std::uint32_t i : own_silhouette_) {
            const Edge& edge = surface.edges[i];
            const Float4 a = setting_.spots[edge.a];
            const Float4 b = setting_.spots[edge.b];
            const Box box = body.around(setting_.space, {lesser(a, b), greater(a, b)});
            add(edge, surface.points[edge.a], surface.points[edge.b],
                setting_.soft ? setting_.as_received(body, box) : box);
        }
        return;
    }
    const Map& map = caster.relation.to_receiver;
    for (std::size_t i = 0; i < body.silhouette.size(); ++i) {
        const Box box = setting_.as_received(body, body.silhouette_boxes[i]);
        if (box.meets(setting_.body->box)) {
            const Edge& edge = surface.edges[body.silhouette[i]];
            add(edge, map(surface.points[edge.a]), map(surface.points[edge.b]), box);
        }
    }
}

void Stage::survey_receiver(Team& team) {
    const Body& body = *setting_.body;
    const Surface& surface = body.surface();
    setting_.screens.clear();
    for (const Caster& caster : std::span(setting_.casters).subspan(body.casts ? 0 : 1)) {
        add_screens(setting_, caster);
    }
    std::ranges::sort(setting_.screens, std::greater(), &Screen::size);
    setting_.screens.resize(std::min(setting_.screens.size(), most_screens));

    const auto in_batches = [&](std::size_t count, const auto& work) {
        team.run(divide_up(count, stage_batch), [&](std::size_t job, std::size_t) {
            work(static_cast<std::uint32_t>(job * stage_batch),
                 static_cast<std::uint32_t>(std::min(count, (job + 1) * stage_batch)));
        });
    };
    setting_.spots.resize(surface.points.size());
    in_batches(surface.points.size(), [&](std::uint32_t first, std::uint32_t end) {
        for (std::uint32_t i = first; i < end; ++i) {
            setting_.spots[i] = body.spot(setting_.space, surface.points[i]);
        }
    });
    setting_.face_boxes.resize(std::max(setting_.face_boxes.size(), surface.faces.size()));
    in_batches(surface.faces.size(), [&](std::uint32_t first, std::uint32_t end) {
        for (; first < end; first += survey_run) {
            survey(setting_, first, std::min(end, first + survey_run));
        }
    });
}

const Setting* Stage::aim_at(const Frame& frame, std::size_t receiver, Team& team) {
    const Body& body = bodies_[receiver];
    if (body.prepared == nullptr) {
        return nullptr;
    }
    setting_.body = &body;
    find_casters(receiver);
    prepare_casters(frame, receiver, team);
    const Surface& surface = body.surface();
    setting_.seen_within =
        !body.casts ||
        (body.light.w != 0.0 &&
         widened(surface.bounds, body.blur + 1e-9 * surface.reach).contains(body.light.xyz));

    const double own_lift = relative_lift * surface.reach;
    setting_.most_lift = own_lift;
    setting_.facing.resize(surface.faces.size());
    setting_.casters.assign(1, {&body,
                                {{}, {}, own_lift},
                                1,
                                body.prepared->receptor->contacts,
                                setting_.as_received(body, body.box),
                                setting_.facing.data()});
    for (const std::uint32_t i : std::span(near_).subspan(1)) {
        const Body& other = bodies_[i];
        Relation relation{between(other, body), between(body, other), lift_between(other, body),
                          i < receiver ? Relation::Rank::earlier : Relation::Rank::later};
        std::span<const Contact> touching;
        if (widened(relation.to_receiver(other.surface().bounds), 16.0 * relation.lift)
                .intersects(surface.bounds)) {
            touching = contacts(frame, receiver, i, relation, team);
            setting_.most_lift = std::max(setting_.most_lift, relation.lift);
        } else {
            relation.lift = own_lift;
        }
        const bool mirrored = (other.determinant < 0.0) != (body.determinant < 0.0);
        setting_.casters.push_back({&other, relation, mirrored ? -1 : 1, touching,
                                    setting_.as_received(other, other.box), other.facing.data()});
    }
    survey_receiver(team);

    own_silhouette_.clear();
    if (body.casts) {
        find_silhouette(surface, setting_.facing.data(), own_silhouette_);
    }
    std::size_t most_shaders = own_silhouette_.size();
    for (const Caster& caster : std::span(setting_.casters).subspan(1)) {
        most_shaders += caster.body->silhouette.size();
    }
    setting_.shaders.clear();
    setting_.shadows.reset(most_shaders);
    for (std::uint32_t i = 0; i < setting_.casters.size(); ++i) {
        add_shaders(i);
    }
    return &setting_;
}

} // namespace shadowvol::detail::areas
