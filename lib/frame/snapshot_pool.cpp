#include "frame/snapshot_pool.hpp"

#include "cache/budget.hpp"
#include "scene/copy.hpp"
#include "support/keys.hpp"

namespace shadowvol::detail {
namespace {

/// A buffer is dropped, with the memory that it keeps, once this many snapshots have not needed it.
constexpr std::uint64_t idle_snapshots = 8;
/// Likewise once the scene has shrunk to this fraction of the most that the buffer has held.
constexpr std::size_t shrinkage = 4;

} // namespace

SnapshotPool::SnapshotPool(const ServiceConfig& config)
    : terms_{&select_kernels(config.instruction_set), config.streams} {}

SnapshotPool::Buffer& SnapshotPool::reserve(const Scene& scene) {
    // Acquire pairs with release(), so that a buffer's last reader is done with it.
    const auto is_free = [](const std::unique_ptr<Buffer>& buffer) {
        return buffer->leases.load(std::memory_order_acquire) == 0;
    };
    const auto newest = std::find_if(buffers_.rbegin(), buffers_.rend(), [&](const auto& buffer) {
        return is_free(buffer) && buffer->most_bytes <= shrinkage * scene.bytes();
    });
    if (newest != buffers_.rend()) {
        std::rotate(newest.base() - 1, newest.base(), buffers_.end());
    } else {
        buffers_.push_back(std::make_unique<Buffer>(scene.service, StreamLayout::compact));
    }
    Buffer& chosen = *buffers_.back();
    chosen.key = 0; // Until its copy is whole.
    chosen.snapshot = terms_;
    std::erase_if(buffers_, [&](const std::unique_ptr<Buffer>& buffer) {
        return is_free(buffer) && buffer->snapshot->count + idle_snapshots < terms_.count;
    });
    return chosen;
}

Frame SnapshotPool::take(const Scene& scene) {
    if (buffers_.empty() || buffers_.back()->key == 0 ||
        buffers_.back()->scene.revision() != scene.revision()) {
        Budget(terms_.streams.budget_bytes).require(scene.bytes());
        Buffer& buffer = reserve(scene);
        buffer.cache.expire();
        copy_scene(scene, buffer.scene, nullptr, {}, 0);
        buffer.most_bytes = std::max(buffer.most_bytes, scene.bytes());
        buffer.stats.instruction_set = terms_.kernels->instruction_set;
        buffer.key = new_keys();
        ++terms_.count;
    }
    Buffer& newest = *buffers_.back();
    newest.leases.fetch_add(1, std::memory_order_relaxed);
    return FrameAccess::lease(shared_from_this(), newest);
}

void SnapshotPool::release(FrameData& frame) noexcept {
    [[maybe_unused]] const std::size_t before =
        static_cast<Buffer&>(frame).leases.fetch_sub(1, std::memory_order_release);
    SHADOWVOL_ASSERT(before > 0);
}

} // namespace shadowvol::detail
