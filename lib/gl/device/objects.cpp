#include "gl/device/objects.hpp"

#include "support/fail.hpp"

#include <array>
#include <mutex>
#include <string_view>

namespace shadowvol::gl::detail {

using shadowvol::detail::fail;

namespace {

bool has_extension(std::string_view name) {
    const auto count = static_cast<GLuint>(get_integer(GL_NUM_EXTENSIONS));
    for (GLuint i = 0; i < count; ++i) {
        if (name == reinterpret_cast<const char*>(glGetStringi(GL_EXTENSIONS, i))) {
            return true;
        }
    }
    return false;
}

/// GLEW's pointers are global, and a host's thread may be calling through them. So they are loaded
/// once, all of them, whatever this context supports; its own abilities are asked of it directly.
void load_functions() {
    static std::once_flag loaded;
    std::call_once(loaded, [] {
        const GLboolean hosts_choice = std::exchange(glewExperimental, GL_TRUE);
        const GLenum status = glewInit();
        glewExperimental = hosts_choice;
        // Under EGL, GLEW looks for a GLX display only after it has loaded everything.
        if ((status != GLEW_OK && status != GLEW_ERROR_NO_GLX_DISPLAY) || glTexBuffer == nullptr ||
            glFenceSync == nullptr || glQueryCounter == nullptr) {
            fail(ErrorCode::unsupported, "GLEW could not load OpenGL 3.3 (",
                 glewGetErrorString(status), "): check the GL driver");
        }
    });
}

} // namespace

void require_context() {
    if (glGetString(GL_VERSION) == nullptr) {
        fail(ErrorCode::unsupported,
             "this thread has no current OpenGL context: make one current first");
    }
}

Capabilities load_gl() {
    require_context();
    // The string, because a context older than 3.0 cannot be asked for the numbers.
    const std::string_view text = reinterpret_cast<const char*>(glGetString(GL_VERSION));
    const bool desktop = text.size() >= 3 && text[1] == '.';
    const int version = desktop ? 10 * (text[0] - '0') + (text[2] - '0') : 0;
    if (version < 33) {
        fail(ErrorCode::unsupported, "the context's version is \"", text,
             "\": create one with desktop OpenGL 3.3 or later");
    }
    load_functions();
    const auto has = [&](int core_since, std::string_view extension) {
        return version >= core_since || has_extension(extension);
    };
    // A context made without a version may name neither profile.
    const GLint profile = get_integer(GL_CONTEXT_PROFILE_MASK);
    return {.compatibility = profile != 0 ? (profile & GL_CONTEXT_COMPATIBILITY_PROFILE_BIT) != 0
                                          : has_extension("GL_ARB_compatibility"),
            .buffer_storage = has(44, "GL_ARB_buffer_storage"),
            .multi_draw_indirect = has(43, "GL_ARB_multi_draw_indirect"),
            .depth_bounds = has_extension("GL_EXT_depth_bounds_test"),
            .clip_control = has(45, "GL_ARB_clip_control"),
            .viewport_array = has(41, "GL_ARB_viewport_array"),
            .indexed_blend = has_extension("GL_ARB_draw_buffers_blend"),
            .offset_clamp = has(46, "GL_ARB_polygon_offset_clamp"),
            .draw_buffers = get_integer(GL_MAX_DRAW_BUFFERS),
            .clip_distances = get_integer(GL_MAX_CLIP_DISTANCES),
            .buffer_texels = get_integer(GL_MAX_TEXTURE_BUFFER_SIZE)};
}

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

Program link_program(const char* vertex_source, const char* fragment_source) {
    Program program;
    std::array<char, 2048> log{};
    for (const auto& [stage, source] : {std::pair(GL_VERTEX_SHADER, vertex_source),
                                        std::pair(GL_FRAGMENT_SHADER, fragment_source)}) {
        const GLuint shader = glCreateShader(stage);
        glShaderSource(shader, 1, &source, nullptr);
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

Fence::~Fence() {
    if (sync_ != nullptr) {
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
