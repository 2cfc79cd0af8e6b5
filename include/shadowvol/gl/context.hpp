#pragma once

#include <shadowvol/export.hpp>

#include <memory>
#include <string>

namespace shadowvol::gl {

/// An OpenGL context, 3.3 or later, that a thread can take. Implement it to give the submission
/// thread the host's own: a window's, or one shared with it.
class SHADOWVOL_API Context {
public:
    Context() = default;
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    virtual ~Context() = default;

    /// Makes the context current on the calling thread. It must not be current on another.
    virtual void make_current() = 0;
    /// Leaves the calling thread with no current context.
    virtual void release() noexcept = 0;
};

/// The arguments of headless_context().
struct HeadlessConfig {
    /// Which of EGL's devices to use, or -1 for the first that works. GPUs are listed first.
    int device = -1;
    /// The compatibility profile rather than core.
    bool compatibility = false;
    /// A debug context, whose driver checks more and runs slower.
    bool debug = false;
    /// Another headless context whose textures, buffers and fences to share. Sets the device.
    const Context* share_with = nullptr;
};

/// An EGL context that needs no display, and on Mesa no GPU. It has no default framebuffer and is
/// not yet current. Throws Error if no device offers OpenGL 3.3.
[[nodiscard]] SHADOWVOL_API std::unique_ptr<Context>
headless_context(const HeadlessConfig& config = {});

/// What draws for a context.
struct Renderer {
    std::string name;      ///< GL_RENDERER.
    std::string version;   ///< GL_VERSION.
    bool software = false; ///< Whether the name is that of a known rasteriser on the CPU.
};

/// The renderer of the calling thread's current context. Throws Error if there is none.
[[nodiscard]] SHADOWVOL_API Renderer current_renderer();

} // namespace shadowvol::gl
