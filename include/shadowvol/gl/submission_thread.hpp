#pragma once

#include <shadowvol/gl/context.hpp>
#include <shadowvol/gl/stencil_pass.hpp>
#include <shadowvol/service.hpp>

namespace shadowvol::gl {

/// The host's drawing. Each is optional, and is called on the submission thread with the context
/// current. If one throws, the thread ends.
struct Passes {
    /// Once, first: load GL functions and make GL objects.
    std::function<void()> start{};
    /// For each view: bind a framebuffer with depth and stencil, set the viewport, clear, and draw
    /// depth and ambient light from the frame's poses. `lit` needs it.
    std::function<void(const Frame& frame, const FrameView& view)> depth{};
    /// Then for each light that can reach the view: draw again, adding that light. The stencil and
    /// scissor tests are set to pass only the samples that it reaches.
    std::function<void(const Frame& frame, const FrameView& view, const FrameLight& light)> lit{};
    /// After all views: draw masks or debug geometry, read pixels, swap buffers.
    std::function<void(const Frame& frame, StencilPass& pass)> present{};
    /// Once, last, even after an error if `start` was called: delete GL objects.
    std::function<void()> stop{};
};

/// A thread that owns a context, consumes a service's frames and draws them.
///
/// Call it from one thread at a time, and never from its own Passes. It and the Service may be
/// destroyed in either order. An error ends the thread, and is thrown by the service's next
/// submit(), and by finish() and stop().
///
/// When the main thread returns or calls exit(), one that is still alive is stopped and its Context
/// destroyed before any static object is, because the driver's own may go first.
class SHADOWVOL_API SubmissionThread {
public:
    /// Starts the thread and waits for Passes::start. Throws whatever went wrong until then.
    SubmissionThread(const Service& service, std::unique_ptr<Context> context, Passes passes,
                     const StencilConfig& config = {});
    /// Takes over the other's thread. The other may then only be destroyed or assigned to.
    SubmissionThread(SubmissionThread&& other) noexcept;
    /// Stops this thread, then takes over the other's.
    SubmissionThread& operator=(SubmissionThread&& other) noexcept;
    /// Stops as stop() does, but throws nothing.
    ~SubmissionThread();

    /// Waits until every frame submitted so far has been presented, dropped or has failed. A frame
    /// whose jobs failed is reported by the Service.
    void finish();
    /// Finishes, then ends the thread and releases the context. Calling it again is harmless.
    void stop();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol::gl
