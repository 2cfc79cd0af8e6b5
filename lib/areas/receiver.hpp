#pragma once

#include "areas/contact_cache.hpp"
#include "areas/edge_store.hpp"
#include "areas/fan_kernels.hpp"
#include "areas/receiving_mesh.hpp"
#include "areas/shaft.hpp"

namespace shadowvol::detail::areas {

/// The kernels of one instruction set.
struct KernelTables {
    const AreaKernels* areas;
    const DiscKernels* discs;
    const FanKernels* fans;
    const RayKernels* rays;
};

/// An instance that may shade the receiver.
struct Blocker {
    const LitInstance* instance;
    Relation relation;
    int handedness; ///< -1 if it is mirrored, as the receiver sees it.
    std::span<const Contact> contacts;
    CullBox box;               ///< As shadow_box() gives it.
    const std::int8_t* facing; ///< Like LitInstance::facing, but 0 for a face that is left out.
};

Wedge wedge_of(const Blocker& blocker, const Edge& edge);

/// The surfaces that pass through a lamp's ball. Each hides part of it with no silhouette edge.
struct LampCut {
    int planes = 0;             ///< That they lie in: 0, 1, or 2 for any more.
    Vec3 normal = Vec3::Zero(); ///< Of the first, in the world.
    double height = 0.0;        ///< Of the ball's centre over it.
    std::vector<std::pair<const Blocker*, std::uint32_t>> faces;
};

/// The instance that is being measured, and all that may shade it. Jobs only read it.
struct Receiver {
    /// Takes a box from a blocker's base to the receiver's, and widens it to hold its shadow.
    [[nodiscard]] CullBox shadow_box(const LitInstance& blocker, const CullBox& box) const;

    /// Whether nothing at all shades it under a hard light. Of what follows `blockers`, it then
    /// has only `facing`.
    [[nodiscard]] bool is_unshaded() const {
        return !shades_itself && blockers.size() == 1 && !lighting->soft;
    }

    KernelTables kernels{};
    const Lighting* lighting = nullptr;
    const LitInstance* instance = nullptr;
    const AreaMesh* mesh = nullptr;
    const ReceivingMesh* receiving = nullptr;
    bool seen_within = false; ///< Whether light may reach the inside of its closed parts.
    bool shades_itself = true;
    std::vector<Blocker> blockers; ///< The first is the instance itself.
    LampCut lamp_cut;
    double most_offset = 0.0; ///< Of any blocker's Relation, as is the next.
    double most_reach = 0.0;
    std::vector<Float4> cull_points; ///< Its points, by LitInstance::to_cull_space().
    std::vector<std::int8_t> facing; ///< The instance's, but 0 for a face that is wholly dark.
    std::vector<CullBox> face_boxes; ///< Of the faces that are not.
    std::vector<SilhouetteEdge> edges;
    EdgeStore shadows;         ///< The shadow_box() of each of those.
    std::vector<Wedge> wedges; ///< Of each, under a disc.
    bool edges_turn = false;   ///< Whether many have two faces that the disc is on either side of.
};

/// The full shadow of one large face, in the receiver's space.
struct PlacedUmbra {
    Umbra umbra;
    CullBox box; ///< As shadow_box() gives it.
};

/// Scratch space for finding what may shade an instance.
class ReceiverBuilder {
public:
    /// The result lasts until the next call. `team` shares the work, unless it is null.
    const Receiver& build(const KernelTables& kernels, const LitInstances& all,
                          const Instance& instance, ContactCache& contacts, Team* team);

private:
    void find_blockers(const LitInstances& all);

    Receiver receiver_;
    std::vector<const Instance*> along_;
    Shaft shaft_;
    std::vector<PlacedUmbra> umbras_;
    std::vector<std::uint32_t> numbers_; ///< Of faces or edges.
};

} // namespace shadowvol::detail::areas
