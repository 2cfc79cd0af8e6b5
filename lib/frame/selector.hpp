#pragma once

#include "cache/volume_cache.hpp"
#include "cull/occluder_index.hpp"

namespace shadowvol::detail {

/// Chooses the occluders that a frame must cull again: those that some edit may concern. Choosing
/// too many costs time, but changes no result.
class Selector {
public:
    Selector(const FrameContext& context, const LightsAndViews& lights_and_views,
             OccluderIndex& index, VolumeCache& cache)
        : context_(&context), lights_and_views_(&lights_and_views), index_(&index), cache_(&cache) {
    }

    Jobs plan(bool everything);
    void run(std::size_t job);
    /// Null if nothing changed.
    [[nodiscard]] const SlotSet* selected() const { return any_ ? &selected_ : nullptr; }

    /// Notes that the cache now agrees with the frame's scene.
    void commit() noexcept;
    /// The revision of the occluders that the cache agrees with.
    [[nodiscard]] std::uint64_t occluders_revision() const { return occluders_revision_; }
    void shrink() { selected_.shrink(); }

private:
    /// The slots of one word that are chosen for a reason other than a probe.
    [[nodiscard]] std::uint64_t select_in(std::size_t word);

    const FrameContext* context_;
    const LightsAndViews* lights_and_views_;
    OccluderIndex* index_;
    VolumeCache* cache_;
    std::uint64_t meshes_revision_ = 0;
    std::uint64_t occluders_revision_ = 0;

    SlotSet selected_;
    bool any_ = false;
    bool everything_ = false;
    bool probing_ = false;
    std::size_t tree_jobs_ = 0;
};

} // namespace shadowvol::detail
