#pragma once

#include "gl/device/saved_state.hpp"

namespace shadowvol::gl::detail {

/// The bound draw framebuffer, and how a view maps onto it.
class Target {
public:
    /// Sets clip control for the view. Throws Error if the framebuffer cannot be drawn to, has no
    /// depth, or lacks some of the stencil bits.
    Target(const Capabilities& gl, const View& view, std::uint32_t stencil_mask);

    /// The depth-stencil format with the same depth, or GL_NONE.
    [[nodiscard]] GLenum packed_format() const;
    /// The pixels that a light can reach.
    [[nodiscard]] Rect reach(const DrawList& list) const;
    /// The stored depth of a z in normalized device coordinates.
    [[nodiscard]] double window_depth(double z) const;
    /// The depth test that passes what is nearer.
    [[nodiscard]] GLenum nearer(bool or_equal = false) const;
    /// The sign of a polygon offset that moves away from the eye.
    [[nodiscard]] float away() const { return nearer() == GL_LESS ? 1.0F : -1.0F; }
    /// The multiples of clip z and w that move a vertex `steps` of the depth buffer from the eye.
    [[nodiscard]] std::array<float, 2> bias(float steps) const;

private:
    DepthConvention depth_;
    Rect viewport_;
    std::array<GLdouble, 2> depth_range_{};
    bool upper_left_ = false;
    bool float_depth_ = false;
    GLint depth_bits_ = 0;
};

} // namespace shadowvol::gl::detail
