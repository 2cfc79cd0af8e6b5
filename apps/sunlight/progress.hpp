#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>

namespace sunlight {

/// A line on standard error that tells how far a job has come. It shows only on a terminal, and
/// only once the job has proved long.
class Progress {
public:
    explicit Progress(const char* job) : job_(job) {}
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() {
        if (shown_ != start_) {
            std::fputs("\r\033[K", stderr);
        }
    }

    /// `done` is above 0, up to 1.
    void show(double done) {
        const Clock::time_point now = Clock::now();
        if (!terminal_ || now - shown_ < std::chrono::milliseconds(250)) {
            return;
        }
        shown_ = now;
        const double spent = std::chrono::duration<double>(now - start_).count();
        std::fprintf(stderr, "\r%s: %.0f%%, about %.0f s left\033[K", job_, 100 * done,
                     spent / done - spent);
    }

private:
    using Clock = std::chrono::steady_clock;

    const char* job_;
    bool terminal_ = isatty(STDERR_FILENO) != 0;
    Clock::time_point start_ = Clock::now();
    Clock::time_point shown_ = start_;
};

} // namespace sunlight
