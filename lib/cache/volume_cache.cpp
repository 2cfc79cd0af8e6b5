#include "cache/volume_cache.hpp"

namespace shadowvol::detail {
namespace {

/// Adds an entry's share to the totals, or with a `Sign` of -1 takes it away.
template <int Sign>
void count_entry(const CacheEntry& entry, Totals& totals) {
    const auto add = [](std::size_t& total, std::size_t amount) {
        total = Sign > 0 ? total + amount : total - amount;
    };
    add(totals.pairs, entry.pair_count);
    add(totals.degenerate_occluders, entry.degenerate ? 1 : 0);
    add(totals.volumes, entry.volume_count);
    add(totals.draws, entry.draw_count);
    for (const CachedVolume& volume : entry.volumes()) {
        const std::size_t sides = volume.sides.footprint();
        const std::size_t caps = volume.caps.footprint();
        add(totals.needed_volumes, volume.needs_sides ? 1 : 0);
        add(totals.capped_volumes, volume.caps ? 1 : 0);
        add(totals.sides, volume.side_counts.total());
        add(totals.stream_bytes, volume.sides.bytes() + volume.caps.bytes());
        add(totals.footprint, sides + caps);
        add(totals.needed_footprint,
            (volume.needs_sides ? sides : 0) + (volume.needs_caps ? caps : 0));
    }
    for (const Draw& draw : entry.draws()) {
        add(totals.z_fail_draws, (draw.flags & Draw::z_fail) != 0 ? 1 : 0);
    }
}

} // namespace

void VolumeCache::begin() {
    const std::size_t slots = context_->scene->occluders.slot_count();
    entries_.resize(slots);
    resize_with_room(groups_, divide_up(slots, word_slots));
    with_volumes_.resize(slots);
    with_draws_.resize(slots);
    for (Worker& worker : workers_) {
        make_room(worker.volumes, context_->scene->lights.items().size());
    }
}

void VolumeCache::free_spare() {
    groups_.shrink_to_fit();
    with_volumes_.shrink();
    with_draws_.shrink();
    for (Worker& worker : workers_) {
        free_all(worker.volumes);
        make_room(worker.volumes, context_->scene->lights.items().size());
    }
}

void VolumeCache::update(std::size_t slot, Verdict& verdict, std::size_t worker) {
    Worker& mine = workers_[worker];
    const CacheEntry old = entries_[slot];
    CacheEntry next{.changed_at = old.changed_at,
                    .draw_count = static_cast<std::uint32_t>(verdict.draws.size()),
                    .pair_count = static_cast<std::uint32_t>(verdict.pairs.size()),
                    .first_volume = old.first_volume,
                    .views = verdict.views,
                    .degenerate = verdict.degenerate};
    mine.changes.light_tests += verdict.light_tests;
    const bool same_counts = next.pair_count == old.pair_count && next.degenerate == old.degenerate;
    if (same_counts && old.volume_count == 0 && verdict.needed_pairs == 0) {
        return; // Unseen, as it was before.
    }
    if (verdict.mesh != nullptr) {
        next.shape_key = context_->scene->shapes[verdict.occluder->mesh.slot].key;
        next.generation = verdict.occluder->id.generation;
    }

    Difference difference = merge(old, next.shape_key == old.shape_key, verdict, worker);
    next.volume_count = static_cast<std::uint32_t>(mine.volumes.size());
    difference.shows =
        difference.shows ||
        (next.volume_count > 0 && (next.generation != old.generation || context_->moving_pool));
    const bool same_draws = std::ranges::equal(verdict.draws, old.draws());
    if (same_counts && same_draws && !difference.shows && !difference.needs) {
        return;
    }

    StreamPool& pool = *context_->pool;
    mine.undo.push({slot, old}, pool, worker);
    reclaimer_->retire(std::span(old.block, old.block_words()), worker);
    next.block = pool.allocate(next.block_words(), worker).data();
    std::uninitialized_copy(mine.volumes.begin(), mine.volumes.end(), next.volumes().data());
    std::uninitialized_copy(verdict.draws.begin(), verdict.draws.end(), next.draws().data());
    next.changed_at = difference.shows ? context_->frame : old.changed_at;
    install(slot, next);

    const bool same_count = next.volume_count == old.volume_count;
    count_entry<-1>(old, mine.changes);
    count_entry<1>(next, mine.changes);
    mine.changes.volume_changes += difference.shows ? 1 : 0;
    mine.changes.draw_changes += same_draws && same_count ? 0 : 1;
    mine.changes.count_changes += same_count ? 0 : 1;
    complete(next, verdict, worker);
}

VolumeCache::Difference VolumeCache::merge(const CacheEntry& old, bool same_shape, Verdict& verdict,
                                           std::size_t worker) {
    BigVector<CachedVolume>& volumes = workers_[worker].volumes;
    volumes.clear();
    Difference all;
    std::span<const CachedVolume> unmatched = old.volumes();
    const auto drop_first = [&] {
        reclaimer_->retire(unmatched[0].sides, worker);
        reclaimer_->retire(unmatched[0].caps, worker);
        unmatched = unmatched.subspan(1);
        all.shows = true;
    };
    const bool reusable = same_shape && context_->config->streams.cache;
    const auto serves = [&](const CachedVolume& volume, const Pair& pair) {
        return reusable && volume.light_slot == pair.light_slot &&
               volume.light_generation == pair.light_generation &&
               volume.local_light == pair.local_light && (pair.needs_sides || !context_->evicting);
    };

    // Both lists ascend by light slot.
    auto draw = verdict.draws.begin();
    for (const Pair& pair : verdict.pairs) {
        while (!unmatched.empty() && unmatched[0].light_slot <= pair.light_slot &&
               !serves(unmatched[0], pair)) {
            drop_first();
        }
        if (!unmatched.empty() && unmatched[0].light_slot == pair.light_slot) {
            volumes.push_back(unmatched[0]);
            unmatched = unmatched.subspan(1);
        } else if (pair.needs_sides) {
            volumes.push_back({.local_light = pair.local_light,
                               .light_slot = pair.light_slot,
                               .light_generation = pair.light_generation});
        } else {
            continue;
        }
        const Difference own = adapt(volumes.back(), pair, *verdict.mesh, worker);
        all = {all.shows || own.shows, all.needs || own.needs};
        for (std::uint32_t i = 0; i < pair.draws; ++i) {
            (draw++)->volume = static_cast<std::uint16_t>(volumes.size() - 1);
        }
    }
    SHADOWVOL_ASSERT(draw == verdict.draws.end());
    while (!unmatched.empty()) {
        drop_first();
    }
    return all;
}

VolumeCache::Difference VolumeCache::adapt(CachedVolume& volume, const Pair& pair,
                                           const MeshData& mesh, std::size_t worker) {
    const bool turned = volume.two_sided != pair.two_sided;
    // Sides and facing bits serve one side or two. Index lists do not.
    const bool drop_caps = volume.caps && ((turned && !context_->compact()) ||
                                           (context_->evicting && !pair.needs_caps));
    if (drop_caps) {
        reclaimer_->retire(std::exchange(volume.caps, {}), worker);
    }
    const Difference difference{
        .shows = turned || drop_caps || !volume.sides || (pair.needs_caps && !volume.caps),
        .needs = volume.needs_sides != pair.needs_sides || volume.needs_caps != pair.needs_caps};
    volume.needs_sides = pair.needs_sides;
    volume.needs_caps = pair.needs_caps;
    volume.two_sided = pair.two_sided;
    volume.two_sided_triangles =
        pair.two_sided ? static_cast<std::uint32_t>(mesh.triangle_count()) : mesh.open_triangles;
    return difference;
}

void VolumeCache::complete(const CacheEntry& entry, const Verdict& verdict, std::size_t worker) {
    for (CachedVolume& volume : entry.volumes()) {
        if (context_->moving_pool) {
            // A stream keeps its key, so a renderer need not upload it again.
            for (Stream* stream : {&volume.sides, &volume.caps}) {
                const auto words = context_->pool->allocate(stream->words.size(), worker);
                std::ranges::copy(stream->words, words.begin());
                *stream = {words, stream->key, context_->frame};
            }
        }
        const VolumeJob job{.volume = &volume,
                            .mesh_slot = verdict.occluder->mesh.slot,
                            .sides = !volume.sides,
                            .caps = volume.needs_caps && !volume.caps};
        SHADOWVOL_ASSERT(volume.needs_sides || !(job.sides || job.caps));
        if (job.sides) {
            const Deformation* deformed = context_->scene->shapes[job.mesh_slot].deformation.get();
            volume.settled = deformed != nullptr && deformed->settled != nullptr;
        }
        if (job.sides || job.caps) {
            queue_->push(job, *verdict.mesh, worker);
        }
    }
}

void VolumeCache::install(std::size_t slot, const CacheEntry& entry) noexcept {
    const CacheEntry old = std::exchange(entries_[slot], entry);
    // Other jobs may be in the same group. Relaxed: the next phase is the first to read it.
    Group& group = groups_[slot / word_slots];
    if (entry.volume_count != old.volume_count) {
        std::atomic_ref(group.volumes)
            .fetch_add(entry.volume_count - old.volume_count, std::memory_order_relaxed);
    }
    if (entry.changed_at != old.changed_at) {
        std::atomic_ref(group.changed_at).store(context_->frame, std::memory_order_relaxed);
    }
    with_volumes_.set(slot, entry.volume_count > 0);
    with_draws_.set(slot, entry.draw_count > 0);
}

void VolumeCache::place(std::size_t slot, std::uint32_t first_volume) {
    if (CacheEntry& entry = entries_[slot]; entry.first_volume != first_volume) {
        entry.first_volume = first_volume;
        entry.changed_at = context_->frame;
    }
}

Totals VolumeCache::totals() const {
    Totals totals = committed_;
    for (const Worker& worker : workers_) {
        totals += worker.changes;
    }
    return totals;
}

void VolumeCache::commit() noexcept {
    committed_ = totals();
    SHADOWVOL_ASSERT(committed_.needed_volumes <= committed_.volumes &&
                     committed_.volumes <= committed_.pairs &&
                     committed_.needed_footprint <= committed_.footprint);
    for (std::size_t worker = 0; worker < workers_.size(); ++worker) {
        workers_[worker].changes = {};
        reclaimer_->discard(workers_[worker].undo, worker);
    }
}

void VolumeCache::roll_back() noexcept {
    StreamPool& pool = *context_->pool;
    for (Worker& worker : workers_) {
        worker.undo.for_each([&](const Undo& undo) {
            // The frame may have failed between logging an entry and replacing it.
            if (const CacheEntry& entry = entries_[undo.slot]; entry.block != undo.entry.block) {
                for (const CachedVolume& volume : entry.volumes()) {
                    for (const Stream* stream : {&volume.sides, &volume.caps}) {
                        if (stream->born == context_->frame) {
                            pool.release(stream->words, 0);
                        }
                    }
                }
                pool.release({entry.block, entry.block_words()}, 0);
            }
            install(undo.slot, undo.entry);
        });
        worker.undo.release_all(pool, 0);
        worker.changes = {};
    }
}

} // namespace shadowvol::detail
