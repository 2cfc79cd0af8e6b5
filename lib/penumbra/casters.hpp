#pragma once

#include "penumbra/disc_silhouette.hpp"
#include "rays/light_space.hpp"
#include "rays/shadow_ray.hpp"
#include "support/lazy_cache.hpp"

namespace shadowvol::detail::penumbra {

/// An instance in a light's space.
struct Caster : Instance {
    /// The most that it sees a ray offset along a normal.
    [[nodiscard]] double most_offset() const { return most_ray_offset * rounding; }

    const std::uint32_t* triangles; ///< The mesh's.
    const MeshBvh* tree;
    Eigen::Vector3f half; ///< Half the size of a box round it and its rays' offsets.
};

/// All that casts shadows from one light with a disc, in one frame. The frame's readers share it,
/// from any threads. An occluder costs memory and time only once it may shade some point.
class Casters {
public:
    /// Sets it up on first use. `light` is one of the frame's, and the result lasts as long.
    static const Casters& of(const Frame& frame, const FrameLight& light);

    Casters(const Frame& frame, const Light& light);
    /// The same, with the memory of the last frame's casters.
    void rebuild(const Frame& frame, const Light& light);

    [[nodiscard]] const Instances& instances() const { return *instances_; }
    [[nodiscard]] const LightSpace& space() const { return *space_; }

    /// One caster, and its silhouette. Each is made by the first thread to need it.
    class Entry {
    public:
        [[nodiscard]] const Caster& caster() const { return caster_; }
        [[nodiscard]] const DiscSilhouette& silhouette(const LightSpace& space,
                                                       DiscSilhouetteBuilder& builder);

    private:
        friend Casters;

        Once placed_;
        Once searched_;
        Caster caster_{};
        DiscSilhouette silhouette_;
    };

    /// Null if the instance shares no layer with the light, or is beyond its range.
    [[nodiscard]] Entry* find(const Instance& instance) const;
    /// Has `builder`'s threads share the silhouettes of very large occluders with one of `layers`,
    /// if there are fewer of those than threads.
    void prepare_largest(DiscSilhouetteBuilder& builder, std::uint32_t layers) const;

private:
    /// Owns an Entry, which any thread may be the one to make.
    struct Slot {
        Slot() = default;
        Slot(Slot&& other) noexcept : entry(other.entry.exchange(nullptr)) {}
        ~Slot() { delete entry.load(); }

        std::atomic<Entry*> entry = nullptr;
    };

    const Instances* instances_ = nullptr;
    std::optional<LightSpace> space_;
    std::uint32_t layers_ = 0;
    bool has_range_ = false;
    std::vector<const Instance*> in_range_; ///< In ascending order. It is empty without a range.
    mutable std::vector<Slot> slots_;       ///< One for each of those, or else for each instance.
    std::vector<const Instance*> largest_;
};

} // namespace shadowvol::detail::penumbra
