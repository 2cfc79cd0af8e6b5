#pragma once

// Guards that save the host's GL state, make it neutral, and put it back.

#include "gl/device/objects.hpp"

#include <shadowvol/gl/stencil_pass.hpp>

#include <array>

namespace shadowvol::gl::detail {

/// The texture units that the library uses.
enum Unit : GLint { mesh_unit = 0, stream_unit = 1, depth_unit = 2 };

// These change only viewport 0 where there are several.
void set_scissor(const Capabilities& gl, bool enabled, const Rect& box);
void set_viewport(const Capabilities& gl, const std::array<GLfloat, 4>& box);
Rect get_rect(GLenum name);

inline void set_enabled(GLenum capability, bool enabled) {
    (enabled ? glEnable : glDisable)(capability);
}

/// All that drawing volumes changes or depends on. Within it, every test and colour write is off.
class SavedDrawState {
public:
    explicit SavedDrawState(const Capabilities& gl);
    SavedDrawState(const SavedDrawState&) = delete;
    SavedDrawState& operator=(const SavedDrawState&) = delete;
    ~SavedDrawState();

private:
    struct Switch {
        GLenum capability;
        bool was_on;
    };

    struct StencilFace {
        std::array<GLint, 3> test; ///< Function, reference and mask.
        GLint write_mask, fail, depth_fail, pass;
    };

    static constexpr GLint most_draw_buffers = 16;

    void force(GLenum capability, bool on);
    void save_switches();

    const Capabilities* gl_;
    std::array<Switch, 64> switches_{};
    std::size_t switch_count_ = 0;
    std::array<StencilFace, 2> stencil_{};
    std::array<std::array<GLboolean, 4>, most_draw_buffers> colour_masks_{};
    std::array<GLint, 2> buffer_textures_{};
    std::array<GLint, 2> polygon_modes_{};
    std::array<GLfloat, 3> offset_{};
    Rect scissor_;
    bool scissor_on_;
    GLint program_, vertex_array_, active_texture_, read_buffer_, write_buffer_;
    GLint depth_function_, depth_mask_, front_face_, clear_stencil_, provoking_vertex_;
    GLint indirect_buffer_ = 0;
    GLint clip_origin_ = 0;
    GLint clip_depth_ = 0;
};

/// Blends by source alpha into draw buffer 0, with thin lines.
class SavedBlendState {
public:
    explicit SavedBlendState(const Capabilities& gl);
    SavedBlendState(const SavedBlendState&) = delete;
    SavedBlendState& operator=(const SavedBlendState&) = delete;
    ~SavedBlendState();

private:
    /// Source and destination for colour, the same for alpha, then the two equations.
    using Blend = std::array<GLint, 6>;
    void apply(bool enabled, const Blend& blend) const;

    const Capabilities* gl_;
    bool was_on_;
    Blend blend_{};
    GLfloat line_width_ = 1.0F;
};

/// What drawing into, and reading from, the library's own framebuffers changes. Within
/// it, `depth_unit` is the active texture unit.
class SavedTargetState {
public:
    explicit SavedTargetState(const Capabilities& gl);
    SavedTargetState(const SavedTargetState&) = delete;
    SavedTargetState& operator=(const SavedTargetState&) = delete;
    ~SavedTargetState();

private:
    const Capabilities* gl_;
    std::array<GLfloat, 4> viewport_{};
    std::array<GLint, 5> packing_{};
    GLint draw_framebuffer_, read_framebuffer_, renderbuffer_, pack_buffer_, unpack_buffer_;
    GLint logic_op_, active_texture_;
    GLint texture_ = 0;
    GLint texture_array_ = 0;
    GLint multisample_texture_ = 0;
    GLint sampler_ = 0;
    GLint64 sample_mask_ = 0;
};

} // namespace shadowvol::gl::detail
