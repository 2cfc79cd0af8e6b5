#include "frame/cull_jobs.hpp"

namespace shadowvol::detail {
namespace {

constexpr std::size_t ranges_per_worker = 32;
/// An occluder costs about as much as this many pairs, and a job should cost this many or more.
constexpr std::size_t pairs_per_occluder = 4;
constexpr std::size_t pairs_per_range = 256;
/// A frame may take this much, and twice what the last did, before it is weighed.
constexpr std::size_t unweighed_bytes = std::size_t{8} << 20U;
/// How much of an occluder's cached volumes is loaded while it is being culled.
constexpr std::size_t prefetched_words = 256;
constexpr std::size_t never_pause = ~std::size_t{0};

std::size_t bytes_needed_by(const Verdict& verdict) {
    return verdict.needed_pairs * volume_bytes + verdict.draws.size() * draw_bytes;
}

} // namespace

Jobs CullJobs::plan(const SlotSet* selected) {
    selected_ = selected;
    ranges_.clear();
    if (selected == nullptr) {
        return {};
    }
    const Scene& scene = *context_->scene;
    const std::size_t lights = scene.lights.items().size();
    const std::size_t count = cut_into_ranges(
        selected->words(), [&](std::size_t word) { return selected->flags(word); },
        ranges_per_worker * context_->workers,
        pairs_per_range / (pairs_per_occluder + lights + lights_and_views_->lists().size()),
        ranges_);
    for (Culler& culler : cullers_) {
        culler.begin(scene, *lights_and_views_);
    }
    const Budget& budget = *context_->budget;
    const std::size_t most_bytes =
        count * lights * (volume_bytes + scene.views.items().size() * draw_bytes);
    pause_above_ = most_bytes <= budget.limit() - budget.used()
                       ? never_pause
                       : budget.used() + unweighed_bytes + 2 * cache_->committed().needed_bytes();
    return {ranges_.size()};
}

/// Starts to load what culling these slots will read. They are far apart unless most have changed.
void CullJobs::fetch(std::span<const std::size_t> slots) const {
    const Table<FrameOccluder>& occluders = context_->scene->occluders;
    for (const std::size_t slot : slots) {
        occluders.prefetch_slot(slot);
        prefetch(&cache_->entry(slot));
        index_->prefetch_slot(slot);
    }
    for (const std::size_t slot : slots) {
        if (const FrameOccluder* occluder = occluders.in_slot(slot)) {
            prefetch(occluder);
            prefetch(&occluder->id);
        }
    }
}

template <class Visit>
std::size_t CullJobs::visit_selected(SlotRange range, const Visit& visit) const {
    constexpr std::size_t least_batch = 16;
    std::array<std::size_t, least_batch + word_slots> batch; // NOLINT(*-member-init)
    for (std::size_t next = range.begin; next < range.end;) {
        std::size_t count = 0;
        while (count < least_batch && next < range.end) {
            const std::size_t end = std::min((next / word_slots + 1) * word_slots, range.end);
            for_each_word({next, end}, [&](std::size_t word, std::uint64_t within) {
                for_each_flag(word, selected_->flags(word) & within,
                              [&](std::size_t slot) { batch[count++] = slot; });
            });
            next = end;
        }
        const std::span slots(batch.data(), count);
        fetch(slots);
        if (const auto stop = std::ranges::find_if_not(slots, visit); stop != slots.end()) {
            return *stop;
        }
    }
    return range.end;
}

void CullJobs::run(std::size_t job, std::size_t worker) {
    Budget::Tab tab(*context_->budget);
    ranges_[job].begin = visit_selected(ranges_[job], [&](std::size_t slot) {
        if (pause_above_ != never_pause && context_->budget->used() > pause_above_) {
            return false;
        }
        const CacheEntry& old = cache_->entry(slot);
        prefetch(old.block, std::min(old.block_words(), prefetched_words));
        Verdict& verdict = cullers_[worker].cull(slot);
        tab.charge(bytes_needed_by(verdict));
        if (verdict.mesh != nullptr) {
            index_->place(slot, verdict.box, verdict.occluder->mesh.slot);
        } else {
            index_->erase(slot);
        }
        cache_->update(slot, verdict, worker);
        return true;
    });
    tab.settle();
}

Jobs CullJobs::plan_weighing() {
    std::erase_if(ranges_, [](const SlotRange& range) { return range.begin == range.end; });
    used_before_weighing_ = context_->budget->used();
    return {ranges_.size()};
}

void CullJobs::weigh(std::size_t job, std::size_t worker) {
    Budget::Tab tab(*context_->budget);
    visit_selected(ranges_[job], [&](std::size_t slot) {
        tab.charge(bytes_needed_by(cullers_[worker].cull(slot)));
        return true;
    });
    tab.settle();
}

Jobs CullJobs::plan_rest() {
    context_->budget->restart(used_before_weighing_);
    pause_above_ = never_pause;
    return {ranges_.size()};
}

} // namespace shadowvol::detail
