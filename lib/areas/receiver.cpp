#include "areas/receiver.hpp"

#include "areas/dark_faces.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::areas {
namespace {

using Detail = LitInstances::Detail;

/// Lists the other instances that cast, and whose shadows' boxes meet the receiver's.
void find_near(const Receiver& receiver, const LitInstances& all,
               std::vector<const Instance*>& near) {
    const Lighting& lighting = all.lighting();
    const Instance& own = *receiver.instance->placed;
    WorldCone cone{.origin = own.centre,
                   .half = times(own.from_mesh.cwiseAbs(), own.mesh_half).array() + own.rounding +
                           lighting.light.radius,
                   .axis = lighting.space.toward(),
                   .spread = lighting.space.slope(),
                   .length = std::numeric_limits<double>::infinity()};
    if (!lighting.space.directional()) {
        cone.length = length(receiver.instance->anchor);
        cone.axis =
            cone.length > 0.0 ? Vec3(-receiver.instance->anchor / cone.length) : Vec3::UnitX();
    }
    near.clear();
    lighting.instances->for_each_along(*receiver.kernels.rays, cone, [&](const Instance& other) {
        if (&other != &own) {
            const LitInstance& lit = all.get(other, Detail::box);
            if (lit.casts && receiver.shadow_box(lit, lit.box).meets(receiver.instance->box)) {
                near.push_back(&other);
            }
        }
        return false;
    });
}

/// Lets a team find the silhouettes that are missing, if there is enough work to share.
void outline_together(const LitInstances& all, std::span<const Instance* const> near, Team& team) {
    std::size_t triangles = 0;
    for (const Instance* instance : near) {
        triangles += all.has(*instance, Detail::silhouette)
                         ? 0
                         : instance->mesh->edge_set.triangles().size() / 3;
    }
    const std::size_t jobs = std::min(near.size(), triangles / least_shared_faces);
    team.run(jobs, [&](std::size_t job, std::size_t) {
        for (std::size_t i = job; i < near.size(); i += jobs) {
            static_cast<void>(all.get(*near[i], Detail::silhouette));
        }
    });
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
        for (std::size_t i = 0; i < other.silhouette.size(); ++i) {
            const CullBox box = receiver.shadow_box(other, other.silhouette_boxes[i]);
            if (box.meets(own.box)) {
                const Edge& edge = other.mesh->edges[other.silhouette[i]];
                add(index, edge, map(other.mesh->points[edge.a]), map(other.mesh->points[edge.b]),
                    box);
            }
        }
    }
}

} // namespace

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

const Receiver& ReceiverBuilder::build(const LitInstances& all, const Instance& instance,
                                       ContactCache& contacts, Team* team) {
    const LitInstance& own = all.get(instance, Detail::facing);
    const AreaMesh& mesh = *own.mesh;
    Receiver& receiver = receiver_;
    receiver.lighting = &all.lighting();
    receiver.instance = &own;
    receiver.mesh = &mesh;
    receiver.receiving = &ReceivingMesh::of(*instance.mesh, *receiver.kernels.rays, team);
    constexpr double on_bounds = 1e-9; // A share of the mesh's size that covers a lamp's nudge.
    receiver.seen_within =
        !own.casts ||
        (own.light.w != 0.0 &&
         widened(mesh.bounds, own.blur + on_bounds * mesh.reach).contains(own.light.xyz));
    receiver.facing.resize(mesh.faces.size());

    find_near(receiver, all, near_);
    if (team != nullptr && team->size() > 1) {
        outline_together(all, near_, *team);
    }
    receiver.blockers.clear();
    receiver.blockers.push_back({&own, Relation::within(mesh), 1, receiver.receiving->contacts,
                                 receiver.shadow_box(own, own.box), receiver.facing.data()});
    receiver.most_offset = receiver.blockers[0].relation.offset;
    for (const Instance* near : near_) {
        const LitInstance& other = all.get(*near, Detail::silhouette);
        const Relation relation = relation_between(own, other);
        receiver.most_offset = std::max(receiver.most_offset, relation.offset);
        receiver.blockers.push_back(
            {&other, relation, near->mirrored != instance.mirrored ? -1 : 1,
             relation.may_touch
                 ? contacts.between(own, receiver.receiving->maps, other, relation, team)
                 : std::span<const Contact>(),
             receiver.shadow_box(other, other.box), other.facing.data()});
    }

    find_umbras(receiver, umbras_);
    drop_dark_faces(receiver, umbras_, team);
    own_silhouette_.clear();
    if (own.casts) {
        find_silhouette(mesh, receiver.facing.data(), own_silhouette_);
    }
    list_edges(receiver, own_silhouette_);
    return receiver;
}

} // namespace shadowvol::detail::areas
