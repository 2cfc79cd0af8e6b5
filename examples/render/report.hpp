#pragma once

#include "render/stage.hpp"

#include <shadowvol/gl/stencil_pass.hpp>

namespace render {

/// Prints what building a prop's edge sets found, and where its first defects are.
void print_report(const Prop& prop);

/// Prints what the frame held and where its time went.
void print_frame(const sv::FrameStats& frame, const sv::gl::StencilStats& gl,
                 std::chrono::nanoseconds submit_to_drawn);

} // namespace render
