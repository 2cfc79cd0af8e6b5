#pragma once

#include "areas/contacts.hpp"
#include "areas/light_space.hpp"
#include "areas/screens.hpp"
#include "areas/shader_store.hpp"

#include <optional>
#include <unordered_map>

namespace shadowvol::detail::areas {

/// What is kept of one shape of a mesh, for as long as the frames hold it.
struct Prepared {
    std::optional<Surface> surface;
    std::optional<Receptor> receptor;
    std::uint64_t seen = 0;
};

/// In place of a Plane::facing() that is not the same for all of the light's disc.
constexpr std::int8_t unsure = 4;

/// One occluder under one light. Its own space is that of its FrameMesh's points.
struct Body {
    /// Where one of its points is in the light's space, from `base`.
    [[nodiscard]] Float4 spot(const LightSpace& space, const Vec3& point) const {
        const Vec3 d = point - centre;
        if (space.directional()) {
            return narrowed(axes[0] * d.x() + axes[1] * d.y() + axes[2] * d.z());
        }
        return narrowed(space.spot(anchor + times(linear, d)) - base);
    }

    /// Holds all that lies between some of its spots.
    [[nodiscard]] Box around(const LightSpace& space, const Box& spots) const {
        const Box hull = space.hull(spots, base[3]);
        return {hull.low - rounding, hull.high + rounding};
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
    double even_stretch = 0.0; ///< What `inverse` multiplies every length by, or 0 if that varies.
    Vec3 translation;
    Vec3 origin; ///< The EdgeSet's.
    Vec3 centre; ///< Of its bounds, in its own space.
    Vec3 anchor; ///< The same in the world: from the light, if that has a position.
    Source light;
    double blur = 0.0; ///< No point of the light's disc is further than this from `light`.

    // Floats are measured from `base`, and so keep their precision however large the world is.
    Spot base;
    std::array<Spot, 3> axes; ///< Its own, under a directional light.
    Box box;
    Float4 rounding{}; ///< A bound on the error of spot().

    bool faced = false;              ///< Whether `facing` is up to date.
    std::vector<std::int8_t> facing; ///< Each face's Plane::facing(), or `unsure`.
    bool outlined = false;           ///< Whether the rest is.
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
    Box box;                   ///< From the receiver's base, with its penumbra.
    const std::int8_t* facing; ///< Like Body::facing, but 0 for a face that is left out.
};

/// All that the jobs read to measure one occluder.
struct Setting {
    /// Takes a box from a caster's base to the receiver's, and widens it by its penumbra.
    [[nodiscard]] Box as_received(const Body& caster, const Box& box) const;

    const AreaKernels* kernels = nullptr;
    const Body* body = nullptr;
    Light light;
    LightSpace space;
    bool soft = false;         ///< Whether the light has a disc.
    bool seen_within = false;  ///< Whether light may reach the inside of the body's closed parts.
    double most_lift = 0.0;    ///< Of any caster.
    std::vector<Float4> spots; ///< Of the body's points.
    std::vector<std::int8_t> facing; ///< The body's, but 0 for a face that survey() finds dark.
    std::vector<Box> face_boxes;     ///< Of the other faces.
    std::vector<Caster> casters;     ///< The body itself is the first.
    std::vector<Shader> shaders;
    ShaderStore shadows;         ///< Like Caster::box.
    std::vector<Screen> screens; ///< The largest first.
};

/// Finds what may shade each occluder. It keeps what does not depend on the light between frames.
class Stage {
public:
    explicit Stage(const AreaKernels& kernels) { setting_.kernels = &kernels; }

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
    void survey_receiver(Team& team);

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
    std::vector<std::uint32_t> own_silhouette_; ///< Of the receiver's faces that are left in.
    Setting setting_;
};

} // namespace shadowvol::detail::areas
