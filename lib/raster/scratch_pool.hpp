#pragma once

#include <memory>
#include <mutex>
#include <utility>

namespace shadowvol::detail::sensing {

/// Scratch space that every sensor in the process borrows for the length of a render. So there are
/// only as many of it as there have been renders at once, however many sensors there are. It is
/// freed with the last sensor.
template <class Scratch>
class ScratchPool {
    struct Node {
        Scratch scratch;
        std::unique_ptr<Node> next;
    };

public:
    /// The one pool of this type, which is made if nothing holds it.
    static std::shared_ptr<ScratchPool> shared() {
        static std::mutex mutex;
        static std::weak_ptr<ScratchPool> current;
        const std::lock_guard lock(mutex);
        std::shared_ptr<ScratchPool> pool = current.lock();
        if (!pool) {
            current = pool = std::make_shared<ScratchPool>();
        }
        return pool;
    }

    /// Holds the scratch space that was last given back, which is the likeliest to be in the cache.
    class Lease {
    public:
        explicit Lease(ScratchPool& pool) : pool_(&pool) {
            const std::lock_guard lock(pool.mutex_);
            node_ = pool.free_ ? std::move(pool.free_) : std::make_unique<Node>();
            pool.free_ = std::move(node_->next);
        }
        Lease(const Lease&) = delete;
        Lease& operator=(const Lease&) = delete;
        ~Lease() {
            const std::lock_guard lock(pool_->mutex_);
            node_->next = std::move(pool_->free_);
            pool_->free_ = std::move(node_);
        }

        Scratch& operator*() const { return node_->scratch; }
        Scratch* operator->() const { return &node_->scratch; }

    private:
        ScratchPool* pool_;
        std::unique_ptr<Node> node_;
    };

private:
    std::mutex mutex_;
    std::unique_ptr<Node> free_;
};

} // namespace shadowvol::detail::sensing
