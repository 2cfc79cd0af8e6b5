#pragma once

#include "areas/contacts.hpp"
#include "areas/light_space.hpp"
#include "areas/screens.hpp"

#include <optional>
#include <unordered_map>

namespace shadowvol::detail::areas {

/// What is kept of one shape of a mesh, for as long as the frames hold it.
struct Prepared {
    std::optional<Surface> surface;
    std::optional<Receptor> receptor;
    std::uint64_t seen = 0;
};

/// One occluder under one light. Its own space is that of its FrameMesh's points.
struct Body {
    /// Where one of its points is in the light's space, from `base`.
    [[nodiscard]] Float4 spot(const LightSpace& space, const Vec3& point) const {
        const Vec3 offset = times(linear, point - centre);
        return narrowed(space.directional() ? space.spot(offset)
                                            : Spot(space.spot(anchor + offset) - base));
    }

    /// The light, moved by `offset` in the world.
    [[nodiscard]] Source light_at(const Vec3& offset) const {
        return {light.xyz + times(inverse, offset), light.w};
    }

    [[nodiscard]] const Surface& surface() const { return *prepared->surface; }

    Prepared* prepared = nullptr; ///< Null if it is empty, or its pose flattens it.
    bool casts = false;
    Mat3 linear;
    Mat3 inverse;
    double determinant = 1.0;
    Vec3 translation;
    Vec3 origin; ///< The EdgeSet's.
    Vec3 centre; ///< Of its bounds, in its own space.
    Vec3 anchor; ///< The same in the world: from the light, if that has a position.
    Source light;
    double blur = 0.0; ///< No point of the light's disc is further than this from `light`.

    // Floats are measured from `base`, and so keep their precision however large the world is.
    Spot base;
    Box box;
    Float4 rounding{}; ///< A bound on the error of spot().

    bool outlined = false; ///< Whether the rest is up to date.
    /// Each face's Plane::facing(), or 0 if that is not the same for all of the light's disc.
    std::vector<std::int8_t> facing;
    /// The edges that are on the silhouette for some point of the light, and their boxes.
    std::vector<std::uint32_t> silhouette;
    std::vector<Box> silhouette_boxes;
};

/// A body that may shade the receiver.
struct Caster {
    const Body* body;
    Relation relation;
    int handedness; ///< -1 if it is mirrored, as the receiver sees it.
    std::span<const Contact> contacts;
    Box box; ///< From the receiver's base, with its penumbra.
};

/// An edge that may shade the receiver, in the receiver's space.
struct Shader {
    Vec3 a;
    Vec3 b;
    double lift;
    const Edge* edge;
    std::uint32_t caster;
    int weight; ///< Under a light with no disc.
};

/// All that the jobs read to measure one occluder.
struct Setting {
    const Body* body = nullptr;
    Light light;
    LightSpace space;
    bool soft = false;         ///< Whether the light has a disc.
    bool seen_within = false;  ///< Whether light may reach the inside of the body's closed parts.
    double most_lift = 0.0;    ///< Of any caster.
    std::vector<Float4> spots; ///< Of the body's points.
    std::vector<Caster> casters;
    std::vector<Shader> shaders;
    std::vector<Box> shader_boxes; ///< Like Caster::box.
    std::vector<Screen> screens;   ///< The largest first.
};

/// Finds what may shade each occluder. It keeps what does not depend on the light between frames.
class Stage {
public:
    /// Places a frame's occluders under a light, unless they are there already.
    void set(const Frame& frame, const FrameLight& light);

    /// The setting of the frame's occluder with this index, or null if it has no surface.
    const Setting* aim_at(const Frame& frame, std::size_t receiver, Team& team);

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
    void find_casters(std::size_t receiver);
    void prepare_casters(const Frame& frame, std::size_t receiver, Team& team);
    void outline(Body& body) const;
    std::span<const Contact> contacts(const Frame& frame, std::size_t receiver, std::size_t caster,
                                      const Relation& relation, Team& team);
    void add_shaders(std::uint32_t index);
    void add_screens(const Caster& caster);
    [[nodiscard]] Box as_received(const Body& body, const Box& box) const;

    std::uint64_t frame_key_ = 0;
    LightId light_id_{};
    std::uint64_t clock_ = 0;                             ///< Counts frames.
    std::unordered_map<std::uint64_t, Prepared> shapes_;  ///< By FrameMesh::points_key.
    std::unordered_map<std::uint64_t, Meeting> meetings_; ///< By the two slots.

    std::vector<Body> bodies_;
    std::vector<std::uint32_t> casting_; ///< The bodies in `tree_`.
    std::vector<Box> casting_boxes_;
    BoxTree tree_;
    Spot tree_base_ = Spot::Zero();
    double top_ = 0.0; ///< The largest fourth coordinate of anything that casts.

    std::vector<std::uint32_t> near_; ///< The body of each caster.
    std::vector<std::uint32_t> pending_;
    Setting setting_;
};

} // namespace shadowvol::detail::areas
