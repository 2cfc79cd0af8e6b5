#include "gl/device/objects.hpp"

#include "gl/device/owner.hpp"
#include "support/fail.hpp"

#include <array>

namespace shadowvol::gl::detail {

using shadowvol::detail::fail;

GLuint create_object(Kind kind) {
    GLuint name = 0;
    switch (kind) {
    case Kind::buffer: glGenBuffers(1, &name); break;
    case Kind::texture: glGenTextures(1, &name); break;
    case Kind::vertex_array: glGenVertexArrays(1, &name); break;
    case Kind::framebuffer: glGenFramebuffers(1, &name); break;
    case Kind::renderbuffer: glGenRenderbuffers(1, &name); break;
    case Kind::sampler: glGenSamplers(1, &name); break;
    case Kind::query: glGenQueries(1, &name); break;
    case Kind::program: name = glCreateProgram(); break;
    }
    return name;
}

void delete_object(Kind kind, GLuint name) {
    if (Owner::abandoning()) {
        return;
    }
    switch (kind) {
    case Kind::buffer: return glDeleteBuffers(1, &name);
    case Kind::texture: return glDeleteTextures(1, &name);
    case Kind::vertex_array: return glDeleteVertexArrays(1, &name);
    case Kind::framebuffer: return glDeleteFramebuffers(1, &name);
    case Kind::renderbuffer: return glDeleteRenderbuffers(1, &name);
    case Kind::sampler: return glDeleteSamplers(1, &name);
    case Kind::query: return glDeleteQueries(1, &name);
    case Kind::program: return glDeleteProgram(name);
    }
}

Program link_program(std::string_view vertex_source, std::string_view fragment_source,
                     std::string_view defines) {
    Program program;
    std::array<char, 2048> log{};
    for (const auto& [stage, source] : {std::pair(GL_VERTEX_SHADER, vertex_source),
                                        std::pair(GL_FRAGMENT_SHADER, fragment_source)}) {
        const GLuint shader = glCreateShader(stage);
        const std::string text = std::string(source).insert(source.find('\n') + 1, defines);
        const char* characters = text.c_str();
        glShaderSource(shader, 1, &characters, nullptr);
        glCompileShader(shader);
        if (log[0] == '\0') {
            glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
        }
        glAttachShader(program, shader);
        glDeleteShader(shader); // It lives on with the program.
    }
    glLinkProgram(program);
    GLint linked = GL_FALSE;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (linked == GL_FALSE) {
        const std::string compiler_log = log.data();
        glGetProgramInfoLog(program, log.size(), nullptr, log.data());
        fail(ErrorCode::unsupported, "the GL driver refused a shader: ", compiler_log, log.data());
    }
    return program;
}

void allocate_texture(GLuint texture, GLenum format, GLint width, GLint height) {
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, static_cast<GLint>(format), width, height, 0,
                 format == GL_DEPTH_COMPONENT32F ? GL_DEPTH_COMPONENT : GL_RGBA, GL_FLOAT, nullptr);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
}

void require_buffer(GLenum binding, std::size_t bytes) {
    GLint64 granted = 0;
    glGetBufferParameteri64v(binding, GL_BUFFER_SIZE, &granted);
    if (static_cast<std::size_t>(granted) != bytes) {
        fail(ErrorCode::out_of_memory, "GL could not allocate a buffer of ", bytes,
             " bytes: free GPU memory, or use a smaller scene or mask");
    }
}

Fence::~Fence() {
    if (sync_ != nullptr && !Owner::abandoning()) {
        glDeleteSync(sync_);
    }
}

Fence Fence::insert() {
    Fence fence;
    fence.sync_ = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    return fence;
}

bool Fence::passed() const {
    return sync_ == nullptr || glClientWaitSync(sync_, 0, 0) != GL_TIMEOUT_EXPIRED;
}

void Fence::wait() const {
    constexpr GLuint64 second = 1'000'000'000;
    while (sync_ != nullptr &&
           glClientWaitSync(sync_, GL_SYNC_FLUSH_COMMANDS_BIT, second) == GL_TIMEOUT_EXPIRED) {
    }
}

} // namespace shadowvol::gl::detail
