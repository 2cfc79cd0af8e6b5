// No driver that we can run has only EGL 1.4, so these functions make the one that we have act so.

#include "support/rig.hpp"

#include <EGL/egl.h>
#include <dlfcn.h>

#include <atomic>

namespace {

std::atomic<bool> egl_is_1_4 = false;

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] EGLBoolean eglInitialize(EGLDisplay dpy, EGLint* major,
                                                                   EGLint* minor) {
    static const auto real =
        reinterpret_cast<PFNEGLINITIALIZEPROC>(dlsym(RTLD_NEXT, "eglInitialize"));
    const EGLBoolean result = real(dpy, major, minor);
    if (egl_is_1_4 && minor != nullptr) {
        *minor = 4;
    }
    return result;
}

extern "C" [[gnu::visibility("default")]] EGLContext eglCreateContext(EGLDisplay dpy,
                                                                      EGLConfig config,
                                                                      EGLContext share_context,
                                                                      const EGLint* attrib_list) {
    static const auto real =
        reinterpret_cast<PFNEGLCREATECONTEXTPROC>(dlsym(RTLD_NEXT, "eglCreateContext"));
    for (const EGLint* name = attrib_list; egl_is_1_4 && *name != EGL_NONE; name += 2) {
        if (*name >= EGL_CONTEXT_OPENGL_DEBUG && *name <= EGL_CONTEXT_OPENGL_ROBUST_ACCESS) {
            return EGL_NO_CONTEXT; // The three attributes that 1.5 added.
        }
    }
    return real(dpy, config, share_context, attrib_list);
}
// NOLINTEND(readability-identifier-naming)

namespace test {
namespace {

class OldEgl : public ::testing::Test {
protected:
    void SetUp() override { egl_is_1_4 = true; }
    void TearDown() override { egl_is_1_4 = false; }
};

TEST_F(OldEgl, GivesADebugContextOnlyIfAsked) {
    for (const bool debug : {true, false}) {
        const auto context = sv::gl::headless_context({.debug = debug});
        context->make_current();
        GLint flags = 0;
        glGetIntegerv(GL_CONTEXT_FLAGS, &flags);
        EXPECT_EQ((flags & GL_CONTEXT_FLAG_DEBUG_BIT) != 0, debug);
    }
}

} // namespace
} // namespace test
