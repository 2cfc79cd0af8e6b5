#pragma once

#include "measures.hpp"

#include <benchmark/benchmark.h>

#include <functional>
#include <map>

namespace bench {

/// Has each runner take a turn at each step, and keeps the median of its times as the counter
/// "<name>_ms". The benchmark's own time is that of "ours".
inline void race(benchmark::State& state,
                 const std::map<std::string, std::function<void(std::size_t step)>>& runners) {
    std::map<std::string, std::vector<double>> times;
    std::size_t step = 0;
    for ([[maybe_unused]] auto iteration : state) {
        ++step;
        for (const auto& runner : runners) {
            times[runner.first].push_back(seconds_of([&] { runner.second(step); }));
        }
        state.SetIterationTime(times.at("ours").back());
    }
    for (const auto& [name, seconds] : times) {
        state.counters[name + "_ms"] = 1e3 * median(seconds);
    }
}

} // namespace bench
