#pragma once

#include "support/fail.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <thread>

namespace shadowvol::detail::suns {

/// Tells a host how far one call has come. A call that refines its result cannot know its length,
/// so each stage of it takes a share of what is left.
class Progress {
public:
    /// `report` may be empty, and must outlive it. Only the thread that makes this calls it.
    explicit Progress(const std::function<void(double)>& report) : report_(&report) {}

    /// Begins a stage of so many steps. No other thread may be in step().
    void begin(double share_of_rest, std::size_t steps) {
        start_ += length_;
        length_ = share_of_rest * (1.0 - start_);
        steps_ = static_cast<double>(std::max<std::size_t>(steps, 1));
        taken_ = 0;
    }

    /// Any thread may call it.
    void step() {
        // Relaxed: the count carries no data.
        const std::size_t taken = taken_.fetch_add(1, std::memory_order_relaxed) + 1;
        const double done = start_ + length_ * static_cast<double>(taken) / steps_;
        if (std::this_thread::get_id() == caller_ && done >= told_ + least_news &&
            done <= 1.0 - least_news) {
            tell(done);
        }
    }

    void finish() { tell(1.0); }

private:
    /// So a host that is slow to answer is asked only a thousand times.
    static constexpr double least_news = 0.001;

    void tell(double done) {
        told_ = done;
        if (*report_) {
            call_host("the progress function", *report_, done);
        }
    }

    const std::function<void(double)>* report_;
    std::thread::id caller_ = std::this_thread::get_id();
    double start_ = 0.0;
    double length_ = 0.0;
    double steps_ = 1.0;
    double told_ = 0.0;
    std::atomic<std::size_t> taken_ = 0;
};

} // namespace shadowvol::detail::suns
