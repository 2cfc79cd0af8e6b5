#pragma once

// The two ways to draw a stage.

#include "common/image.hpp"
#include "render/stage.hpp"

namespace render {

/// What a backend drew.
struct Shot {
    demo::Image picture;
    demo::Image mask; ///< Empty unless the options name a file for it.
    std::string backend;
    bool software_gl = false;
    sv::FrameStats stats;
    std::optional<std::size_t> gl_calls;
    std::chrono::nanoseconds time{}; ///< From submitting the frame to the last pixel.
};

/// There is no OpenGL here to draw with. The service is as it was.
struct NoGl : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// With the stencil pass. Throws NoGl.
Shot draw_with_gl(const Options& options, const Stage& stage, sv::Service& service);
/// With the sensor.
Shot draw_on_cpu(const Options& options, const Stage& stage, sv::Service& service);

} // namespace render
