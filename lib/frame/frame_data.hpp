#pragma once

#include "scene/scene.hpp"

namespace shadowvol::detail {

/// One frame buffer.
struct FrameData {
    FrameData(std::uint32_t service, StreamLayout stream_layout)
        : scene(service), layout(stream_layout) {}

    Scene scene;
    StreamLayout layout;
    std::uint64_t number = 0;
    std::uint64_t key = 0;
    std::any payload;
    std::vector<FrameVolume> volumes;
    std::vector<VolumeDraw> draws;
    std::vector<DrawList> lists; ///< For each view, one for each light.
    FrameStats stats;
};

} // namespace shadowvol::detail
