#include "frame/selector.hpp"

namespace shadowvol::detail {
namespace {

/// Whole pages, so that no two jobs open the same one.
constexpr std::size_t selected_words_per_job = 8 * page_slots / word_slots;

} // namespace

Jobs Selector::plan(bool everything) {
    const Scene& scene = *context_->scene;
    everything_ =
        everything || lights_and_views_->concerns_everything() || !context_->config->streams.cache;
    any_ = everything_ || lights_and_views_->changed() || context_->evicting ||
           context_->moving_pool || scene.occluders.revision() != occluders_revision_ ||
           scene.meshes.revision() != meshes_revision_;
    if (!any_) {
        return {};
    }
    selected_.resize(scene.occluders.slot_count());
    selected_.clear();
    probing_ = !everything_ && !lights_and_views_->probes().empty();
    tree_jobs_ = probing_ ? index_->begin_search(lights_and_views_->probes()) : 0;

    const std::size_t word_jobs = divide_up(selected_.words(), selected_words_per_job);
    const bool heavy = probing_ || scene.meshes.revision() != meshes_revision_ ||
                       scene.occluders.revision() - occluders_revision_ > word_slots * word_slots;
    return {tree_jobs_ + word_jobs, heavy && word_jobs > 1};
}

void Selector::run(std::size_t job) {
    if (job < tree_jobs_) {
        index_->search_tree(job, selected_);
        return;
    }
    const std::size_t first = (job - tree_jobs_) * selected_words_per_job;
    const std::size_t end = std::min(first + selected_words_per_job, selected_.words());
    for (std::size_t word = first; word < end; ++word) {
        selected_.add(word, select_in(word));
    }
    if (probing_) {
        index_->search_loose(first, end, selected_);
    }
}

std::uint64_t Selector::select_in(std::size_t word) {
    const Scene& scene = *context_->scene;
    std::uint64_t flags = scene.occluders.changed_in(word, occluders_revision_);
    if (flags != 0) {
        index_->open(word * word_slots);
        cache_->open(word * word_slots);
    }
    if (everything_) {
        return flags | index_->casting().flags(word);
    }
    if (context_->evicting || context_->moving_pool) {
        flags |= cache_->with_volumes().flags(word);
    }
    const auto add_if = [&](const SlotSet& among, const auto& is_concerned) {
        for_each_flag(word, among.flags(word) & ~flags,
                      [&](std::size_t slot) { flags |= is_concerned(slot) ? bit_of(slot) : 0; });
    };
    if (const ViewFlags views = lights_and_views_->changed_views(); views != 0) {
        add_if(cache_->with_draws(),
               [&](std::size_t slot) { return (cache_->entry(slot).views & views) != 0; });
    }
    if (scene.meshes.revision() != meshes_revision_) {
        add_if(index_->casting(), [&](std::size_t slot) {
            return scene.meshes.revision_of(index_->mesh_of(slot)) > meshes_revision_;
        });
    }
    return flags;
}

void Selector::commit() noexcept {
    meshes_revision_ = context_->scene->meshes.revision();
    occluders_revision_ = context_->scene->occluders.revision();
}

} // namespace shadowvol::detail
