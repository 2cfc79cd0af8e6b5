#pragma once

#include "common/gl_tools.hpp"

#include <shadowvol/frame.hpp>

#include <map>

namespace demo {

namespace sv = shadowvol;

/// A small forward renderer. It draws a frame's occluders from the frame's own poses and points,
/// so that they can never be out of step with their shadows. Each is flat and opaque, in its
/// material's colour.
class Painter {
public:
    Painter();

    /// Clears the bound framebuffer, and draws depth and ambient light.
    void draw_depth(const sv::Frame& frame, const sv::View& view);
    /// Adds one light, wherever the stencil test lets it.
    void draw_lit(const sv::Frame& frame, const sv::View& view, const sv::Light& light);

private:
    void draw(const sv::Frame& frame, const sv::View& view, const sv::Light& light, bool ambient);

    Program program_;
    std::map<std::uint64_t, Geometry> geometry_; ///< By FrameMesh::points_key.
};

} // namespace demo
