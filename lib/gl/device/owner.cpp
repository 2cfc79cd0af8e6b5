#include "gl/device/owner.hpp"

#include "support/fail.hpp"

#include <GL/glew.h>

#include <EGL/egl.h>
#include <dlfcn.h>
#include <unistd.h>

namespace shadowvol::gl::detail {

using shadowvol::detail::fail;

namespace {

thread_local bool abandoning_objects = false;

std::pair<void*, void*> current_context() {
    // Looked up, because a GLEW that was built for EGL does not link GLX.
    static const auto from_glx =
        reinterpret_cast<void* (*)()>(dlsym(RTLD_DEFAULT, "glXGetCurrentContext"));
    return {eglGetCurrentContext(), from_glx != nullptr ? from_glx() : nullptr};
}

} // namespace

bool forked() {
    static const pid_t first_user = getpid();
    return getpid() != first_user;
}

void require_own_process() {
    if (forked()) {
        fail(ErrorCode::unsupported,
             "this process is a fork() of one that used OpenGL, which a driver does not survive: "
             "fork before making a context, or start the process with exec");
    }
}

void require_context() {
    require_own_process();
    if (current_context() == std::pair<void*, void*>() && glGetString(GL_VERSION) == nullptr) {
        fail(ErrorCode::unsupported,
             "this thread has no current OpenGL context: make one current first");
    }
}

Owner::Owner() : context_(current_context()) {}

Owner::~Owner() {
    abandoning_objects = false;
}

void Owner::require(const char* what) const {
    require_context();
    if (current_context() != context_) {
        fail(ErrorCode::unsupported, "another OpenGL context is current than the one that this ",
             what, " was made in: make that one current, or make a ", what, " for each");
    }
}

void Owner::before_destruction() const {
    abandoning_objects = forked() || current_context() != context_;
}

bool Owner::abandoning() {
    return abandoning_objects;
}

} // namespace shadowvol::gl::detail
