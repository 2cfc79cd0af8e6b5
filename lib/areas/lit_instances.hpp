#pragma once

#include "areas/box_levels.hpp"
#include "areas/cull_space.hpp"
#include "areas/instance_bounds.hpp"
#include "support/lazy_cache.hpp"

#include <atomic>
#include <mutex>

namespace shadowvol::detail::areas {

/// In place of a Plane::facing() that is not the same for all of the light's disc.
constexpr std::int8_t either_side = 4;

/// One instance under one light. Its own space is that of its FrameMesh's points.
struct LitInstance {
    [[nodiscard]] const Mat3& linear() const { return placed->from_mesh; }
    [[nodiscard]] const Mat3& inverse() const { return placed->to_mesh; }

    [[nodiscard]] Vec3 to_world(const Vec3& point) const {
        return position + times(linear(), origin + point);
    }

    /// Where one of its points is in the cull space, measured from `base`.
    [[nodiscard]] Float4 to_cull_space(const CullSpace& space, const Vec3& point) const {
        const Vec3 d = point - placed->mesh_centre;
        if (space.directional()) {
            return narrowed(axes[0] * d.x() + axes[1] * d.y() + axes[2] * d.z());
        }
        return narrowed(space.to_cull_space(anchor + times(linear(), d)) - base);
    }

    /// Widens a box around some results of to_cull_space(), to hold all that is between the points.
    [[nodiscard]] CullBox around(const CullSpace& space, const CullBox& corners) const {
        const CullBox hull = space.hull(corners, base[3]);
        return {hull.low - rounding, hull.high + rounding};
    }

    /// The light, moved by `shift` in the world.
    [[nodiscard]] LocalLight light_at(const Vec3& shift) const {
        return {light.xyz + times(inverse(), shift), light.w};
    }

    // Floats are measured from `base`, and so keep their precision however large the world is.
    CullBox box;
    CullPoint base;
    /// How far the rounding of the input may have moved a point. `box` allows for it.
    Float4 input_error{};
    Float4 rounding{};             ///< A bound on the error of to_cull_space().
    std::array<CullPoint, 3> axes; ///< Its own, under a directional light.

    const Instance* placed = nullptr;
    Vec3 position; ///< Its pose's.
    Vec3 origin;   ///< The EdgeSet's.
    Vec3 anchor;   ///< Its centre in the world: from the light, if that has a position.
    LocalLight light;
    double blur = 0.0;         ///< No point of the light's disc is further than this from `light`.
    double volume = 1.0;       ///< What its pose multiplies volumes by.
    double even_stretch = 0.0; ///< What inverse() multiplies every length by, or 0 if that varies.
    double stretch = 1.0;      ///< The most_stretch() of linear().
    double inverse_stretch = 1.0; ///< The same of inverse().
    double reach = 0.0;       ///< No point of its bounds is further from zero, in its own space.
    double point_error = 0.0; ///< The sum over the axes of bvh/coincidence.hpp's, there.
    Vec3 pose_error;          ///< As bvh/coincidence.hpp gives it.
    bool casts = false;

    // From Detail::facing on.
    const AreaMesh* mesh = nullptr;
    std::vector<std::int8_t> facing; ///< Each face's Plane::facing(), or `either_side`.

    // With Detail::silhouette: the edges that are on it for some point of the light, and their
    // boxes.
    std::vector<std::uint32_t> silhouette;
    BoxLevels silhouette_boxes;
};

/// How much the count changes across an edge's shadow, up to its sign.
inline int weight_of(const Edge& edge, const std::int8_t* facing) {
    return facing[edge.faces[0]] + edge.sign * facing[edge.faces[1]];
}

/// Lists the edges whose weight may not be zero.
void find_silhouette(const AreaMesh& mesh, const std::int8_t* facing,
                     std::vector<std::uint32_t>& silhouette);

/// A light, and what follows from it alone.
struct Lighting {
    Lighting(const Light& source, const Instances& all, std::uint64_t key);

    const Instances* instances;
    std::uint64_t frame_key; ///< Of their frame.
    Light light;
    CullSpace space;
    bool soft;   ///< Whether it has a disc.
    double blur; ///< As in LitInstance, in the world.
    /// A lamp exactly on an edge would give that edge no shadow, and leave a gap among the
    /// segments. So it is moved by this, which is far less than an area can show.
    Vec3 nudge = Vec3::Zero();
    double cone_sine; ///< Of a spot light's half angle.
    double cone_cosine;
};

/// A frame's instances under one light. Each is worked out only as far as something asks, by the
/// first thread that does, so a light costs in proportion to what is measured under it.
class LitInstances {
public:
    /// How much of a LitInstance is filled. Each includes those before it.
    enum class Detail : std::uint8_t { box = 1, facing, silhouette };

    explicit LitInstances(const Lighting& lighting) : lighting_(lighting) { rebuild(lighting); }
    /// Starts again under another light or frame, in the same memory.
    void rebuild(const Lighting& lighting);

    [[nodiscard]] const Lighting& lighting() const { return lighting_; }

    [[nodiscard]] bool has(const Instance& instance, Detail detail) const {
        return slot_of(instance).done.load(std::memory_order_acquire) >=
               epoch_ + static_cast<std::uint64_t>(detail);
    }

    [[nodiscard]] const LitInstance& get(const Instance& instance, Detail detail) const {
        if (!has(instance, detail)) {
            fill(instance, detail);
        }
        return slot_of(instance).lit;
    }

    /// They are found on first use in a frame.
    [[nodiscard]] const InstanceBounds& bounds() const {
        bounded_([&] { bounds_.rebuild(*lighting_.instances); });
        return bounds_;
    }

private:
    struct LazyInstance {
        std::atomic<std::uint64_t> done = 0; ///< The epoch in which it was filled, plus its Detail.
        LitInstance lit;
        std::mutex filling;
    };

    [[nodiscard]] LazyInstance& slot_of(const Instance& instance) const {
        return slots_[&instance - lighting_.instances->all().data()];
    }
    void fill(const Instance& instance, Detail detail) const;

    Lighting lighting_;
    std::uint64_t epoch_ = 0;
    std::uint64_t frame_epoch_ = 0; ///< The first with this frame. Poses are worked out once in it.
    mutable std::vector<LazyInstance> slots_;
    mutable Once bounded_;
    mutable InstanceBounds bounds_;
};

} // namespace shadowvol::detail::areas
