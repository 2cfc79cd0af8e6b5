#include "areas/receiver.hpp"

#include "areas/dark_faces.hpp"
#include "bvh/coincidence.hpp"

namespace shadowvol::detail::areas {
namespace {

using Detail = LitInstances::Detail;

/// The caller prepares a mesh of more triangles itself. While it waited for another thread to, it
/// could not ask whether the call is cancelled.
constexpr std::size_t slow_to_prepare = 100'000;

/// If more instances than this are between a receiver and the light, the nearest may hide many.
constexpr std::size_t crowd_of_instances = 48;

/// It holds all that is between the receiver and the light.
WorldCone cone_of(const Receiver& receiver) {
    const Lighting& lighting = *receiver.lighting;
    const Instance& own = *receiver.instance->placed;
    WorldCone cone{.origin = own.centre,
                   .half = times(own.from_mesh.cwiseAbs(), own.mesh_half).array() + own.rounding +
                           lighting.light.radius + receiver.instance->input_error[3] +
                           most_guessed_error(*lighting.instances, own.centre),
                   .axis = lighting.space.toward(),
                   .spread = lighting.space.slope(),
                   .length = std::numeric_limits<double>::infinity()};
    if (!lighting.space.directional()) {
        cone.length = length(receiver.instance->anchor);
        cone.axis =
            cone.length > 0.0 ? Vec3(-receiver.instance->anchor / cone.length) : Vec3::UnitX();
    }
    return cone;
}

/// Adds another instance to the receiver's blockers, if it may shade it. It has only its box.
void add_blocker(const LitInstance& lit, Receiver& receiver) {
    const LitInstance& own = *receiver.instance;
    if (const CullBox box = receiver.shadow_box(lit, lit.box);
        lit.casts && &lit != &own && box.meets(own.box)) {
        if (const std::optional<Relation> relation = relation_between(own, lit)) {
            const int handedness = lit.placed->mirrored != own.placed->mirrored ? -1 : 1;
            receiver.blockers.push_back({&lit, *relation, handedness, {}, box, nullptr});
        }
    }
}

/// Lets a team find the silhouettes that are missing, if there is enough work to share.
void outline_together(const LitInstances& all, std::span<const Blocker> blockers, Team& team) {
    std::size_t triangles = 0;
    for (const Blocker& blocker : blockers) {
        const Instance& instance = *blocker.instance->placed;
        const std::size_t size = instance.mesh->edge_set.triangles().size() / 3;
        triangles += all.has(instance, Detail::silhouette) ? 0 : size;
        if (size > slow_to_prepare) {
            static_cast<void>(AreaMesh::of(*instance.mesh));
        }
    }
    const std::size_t jobs = std::min(blockers.size(), triangles / least_shared_faces);
    team.run(jobs, [&](std::size_t job, std::size_t) {
        for (std::size_t i = job; i < blockers.size(); i += jobs) {
            static_cast<void>(all.get(*blockers[i].instance->placed, Detail::silhouette));
        }
    });
}

/// The faces whose planes pass through a lamp's ball, and whose bounds meet its own.
void find_lamp_cut(Receiver& receiver, std::vector<std::uint32_t>& faces) {
    constexpr double same_plane = 1e-3; // As an angle, and as a share of the ball's radius.
    LampCut& cut = receiver.lamp_cut;
    for (const Blocker& blocker : receiver.blockers) {
        const LitInstance& other = *blocker.instance;
        faces.clear();
        other.mesh->list_in(widened({other.light.xyz, other.light.xyz}, other.blur), faces, none);
        for (const std::uint32_t face : faces) {
            if (!other.casts || blocker.facing[face] != either_side ||
                other.mesh->faces[face].area == 0.0) {
                continue;
            }
            const Plane& plane = other.mesh->planes[face];
            const Vec3 normal = times(other.inverse().transpose(), plane.normal);
            const double height = plane.height(other.light) / length(normal);
            const double sign = dot(normal, cut.normal) < 0.0 ? -1.0 : 1.0;
            cut.faces.emplace_back(&blocker, face);
            if (cut.planes == 0) {
                cut.planes = 1;
                cut.normal = normal / length(normal);
                cut.height = height;
            } else if (length(sign * normal / length(normal) - cut.normal) +
                           std::abs(sign * height - cut.height) / receiver.lighting->light.radius >
                       same_plane) {
                cut.planes = 2;
            }
        }
    }
}

/// Lists the silhouette edges of every blocker, in the receiver's space.
void list_edges(Receiver& receiver, std::span<const std::uint32_t> own_silhouette) {
    std::size_t most = own_silhouette.size();
    for (const Blocker& blocker : std::span(receiver.blockers).subspan(1)) {
        most += blocker.instance->silhouette.size();
    }
    receiver.edges.clear();
    receiver.shadows.reset(most);
    const auto add = [&](std::uint32_t index, const Edge& edge, const Vec3& a, const Vec3& b,
                         const CullBox& box) {
        const Blocker& blocker = receiver.blockers[index];
        receiver.shadows.add(static_cast<std::uint32_t>(receiver.edges.size()), box);
        receiver.edges.push_back({{a.x(), a.y(), a.z()},
                                  {b.x(), b.y(), b.z()},
                                  blocker.relation.offset,
                                  &edge,
                                  index,
                                  blocker.handedness * weight_of(edge, blocker.facing)});
    };
    const LitInstance& own = *receiver.instance;
    for (const std::uint32_t i : own_silhouette) {
        const Edge& edge = own.mesh->edges[i];
        const Float4 a = receiver.cull_points[edge.a];
        const Float4 b = receiver.cull_points[edge.b];
        const CullBox box = own.around(receiver.lighting->space, {lesser(a, b), greater(a, b)});
        add(0, edge, own.mesh->points[edge.a], own.mesh->points[edge.b],
            receiver.lighting->soft ? receiver.shadow_box(own, box) : box);
    }
    for (std::uint32_t index = 1; index < receiver.blockers.size(); ++index) {
        const LitInstance& other = *receiver.blockers[index].instance;
        const AffineMap& map = receiver.blockers[index].relation.to_receiver;
        const Float4 rise =
            receiver.lighting->space.spread_of(other.input_error[3], own.base[3] + own.box.high[3]);
        const CullBox reached{own.box.low - rise, own.box.high + rise};
        const auto meets = [&](const CullBox& group) {
            return receiver.shadow_box(other, group).meets(reached);
        };
        other.silhouette_boxes.for_each(meets, [&](std::size_t i) {
            const CullBox box = receiver.shadow_box(other, other.silhouette_boxes[0][i]);
            if (box.meets(reached)) {
                const Edge& edge = other.mesh->edges[other.silhouette[i]];
                add(index, edge, map(other.mesh->points[edge.a]), map(other.mesh->points[edge.b]),
                    box);
            }
        });
    }
}

void list_wedges(Receiver& receiver) {
    receiver.wedges.clear();
    std::size_t turning = 0;
    for (std::size_t i = 0; i < receiver.edges.size() && receiver.lighting->soft; ++i) {
        const Blocker& blocker = receiver.blockers[receiver.edges[i].blocker];
        const Edge& edge = *receiver.edges[i].edge;
        receiver.wedges.push_back(wedge_of(blocker, edge));
        turning += edge.sign != 0 && blocker.facing[edge.faces[0]] == either_side &&
                           blocker.facing[edge.faces[1]] == either_side
                       ? 1
                       : 0;
    }
    receiver.edges_turn = 4 * turning > receiver.edges.size();
}

} // namespace

Wedge wedge_of(const Blocker& blocker, const Edge& edge) {
    Wedge wedge{};
    for (std::size_t i = 0; i < 2; ++i) {
        const double sign = blocker.handedness * (i == 0 ? 1 : edge.sign);
        if (const std::int8_t facing = blocker.facing[edge.faces[i]]; facing != either_side) {
            wedge.planes[i][3] = sign * facing;
            continue;
        }
        // A light that is just behind the edge is on the far side of the face.
        const Plane& plane = blocker.instance->mesh->planes[edge.faces[i]];
        const AffineMap& map = blocker.relation.to_blocker;
        Vec3::Map(wedge.planes[i]) = -sign * times(map.linear.transpose(), plane.normal);
        wedge.planes[i][3] = -sign * plane.height({map.shift, 1.0});
    }
    return wedge;
}

CullBox Receiver::shadow_box(const LitInstance& blocker, const CullBox& box) const {
    constexpr float shift_error = 3e-7F; // Of rounding the shift to floats, and of adding it.
    const Float4 shift = narrowed(blocker.base - instance->base);
    Float4 margin = shift_error * greater(shift, -shift);
    if (lighting->soft) {
        const auto spread = static_cast<float>(lighting->space.penumbra(
            blocker.base[3] + box.high[3], instance->base[3] + instance->box.low[3]));
        margin += Float4{spread, spread, spread, 0.0F};
    }
    CullBox moved{box.low + shift - margin, box.high + shift + margin};
    moved.low[3] = -endless; // A shadow has no far end.
    return moved;
}

void ReceiverBuilder::find_blockers(const LitInstances& all) {
    const auto list_along = [&](std::size_t most) {
        along_.clear();
        all.lighting().instances->for_each_along(*receiver_.kernels.rays, cone_of(receiver_),
                                                 [&](const Instance& other) {
                                                     along_.push_back(&other);
                                                     return along_.size() > most;
                                                 });
        return std::span<const Instance* const>(along_);
    };
    std::span found = list_along(crowd_of_instances);
    if (found.size() > crowd_of_instances) {
        const auto unhidden = shaft_.list_blockers(all, *receiver_.instance->placed);
        found = unhidden ? *unhidden : list_along(none);
    }
    for (const Instance* other : found) {
        add_blocker(all.get(*other, Detail::box), receiver_);
    }
}

const Receiver& ReceiverBuilder::build(const KernelTables& kernels, const LitInstances& all,
                                       const Instance& instance, ContactCache& contacts,
                                       Team* team) {
    const LitInstance& own = all.get(instance, Detail::facing);
    const AreaMesh& mesh = *own.mesh;
    Receiver& receiver = receiver_;
    receiver.kernels = kernels;
    receiver.lighting = &all.lighting();
    receiver.instance = &own;
    receiver.mesh = &mesh;
    receiver.receiving = &ReceivingMesh::of(*instance.mesh, *receiver.kernels.rays, team);
    constexpr double on_bounds = 1e-9; // A share of the mesh's size that covers a lamp's nudge.
    receiver.seen_within =
        !own.casts ||
        (own.light.w != 0.0 &&
         widened(mesh.bounds, own.blur + on_bounds * mesh.reach).contains(own.light.xyz));
    receiver.shades_itself = !receiver.receiving->convex || receiver.seen_within;
    receiver.facing.resize(mesh.faces.size());

    receiver.blockers.clear();
    receiver.blockers.push_back(
        {&own, Relation::within(mesh), 1, receiver.receiving->contacts,
         receiver.shades_itself ? receiver.shadow_box(own, own.box) : CullBox{},
         receiver.facing.data()});
    find_blockers(all);
    if (receiver.is_unshaded()) {
        drop_enclosed(receiver, 0, mesh.faces.size());
        return receiver;
    }
    const std::span others = std::span(receiver.blockers).subspan(1);
    if (team != nullptr && team->size() > 1) {
        outline_together(all, others, *team);
    }
    receiver.most_offset = receiver.blockers[0].relation.offset;
    receiver.most_reach = receiver.blockers[0].relation.reach();
    for (Blocker& blocker : others) {
        const LitInstance& other = all.get(*blocker.instance->placed, Detail::silhouette);
        blocker.facing = other.facing.data();
        if (blocker.relation.may_touch) {
            blocker.contacts =
                contacts.between(own, receiver.receiving->maps, other, blocker.relation, team);
        }
        receiver.most_offset = std::max(receiver.most_offset, blocker.relation.offset);
        receiver.most_reach = std::max(receiver.most_reach, blocker.relation.reach());
    }

    find_umbras(receiver, umbras_);
    drop_dark_faces(receiver, umbras_, team);
    receiver.lamp_cut.planes = 0;
    receiver.lamp_cut.faces.clear();
    if (own.light.w != 0.0 && own.blur > 0.0) {
        find_lamp_cut(receiver, numbers_);
    }
    numbers_.clear();
    if (own.casts && receiver.shades_itself) {
        find_silhouette(mesh, receiver.facing.data(), numbers_);
    }
    list_edges(receiver, numbers_);
    list_wedges(receiver);
    return receiver;
}

} // namespace shadowvol::detail::areas
