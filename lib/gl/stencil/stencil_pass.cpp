#include "gl/draw/debug_draw.hpp"
#include "gl/stencil/counter_buffer.hpp"
#include "gl/stencil/stencil_counter.hpp"

namespace shadowvol::gl {

using namespace detail;
using shadowvol::detail::allocating;
using shadowvol::detail::reject;

namespace {

StencilConfig validated(const StencilConfig& config) {
    if (config.stencil_mask == 0 || config.stencil_mask > 0xff) {
        reject("StencilConfig.stencil_mask is 0x", std::hex, config.stencil_mask,
               ": give one or more of the bits of 0xff");
    }
    if (!(config.depth_bias >= 0.0F && config.depth_bias <= 65'536.0F)) {
        reject("StencilConfig.depth_bias is ", config.depth_bias, ": give 0 to 65536");
    }
    if (!(config.cap_slope_bias >= 0.0F && config.cap_slope_bias <= 16.0F)) {
        reject("StencilConfig.cap_slope_bias is ", config.cap_slope_bias, ": give 0 to 16");
    }
    shadowvol::detail::require_enumerator("StencilConfig.state_saving", config.state_saving,
                                          StateSaving::none);
    return config;
}

} // namespace

namespace detail {

/// What GL has been asked, for the draws of one frame and view.
struct Visit {
    Visit(const PassCore& core, const Frame& frame, const FrameView& seen, LightId light)
        : frame_key(frame.key()), view(seen.id), first_light(light), draw(core.gl),
          target(bound_target(seen, core.config.stencil_mask, draw.upper_left())),
          stencil(core.gl) {
        if (core.config.state_saving != StateSaving::none) {
            draw.read();
            stencil.read();
        }
    }

    /// Drawing the first light again starts another visit: a host may draw one frame for ever.
    [[nodiscard]] bool continues(const Frame& frame, ViewId seen, LightId light) const {
        return frame.key() == frame_key && seen == view && light != first_light;
    }

    std::uint64_t frame_key;
    ViewId view;
    LightId first_light;
    DrawState draw;
    Target target;
    StencilState stencil;
    // Only the counter buffer needs these.
    std::optional<TargetState> targets;
    std::optional<BlendState> blend;
};

} // namespace detail

struct StencilPass::State {
    State(const StencilConfig& config, const Capabilities& gl) : core(config, gl) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { core.owner.before_destruction(); }

    void draw_light(const LightJob& job) {
        core.plan.make(job);
        const bool direct = StencilCounter::can_count_in(core.config.stencil_mask);
        if (direct && stencil_counter.prepare(job.frame)) {
            stencil_counter.count(job);
        } else if (direct && !CounterBuffer::can_copy(job.target)) {
            // The best that is left: a counter wraps only where one volume alone fills it.
            core.plan.make(job, false);
            stencil_counter.prepare(job.frame);
            stencil_counter.count(job);
        } else {
            if (!visit->targets) {
                visit->targets = hosts<TargetState>(core.gl);
                visit->blend = hosts<BlendState>(core.gl, core.config.state_saving);
            }
            const Saved<TargetState> targets(*visit->targets);
            const Saved<BlendState> blend(*visit->blend);
            counter_buffer.mark(job);
        }
    }

    PassCore core;
    StencilCounter stencil_counter{core};
    CounterBuffer counter_buffer{core};
    std::optional<Visit> visit;
};

StencilPass::StencilPass(const StencilConfig& config) {
    const StencilConfig& valid = validated(config);
    const Capabilities gl = load_gl();
    const Saved<DrawState> saved(gl);
    allocating("making a stencil pass", [&] { state_ = std::make_unique<State>(valid, gl); });
}

StencilPass::StencilPass(StencilPass&& other) noexcept = default;
StencilPass& StencilPass::operator=(StencilPass&& other) noexcept = default;
StencilPass::~StencilPass() = default;

Rect StencilPass::draw(const Frame& frame, ViewId view, LightId light) {
    const DrawList& list = frame.draw_list(view, light);
    const FrameView& seen = frame.view(view);
    PassCore& shared = core();
    std::optional<Visit>& visit = state_->visit;
    if (shared.config.state_saving == StateSaving::each_call || !visit ||
        !visit->continues(frame, view, light)) {
        visit.emplace(shared, frame, seen, light);
    }
    const Saved<DrawState> saved(visit->draw);
    const Saved<StencilState> saved_stencil(visit->stencil);
    const Target& target = visit->target;
    target.use(shared.gl);
    allocating("drawing volumes", [&] {
        shared.renderer.begin(frame, seen, target);
        shared.measured(frame, view, light, [&] {
            state_->draw_light({frame, seen, list, target, seen.receivers});
        });
    });
    return target.reach(list);
}

void StencilPass::draw_debug(const Frame& frame, ViewId view, LightId light,
                             const DebugParts& parts) {
    const DrawList& list = frame.draw_list(view, light);
    PassCore& shared = core();
    const Saved<DrawState> saved(shared.gl);
    const Saved<BlendState> saved_blend(shared.gl);
    BlendState::set(shared.gl, {GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE, GL_FUNC_ADD,
                                GL_FUNC_ADD});
    const Target target = bound_target(frame.view(view), 0, saved->upper_left());
    target.use(shared.gl);
    allocating("drawing debug geometry", [&] {
        shared.renderer.begin(frame, frame.view(view), target);
        draw_debug_parts(shared.renderer, target, frame, frame.view(view), list, parts);
    });
}

StencilStats StencilPass::stats() const {
    StencilStats stats = state_->core.renderer.stats();
    stats.buffer_bytes += state_->core.occluders.buffer_bytes();
    return stats;
}

std::vector<LightTime> StencilPass::take_light_times() {
    PassCore& shared = core();
    return shared.timer.take_finished(shared.gl);
}

PassCore& StencilPass::core() {
    state_->core.owner.require("StencilPass");
    return state_->core;
}

} // namespace shadowvol::gl
