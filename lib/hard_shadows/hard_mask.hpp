#pragma once

#include "hard_shadows/shadow_method.hpp"

#include <shadowvol/sensor.hpp>

namespace shadowvol::detail::sensing {

/// A Sensor's mask without its other images, for gl::ShadowMask. Its callers check their own input.
class SHADOWVOL_API HardMask {
public:
    /// The last two are as in SensorConfig.
    HardMask(int width, int height, int max_threads, std::shared_ptr<Executor> executor);
    HardMask(const HardMask&) = delete;
    HardMask& operator=(const HardMask&) = delete;
    ~HardMask();

    /// As Sensor::render(). `mask` must have room for every light's slot. If `depth` is empty, the
    /// surfaces are the view's occluders.
    ShadowTally render(const Frame& frame, const FrameView& view, std::span<const float> depth,
                       DepthEncoding encoding, float depth_bias, std::span<std::uint32_t> mask);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol::detail::sensing
