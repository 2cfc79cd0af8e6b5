#pragma once

#include <GL/glew.h>

#include <string_view>
#include <utility>

namespace shadowvol::gl::detail {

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

/// `defines` is put after the first line of each source.
Program link_program(std::string_view vertex_source, std::string_view fragment_source,
                     std::string_view defines = "");

/// Gives a GL_TEXTURE_2D of depth or colour one level, and leaves it bound to the active unit.
void allocate_texture(GLuint texture, GLenum format, GLint width, GLint height);

/// Throws Error unless the buffer that is bound to `binding` got its memory.
void require_buffer(GLenum binding, std::size_t bytes);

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
