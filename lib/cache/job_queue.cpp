#include "cache/job_queue.hpp"

namespace shadowvol::detail {
namespace {

// Costs are in triangles.

/// What a volume costs before its first triangle.
constexpr std::size_t volume_overhead = 400;
/// A batch that costs less is not worth handing to another thread.
constexpr std::size_t least_batch_cost = 30'000;

} // namespace

void JobQueue::push(const VolumeJob& job, const MeshData& mesh, std::size_t worker) {
    StreamPool& pool = *context_->pool;
    Inbox& inbox = inboxes_[worker];
    // Relaxed: it only picks the one worker that lists the mesh.
    if (Deformation* deformed = context_->scene->shapes[job.mesh_slot].deformation.get();
        deformed != nullptr &&
        deformed->last_searched.load(std::memory_order_relaxed) != context_->frame &&
        deformed->last_searched.exchange(context_->frame, std::memory_order_relaxed) !=
            context_->frame) {
        inbox.deformed.push(job.mesh_slot, pool, worker);
    }
    if (job.caps && context_->compact()) {
        inbox.sums.promised_bytes += StreamPool::footprint(LitShape::facing_words(mesh));
    }
    const std::size_t triangles = mesh.triangle_count();
    if (triangles > context_->config->jobs.split_triangles) {
        inbox.splits.push(job, pool, worker);
        return;
    }
    const std::size_t cost = triangles + volume_overhead;
    inbox.buckets[job.mesh_slot % word_slots].push(job, pool, worker).notes[0] += cost;
    inbox.sums.used_buckets |= bit_of(job.mesh_slot);
    inbox.sums.jobs += 1;
    inbox.sums.cost += cost;
    inbox.sums.largest_whole_mesh = std::max(inbox.sums.largest_whole_mesh, triangles);
}

JobQueue::Sums JobQueue::sum() const {
    Sums all;
    for (const Inbox& inbox : inboxes_) {
        all.used_buckets |= inbox.sums.used_buckets;
        all.jobs += inbox.sums.jobs;
        all.cost += inbox.sums.cost;
        all.promised_bytes += inbox.sums.promised_bytes;
        all.largest_whole_mesh = std::max(all.largest_whole_mesh, inbox.sums.largest_whole_mesh);
    }
    return all;
}

std::size_t JobQueue::promised_bytes() const {
    return sum().promised_bytes;
}

std::size_t JobQueue::largest_whole_mesh() const {
    return sum().largest_whole_mesh;
}

Jobs JobQueue::make_batches() {
    const Sums all = sum();
    // Several batches a thread, even in a small frame.
    const std::size_t batch_cost =
        std::min(context_->config->jobs.batch_triangles,
                 std::max(all.cost / (8 * shares_.size()), least_batch_cost));
    // Room for the most batches that any sharing of these jobs among the workers could give.
    const std::size_t most_pages =
        all.jobs / Log<VolumeJob>::page_items +
        inboxes_.size() * static_cast<std::size_t>(std::popcount(all.used_buckets));
    batches_.clear();
    make_room(batches_, std::min(all.jobs, most_pages + all.cost / batch_cost));

    for_each_flag(0, all.used_buckets, [&](std::size_t bucket) {
        for (const Inbox& inbox : inboxes_) {
            inbox.buckets[bucket].for_each_page([&](LogPage& page) {
                const std::span<const VolumeJob> jobs = page.items<VolumeJob>();
                const std::size_t cuts =
                    std::min(jobs.size(), divide_up(page.notes[0], batch_cost));
                for (std::size_t i = 0; i < cuts; ++i) {
                    const std::size_t first = jobs.size() * i / cuts;
                    batches_.push_back(jobs.subspan(first, jobs.size() * (i + 1) / cuts - first));
                }
            });
        }
    });
    for (std::size_t i = 0; i < shares_.size(); ++i) {
        shares_[i].next = batches_.size() * i / shares_.size();
        shares_[i].end = batches_.size() * (i + 1) / shares_.size();
    }
    return {batches_.size(), all.cost > batch_cost};
}

/// It is called once for each batch, so some share still has one. Relaxed: it only picks an index.
std::span<const VolumeJob> JobQueue::claim_batch(std::size_t worker) {
    for (std::size_t i = worker;; i = (i + 1) % shares_.size()) {
        Share& share = shares_[i];
        if (share.next.load(std::memory_order_relaxed) < share.end) {
            const std::size_t batch = share.next.fetch_add(1, std::memory_order_relaxed);
            if (batch < share.end) {
                return batches_[batch];
            }
        }
    }
}

} // namespace shadowvol::detail
