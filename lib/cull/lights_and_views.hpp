#pragma once

#include "cull/light_index.hpp"
#include "cull/probe.hpp"

namespace shadowvol::detail {

/// A flag for each view. Slots that are sixteen apart share one.
using ViewFlags = std::uint16_t;

constexpr ViewFlags view_flag(std::size_t slot) {
    return static_cast<ViewFlags>(1U << (slot % 16));
}

/// What culling needs to know of the lights and views, kept from frame to frame, and which part of
/// the world their last changes concern. A *list* is one light in one view, numbered view by view.
class LightsAndViews {
public:
    /// The bytes that a scene's lists take, here and in a frame.
    static std::size_t bytes_for(const Scene& scene) {
        return scene.views.items().size() * scene.lights.items().size() *
               (2 * sizeof(DrawList) + sizeof(Frustum::LightPart));
    }

    explicit LightsAndViews(const CullingConfig& culling) : culling_(culling) {}

    /// Starts to follow a scene's changes. Returns a number of jobs for prepare_lists().
    std::size_t update(const Scene& scene);
    void prepare_lists(const Scene& scene, std::size_t job);
    /// Ends the update, once those jobs have run.
    void finish(const Scene& scene);

    [[nodiscard]] const LightIndex& lights() const { return index_; }
    [[nodiscard]] std::span<const Frustum> frustums() const { return frustums_; }
    [[nodiscard]] std::span<const Frustum::LightPart> light_parts() const { return light_parts_; }
    /// The lists, without their draws.
    [[nodiscard]] std::span<const DrawList> lists() const { return lists_; }

    // What the last update found.

    [[nodiscard]] bool changed() const { return changed_; }
    /// Whether the lists are numbered differently, because a light or a view came or went.
    [[nodiscard]] bool renumbered() const { return renumbered_; }
    /// Whether any occluder may be concerned. If not, only those that meet a probe are, and those
    /// that a changed view used to draw.
    [[nodiscard]] bool concerns_everything() const { return everything_; }
    [[nodiscard]] std::span<const Probe> probes() const { return probes_; }
    [[nodiscard]] ViewFlags changed_views() const { return changed_views_; }

private:
    /// Where a light was at the last update.
    struct KnownLight {
        LightId id;
        std::size_t index = 0;
        Probe reach;
    };

    [[nodiscard]] Probe reach_of(const Light& light) const;
    void add_probe(const Probe& probe);
    void update_lights(const Table<FrameLight>& lights);
    void update_views(const Table<FrameView>& views);

    CullingConfig culling_;
    std::uint64_t lights_revision_ = 0;
    std::uint64_t views_revision_ = 0;
    BigVector<KnownLight> known_lights_; ///< By slot.
    std::vector<ViewId> known_views_;    ///< In the scene's order.

    LightIndex index_;
    std::vector<Frustum> frustums_;
    BigVector<Frustum::LightPart> light_parts_;
    BigVector<DrawList> lists_;

    bool changed_ = false;
    bool renumbered_ = false;
    bool everything_ = false;
    ViewFlags changed_views_ = 0;
    BigVector<Probe> probes_;
};

} // namespace shadowvol::detail
