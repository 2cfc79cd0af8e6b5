#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>

namespace sunlight {

/// A line on standard error that counts the suns. It shows only on a terminal, and only once the
/// job has proved long.
class Progress {
public:
    explicit Progress(std::size_t total) : total_(total) {}
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() {
        if (shown_ != start_) {
            std::fputs("\r\033[K", stderr);
        }
    }

    void show(std::size_t done) {
        const Clock::time_point now = Clock::now();
        if (!terminal_ || now - shown_ < std::chrono::milliseconds(250)) {
            return;
        }
        shown_ = now;
        const double share = static_cast<double>(done) / static_cast<double>(total_);
        const double spent = std::chrono::duration<double>(now - start_).count();
        std::fprintf(stderr, "\r%zu of %zu suns (%.0f%%), about %.0f s left\033[K", done, total_,
                     100 * share, spent / share - spent);
    }

private:
    using Clock = std::chrono::steady_clock;

    std::size_t total_;
    bool terminal_ = isatty(STDERR_FILENO) != 0;
    Clock::time_point start_ = Clock::now();
    Clock::time_point shown_ = start_;
};

} // namespace sunlight
