#pragma once

#include <atomic>
#include <functional>
#include <mutex>

namespace shadowvol::detail {

/// What can stop the work that a thread is doing.
struct CancelSources {
    const std::function<bool()>* wanted = nullptr; ///< The host's, on the thread that called.
    const std::atomic<bool>* abandoned = nullptr;  ///< Set when another job of the loop has thrown.
};

/// This thread's.
CancelSources& cancel_sources() noexcept;

/// Throws Error if the call in progress is to stop. A Team checks before each job, so only a job or
/// a step that can take more than some milliseconds needs to call this.
void check_cancelled();

/// The same, at one in 65,536 steps of a loop.
inline void check_cancelled_at(std::size_t step) {
    if (step % 65'536 == 0) {
        check_cancelled();
    }
}

/// Waits for a mutex, with check_cancelled() every few milliseconds.
std::unique_lock<std::timed_mutex> lock_unless_cancelled(std::timed_mutex& mutex);

} // namespace shadowvol::detail
