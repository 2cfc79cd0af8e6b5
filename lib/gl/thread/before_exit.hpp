#pragma once

#include <functional>

namespace shadowvol::gl::detail {

/// An action that runs when the main thread returns or calls exit(), before every static destructor
/// and atexit() handler. A handler would not do: drivers register theirs as they go, and the last
/// to be registered runs first.
class BeforeExit {
public:
    explicit BeforeExit(std::function<void()> action);
    BeforeExit(const BeforeExit&) = delete;
    BeforeExit& operator=(const BeforeExit&) = delete;
    ~BeforeExit() { cancel(); }

    /// On return, the action is not running and never will.
    void cancel();

private:
    struct Trigger;

    std::function<void()> action_;
    BeforeExit* next_ = nullptr;
};

} // namespace shadowvol::gl::detail
