#include "gl/thread/before_exit.hpp"

#include "gl/device/owner.hpp"

#include <unistd.h>

#include <mutex>

namespace shadowvol::gl::detail {

/// exit() destroys its thread's thread-local objects before anything else.
struct BeforeExit::Trigger {
    /// Gives the calling thread one.
    static void arm() { thread_local const Trigger trigger; }

    ~Trigger() {
        if (gettid() != getpid() || forked()) {
            return;
        }
        const std::lock_guard lock(mutex);
        while (waiting != nullptr) {
            std::exchange(waiting, waiting->next_)->action_();
        }
    }

    // Neither has a destructor, so both serve static objects to the end.
    static inline std::recursive_mutex mutex;
    static inline BeforeExit* waiting = nullptr;
    /// The thread that loads the library is nearly always the main one.
    static inline const bool armed_on_loading = (arm(), true);
};

BeforeExit::BeforeExit(std::function<void()> action) : action_(std::move(action)) {
    Trigger::arm();
    const std::lock_guard lock(Trigger::mutex);
    next_ = std::exchange(Trigger::waiting, this);
}

void BeforeExit::cancel() {
    const std::lock_guard lock(Trigger::mutex);
    for (BeforeExit** link = &Trigger::waiting; *link != nullptr; link = &(*link)->next_) {
        if (*link == this) {
            *link = next_;
            return;
        }
    }
}

} // namespace shadowvol::gl::detail
