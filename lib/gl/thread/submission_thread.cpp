#include "gl/device/objects.hpp"
#include "gl/device/owner.hpp"
#include "gl/thread/before_exit.hpp"
#include "support/profiled.hpp"

#include <shadowvol/gl/submission_thread.hpp>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <tuple>

namespace shadowvol::gl {

using shadowvol::detail::call_host;
using shadowvol::detail::profiled;
using shadowvol::detail::reject;

namespace {

/// The state of the submission thread that this thread is, if it is one.
thread_local const void* running_here = nullptr;

template <class Callback, class... Arguments>
void call_if_set(const char* name, const Callback& callback, Arguments&&... arguments) {
    if (callback) {
        call_host(name, callback, arguments...);
    }
}

} // namespace

struct SubmissionThread::State {
    State(const FrameQueue& frames, std::unique_ptr<Context> given_context, Passes given_passes,
          StencilConfig given_config)
        : queue(frames), context(std::move(given_context)), passes(std::move(given_passes)),
          config(std::move(given_config)), thread([this] { run(); }) {}

    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        before_exit.cancel();
        join();
    }

    void draw_view(const Frame& frame, const FrameView& view, StencilPass& pass) const {
        profiled(config.profiler, Stage::depth_pass, frame.number(),
                 [&] { call_host("Passes.depth", passes.depth, frame, view); });
        for (const FrameLight& light : frame.lights()) {
            if (!passes.lit || !frame.draw_list(view.id, light.id).visible) {
                continue;
            }
            const Rect reach = pass.draw(frame, view.id, light.id);
            glEnable(GL_SCISSOR_TEST);
            glScissor(reach.x, reach.y, reach.width, reach.height);
            glEnable(GL_STENCIL_TEST);
            glStencilFunc(GL_EQUAL, 0, config.stencil_mask);
            glStencilOp(GL_KEEP, GL_KEEP, GL_KEEP);
            profiled(config.profiler, Stage::lit_pass, frame.number(),
                     [&] { call_host("Passes.lit", passes.lit, frame, view, light); });
            glDisable(GL_STENCIL_TEST);
            glDisable(GL_SCISSOR_TEST);
        }
    }

    /// Draws the next frame, or returns false if there was none to wait for.
    bool draw_next(StencilPass& pass) const {
        const Frame frame = queue.acquire();
        if (!frame) {
            return false;
        }
        for (const FrameView& view : frame.views()) {
            if (passes.depth) {
                draw_view(frame, view, pass);
            }
        }
        call_if_set("Passes.present", passes.present, frame, pass);
        return true;
    }

    void draw_frames(StencilPass& pass) {
        // At most two frames are ever ready or being built, so a request is served after two even
        // if another thread keeps submitting.
        int drawn_since_request = 0;
        for (bool done = false; !done;) {
            std::unique_lock lock(mutex);
            const bool asked = requested;
            lock.unlock();
            // Only an empty queue seen after the request shows that its frames are drawn.
            if (asked) {
                queue.interrupt();
            }
            const bool closed = queue.closed();
            const bool drew = draw_next(pass);
            lock.lock();
            done = closed && !drew;
            if (asked && (!drew || ++drawn_since_request == 2)) {
                drawn_since_request = 0;
                requested = false;
                done = done || stopping;
                changed.notify_all();
            }
        }
    }

    /// Runs `work`, keeping the first error.
    template <class Work>
    bool attempt(Work&& work) {
        try {
            work();
            return true;
        } catch (...) {
            const std::lock_guard lock(mutex);
            error = error ? error : std::current_exception();
            return false;
        }
    }

    void run() {
        running_here = this;
        bool began = false;
        queue.attach();
        if (attempt(
                [&] { call_host("Context::make_current", [&] { context->make_current(); }); })) {
            attempt([&] {
                StencilPass pass(config);
                attempt([&] {
                    call_if_set("Passes.start", passes.start);
                    began = true;
                    signal(started);
                    draw_frames(pass);
                });
                call_if_set("Passes.stop", passes.stop);
            });
            context->release();
        }
        // If it never began, the constructor throws the error. The producer must still not wait.
        queue.detach(began ? error : nullptr);
        signal(ended);
    }

    void signal(bool& flag) {
        const std::lock_guard lock(mutex);
        flag = true;
        changed.notify_all();
    }

    /// Asks the thread to draw what was submitted, and waits until it has or has ended.
    void drain(bool stop) {
        std::unique_lock lock(mutex);
        if (!ended && !error) {
            requested = true;
            stopping = stop;
        }
        // Again and again: another consumer of the queue may take the interrupt.
        do {
            if (requested && !error) {
                queue.interrupt();
            }
        } while (!changed.wait_for(lock, std::chrono::milliseconds(5),
                                   [&] { return ended || (!requested && !error); }));
    }

    void require_other_thread() const {
        detail::require_own_process();
        if (this == running_here) {
            reject("the submission thread would wait for itself: do not call finish() or stop() "
                   "from its Passes");
        }
    }

    /// Ends all use of the driver while it is still whole.
    void end_with_the_process() {
        join();
        context.reset();
    }

    void join() {
        const std::lock_guard lock(joining);
        if (thread.joinable()) {
            drain(true);
            thread.join();
        }
    }

    void rethrow() {
        const std::lock_guard lock(mutex);
        if (error) {
            std::rethrow_exception(error);
        }
    }

    FrameQueue queue;
    std::unique_ptr<Context> context;
    Passes passes;
    StencilConfig config;

    std::mutex mutex;
    std::condition_variable changed;
    std::exception_ptr error;
    bool started = false;
    bool requested = false;
    bool stopping = false;
    bool ended = false;
    std::mutex joining;
    std::thread thread;
    detail::BeforeExit before_exit{[this] { end_with_the_process(); }};
};

SubmissionThread::SubmissionThread(const Service& service, std::unique_ptr<Context> context,
                                   Passes passes, const StencilConfig& config) {
    detail::require_own_process();
    if (!context) {
        reject("context is null: give headless_context(), or the host's own");
    }
    if (passes.lit && !passes.depth) {
        reject("Passes.lit is set without Passes.depth: give both");
    }
    state_ = shadowvol::detail::allocating("starting a submission thread", [&] {
        return std::make_unique<State>(service.frames(), std::move(context), std::move(passes),
                                       config);
    });
    std::unique_lock lock(state_->mutex);
    state_->changed.wait(lock, [&] { return state_->started || state_->ended; });
    if (!state_->started) {
        std::rethrow_exception(state_->error);
    }
}

SubmissionThread::SubmissionThread(SubmissionThread&& other) noexcept = default;

SubmissionThread& SubmissionThread::operator=(SubmissionThread&& other) noexcept {
    SubmissionThread replaced(std::move(other));
    std::swap(state_, replaced.state_);
    return *this;
}

SubmissionThread::~SubmissionThread() {
    if (detail::forked()) {
        // Only the parent has the thread, so it can neither be joined nor give up its locks.
        std::ignore = state_.release();
    }
}

void SubmissionThread::finish() {
    state_->require_other_thread();
    state_->drain(false);
    state_->rethrow();
}

void SubmissionThread::stop() {
    state_->require_other_thread();
    state_->join();
    state_->rethrow();
}

} // namespace shadowvol::gl
