#pragma once

#include "cache/stream_pool.hpp"
#include "scene/scene.hpp"

namespace shadowvol::detail {

/// One frame buffer. A new frame overwrites only what differs from the one that it last held.
struct FrameData {
    FrameData(std::uint32_t service, StreamLayout stream_layout)
        : scene(service), layout(stream_layout) {}

    Scene scene;
    StreamLayout layout;
    std::uint64_t number = 0;
    std::uint64_t key = 0;
    std::any payload;
    FrameStats stats;

    /// The number of the frame that the rest describes, or 0 if it describes none.
    std::uint64_t published = 0;
    BigVector<FrameVolume> volumes;
    BigVector<VolumeDraw> draws;
    BigVector<DrawList> lists;              ///< For each view, one for each light.
    std::shared_ptr<const StreamPool> pool; ///< Holds the volumes' streams.
};

} // namespace shadowvol::detail
