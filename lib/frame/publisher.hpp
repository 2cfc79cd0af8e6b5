#pragma once

#include "cache/volume_cache.hpp"
#include "frame/frame_data.hpp"

namespace shadowvol::detail {

/// Writes the cache into a frame buffer, skipping what that buffer already holds.
///
/// Volumes are in order of occluder slot, then light slot, and each is written only if it changed
/// or moved. If any draw changed, all are sorted into their lists again: jobs count them in one
/// phase, beside the volumes, and write them in the next.
class Publisher {
public:
    Publisher(const FrameContext& context, const LightsAndViews& lights_and_views,
              VolumeCache& cache)
        : context_(&context), lights_and_views_(&lights_and_views), cache_(&cache) {}

    /// `afresh` says that changes since the last frame that succeeded may have gone unnoted.
    Jobs plan_volumes(FrameData& frame, bool afresh);
    void run_volumes(std::size_t job);

    Jobs plan_draws();
    void run_draws(std::size_t job);

    void shrink();

private:
    /// Where a group's volumes begin.
    struct Position {
        std::uint64_t moved_at = 0; ///< A frame's number.
        std::uint32_t first = 0;
    };

    void position_groups();
    /// A group's occluders with volumes, or none if the buffer has them all as they are.
    [[nodiscard]] std::uint64_t outdated_in(std::size_t word) const;
    void write_volumes(std::size_t word, std::uint64_t within);
    void write_volumes_of(std::size_t slot);
    /// Calls visit(entry, draw, its list's counter) for each draw in a range.
    template <class Visit>
    void for_each_draw(std::size_t range, const Visit& visit);

    const FrameContext* context_;
    const LightsAndViews* lights_and_views_;
    VolumeCache* cache_;
    BigVector<Position> positions_;
    // The last frames that changed each part.
    std::uint64_t volumes_changed_at_ = 0;
    std::uint64_t draws_changed_at_ = 0;
    std::uint64_t lists_changed_at_ = 0;

    FrameData* frame_ = nullptr;
    std::uint64_t held_ = 0; ///< The frame that the buffer held.
    std::vector<SlotRange> volume_ranges_;
    std::vector<SlotRange> draw_ranges_;
    /// For each of the draw ranges, a row with one counter a list: first how many draws it has for
    /// that list, then where its next goes.
    BigVector<std::size_t> counters_;
    std::size_t row_ = 0;
};

} // namespace shadowvol::detail
