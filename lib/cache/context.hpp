#pragma once

#include "cache/budget.hpp"
#include "cache/stream_pool.hpp"
#include "scene/scene.hpp"

namespace shadowvol::detail {

/// What all the jobs of one frame share.
struct FrameContext {
    const ServiceConfig* config = nullptr;
    const Kernels* kernels = nullptr;
    std::size_t workers = 1;
    Budget* budget = nullptr;

    const Scene* scene = nullptr;
    std::uint64_t frame = 0;
    StreamPool* pool = nullptr;
    /// Whether `pool` is new, so that whatever the cache keeps must be copied into it.
    bool moving_pool = false;
    /// Whether to drop the cached streams that no view needs.
    bool evicting = false;

    [[nodiscard]] bool compact() const { return config->streams.layout == StreamLayout::compact; }
};

/// The jobs of one phase.
struct Jobs {
    std::size_t count = 0;
    /// Whether they are enough work to be worth waking other threads for.
    bool shared = true;
};

} // namespace shadowvol::detail
