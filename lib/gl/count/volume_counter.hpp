#pragma once

#include "gl/count/light_plan.hpp"
#include "gl/draw/volume_renderer.hpp"

namespace shadowvol::gl::detail {

/// Draws planned volumes so that each adds its layers to the bound framebuffer's counters. The
/// renderer must have begun the frame and the view.
class VolumeCounter {
public:
    enum class Into {
        stencil,
        /// Draw buffer 0, by blending. A float counts to 16,777,216, and takes a doubled side in
        /// one draw. BlendState must be neutral.
        floats,
    };

    VolumeCounter(const Capabilities& gl, VolumeRenderer& renderer, const StencilConfig& config)
        : gl_(&gl), renderer_(&renderer), config_(&config) {}

    /// Counts a whole plan into floats, within the light's reach.
    void count_in_floats(const LightJob& job, const LightPlan& plan);

    /// Forgets what was added.
    void begin(Into into);
    void add(const Frame& frame, const LightPlan::Member& member);
    /// Draws what was added since the last call.
    void flush(const Target& target, const Rect& scissor);

private:
    /// What is waiting to be drawn by one method.
    struct Batches {
        DrawBatch walls; ///< Sides and boots.
        DrawBatch caps;
    };

    const Capabilities* gl_;
    VolumeRenderer* renderer_;
    const StencilConfig* config_;
    Into into_ = Into::stencil;
    std::array<Batches, 3> batches_; ///< By LightPlan::Method.
};

} // namespace shadowvol::gl::detail
