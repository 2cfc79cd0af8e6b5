// For the Python package alone: lets Ctrl-C end a long call. Python runs a signal's handler only
// when its main thread asks, so the library asks as it works. The package passes in the functions
// of Python's stable ABI, which spares the build from Python's headers.

#include <shadowvol/shadowvol.h>

#include <array>
#include <chrono>

namespace {

using Clock = std::chrono::steady_clock;

/// Taking the GIL from another thread can take 5 ms, so it is done no more often than this.
constexpr std::chrono::milliseconds interval{100};

/// Only the main thread uses it.
struct Python {
    int (*take_gil)();
    void (*release_gil)(int state);
    int (*check_signals)();
    void (*fetch_error)(void** type, void** value, void** traceback);
    void (*restore_error)(void* type, void* value, void* traceback);

    Clock::time_point next_check{};
    std::array<void*, 3> error{}; ///< What a handler raised, until the call has returned.
} python{};

bool handler_raised(void* /*context*/) {
    if (python.error[0] == nullptr && Clock::now() >= python.next_check) {
        python.next_check = Clock::now() + interval;
        const int state = python.take_gil();
        if (python.check_signals() != 0) {
            auto& [type, value, traceback] = python.error;
            python.fetch_error(&type, &value, &traceback);
        }
        python.release_gil(state);
    }
    return python.error[0] != nullptr;
}

} // namespace

extern "C" void sv_python_watch_signals(int (*take_gil)(), void (*release_gil)(int),
                                        int (*check_signals)(),
                                        void (*fetch_error)(void**, void**, void**),
                                        void (*restore_error)(void*, void*, void*)) {
    python = {take_gil, release_gil, check_signals, fetch_error, restore_error};
    sv_cancel_when(handler_raised, nullptr);
}

/// Call it with the GIL held, after a call was cancelled.
extern "C" void sv_python_raise_signal_error() {
    const auto [type, value, traceback] = python.error;
    python.error = {};
    python.restore_error(type, value, traceback);
}
