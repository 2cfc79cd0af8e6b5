#pragma once

#include "areas/contacts.hpp"
#include "areas/cull_space.hpp"
#include "areas/edge_store.hpp"
#include "areas/screens.hpp"

#include <optional>
#include <unordered_map>

namespace shadowvol::detail::areas {

/// What is kept of one shape of a mesh, for as long as the frames hold it.
struct Prepared {
    std::optional<AreaMesh> mesh;
    std::optional<ReceivingMesh> receiving;
    std::uint64_t seen = 0;
};

/// In place of a Plane::facing() that is not the same for all of the light's disc.
constexpr std::int8_t either_side = 4;

/// One occluder under one light. Its own space is that of its FrameMesh's points.
struct LitInstance {
    /// Where one of its points is in the light's space, from `base`.
    [[nodiscard]] Float4 to_cull_space(const CullSpace& space, const Vec3& point) const {
        const Vec3 d = point - centre;
        if (space.directional()) {
            return narrowed(axes[0] * d.x() + axes[1] * d.y() + axes[2] * d.z());
        }
        return narrowed(space.to_cull_space(anchor + times(linear, d)) - base);
    }

    /// Holds all that lies between some of its points.
    [[nodiscard]] CullBox around(const CullSpace& space, const CullBox& cull_points) const {
        const CullBox hull = space.hull(cull_points, base[3]);
        return {hull.low - rounding, hull.high + rounding};
    }

    /// The light, moved by `offset` in the world.
    [[nodiscard]] LocalLight light_at(const Vec3& offset) const {
        return {light.xyz + times(inverse, offset), light.w};
    }

    [[nodiscard]] const AreaMesh& mesh() const { return *prepared->mesh; }

    Prepared* prepared = nullptr; ///< Null if it is empty, or its pose flattens it.
    bool casts = false;
    Mat3 linear;
    Mat3 inverse;
    double determinant = 1.0;
    double even_stretch = 0.0; ///< What `inverse` multiplies every length by, or 0 if that varies.
    Vec3 translation;
    Vec3 origin; ///< The EdgeSet's.
    Vec3 centre; ///< Of its bounds, in its own space.
    Vec3 anchor; ///< The same in the world: from the light, if that has a position.
    LocalLight light;
    double blur = 0.0; ///< No point of the light's disc is further than this from `light`.

    // Floats are measured from `base`, and so keep their precision however large the world is.
    CullPoint base;
    std::array<CullPoint, 3> axes; ///< Its own, under a directional light.
    CullBox box;
    Float4 rounding{}; ///< A bound on the error of to_cull_space().

    bool faced = false;              ///< Whether `facing` is up to date.
    std::vector<std::int8_t> facing; ///< Each face's Plane::facing(), or `either_side`.
    bool outlined = false;           ///< Whether the rest is.
    /// The edges that are on the silhouette for some point of the light, and their boxes.
    std::vector<std::uint32_t> silhouette;
    std::vector<CullBox> silhouette_boxes;
};

/// An instance that may shade the receiver.
struct Blocker {
    const LitInstance* instance;
    Relation relation;
    int handedness; ///< -1 if it is mirrored, as the receiver sees it.
    std::span<const Contact> contacts;
    CullBox box;               ///< From the receiver's base, with its penumbra.
    const std::int8_t* facing; ///< Like LitInstance::facing, but 0 for a face that is left out.
};

/// All that the jobs read to measure one occluder.
struct Receiver {
    /// Takes a box from a blocker's base to the receiver's, and widens it by its penumbra.
    [[nodiscard]] CullBox as_received(const LitInstance& blocker, const CullBox& box) const;

    const AreaKernels* kernels = nullptr;
    const LitInstance* instance = nullptr;
    Light light;
    CullSpace space;
    bool soft = false; ///< Whether the light has a disc.
    bool seen_within =
        false; ///< Whether light may reach the inside of the instance's closed parts.
    double most_offset = 0.0;        ///< Of any blocker.
    std::vector<Float4> cull_points; ///< Of the instance's points.
    std::vector<std::int8_t>
        facing; ///< The instance's, but 0 for a face that drop_dark_faces() finds dark.
    std::vector<CullBox> face_boxes; ///< Of the other faces.
    std::vector<Blocker> blockers;   ///< The instance itself is the first.
    std::vector<SilhouetteEdge> edges;
    EdgeStore shadows;           ///< Like Blocker::box.
    std::vector<Screen> screens; ///< The largest first.
};

/// Finds what may shade each occluder. It keeps what does not depend on the light between frames.
class Stage {
public:
    explicit Stage(const AreaKernels& kernels) { receiver_.kernels = &kernels; }

    /// Places a frame's occluders under a light, unless they are there already.
    void set(const Frame& frame, const FrameLight& light);

    /// The setting of the frame's occluder with this index, or null if it has no surface.
    const Receiver* aim_at(const Frame& frame, std::size_t receiver, Team& team);

private:
    /// The contacts of two occluders, and all that they depend on.
    struct Meeting {
        std::array<std::uint64_t, 2> shapes{};
        Relation relation;
        std::vector<Contact> contacts;
        std::uint64_t seen = 0;
    };

    void forget_unused(const Frame& frame);
    void place(const Frame& frame);
    void shine(const Frame& frame, const Vec3& nudge);
    void find_blockers(std::size_t receiver);
    void prepare_blockers(const Frame& frame, std::size_t receiver, Team& team);
    void outline(LitInstance& instance) const;
    std::span<const Contact> contacts(const Frame& frame, std::size_t receiver, std::size_t blocker,
                                      const Relation& relation, Team& team);
    void add_edges(std::uint32_t index);
    void survey_receiver(Team& team);

    std::uint64_t frame_key_ = 0;
    LightId light_id_{};
    std::uint64_t clock_ = 0;                             ///< Counts frames.
    std::unordered_map<std::uint64_t, Prepared> shapes_;  ///< By FrameMesh::points_key.
    std::unordered_map<std::uint64_t, Meeting> meetings_; ///< By the two slots.

    std::vector<LitInstance> instances_;
    std::vector<std::uint32_t> casting_; ///< The bodies in `tree_`.
    std::vector<CullBox> casting_boxes_;
    BoxTree tree_;
    CullPoint tree_base_ = CullPoint::Zero();
    double top_ = 0.0; ///< The largest fourth coordinate of anything that casts.

    std::vector<std::uint32_t> near_; ///< The instance of each blocker.
    std::vector<std::uint32_t> pending_;
    std::vector<std::uint32_t> own_silhouette_; ///< Of the receiver's faces that are left in.
    Receiver receiver_;
};

} // namespace shadowvol::detail::areas
