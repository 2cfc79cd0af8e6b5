#include "gl/device/target.hpp"

#include "support/depth_convention.hpp"
#include "support/fail.hpp"

namespace shadowvol::gl::detail {

using namespace shadowvol::detail;

namespace {

/// A property of one of the draw framebuffer's buffers, or 0 if it has no such buffer.
GLint property_of(GLenum attachment, GLenum name) {
    GLint value = GL_NONE;
    glGetFramebufferAttachmentParameteriv(GL_DRAW_FRAMEBUFFER, attachment,
                                          GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, &value);
    if (value != GL_NONE) {
        glGetFramebufferAttachmentParameteriv(GL_DRAW_FRAMEBUFFER, attachment, name, &value);
    }
    return value;
}

} // namespace

Target bound_target(const View& view, std::uint32_t stencil_mask, bool upper_left) {
    const GLint framebuffer = get_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    if (const GLenum status = glCheckFramebufferStatus(GL_DRAW_FRAMEBUFFER);
        status != GL_FRAMEBUFFER_COMPLETE) {
        fail(ErrorCode::unsupported, "draw framebuffer ", framebuffer, " is incomplete (status 0x",
             std::hex, status, "): bind a complete one with depth and stencil");
    }
    const GLenum depth = framebuffer == 0 ? GL_DEPTH : GL_DEPTH_ATTACHMENT;
    const GLenum stencil = framebuffer == 0 ? GL_STENCIL : GL_STENCIL_ATTACHMENT;
    const GLint depth_bits = property_of(depth, GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE);
    const GLint stencil_bits = property_of(stencil, GL_FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE);
    if (depth_bits == 0 || stencil_bits < static_cast<GLint>(std::bit_width(stencil_mask))) {
        fail(ErrorCode::unsupported, "draw framebuffer ", framebuffer, " has ", depth_bits,
             " depth bits and ", stencil_bits,
             " stencil bits: give it GL_DEPTH24_STENCIL8 or "
             "GL_DEPTH32F_STENCIL8");
    }

    Target target{.projection = view.projection,
                  .depth = view.depth,
                  .viewport = get_rect(GL_VIEWPORT),
                  .upper_left = upper_left,
                  .float_depth =
                      property_of(depth, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) == GL_FLOAT,
                  .depth_bits = depth_bits,
                  .framebuffer = framebuffer,
                  .samples = get_integer(GL_SAMPLES)};
    glGetDoublev(GL_DEPTH_RANGE, target.depth_range.data());
    return target;
}

Eigen::RowVector4d near_plane(const View& view) {
    const double onward = is_reversed(view.depth) ? -1.0 : 1.0;
    return onward * (view.projection.row(2) - near_z(view.depth) * view.projection.row(3));
}

Eigen::RowVector4d far_plane(const View& view) {
    const double onward = is_reversed(view.depth) ? -1.0 : 1.0;
    return onward * (far_z(view.depth) * view.projection.row(3) - view.projection.row(2));
}

void Target::use(const Capabilities& gl) const {
    if (gl.clip_control) {
        glClipControl(upper_left ? GL_UPPER_LEFT : GL_LOWER_LEFT,
                      needs_clip_control(depth) ? GL_ZERO_TO_ONE : GL_NEGATIVE_ONE_TO_ONE);
    } else if (needs_clip_control(depth) && !shader_depth) {
        fail(ErrorCode::unsupported, "View.depth needs glClipControl, which this context lacks: "
                                     "use minus_one_to_one or one_to_minus_one");
    }
}

Rect Target::reach(const DrawList& list) const {
    if (!list.visible) {
        return {};
    }
    const auto span = [](int origin, int size, float low, float high) {
        const auto first = static_cast<int>(std::floor((0.5 + 0.5 * low) * size));
        const auto last = static_cast<int>(std::ceil((0.5 + 0.5 * high) * size));
        return std::pair(origin + first, last - first);
    };
    const auto [x, width] =
        span(viewport.x, viewport.width, list.reach_min.x(), list.reach_max.x());
    const auto [y, height] =
        span(viewport.y, viewport.height, upper_left ? -list.reach_max.y() : list.reach_min.y(),
             upper_left ? -list.reach_min.y() : list.reach_max.y());
    return {x, y, width, height};
}

double Target::window_depth(double z) const {
    return std::lerp(depth_range[0], depth_range[1], needs_clip_control(depth) ? z : 0.5 + 0.5 * z);
}

GLenum Target::nearer(bool or_equal) const {
    if (is_reversed(depth) == (depth_range[0] > depth_range[1])) {
        return or_equal ? GL_LEQUAL : GL_LESS;
    }
    return or_equal ? GL_GEQUAL : GL_GREATER;
}

// Polygon offset would do for fixed-point depth. For float depth it scales with a triangle's
// largest z, which for an extruded one is unbounded.
std::array<float, 2> Target::bias(float steps) const {
    if (float_depth && depth == DepthConvention::one_to_zero) {
        // Steps shrink with z here. Two roundings, of z and of w, make up one of them.
        // The library's own surfaces are rounded just as their volumes are, and need far less.
        return {-std::ldexp(steps, own_depth ? -25 : -21), 0.0F};
    }
    constexpr double least_range = 1e-6; // Keeps the bias finite.
    const double range = std::max(std::abs(window_depth(1.0) - window_depth(0.0)), least_range);
    const double step = std::ldexp(1.0, -std::min(depth_bits, 24)) / range;
    return {0.0F, static_cast<float>(is_reversed(depth) ? -steps * step : steps * step)};
}

} // namespace shadowvol::gl::detail
