#pragma once

// Groups of the host's GL state. Each starts as OpenGL's initial values, can read() the host's
// instead, neutralise() what the library depends on, and restore() what it holds. Only read() asks
// GL anything, and it must be followed by the other two.

#include "gl/device/loader.hpp"

#include <shadowvol/gl/stencil_pass.hpp>

#include <array>
#include <optional>

namespace shadowvol::gl::detail {

/// The texture units that the library uses. The first two hold buffer textures.
enum Unit : GLint { mesh_unit, stream_unit, depth_unit, counts_unit, bits_unit };

// These change only viewport 0 where there are several.
void set_scissor(const Capabilities& gl, bool enabled, const Rect& box);
void set_viewport(const Capabilities& gl, const std::array<GLfloat, 4>& box);
void set_depth_range(const Capabilities& gl, const std::array<GLdouble, 2>& range);
Rect get_rect(GLenum name);

inline void set_enabled(GLenum capability, bool enabled) {
    (enabled ? glEnable : glDisable)(capability);
}

/// All that any draw changes or depends on. Neutral, every test and colour write is off.
class DrawState {
public:
    /// Reads clip control, which is the host's under any StateSaving.
    explicit DrawState(const Capabilities& gl);
    void read();
    void neutralise() const;
    void restore() const;

    [[nodiscard]] bool upper_left() const { return clip_origin_ == GL_UPPER_LEFT; }

private:
    struct Switch {
        GLenum capability;
        bool neutral;
        bool hosts;
    };

    static constexpr GLint most_draw_buffers = 16;

    const Capabilities* gl_;
    std::array<Switch, 64> switches_{};
    std::size_t switch_count_ = 0;
    std::array<std::array<GLboolean, 4>, most_draw_buffers> colour_masks_{};
    std::array<GLint, 2> buffer_textures_{};
    std::array<GLint, 2> polygon_modes_{GL_FILL, GL_FILL};
    std::array<GLfloat, 3> offset_{};
    Rect scissor_{};
    bool scissor_on_ = false;
    GLint program_ = 0;
    GLint vertex_array_ = 0;
    GLint active_texture_ = GL_TEXTURE0;
    GLint read_buffer_ = 0;
    GLint write_buffer_ = 0;
    GLint indirect_buffer_ = 0;
    GLint depth_function_ = GL_LESS;
    GLint depth_mask_ = GL_TRUE;
    GLint front_face_ = GL_CCW;
    GLint provoking_vertex_ = GL_LAST_VERTEX_CONVENTION;
    GLint clip_origin_ = GL_LOWER_LEFT;
    GLint clip_depth_ = GL_NEGATIVE_ONE_TO_ONE;
};

/// Read it only with a stencil buffer bound: without one, the reference reads as 0.
class StencilState {
public:
    explicit StencilState(const Capabilities& gl) : gl_(&gl) {}
    void read();
    void neutralise() const;
    void restore() const;

private:
    struct StencilFace {
        GLint function = GL_ALWAYS;
        GLint reference = 0;
        GLint value_mask = -1;
        GLint write_mask = -1;
        GLint fail = GL_KEEP;
        GLint depth_fail = GL_KEEP;
        GLint pass = GL_KEEP;
    };

    const Capabilities* gl_;
    std::array<StencilFace, 2> faces_{};
    GLint clear_value_ = 0;
    bool two_side_ = false;
    GLint active_face_ = GL_FRONT;
};

/// What writing colours depends on. Neutral, draw buffer 0 adds without clamping, and lines are
/// thin.
class BlendState {
public:
    /// Source and destination for colour, the same for alpha, then the two equations.
    using Blend = std::array<GLint, 6>;

    explicit BlendState(const Capabilities& gl) : gl_(&gl) {}
    void read();
    void neutralise() const;
    void restore() const;

    /// Changes only draw buffer 0 where each has its own.
    static void set(const Capabilities& gl, const Blend& blend);

private:
    const Capabilities* gl_;
    bool on_ = false;
    Blend blend_{GL_ONE, GL_ZERO, GL_ONE, GL_ZERO, GL_FUNC_ADD, GL_FUNC_ADD};
    GLfloat line_width_ = 1.0F;
    GLint clamp_ = GL_FIXED_ONLY;
};

/// What making, drawing into and sampling the library's own textures changes. Neutral, the units
/// from `depth_unit` on have no sampler.
class TargetState {
public:
    explicit TargetState(const Capabilities& gl) : gl_(&gl) {}
    void read();
    void neutralise() const;
    void restore() const;

private:
    struct Binding {
        GLint texture = 0;
        GLint sampler = 0;
    };

    const Capabilities* gl_;
    std::optional<std::array<GLfloat, 4>> viewport_;
    std::array<Binding, 3> units_{};
    GLint draw_framebuffer_ = 0;
    GLint read_framebuffer_ = 0;
    GLint renderbuffer_ = 0;
    GLint unpack_buffer_ = 0;
    GLint texture_array_ = 0;       ///< On `counts_unit`.
    GLint multisample_texture_ = 0; ///< Likewise.
    GLint64 sample_mask_ = -1;
};

/// What reading pixels into a buffer depends on.
class PackState {
public:
    explicit PackState(const Capabilities& gl) : gl_(&gl) {}
    void read();
    void neutralise() const;
    void restore() const;

private:
    const Capabilities* gl_;
    std::array<GLint, 6> settings_{4};
    GLint framebuffer_ = 0;
    GLint buffer_ = 0;
};

/// What uploading a texture depends on, and what would change a depth or a red that is read from
/// one.
class TransferState {
public:
    explicit TransferState(const Capabilities& gl) : gl_(&gl) {}
    void read();
    void neutralise() const { TransferState(*gl_).restore(); }
    void restore() const;

private:
    const Capabilities* gl_;
    std::array<GLint, 7> unpacking_{4};
    std::array<GLfloat, 5> transfers_{1.0F, 1.0F}; ///< Only the compatibility profile has them.
};

/// With a query buffer bound, results go there and not to the caller.
class QueryState {
public:
    explicit QueryState(const Capabilities& gl) : gl_(&gl) {}
    void read();
    void neutralise() const { QueryState(*gl_).restore(); }
    void restore() const;

private:
    const Capabilities* gl_;
    GLint buffer_ = 0;
};

/// A group as the host has it, or with its initial values under StateSaving::none.
template <class State>
State hosts(const Capabilities& gl, StateSaving saving = StateSaving::each_call) {
    State state(gl);
    if (saving != StateSaving::none) {
        state.read();
    }
    return state;
}

/// Keeps a group neutral for as long as it lives. Put a DrawState outside the others.
template <class State>
class Saved {
public:
    explicit Saved(const State& state) : state_(state) { state_.neutralise(); }
    explicit Saved(const Capabilities& gl, StateSaving saving = StateSaving::each_call)
        : Saved(hosts<State>(gl, saving)) {}
    Saved(const Saved&) = delete;
    Saved& operator=(const Saved&) = delete;
    ~Saved() { state_.restore(); }

    const State* operator->() const { return &state_; }

private:
    State state_;
};

} // namespace shadowvol::gl::detail
