#pragma once

#include "support/fail.hpp"

#include <shadowvol/profiler.hpp>

namespace shadowvol::detail {

/// Runs `work` between the profiler's callbacks.
template <class Work>
void profiled(const Profiler& profiler, Stage stage, std::uint64_t frame, Work&& work) {
    const auto end = [&] {
        if (profiler.end) {
            call_host("Profiler.end", profiler.end, stage, frame);
        }
    };
    if (profiler.begin) {
        call_host("Profiler.begin", profiler.begin, stage, frame);
    }
    try {
        work();
    } catch (...) {
        end();
        throw;
    }
    end();
}

} // namespace shadowvol::detail
