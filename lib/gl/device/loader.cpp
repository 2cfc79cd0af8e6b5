#include "gl/device/loader.hpp"

#include "gl/device/owner.hpp"
#include "support/fail.hpp"

#include <EGL/egl.h>

#include <mutex>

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

template <class Function>
void load_if_null(Function& function, const char* name) {
    if (function == nullptr) {
        function = reinterpret_cast<Function>(eglGetProcAddress(name));
    }
}

/// GLEW loads these only if the context that it saw names an extension, even where they are core.
void load_what_glew_skipped() {
#define LOAD(function) load_if_null(function, #function)
    LOAD(glActiveStencilFaceEXT);
    LOAD(glBindFramebuffer);
    LOAD(glBindRenderbuffer);
    LOAD(glBindSampler);
    LOAD(glBindVertexArray);
    LOAD(glBlendEquationSeparateiARB);
    LOAD(glBlendFuncSeparateiARB);
    LOAD(glBlitFramebuffer);
    LOAD(glBufferStorage);
    LOAD(glCheckFramebufferStatus);
    LOAD(glClientWaitSync);
    LOAD(glClipControl);
    LOAD(glCopyBufferSubData);
    LOAD(glDeleteFramebuffers);
    LOAD(glDeleteRenderbuffers);
    LOAD(glDeleteSamplers);
    LOAD(glDeleteSync);
    LOAD(glDeleteVertexArrays);
    LOAD(glDepthRangeIndexed);
    LOAD(glDrawElementsBaseVertex);
    LOAD(glFenceSync);
    LOAD(glFramebufferRenderbuffer);
    LOAD(glFramebufferTextureLayer);
    LOAD(glGenFramebuffers);
    LOAD(glGenRenderbuffers);
    LOAD(glGenSamplers);
    LOAD(glGenVertexArrays);
    LOAD(glGetFramebufferAttachmentParameteriv);
    LOAD(glGetInteger64v);
    LOAD(glGetQueryObjecti64v);
    LOAD(glMapBufferRange);
    LOAD(glMultiDrawArraysIndirect);
    LOAD(glPolygonOffsetClamp);
    LOAD(glProvokingVertex);
    LOAD(glQueryCounter);
    LOAD(glRenderbufferStorageMultisample);
    LOAD(glSampleMaski);
    LOAD(glSamplerParameteri);
    LOAD(glScissorIndexed);
    LOAD(glTexImage2DMultisample);
    LOAD(glViewportIndexedfv);
#undef LOAD
}

/// GLEW's pointers and flags are global, and the host's. So GLEW is initialised only if the host
/// has not done it for a context as new as ours, and never as `glewExperimental`, which sets the
/// flag of everything that has an entry point. A context's abilities are asked of it directly.
void load_functions() {
    static std::once_flag loaded;
    std::call_once(loaded, [] {
        if (glVertexAttribDivisor == nullptr) {
            const GLboolean hosts_choice = std::exchange(glewExperimental, GL_FALSE);
            const GLenum status = glewInit();
            glewExperimental = hosts_choice;
            // Under EGL, GLEW looks for a GLX display only after it has loaded everything.
            if ((status != GLEW_OK && status != GLEW_ERROR_NO_GLX_DISPLAY) ||
                glVertexAttribDivisor == nullptr) {
                fail(ErrorCode::unsupported, "GLEW could not load OpenGL 3.3 (",
                     glewGetErrorString(status), "): check the GL driver");
            }
        }
        load_what_glew_skipped();
    });
}

} // namespace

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
            .query_buffer = has(44, "GL_ARB_query_buffer_object"),
            .stencil_two_side = has_extension("GL_EXT_stencil_two_side"),
            .pack_invert = has_extension("GL_MESA_pack_invert"),
            .stencil_texturing = has(43, "GL_ARB_stencil_texturing"),
            .draw_buffers = get_integer(GL_MAX_DRAW_BUFFERS),
            .clip_distances = get_integer(GL_MAX_CLIP_DISTANCES),
            .buffer_texels = get_integer(GL_MAX_TEXTURE_BUFFER_SIZE),
            .array_layers = get_integer(GL_MAX_ARRAY_TEXTURE_LAYERS),
            .subpixel_bits = get_integer(GL_SUBPIXEL_BITS)};
}

} // namespace shadowvol::gl::detail
