#pragma once

#include "gl/device/saved_state.hpp"

namespace shadowvol::gl::detail {

/// A draw framebuffer, and how a view maps onto it.
struct Target {
    /// From eye space to clip space. It may differ from the view's in its row for z.
    Matrix4d projection = Matrix4d::Identity();
    DepthConvention depth = DepthConvention::minus_one_to_one; ///< That of `projection`.
    /// Whether `projection` is one_to_zero without clip control, so that shaders write the depth.
    bool shader_depth = false;
    bool own_depth = false; ///< Whether the surfaces were drawn with the volumes' own matrices.
    Rect viewport{};
    bool upper_left = false;
    std::array<GLdouble, 2> depth_range{0.0, 1.0};
    bool float_depth = true;
    GLint depth_bits = 32;
    GLint framebuffer = 0;
    GLint samples = 0;

    /// Sets clip control. Throws Error if it is needed and the context has none.
    void use(const Capabilities& gl) const;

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
};

/// The bound draw framebuffer. Throws Error if it cannot be drawn to, has no depth, or lacks some
/// of the stencil bits.
Target bound_target(const View& view, std::uint32_t stencil_mask, bool upper_left);

/// A view's near or far plane in eye space, positive on the side that is seen.
Eigen::RowVector4d near_plane(const View& view);
Eigen::RowVector4d far_plane(const View& view);

inline bool is_orthographic(const View& view) {
    return view.projection.row(3).head<3>().isZero(0.0);
}

} // namespace shadowvol::gl::detail
