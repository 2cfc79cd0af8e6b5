#include "support/cancel.hpp"

#include "support/fail.hpp"

#include <shadowvol/cancel.hpp>

namespace shadowvol {

detail::CancelSources& detail::cancel_sources() noexcept {
    thread_local CancelSources sources;
    return sources;
}

void detail::check_cancelled() {
    const CancelSources sources = cancel_sources();
    // Relaxed: the flag carries no data.
    bool stop = sources.abandoned != nullptr && sources.abandoned->load(std::memory_order_relaxed);
    if (!stop && sources.wanted != nullptr && *sources.wanted) {
        call_host("CancelWhen's function", [&] { stop = (*sources.wanted)(); });
    }
    if (stop) {
        fail(ErrorCode::cancelled, "the call was cancelled: make it again for a result");
    }
}

std::unique_lock<std::timed_mutex> detail::lock_unless_cancelled(std::timed_mutex& mutex) {
    constexpr std::chrono::milliseconds patience{5};
    std::unique_lock lock(mutex, std::try_to_lock);
    // ThreadSanitizer does not see a lock that is timed by the steady clock.
    while (!lock && !lock.try_lock_until(std::chrono::system_clock::now() + patience)) {
        check_cancelled();
    }
    return lock;
}

CancelWhen::CancelWhen(std::function<bool()> wanted)
    : wanted_(std::move(wanted)), outer_(std::exchange(detail::cancel_sources().wanted, &wanted_)) {
}

CancelWhen::~CancelWhen() {
    detail::cancel_sources().wanted = outer_;
}

} // namespace shadowvol
