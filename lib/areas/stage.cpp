#include "areas/stage.hpp"

#include "areas/dark_faces.hpp"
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

/// From one instance's space to another's. Positions are subtracted first, and parts that share a
/// pose get a map that does not depend on it.
AffineMap between(const LitInstance& from, const LitInstance& to) {
    const Vec3 apart = from.translation - to.translation;
    if (from.linear == to.linear) {
        return {Mat3::Identity(), times(to.inverse, apart) + (from.origin - to.origin)};
    }
    AffineMap map;
    for (int i = 0; i < 3; ++i) {
        map.linear.col(i) = times(to.inverse, from.linear.col(i));
    }
    map.shift =
        times(to.inverse, apart + (times(from.linear, from.origin) - times(to.linear, to.origin)));
    return map;
}

/// The offset that covers the rounding of between(), and of what follows.
double offset_between(const LitInstance& blocker, const LitInstance& receiver) {
    double size = blocker.mesh().reach + receiver.mesh().reach;
    if (blocker.linear != receiver.linear) {
        size = most_stretch(receiver.inverse) *
               (most_stretch(blocker.linear) * blocker.mesh().reach +
                most_stretch(receiver.linear) * receiver.mesh().reach);
    }
    return relative_offset * size;
}

Eigen::AlignedBox3d widened(const Eigen::AlignedBox3d& box, double margin) {
    return {Vec3(box.min().array() - margin), Vec3(box.max().array() + margin)};
}

/// The first three dimensions of an instance's box, measured from another base.
CullBox rebased(const LitInstance& instance, const CullPoint& base, double margin) {
    const Vec3 shift = (instance.base - base).head<3>();
    const auto corner = [&](Float4 at) -> Vec3 { return shift + Vec3(at[0], at[1], at[2]); };
    return box_around({corner(instance.box.low), corner(instance.box.high)}, margin);
}

void find_facing(LitInstance& instance) {
    const AreaMesh& mesh = instance.mesh();
    instance.facing.resize(mesh.planes.size());
    const LocalLight light = instance.light;
    const double blur = instance.blur;
    std::transform(
        mesh.planes.begin(), mesh.planes.end(), instance.facing.begin(), [=](const Plane& plane) {
            const double height = plane.height(light);
            return static_cast<std::int8_t>(either_side +
                                            (1 - either_side) * static_cast<int>(height > blur) -
                                            (1 + either_side) * static_cast<int>(height <= -blur));
        });
    instance.faced = true;
}

int weight_of(const Edge& edge, const std::int8_t* facing) {
    return facing[edge.faces[0]] + edge.sign * facing[edge.faces[1]];
}

/// Lists the edges whose weight may not be zero.
void find_silhouette(const AreaMesh& mesh, const std::int8_t* facing,
                     std::vector<std::uint32_t>& silhouette) {
    silhouette.clear();
    std::array<std::uint32_t, 256> found;
    for (std::size_t first = 0; first < mesh.edges.size(); first += found.size()) {
        const std::size_t end = std::min(mesh.edges.size(), first + found.size());
        std::size_t count = 0;
        for (std::size_t i = first; i < end; ++i) {
            const Edge& edge = mesh.edges[i];
            found[count] = static_cast<std::uint32_t>(i);
            count += (weight_of(edge, facing) |
                      static_cast<int>(facing[edge.faces[0]] == either_side)) != 0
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
    receiver_.light = static_cast<const Light&>(light);
    receiver_.space = CullSpace(light);
    receiver_.soft = light.radius > 0.0 || light.angular_radius > 0.0;

    // A lamp exactly on an edge would give that edge no shadow, and leave a gap among the segments.
    // So a lamp is moved, by far less than an area can show.
    double nearest = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < instances_.size() && light.position.w() != 0.0; ++i) {
        if (const LitInstance& instance = instances_[i]; instance.prepared != nullptr) {
            const Vec3 centre = (instance.translation - light.position.head<3>()) +
                                times(instance.linear, instance.origin + instance.centre);
            const double size = length(mesh_of(frame, i).bounds.sizes().cast<double>());
            nearest =
                std::min(nearest, length(centre) + 0.5 * most_stretch(instance.linear) * size);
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
    instances_.resize(frame.occluders().size());
    for (std::size_t i = 0; i < instances_.size(); ++i) {
        const FrameMesh& mesh = mesh_of(frame, i);
        LitInstance& instance = instances_[i];
        instance.linear = frame.occluders()[i].pose.linear();
        instance.prepared = nullptr;
        if (!mesh.edge_set.triangles().empty() && !is_flat(instance.linear)) {
            instance.prepared = &shapes_[mesh.points_key];
            instance.inverse = instance.linear.inverse();
            instance.determinant = instance.linear.determinant();
            instance.even_stretch = even_stretch(instance.inverse);
            instance.translation = frame.occluders()[i].pose.translation();
            instance.origin = mesh.edge_set.origin();
            instance.centre = mesh.bounds.cast<double>().center();
        }
    }
}

void Stage::shine(const Frame& frame, const Vec3& nudge) {
    const Light& light = receiver_.light;
    const CullSpace& space = receiver_.space;
    const double blur = light.radius + 2.0 * std::sin(0.5 * light.angular_radius);
    casting_.clear();
    casting_boxes_.clear();
    top_ = -std::numeric_limits<double>::infinity();
    for (std::uint32_t i = 0; i < instances_.size(); ++i) {
        LitInstance& instance = instances_[i];
        instance.faced = false;
        instance.outlined = false;
        instance.casts =
            instance.prepared != nullptr && (frame.occluders()[i].layers & light.layers) != 0;
        if (instance.prepared == nullptr) {
            continue;
        }
        const Vec3 position =
            instance.translation - light.position.w() * light.position.head<3>() - nudge;
        const Vec3 arm = times(instance.linear, instance.origin + instance.centre);
        instance.anchor = position + arm;
        instance.light =
            space.directional()
                ? LocalLight{times(instance.inverse, space.toward()), 0.0}
                : LocalLight{-times(instance.inverse, position) - instance.origin, 1.0};
        instance.blur = receiver_.soft ? blur * most_stretch(instance.inverse) : 0.0;
        instance.base = space.to_cull_space(instance.anchor);
        for (int axis = 0; axis < 3; ++axis) {
            instance.axes[axis] = space.to_cull_space(instance.linear.col(axis));
        }

        const Eigen::AlignedBox3f& bounds = mesh_of(frame, i).bounds;
        CullBox box;
        for (int corner = 0; corner < 8; ++corner) {
            const auto which = static_cast<Eigen::AlignedBox3f::CornerType>(corner);
            const Float4 to_cull_space =
                instance.to_cull_space(space, bounds.corner(which).cast<double>());
            box.extend({to_cull_space, to_cull_space});
        }
        box = space.hull(box, instance.base[3]);
        const Float4 size = box.high - box.low;
        const double across = 1e-6 * std::max({size[0], size[1], size[2]});
        const double noise = 1e-14 * (length(position) + length(arm));
        const double sideways =
            across + (space.directional() ? noise + 1e-9 * size[3]
                                          : noise / std::max(-instance.base[3], noise + 1e-300));
        instance.rounding =
            narrowed({sideways, sideways, sideways, 1e-6 * size[3] + across + noise});
        instance.box = {box.low - instance.rounding, box.high + instance.rounding};
        if (instance.casts) {
            tree_base_ = casting_.empty() ? instance.base : tree_base_;
            top_ = std::max(top_, instance.base[3] + instance.box.high[3]);
            casting_.push_back(i);
            casting_boxes_.push_back(rebased(instance, tree_base_, 0.0));
        }
    }
    tree_.build(casting_boxes_);
}

CullBox Receiver::as_received(const LitInstance& blocker, const CullBox& box) const {
    const LitInstance& receiver = *instance;
    const Float4 shift = narrowed(blocker.base - receiver.base);
    Float4 margin = 3e-7F * greater(shift, -shift);
    if (soft) {
        const auto spread = static_cast<float>(
            space.penumbra(blocker.base[3] + box.high[3], receiver.base[3] + receiver.box.low[3]));
        margin += Float4{spread, spread, spread, 0.0F};
    }
    CullBox moved{box.low + shift - margin, box.high + shift + margin};
    // However far it is toward the light, it shades what is below.
    moved.low[3] = -endless;
    return moved;
}

void Stage::find_blockers(std::size_t receiver) {
    const LitInstance& instance = instances_[receiver];
    near_.assign(1, static_cast<std::uint32_t>(receiver));
    const double spread =
        casting_.empty() ? 0.0
                         : receiver_.space.penumbra(top_, instance.base[3] + instance.box.low[3]);
    tree_.near_box(rebased(instance, tree_base_, spread), [&](std::uint32_t place) {
        const std::uint32_t other = casting_[tree_.order()[place]];
        if (other != receiver &&
            receiver_.as_received(instances_[other], instances_[other].box).meets(instance.box)) {
            near_.push_back(other);
        }
    });
}

void Stage::outline(LitInstance& instance) const {
    const AreaMesh& mesh = instance.mesh();
    if (!instance.faced) {
        find_facing(instance);
    }
    find_silhouette(mesh, instance.facing.data(), instance.silhouette);
    instance.silhouette_boxes.clear();
    for (const std::uint32_t i : instance.silhouette) {
        const Float4 a = instance.to_cull_space(receiver_.space, mesh.points[mesh.edges[i].a]);
        const Float4 b = instance.to_cull_space(receiver_.space, mesh.points[mesh.edges[i].b]);
        instance.silhouette_boxes.push_back(
            instance.around(receiver_.space, {lesser(a, b), greater(a, b)}));
    }
    instance.outlined = true;
}

void Stage::prepare_blockers(const Frame& frame, std::size_t receiver, Team& team) {
    pending_.clear();
    for (const std::uint32_t i : near_) {
        if (!instances_[i].prepared->mesh) {
            pending_.push_back(i);
        }
    }
    const auto shape = [&](std::uint32_t i) { return instances_[i].prepared; };
    std::ranges::sort(pending_, {}, shape);
    const auto same = [&](std::uint32_t a, std::uint32_t b) { return shape(a) == shape(b); };
    pending_.erase(std::unique(pending_.begin(), pending_.end(), same), pending_.end());
    team.run(pending_.size(), [&](std::size_t job, std::size_t) {
        shape(pending_[job])->mesh.emplace(mesh_of(frame, pending_[job]));
    });
    if (Prepared& own = *instances_[receiver].prepared; !own.receiving) {
        own.receiving.emplace(*own.mesh, team);
    }

    if (!instances_[receiver].faced) {
        find_facing(instances_[receiver]);
    }
    pending_.clear();
    std::size_t faces = 0;
    for (const std::uint32_t i : std::span(near_).subspan(1)) {
        if (!instances_[i].outlined) {
            pending_.push_back(i);
            faces += instances_[i].mesh().faces.size();
        }
    }
    const std::size_t jobs = std::min(pending_.size(), divide_up(faces, stage_batch));
    team.run(jobs, [&](std::size_t job, std::size_t) {
        for (std::size_t i = job; i < pending_.size(); i += jobs) {
            outline(instances_[pending_[i]]);
        }
    });
}

std::span<const Contact> Stage::contacts(const Frame& frame, std::size_t receiver,
                                         std::size_t blocker, const Relation& relation,
                                         Team& team) {
    const auto slot = [&](std::size_t i) { return std::uint64_t{frame.occluders()[i].id.slot}; };
    Meeting& meeting = meetings_[slot(receiver) << 32U | slot(blocker)];
    meeting.seen = clock_;
    const std::array shapes{mesh_of(frame, receiver).points_key,
                            mesh_of(frame, blocker).points_key};
    const Relation& old = meeting.relation;
    if (meeting.shapes != shapes || old.rank != relation.rank || old.offset != relation.offset ||
        old.to_receiver.linear != relation.to_receiver.linear ||
        old.to_receiver.shift != relation.to_receiver.shift) {
        const Prepared& own = *instances_[receiver].prepared;
        meeting.contacts = find_contacts(*own.mesh, own.receiving->maps, instances_[blocker].mesh(),
                                         relation, team);
        meeting.shapes = shapes;
        meeting.relation = relation;
    }
    return meeting.contacts;
}

void Stage::add_edges(std::uint32_t index) {
    const Blocker& blocker = receiver_.blockers[index];
    const LitInstance& instance = *blocker.instance;
    const AreaMesh& mesh = instance.mesh();
    const auto add = [&](const Edge& edge, const Vec3& a, const Vec3& b, const CullBox& box) {
        receiver_.shadows.add(static_cast<std::uint32_t>(receiver_.edges.size()), box);
        receiver_.edges.push_back({{a.x(), a.y(), a.z()},
                                   {b.x(), b.y(), b.z()},
                                   blocker.relation.offset,
                                   &edge,
                                   index,
                                   blocker.handedness * weight_of(edge, blocker.facing)});
    };
    if (index == 0) {
        for (const std::uint32_t i : own_silhouette_) {
            const Edge& edge = mesh.edges[i];
            const Float4 a = receiver_.cull_points[edge.a];
            const Float4 b = receiver_.cull_points[edge.b];
            const CullBox box = instance.around(receiver_.space, {lesser(a, b), greater(a, b)});
            add(edge, mesh.points[edge.a], mesh.points[edge.b],
                receiver_.soft ? receiver_.as_received(instance, box) : box);
        }
        return;
    }
    const AffineMap& map = blocker.relation.to_receiver;
    for (std::size_t i = 0; i < instance.silhouette.size(); ++i) {
        const CullBox box = receiver_.as_received(instance, instance.silhouette_boxes[i]);
        if (box.meets(receiver_.instance->box)) {
            const Edge& edge = mesh.edges[instance.silhouette[i]];
            add(edge, map(mesh.points[edge.a]), map(mesh.points[edge.b]), box);
        }
    }
}

void Stage::survey_receiver(Team& team) {
    const LitInstance& instance = *receiver_.instance;
    const AreaMesh& mesh = instance.mesh();
    receiver_.screens.clear();
    for (const Blocker& blocker : std::span(receiver_.blockers).subspan(instance.casts ? 0 : 1)) {
        add_screens(receiver_, blocker);
    }
    std::ranges::sort(receiver_.screens, std::greater(), &Screen::size);
    receiver_.screens.resize(std::min(receiver_.screens.size(), most_screens));

    const auto in_batches = [&](std::size_t count, const auto& work) {
        team.run(divide_up(count, stage_batch), [&](std::size_t job, std::size_t) {
            work(static_cast<std::uint32_t>(job * stage_batch),
                 static_cast<std::uint32_t>(std::min(count, (job + 1) * stage_batch)));
        });
    };
    receiver_.cull_points.resize(mesh.points.size());
    in_batches(mesh.points.size(), [&](std::uint32_t first, std::uint32_t end) {
        for (std::uint32_t i = first; i < end; ++i) {
            receiver_.cull_points[i] = instance.to_cull_space(receiver_.space, mesh.points[i]);
        }
    });
    receiver_.face_boxes.resize(std::max(receiver_.face_boxes.size(), mesh.faces.size()));
    in_batches(mesh.faces.size(), [&](std::uint32_t first, std::uint32_t end) {
        for (; first < end; first += dark_run) {
            drop_dark_faces(receiver_, first, std::min(end, first + dark_run));
        }
    });
}

const Receiver* Stage::aim_at(const Frame& frame, std::size_t receiver, Team& team) {
    const LitInstance& instance = instances_[receiver];
    if (instance.prepared == nullptr) {
        return nullptr;
    }
    receiver_.instance = &instance;
    find_blockers(receiver);
    prepare_blockers(frame, receiver, team);
    const AreaMesh& mesh = instance.mesh();
    receiver_.seen_within =
        !instance.casts ||
        (instance.light.w != 0.0 &&
         widened(mesh.bounds, instance.blur + 1e-9 * mesh.reach).contains(instance.light.xyz));

    const double own_offset = relative_offset * mesh.reach;
    receiver_.most_offset = own_offset;
    receiver_.facing.resize(mesh.faces.size());
    receiver_.blockers.assign(1, {&instance,
                                  {{}, {}, own_offset},
                                  1,
                                  instance.prepared->receiving->contacts,
                                  receiver_.as_received(instance, instance.box),
                                  receiver_.facing.data()});
    for (const std::uint32_t i : std::span(near_).subspan(1)) {
        const LitInstance& other = instances_[i];
        Relation relation{between(other, instance), between(instance, other),
                          offset_between(other, instance),
                          i < receiver ? Relation::Rank::earlier : Relation::Rank::later};
        std::span<const Contact> touching;
        if (widened(relation.to_receiver(other.mesh().bounds), 16.0 * relation.offset)
                .intersects(mesh.bounds)) {
            touching = contacts(frame, receiver, i, relation, team);
            receiver_.most_offset = std::max(receiver_.most_offset, relation.offset);
        } else {
            relation.offset = own_offset;
        }
        const bool mirrored = (other.determinant < 0.0) != (instance.determinant < 0.0);
        receiver_.blockers.push_back({&other, relation, mirrored ? -1 : 1, touching,
                                      receiver_.as_received(other, other.box),
                                      other.facing.data()});
    }
    survey_receiver(team);

    own_silhouette_.clear();
    if (instance.casts) {
        find_silhouette(mesh, receiver_.facing.data(), own_silhouette_);
    }
    std::size_t most_edges = own_silhouette_.size();
    for (const Blocker& blocker : std::span(receiver_.blockers).subspan(1)) {
        most_edges += blocker.instance->silhouette.size();
    }
    receiver_.edges.clear();
    receiver_.shadows.reset(most_edges);
    for (std::uint32_t i = 0; i < receiver_.blockers.size(); ++i) {
        add_edges(i);
    }
    return &receiver_;
}

} // namespace shadowvol::detail::areas
