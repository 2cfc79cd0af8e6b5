#pragma once

#include <shadowvol/executor.hpp>
#include <shadowvol/instruction_set.hpp>
#include <shadowvol/profiler.hpp>

#include <cstddef>
#include <memory>

namespace shadowvol {

/// What happens when frames are submitted faster than they are consumed.
enum class Delivery {
    latest,      ///< A new frame replaces an undrawn one. submit() never waits for the consumer.
    every_frame, ///< submit() waits until one of the two frame buffers is free. None is lost.
};

/// The form of a frame's streams. See FrameVolume.
enum class StreamLayout {
    compact,     ///< 4 bytes a side and 1 bit a triangle. A vertex shader extrudes.
    homogeneous, ///< float4 vertices and index lists, ready for any graphics API.
};

/// How a frame's work is spread over threads. No field changes a result.
struct JobConfig {
    /// The most threads that work on a frame at once, a waiting one included: 1 to 1,024, or 0 for
    /// the executor's concurrency. Lower it to leave cores to the host.
    int max_threads = 0;
    /// The host's job system. Null uses a oneTBB arena of the service's own.
    std::shared_ptr<Executor> executor{};
    /// Small volumes are batched into jobs of up to this many triangles. Smaller jobs balance
    /// better and cost more to hand out. At least 1.
    std::size_t batch_triangles = 250'000;
    /// A mesh with more triangles than this is split across threads. At least 1.
    std::size_t split_triangles = 100'000;
};

/// What the jobs write.
struct StreamConfig {
    /// `compact` is many times smaller and quicker to write.
    StreamLayout layout = StreamLayout::compact;
    /// The most bytes that one frame may take: its snapshot, streams, volumes and draw lists. A
    /// frame that needs more fails before it takes more. Cached volumes that no view needs are
    /// dropped once they pass it. docs/frames.md relates it to the service's memory. At least 1.
    std::size_t budget_bytes = std::size_t{6} << 30U;
    /// Whether unchanged volumes are kept from frame to frame. Turn it off only to measure.
    bool cache = true;
};

/// Which work may be skipped. No field changes a pixel that the light reaches: turn one off only
/// to measure or to debug.
struct CullingConfig {
    /// Skip occluders outside a light's range or cone, and scissor to the range.
    bool by_light = true;
    /// Skip volumes, caps and boots that lie outside a view.
    bool by_view = true;
};

/// Everything that tunes a Service.
struct ServiceConfig {
    /// Threads and job sizes.
    JobConfig jobs{};
    /// `latest` suits displays, and `every_frame` sensors that need each step.
    Delivery delivery = Delivery::latest;
    /// Layout, budget and cache.
    StreamConfig streams{};
    /// Culling.
    CullingConfig culling{};
    /// Force a narrower set to measure, or where wide instructions lower the clock.
    InstructionSet instruction_set = InstructionSet::automatic;
    /// Callbacks around the stages from `snapshot` to `publish`.
    Profiler profiler{};
};

} // namespace shadowvol
