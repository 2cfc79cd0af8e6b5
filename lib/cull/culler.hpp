#pragma once

#include "cull/lights_and_views.hpp"

namespace shadowvol::detail {

/// How one view draws one of an occluder's volumes.
struct Draw {
    enum Flag : std::uint8_t { z_fail = 1, cap = 2, boot = 4 };

    std::uint16_t volume; ///< Counted from the occluder's first. The cache fills it in.
    std::uint16_t light_slot;
    std::uint8_t view_slot;
    std::uint8_t flags;

    friend bool operator==(const Draw&, const Draw&) = default;
};

static_assert(max_lights <= 1U << 16U && max_views <= 1U << 8U);

/// A light that reaches an occluder, and what the views ask of their volume.
struct Pair {
    Vector4f local_light;
    std::uint32_t light_slot;
    std::uint32_t light_generation;
    std::uint32_t draws; ///< How many of the verdict's draws are this pair's.
    bool needs_sides;
    bool needs_caps;
    bool two_sided;
};

/// What culling found for one occluder. It depends only on the scene as it is now.
struct Verdict {
    const FrameOccluder* occluder = nullptr; ///< Null if its slot is empty.
    const MeshData* mesh = nullptr;          ///< Null if it casts nothing.
    bool degenerate = false;
    WorldBox box;
    BigVector<Pair> pairs; ///< By ascending light slot.
    BigVector<Draw> draws; ///< Pair by pair.
    std::size_t needed_pairs = 0;
    std::size_t light_tests = 0;
    ViewFlags views = 0; ///< Those that draw it.
};

/// Pairs one occluder at a time with the lights that reach it, and tests the pairs against the
/// views. Each worker has its own.
class alignas(64) Culler {
public:
    /// Call once a frame, before cull().
    void begin(const Scene& scene, const LightsAndViews& lights_and_views);
    /// The result lasts until the next call.
    Verdict& cull(std::size_t slot);

private:
    void add_pairs(const FrameMesh& mesh, Placement& placement);
    /// `offset` is the local light, measured from the centre of the bounds.
    void add_draws(std::size_t light_index, const Eigen::Vector4d& offset, Pair& pair);

    const Scene* scene_ = nullptr;
    const LightsAndViews* lights_and_views_ = nullptr;
    BigVector<std::uint32_t> light_slots_;
    std::vector<Frustum::OccluderPart> occluder_parts_; ///< By view.
    Verdict verdict_;
};

} // namespace shadowvol::detail
