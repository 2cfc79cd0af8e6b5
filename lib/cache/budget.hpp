#pragma once

#include "support/fail.hpp"

#include <atomic>

namespace shadowvol::detail {

/// The bytes that the frame in progress has claimed, against StreamConfig::budget_bytes.
///
/// All accesses are relaxed: it is a sum, which orders nothing else.
class Budget {
public:
    /// One job's running charges. Small ones are passed on together, to keep threads apart.
    class Tab {
    public:
        explicit Tab(Budget& budget) : budget_(&budget) {}

        /// Call before taking the memory.
        void charge(std::size_t bytes) {
            owed_ += bytes;
            if (owed_ >= 65'536) {
                settle();
            }
        }

        /// Call at the end of the job.
        void settle() {
            if (const std::size_t owed = std::exchange(owed_, 0); owed > 0) {
                budget_->require(budget_->used_.fetch_add(owed, std::memory_order_relaxed) + owed);
            }
        }

    private:
        Budget* budget_;
        std::size_t owed_ = 0;
    };

    explicit Budget(std::size_t limit) : limit_(limit) {}

    [[nodiscard]] std::size_t limit() const { return limit_; }
    [[nodiscard]] std::size_t used() const { return used_.load(std::memory_order_relaxed); }

    /// Throws unless a frame of this size fits.
    void require(std::size_t bytes) const {
        if (bytes > limit_) {
            fail(ErrorCode::limit_exceeded, "the frame needs ", bytes,
                 " bytes or more, but StreamConfig.budget_bytes is ", limit_,
                 ": raise it, use the compact layout or fewer views, or give the lights ranges");
        }
    }

    /// Starts counting again from `bytes`, which must fit.
    void restart(std::size_t bytes) {
        require(bytes);
        used_.store(bytes, std::memory_order_relaxed);
    }

private:
    alignas(64) std::atomic<std::size_t> used_{0};
    std::size_t limit_;
};

} // namespace shadowvol::detail
