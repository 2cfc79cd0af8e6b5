#pragma once

#include "gl/count/light_timer.hpp"
#include "gl/count/volume_counter.hpp"
#include "gl/device/owner.hpp"
#include "gl/draw/occluder_pass.hpp"
#include "support/profiled.hpp"

namespace shadowvol::gl::detail {

/// The part of a StencilPass that a ShadowMask draws with too.
struct PassCore {
    PassCore(StencilConfig given, const Capabilities& capabilities)
        : config(std::move(given)), gl(capabilities), renderer(gl, config),
          counter(gl, renderer, config) {}

    /// Runs the work for one light under the profiler and the timer.
    template <class Work>
    void measured(const Frame& frame, ViewId view, LightId light, const Work& work) {
        shadowvol::detail::profiled(config.profiler, Stage::stencil, frame.number(), [&] {
            if (config.time_lights) {
                timer.begin({.frame = frame.number(), .view = view, .light = light});
            }
            work();
            if (config.time_lights) {
                timer.end();
            }
        });
    }

    Owner owner;
    StencilConfig config;
    Capabilities gl;
    VolumeRenderer renderer;
    OccluderPass occluders;
    LightPlan plan;
    VolumeCounter counter;
    LightTimer timer;
};

} // namespace shadowvol::gl::detail
