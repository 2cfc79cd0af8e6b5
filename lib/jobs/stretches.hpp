#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace shadowvol::detail {

/// Hands out a loop's indices, each once, so that threads work far apart. Each goes through a
/// stretch of its own in order, and then takes the far half of the longest that is left.
class Stretches {
public:
    explicit Stretches(std::size_t count) : stretches_(count) {}

    /// Shares the indices below `jobs` evenly. No thread may be claiming.
    void deal(std::size_t jobs);
    /// Claims an index, or returns false if none is left. No two threads have the same `own`.
    bool claim(std::size_t own, std::size_t& index);

private:
    struct alignas(8) Range {
        std::uint32_t first;
        std::uint32_t end;
    };
    /// Relaxed throughout: the loop's start and end order its jobs' data.
    struct alignas(64) Stretch {
        std::atomic<Range> left;
    };

    bool steal(std::size_t own, std::size_t& index);

    std::vector<Stretch> stretches_;
};

} // namespace shadowvol::detail
