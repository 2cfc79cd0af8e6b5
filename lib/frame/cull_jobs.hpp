#pragma once

#include "cache/volume_cache.hpp"
#include "cull/occluder_index.hpp"

namespace shadowvol::detail {

/// Culls the selected occluders, and hands each verdict to the index and the cache.
///
/// If the frame grows far beyond the last one, the jobs pause. The rest is then *weighed*: culled
/// with nothing stored, so that a frame that cannot fit is refused before it takes the memory.
class CullJobs {
public:
    CullJobs(const FrameContext& context, const LightsAndViews& lights_and_views,
             OccluderIndex& index, VolumeCache& cache)
        : context_(&context), lights_and_views_(&lights_and_views), index_(&index), cache_(&cache),
          cullers_(context.workers) {}

    /// `selected` may be null. Its jobs, and those of plan_rest(), are for run().
    Jobs plan(const SlotSet* selected);
    void run(std::size_t job, std::size_t worker);

    Jobs plan_weighing();
    void weigh(std::size_t job, std::size_t worker);

    Jobs plan_rest();

    void shrink() { std::fill(cullers_.begin(), cullers_.end(), Culler()); }

private:
    /// Calls visit(slot) for the selected slots of a range, until it returns false. Returns the
    /// first slot that was not done.
    template <class Visit>
    std::size_t visit_selected(SlotRange range, const Visit& visit) const;
    void fetch(std::span<const std::size_t> slots) const;

    const FrameContext* context_;
    const LightsAndViews* lights_and_views_;
    OccluderIndex* index_;
    VolumeCache* cache_;
    std::vector<Culler> cullers_;

    const SlotSet* selected_ = nullptr;
    std::vector<SlotRange> ranges_; ///< What each job has still to do.
    std::size_t pause_above_ = 0;   ///< In bytes of the budget.
    std::size_t used_before_weighing_ = 0;
};

} // namespace shadowvol::detail
