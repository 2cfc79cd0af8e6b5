#pragma once

// Whether GL may be called here: in this process, on this thread, under this context.

#include <utility>

namespace shadowvol::gl::detail {

/// Whether this is a fork() of the process that first used GL through the library.
bool forked();
/// Throws Error if it is.
void require_own_process();
/// The same, and throws Error if the calling thread has no current context.
void require_context();

/// The context that some GL objects belong to. Declare it before them.
class Owner {
public:
    /// The current context.
    Owner();
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner();

    /// Throws Error unless it is current. `what` names the class that asks.
    void require(const char* what) const;

    /// Call it before the objects are destroyed. Under another context their names are the host's,
    /// so until the owner is gone too, they are abandoned rather than deleted.
    void before_destruction() const;
    static bool abandoning();

private:
    std::pair<void*, void*> context_; ///< As EGL and GLX know it.
};

} // namespace shadowvol::gl::detail
