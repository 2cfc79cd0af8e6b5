#include "common/gl_tools.hpp"

#include <stdexcept>

namespace demo {

Program::Program(const char* vertex_source, const char* fragment_source)
    : name_(glCreateProgram()) {
    const auto attach = [&](GLenum stage, const char* source) {
        const GLuint shader = glCreateShader(stage);
        glShaderSource(shader, 1, &source, nullptr);
        glCompileShader(shader);
        glAttachShader(name_, shader);
        glDeleteShader(shader);
    };
    attach(GL_VERTEX_SHADER, vertex_source);
    attach(GL_FRAGMENT_SHADER, fragment_source);
    glLinkProgram(name_);
    GLint linked = GL_FALSE;
    glGetProgramiv(name_, GL_LINK_STATUS, &linked);
    if (linked == GL_FALSE) {
        std::array<char, 1024> log{};
        glGetProgramInfoLog(name_, log.size(), nullptr, log.data());
        glDeleteProgram(name_);
        throw std::runtime_error(std::string("a shader did not link: ") + log.data());
    }
}

Program::~Program() {
    glDeleteProgram(name_);
}

Geometry::Geometry(std::span<const std::byte> float_triples, std::span<const std::uint32_t> indices)
    : count_(static_cast<GLsizei>(indices.size())) {
    glGenVertexArrays(1, &vertex_array_);
    glGenBuffers(2, buffers_.data());
    glBindVertexArray(vertex_array_);
    glBindBuffer(GL_ARRAY_BUFFER, buffers_[0]);
    glBufferData(GL_ARRAY_BUFFER, std::ssize(float_triples), float_triples.data(), GL_STATIC_DRAW);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers_[1]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, std::ssize(as_bytes(indices)), indices.data(),
                 GL_STATIC_DRAW);
    glEnableVertexAttribArray(0);
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, nullptr);
}

Geometry::~Geometry() {
    glDeleteVertexArrays(1, &vertex_array_);
    glDeleteBuffers(2, buffers_.data());
}

void Geometry::draw() const {
    glBindVertexArray(vertex_array_);
    glDrawElements(GL_TRIANGLES, count_, GL_UNSIGNED_INT, nullptr);
}

Framebuffer::Framebuffer(const FramebufferFormat& format) : format_(format) {
    const auto [width, height, samples, depth] = format;
    glGenFramebuffers(1, &name_);
    glGenRenderbuffers(1, &colour_);
    glGenTextures(1, &depth_);
    bind();
    glBindRenderbuffer(GL_RENDERBUFFER, colour_);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, GL_SRGB8_ALPHA8, width, height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colour_);

    const bool stencil = depth == GL_DEPTH24_STENCIL8 || depth == GL_DEPTH32F_STENCIL8;
    if (samples > 0) {
        glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, depth_);
        glTexImage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, samples, depth, width, height, GL_TRUE);
    } else {
        glBindTexture(GL_TEXTURE_2D, depth_);
        glTexImage2D(GL_TEXTURE_2D, 0, static_cast<GLint>(depth), width, height, 0,
                     stencil ? GL_DEPTH_STENCIL : GL_DEPTH_COMPONENT,
                     stencil ? GL_UNSIGNED_INT_24_8 : GL_FLOAT, nullptr);
    }
    glFramebufferTexture(GL_FRAMEBUFFER,
                         stencil ? GL_DEPTH_STENCIL_ATTACHMENT : GL_DEPTH_ATTACHMENT, depth_, 0);
}

Framebuffer::~Framebuffer() {
    glDeleteFramebuffers(1, &name_);
    glDeleteRenderbuffers(1, &colour_);
    glDeleteTextures(1, &depth_);
}

void Framebuffer::bind() const {
    glBindFramebuffer(GL_FRAMEBUFFER, name_);
    glViewport(0, 0, format_.width, format_.height);
}

Image Framebuffer::read_colour() const {
    const Framebuffer resolved({format_.width, format_.height});
    glBindFramebuffer(GL_READ_FRAMEBUFFER, name_);
    glBlitFramebuffer(0, 0, format_.width, format_.height, 0, 0, format_.width, format_.height,
                      GL_COLOR_BUFFER_BIT, GL_NEAREST);
    resolved.bind();
    Image image = read_viewport(GL_RGB);
    bind();
    return image;
}

Image read_viewport(GLenum format) {
    std::array<GLint, 4> box{};
    glGetIntegerv(GL_VIEWPORT, box.data());
    Image image{box[2], box[3], format == GL_RGB ? 3 : 1};
    image.pixels.resize(static_cast<std::size_t>(image.width) * image.height * image.channels);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glReadPixels(box[0], box[1], box[2], box[3], format, GL_UNSIGNED_BYTE, image.pixels.data());
    return image;
}

} // namespace demo
