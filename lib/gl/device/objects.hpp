#pragma once

#include <GL/glew.h>

#include <utility>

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
    GLint draw_buffers = 0;
    GLint clip_distances = 0;
    GLint buffer_texels = 0;
};

/// Loads GL's functions. Throws Error with no current context, or one older than 3.3.
Capabilities load_gl();

/// Throws Error if the calling thread has no current context.
void require_context();

inline GLint get_integer(GLenum name) {
    GLint value = 0;
    glGetIntegerv(name, &value);
    return value;
}

enum class Kind {
    buffer,
    texture,
    vertex_array,
    framebuffer,
    renderbuffer,
    sampler,
    query,
    program
};

GLuint create_object(Kind kind);
void delete_object(Kind kind, GLuint name);

/// Owns a GL object.
template <Kind ObjectKind>
class Object {
public:
    Object() : name_(create_object(ObjectKind)) {}
    Object(Object&& other) noexcept : name_(std::exchange(other.name_, 0)) {}
    Object& operator=(Object&& other) noexcept {
        std::swap(name_, other.name_);
        return *this;
    }
    ~Object() { delete_object(ObjectKind, name_); }

    operator GLuint() const { return name_; }

private:
    GLuint name_;
};

using Program = Object<Kind::program>;

Program link_program(const char* vertex_source, const char* fragment_source);

/// Owns a fence. A default one is null, and counts as passed.
class Fence {
public:
    Fence() = default;
    Fence(Fence&& other) noexcept : sync_(std::exchange(other.sync_, nullptr)) {}
    Fence& operator=(Fence&& other) noexcept {
        std::swap(sync_, other.sync_);
        return *this;
    }
    ~Fence();

    /// A fence after all commands so far.
    static Fence insert();

    [[nodiscard]] GLsync get() const { return sync_; }
    [[nodiscard]] bool passed() const;
    void wait() const;

private:
    GLsync sync_ = nullptr;
};

} // namespace shadowvol::gl::detail
