#pragma once

#include "gl/draw/volume_renderer.hpp"

namespace shadowvol::gl::detail {

/// Blends the chosen parts over the target. The renderer must have begun the frame and the view.
void draw_debug_parts(VolumeRenderer& renderer, const Target& target, const Frame& frame,
                      const FrameView& view, const DrawList& list, const DebugParts& parts);

} // namespace shadowvol::gl::detail
