#pragma once

#include "cache/cached_volume.hpp"
#include "cache/context.hpp"
#include "cache/log.hpp"

namespace shadowvol::detail {

/// The streams that a volume lacks.
struct VolumeJob {
    CachedVolume* volume;
    std::uint32_t mesh_slot;
    bool sides; ///< Search for the silhouette.
    bool caps;
};

/// Collects a frame's jobs as workers find them, and deals them out in batches of about equal cost.
///
/// Jobs go straight onto a page for their mesh, so that its trees stay in cache through a batch and
/// no one thread has to sort them. Meshes whose slots are 64 apart share pages.
class JobQueue {
public:
    explicit JobQueue(const FrameContext& context)
        : context_(&context), inboxes_(context.workers), shares_(context.workers) {}

    void push(const VolumeJob& job, const MeshData& mesh, std::size_t worker);

    /// The bytes of the new streams whose size is known without a search.
    [[nodiscard]] std::size_t promised_bytes() const;
    /// The most triangles in a mesh that is not split.
    [[nodiscard]] std::size_t largest_whole_mesh() const;

    /// Calls visit(job) for each job whose mesh is large enough to be split across threads.
    template <class Visit>
    void for_each_split(Visit&& visit) const {
        for (const Inbox& inbox : inboxes_) {
            inbox.splits.for_each(visit);
        }
    }

    /// Calls visit(mesh_slot) once for each deformed mesh that has a job.
    template <class Visit>
    void for_each_deformed(Visit&& visit) const {
        for (const Inbox& inbox : inboxes_) {
            inbox.deformed.for_each(visit);
        }
    }

    /// Cuts the other jobs into batches. Call claim_batch() once for each.
    Jobs make_batches();
    std::span<const VolumeJob> claim_batch(std::size_t worker);

    /// Empties the queue, calling discard(pages, worker) for all its pages.
    template <class Discard>
    void clear(Discard&& discard) noexcept {
        for (std::size_t worker = 0; worker < inboxes_.size(); ++worker) {
            Inbox& inbox = inboxes_[worker];
            for_each_flag(0, inbox.sums.used_buckets,
                          [&](std::size_t bucket) { discard(inbox.buckets[bucket], worker); });
            discard(inbox.splits, worker);
            discard(inbox.deformed, worker);
            inbox.sums = {};
        }
    }

    void shrink() { free_all(batches_); }

private:
    struct Sums {
        std::uint64_t used_buckets = 0;
        std::size_t jobs = 0; ///< In the buckets, as is the cost.
        std::size_t cost = 0;
        std::size_t promised_bytes = 0;
        std::size_t largest_whole_mesh = 0;
    };

    /// What one worker pushed. The first note of a bucket's page is the cost of its jobs.
    struct alignas(64) Inbox {
        Sums sums;
        std::array<Log<VolumeJob>, word_slots> buckets;
        Log<VolumeJob> splits;
        Log<std::uint32_t> deformed;
    };

    /// The batches that one worker starts on. Cores that read different trees run faster.
    struct alignas(64) Share {
        std::atomic<std::size_t> next;
        std::size_t end = 0;
    };

    [[nodiscard]] Sums sum() const;

    const FrameContext* context_;
    std::vector<Inbox> inboxes_;
    std::vector<Share> shares_;
    BigVector<std::span<const VolumeJob>> batches_;
};

} // namespace shadowvol::detail
