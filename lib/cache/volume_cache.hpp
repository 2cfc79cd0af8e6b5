#pragma once

#include "cache/job_queue.hpp"
#include "cache/reclaimer.hpp"

namespace shadowvol::detail {

/// The volumes and draws of every occluder, kept from frame to frame.
///
/// A frame replaces the entries that change and logs the old ones, so that roll_back() leaves no
/// trace of it. Updating an occluder that nothing concerns changes nothing.
class VolumeCache {
public:
    /// Sums over one word of slots.
    struct Group {
        std::uint64_t changed_at = 0; ///< The last frame that changed one of its volumes.
        std::uint32_t volumes = 0;
    };

    VolumeCache(const FrameContext& context, Reclaimer& reclaimer, JobQueue& queue)
        : context_(&context), reclaimer_(&reclaimer), queue_(&queue), workers_(context.workers) {}

    /// Call once a frame, before its jobs.
    void begin();
    /// Call before a slot is first used. Jobs may open different pages at once.
    void open(std::size_t slot) { entries_.open(slot); }
    /// Frees spare capacity, and the pages for which is_idle(range) holds.
    template <class IsIdle>
    void shrink(const IsIdle& is_idle) {
        entries_.shrink(is_idle);
        free_spare();
    }

    /// Makes a slot agree with a verdict, and queues jobs for the streams that it then lacks. Jobs
    /// may update different slots at once, each once a frame.
    void update(std::size_t slot, Verdict& verdict, std::size_t worker);

    [[nodiscard]] const CacheEntry& entry(std::size_t slot) const { return entries_[slot]; }
    /// Records where a slot's volumes begin in Frame::volumes().
    void place(std::size_t slot, std::uint32_t first_volume);
    [[nodiscard]] std::span<const Group> groups() const { return groups_; }
    [[nodiscard]] const SlotSet& with_volumes() const { return with_volumes_; }
    [[nodiscard]] const SlotSet& with_draws() const { return with_draws_; }

    /// Where a worker notes what it changes.
    Totals& changes(std::size_t worker) { return workers_[worker].changes; }
    /// As of the last frame that succeeded.
    [[nodiscard]] const Totals& committed() const { return committed_; }
    /// With this frame's changes so far. Call it between phases.
    [[nodiscard]] Totals totals() const;

    void commit() noexcept;
    void roll_back() noexcept;

private:
    struct Undo {
        std::size_t slot;
        CacheEntry entry;
    };

    struct alignas(64) Worker {
        Totals changes;
        BigVector<CachedVolume> volumes; ///< The entry being made.
        Log<Undo> undo;
    };

    /// How an entry's volumes differ from before.
    struct Difference {
        bool shows = false; ///< In something that frames show.
        bool needs = false; ///< In what the views need of them.
    };

    /// Fills the worker's volumes from the old entry and the verdict, and numbers its draws.
    Difference merge(const CacheEntry& old, bool same_shape, Verdict& verdict, std::size_t worker);
    /// Changes a volume to suit what its pair now needs.
    Difference adapt(CachedVolume& volume, const Pair& pair, const MeshData& mesh,
                     std::size_t worker);
    /// Moves the streams of a new entry to a new pool, or asks for those that it lacks.
    void complete(const CacheEntry& entry, const Verdict& verdict, std::size_t worker);
    void install(std::size_t slot, const CacheEntry& entry) noexcept;
    void free_spare();

    const FrameContext* context_;
    Reclaimer* reclaimer_;
    JobQueue* queue_;
    SlotPages<CacheEntry> entries_;
    BigVector<Group> groups_;
    SlotSet with_volumes_;
    SlotSet with_draws_;
    std::vector<Worker> workers_;
    Totals committed_;
};

} // namespace shadowvol::detail
