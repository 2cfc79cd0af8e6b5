#include "frame/publisher.hpp"

namespace shadowvol::detail {
namespace {

constexpr std::size_t volume_ranges_per_worker = 16;
constexpr std::size_t draw_ranges_per_worker = 4;
/// A job with fewer volumes, or draws, is not worth handing to another thread.
constexpr std::size_t volumes_per_range = 1024;
constexpr std::size_t draws_per_range = 4096;
/// One thread adds up the counters, so there must be this many draws for each.
constexpr std::size_t draws_per_counter = 4;
/// Rows of counters are kept a cache line apart.
constexpr std::size_t row_gap = 8;

} // namespace

Jobs Publisher::plan_volumes(FrameData& frame, bool afresh) {
    const Totals now = cache_->totals();
    const Totals& before = cache_->committed();
    if (afresh || now.volume_changes != before.volume_changes) {
        volumes_changed_at_ = frame.number;
        position_groups();
    }
    if (afresh || now.draw_changes != before.draw_changes || lights_and_views_->renumbered()) {
        draws_changed_at_ = frame.number;
    }
    if (lights_and_views_->changed()) {
        lists_changed_at_ = frame.number;
    }
    frame_ = &frame;
    held_ = std::exchange(frame.published, 0);

    volume_ranges_.clear();
    std::size_t outdated = 0;
    if (volumes_changed_at_ > held_) {
        resize_with_room(frame.volumes, now.volumes);
        outdated = cut_into_ranges(
            std::min(positions_.size(), cache_->groups().size()),
            [&](std::size_t word) { return outdated_in(word); },
            volume_ranges_per_worker * context_->workers,
            volumes_per_range / (1 + context_->scene->lights.items().size()), volume_ranges_);
    }

    draw_ranges_.clear();
    std::size_t draws = 0;
    if (draws_changed_at_ > held_) {
        draws = now.draws;
        resize_with_room(frame.draws, draws);
        row_ = lights_and_views_->lists().size() + row_gap;
        const std::size_t most = draw_ranges_per_worker * context_->workers;
        const std::size_t parts = std::clamp<std::size_t>(
            draws / std::max(draws_per_range, draws_per_counter * row_), 1, most);
        draw_ranges_.reserve(most);
        const SlotSet& drawn = cache_->with_draws();
        cut_into_ranges(
            drawn.words(), [&](std::size_t word) { return drawn.flags(word); }, parts, 1,
            draw_ranges_);
        make_room(counters_, std::min(most * row_, row_ + draws));
        counters_.resize(draw_ranges_.size() * row_);
    }
    const std::size_t volumes =
        std::min(now.volumes, outdated * context_->scene->lights.items().size());
    return {draw_ranges_.size() + volume_ranges_.size(),
            volumes > volumes_per_range || draws > draws_per_range};
}

void Publisher::position_groups() {
    const std::span<const VolumeCache::Group> groups = cache_->groups();
    resize_with_room(positions_, groups.size());
    std::uint32_t first = 0;
    for (std::size_t word = 0; word < groups.size(); ++word) {
        if (positions_[word].first != first) {
            positions_[word] = {context_->frame, first};
        }
        first += groups[word].volumes;
    }
    SHADOWVOL_ASSERT(first == cache_->totals().volumes);
}

std::uint64_t Publisher::outdated_in(std::size_t word) const {
    const bool outdated =
        std::max(cache_->groups()[word].changed_at, positions_[word].moved_at) > held_;
    return outdated ? cache_->with_volumes().flags(word) : 0;
}

void Publisher::run_volumes(std::size_t job) {
    if (job < draw_ranges_.size()) {
        std::fill_n(&counters_[job * row_], row_, 0);
        for_each_draw(job, [](const CacheEntry&, const Draw&, std::size_t& count) { ++count; });
        return;
    }
    for_each_word(volume_ranges_[job - draw_ranges_.size()],
                  [&](std::size_t word, std::uint64_t within) { write_volumes(word, within); });
}

void Publisher::write_volumes(std::size_t word, std::uint64_t within) {
    const std::uint64_t flags = outdated_in(word);
    std::uint32_t first = positions_[word].first;
    std::uint64_t to_write = 0;
    for_each_flag(word, flags, [&](std::size_t slot) {
        const CacheEntry& entry = cache_->entry(slot);
        if ((bit_of(slot) & within) != 0) {
            cache_->place(slot, first);
            if (entry.changed_at > held_) {
                to_write |= bit_of(slot);
                prefetch(entry.volumes().data());
            }
        }
        first += entry.volume_count;
    });
    for_each_flag(word, to_write, [&](std::size_t slot) { write_volumes_of(slot); });
}

void Publisher::write_volumes_of(std::size_t slot) {
    const CacheEntry& entry = cache_->entry(slot);
    SHADOWVOL_ASSERT(entry.first_volume + entry.volume_count <= frame_->volumes.size());
    const std::uint32_t service = context_->scene->service;
    FrameVolume* out = &frame_->volumes[entry.first_volume];
    for (const CachedVolume& cached : entry.volumes()) {
        FrameVolume& volume = *out++;
        volume.occluder = {static_cast<std::uint32_t>(slot), entry.generation, service};
        volume.light = {cached.light_slot, cached.light_generation, service};
        volume.local_light = cached.local_light;
        volume.doubled_sides = cached.side_counts.doubled(cached.two_sided);
        volume.two_sided_triangles = cached.two_sided_triangles;
        volume.sides_key = cached.sides.key;
        volume.caps_key = cached.caps.key;
        if (context_->compact()) {
            volume.edges = cached.sides.words;
            volume.facing = cached.caps.words;
        } else {
            volume.sides = {reinterpret_cast<const Vector4f*>(cached.sides.words.data()),
                            cached.sides.bytes() / sizeof(Vector4f)};
            volume.cap = cached.caps.words.first(cached.caps ? cached.cap_indices : 0);
            volume.boot = cached.caps.words.subspan(volume.cap.size());
        }
    }
}

template <class Visit>
void Publisher::for_each_draw(std::size_t range, const Visit& visit) {
    const Scene& scene = *context_->scene;
    const std::size_t lights = scene.lights.items().size();
    std::size_t* row = &counters_[range * row_];
    for_each_word(draw_ranges_[range], [&](std::size_t word, std::uint64_t within) {
        const std::uint64_t flags = cache_->with_draws().flags(word) & within;
        for_each_flag(word, flags,
                      [&](std::size_t slot) { prefetch(cache_->entry(slot).draws().data()); });
        for_each_flag(word, flags, [&](std::size_t slot) {
            const CacheEntry& entry = cache_->entry(slot);
            for (const Draw& draw : entry.draws()) {
                visit(entry, draw,
                      row[scene.views.index_in(draw.view_slot) * lights +
                          scene.lights.index_in(draw.light_slot)]);
            }
        });
    });
}

Jobs Publisher::plan_draws() {
    const bool new_draws = draws_changed_at_ > held_;
    if (!new_draws && lists_changed_at_ <= held_) {
        return {};
    }
    const std::span<const DrawList> lists = lights_and_views_->lists();
    SHADOWVOL_ASSERT(new_draws || frame_->lists.size() == lists.size());
    resize_with_room(frame_->lists, lists.size());
    std::size_t next = 0;
    for (std::size_t list = 0; list < lists.size(); ++list) {
        const std::size_t first = next;
        for (std::size_t range = 0; range < draw_ranges_.size(); ++range) {
            next += std::exchange(counters_[range * row_ + list], next);
        }
        const std::span<const VolumeDraw> draws =
            new_draws ? std::span<const VolumeDraw>(frame_->draws).subspan(first, next - first)
                      : frame_->lists[list].draws;
        frame_->lists[list] = lists[list];
        frame_->lists[list].draws = draws;
    }
    SHADOWVOL_ASSERT(!new_draws || next == frame_->draws.size());
    return {draw_ranges_.size()};
}

void Publisher::run_draws(std::size_t job) {
    VolumeDraw* draws = frame_->draws.data();
    for_each_draw(job, [&](const CacheEntry& entry, const Draw& draw, std::size_t& next) {
        draws[next++] = {.volume = entry.first_volume + draw.volume,
                         .z_fail = (draw.flags & Draw::z_fail) != 0,
                         .cap = (draw.flags & Draw::cap) != 0,
                         .boot = (draw.flags & Draw::boot) != 0};
    });
}

void Publisher::shrink() {
    positions_.resize(std::min(positions_.size(), cache_->groups().size()));
    positions_.shrink_to_fit();
    free_all(counters_);
}

} // namespace shadowvol::detail
