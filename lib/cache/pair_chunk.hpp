#pragma once

#include "cache/budget.hpp"
#include "cache/pair.hpp"
#include "cache/stream_pool.hpp"
#include "cull/frustum.hpp"
#include "cull/light_index.hpp"

namespace shadowvol::detail {

/// What every chunk reads while a frame is planned.
struct PlanContext {
    const ServiceConfig* config = nullptr;
    const Scene* scene = nullptr;
    StreamPool* pool = nullptr;
    Budget* budget = nullptr;
    std::uint64_t frame = 0;
    std::span<const std::uint64_t> readable_frames;

    /// The revisions that the cache was built from.
    std::uint64_t built_meshes = 0;
    std::uint64_t built_occluders = 0;
    bool lights_or_views_changed = true;
    bool evict = false; ///< The last frame passed the budget with streams that it did not need.

    LightIndex lights;
    std::vector<Frustum> frustums;
    std::vector<Frustum::LightPart> light_parts; ///< In the order of the frame's draw lists.
};

/// One worker's scratch space.
struct alignas(64) PlanScratch {
    std::vector<std::uint32_t> light_slots;
    std::vector<Frustum::OccluderPart> occluder_parts;
};

struct ListedDraw {
    std::uint32_t list;
    VolumeDraw draw; ///< Its volume is counted from the chunk's first.
};

/// The cached pairs of a run of occluder slots: the unit of culling and of publishing.
///
/// A frame is planned beside the cache, and replaces it only on commit(), so a failed frame leaves
/// no trace. A chunk in which nothing changed is not planned again.
class alignas(64) PairChunk {
public:
    static constexpr std::size_t slots = 32;

    void plan(const PlanContext& context, std::size_t first_slot, PlanScratch& scratch,
              std::size_t worker);

    [[nodiscard]] std::span<const PairJob> jobs() const { return jobs_; }
    [[nodiscard]] std::span<const ListedDraw> draws() const { return newest().draws; }
    [[nodiscard]] std::size_t volume_count() const { return newest().volumes; }

    /// Lists the volumes, once their jobs have run, and adds to `stats`.
    void publish(const PlanContext& context, FrameVolume* out, FrameStats& stats);

    void commit() noexcept;
    void roll_back(const PlanContext& context) noexcept;

private:
    struct Contents {
        std::vector<Pair> pairs; ///< By occluder slot, then light slot.
        std::vector<ListedDraw> draws;
        std::size_t volumes = 0;
        std::size_t bytes = 0;
        std::uint32_t degenerate = 0; ///< A bit for each slot.
    };

    /// A stream that only frames from its birth until `died` refer to.
    struct Retired {
        std::span<std::uint32_t> words;
        std::uint64_t born;
        std::uint64_t died;
    };

    class Planner;

    [[nodiscard]] const Contents& newest() const { return planned_ ? next_ : cached_; }
    void reclaim(const PlanContext& context, std::size_t worker);

    Contents cached_;
    Contents next_;
    bool planned_ = false;
    std::vector<PairJob> jobs_;
    std::vector<std::uint32_t> job_pairs_;
    std::vector<Retired> retired_;
    std::size_t light_tests_ = 0;
};

} // namespace shadowvol::detail
