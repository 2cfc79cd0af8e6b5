#pragma once

#include "support/fail.hpp"

#include <atomic>

namespace shadowvol::detail {

/// The bytes that the frame in progress has claimed, against StreamConfig::budget_bytes.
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
            // Relaxed: a sum, which orders nothing else.
            const std::size_t used =
                budget_->used_.fetch_add(owed_, std::memory_order_relaxed) + owed_;
            owed_ = 0;
            if (used > budget_->limit_) {
                fail(ErrorCode::limit_exceeded, "the frame needs ", used,
                     " bytes or more, but StreamConfig.budget_bytes is ", budget_->limit_,
                     ": raise it, use the compact layout, or give the lights ranges");
            }
        }

    private:
        Budget* budget_;
        std::size_t owed_ = 0;
    };

    explicit Budget(std::size_t limit) : limit_(limit) {}

    void reset() { used_.store(0, std::memory_order_relaxed); }

private:
    alignas(64) std::atomic<std::size_t> used_{0};
    std::size_t limit_;
};

} // namespace shadowvol::detail
