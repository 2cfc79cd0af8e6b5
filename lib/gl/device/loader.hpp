#pragma once

#include "gl/device/objects.hpp"

namespace shadowvol::gl::detail {

/// What the current context can do.
struct Capabilities {
    bool compatibility = false;
    bool buffer_storage = false;
    bool multi_draw_indirect = false;
    bool depth_bounds = false;
    bool clip_control = false;
    bool viewport_array = false;
    bool indexed_blend = false;
    bool offset_clamp = false;
    bool query_buffer = false;
    bool stencil_two_side = false;
    bool pack_invert = false;
    bool stencil_texturing = false;
    GLint draw_buffers = 0;
    GLint clip_distances = 0;
    GLint buffer_texels = 0;
    GLint array_layers = 0;
    GLint subpixel_bits = 0;
};

/// Loads GL's functions. Throws Error with no current context, or one older than 3.3.
Capabilities load_gl();

} // namespace shadowvol::gl::detail
