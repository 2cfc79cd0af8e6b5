#pragma once

// The GL plumbing that a host engine would have of its own. Each object needs its context current.

#include "common/image.hpp"

#include <GL/glew.h>

#include <array>
#include <span>

namespace demo {

class Program {
public:
    Program(const char* vertex_source, const char* fragment_source);
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    ~Program();

    void use() const { glUseProgram(name_); }
    [[nodiscard]] GLint uniform(const char* name) const {
        return glGetUniformLocation(name_, name);
    }

private:
    GLuint name_;
};

/// Indexed triangles whose positions are attribute 0.
class Geometry {
public:
    Geometry(std::span<const std::byte> float_triples, std::span<const std::uint32_t> indices);
    Geometry(const Geometry&) = delete;
    Geometry& operator=(const Geometry&) = delete;
    ~Geometry();

    void draw() const;

private:
    GLuint vertex_array_ = 0;
    std::array<GLuint, 2> buffers_{};
    GLsizei count_;
};

struct FramebufferFormat {
    int width = 0;
    int height = 0;
    int samples = 0;
    GLenum depth = GL_DEPTH24_STENCIL8;
};

/// An sRGB colour buffer and a depth texture.
class Framebuffer {
public:
    explicit Framebuffer(const FramebufferFormat& format);
    Framebuffer(const Framebuffer&) = delete;
    Framebuffer& operator=(const Framebuffer&) = delete;
    ~Framebuffer();

    /// Binds it, and sets the viewport to all of it.
    void bind() const;
    [[nodiscard]] GLuint depth_texture() const { return depth_; }
    /// The colours, with samples averaged.
    [[nodiscard]] Image read_colour() const;

private:
    FramebufferFormat format_;
    GLuint name_ = 0;
    GLuint colour_ = 0;
    GLuint depth_ = 0;
};

/// GL_RGB or GL_STENCIL_INDEX from the viewport of the read framebuffer.
Image read_viewport(GLenum format);

} // namespace demo
