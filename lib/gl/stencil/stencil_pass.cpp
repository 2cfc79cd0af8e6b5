#include "gl/draw/debug_draw.hpp"
#include "gl/stencil/counter_buffer.hpp"
#include "gl/stencil/light_timer.hpp"
#include "support/profiled.hpp"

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
    return config;
}

} // namespace

struct StencilPass::State {
    State(const StencilConfig& given, const Capabilities& capabilities)
        : config(given), gl(capabilities), renderer(gl, config),
          counter(gl, renderer, config,
                  CounterBuffer::can_count_in(config.stencil_mask) ? config.stencil_mask : 0xff) {
        if (!CounterBuffer::can_count_in(config.stencil_mask)) {
            counter_buffer.emplace(gl, renderer);
        }
    }

    void draw_light(const Frame& frame, const View& view, const DrawList& list,
                    const Target& target) {
        set_scissor(gl, true, target.reach(list));
        const auto count = [&] { counter.count(frame, view, list, target); };
        if (counter_buffer) {
            counter_buffer->mark(target, target.reach(list), config.stencil_mask, std::ref(count));
        } else {
            count();
        }
    }

    StencilConfig config;
    Capabilities gl;
    VolumeRenderer renderer;
    LightTimer timer;
    StencilCounter counter;
    std::optional<CounterBuffer> counter_buffer;
};

StencilPass::StencilPass(const StencilConfig& config) {
    const StencilConfig& valid = validated(config);
    const Capabilities gl = load_gl();
    const SavedDrawState saved(gl);
    allocating("making a stencil pass", [&] { state_ = std::make_unique<State>(valid, gl); });
}

StencilPass::StencilPass(StencilPass&& other) noexcept = default;
StencilPass& StencilPass::operator=(StencilPass&& other) noexcept = default;
StencilPass::~StencilPass() = default;

Rect StencilPass::draw(const Frame& frame, ViewId view, LightId light) {
    State& state = *state_;
    const DrawList& list = frame.draw_list(view, light);
    require_context();
    const SavedDrawState saved(state.gl);
    const Target target(state.gl, frame.view(view), state.config.stencil_mask);
    allocating("drawing volumes", [&] {
        state.renderer.begin(frame, frame.view(view));
        shadowvol::detail::profiled(state.config.profiler, Stage::stencil, frame.number(), [&] {
            if (state.config.time_lights) {
                state.timer.begin({.frame = frame.number(), .view = view, .light = light});
            }
            state.draw_light(frame, frame.view(view), list, target);
            if (state.config.time_lights) {
                state.timer.end();
            }
        });
    });
    return target.reach(list);
}

void StencilPass::draw_debug(const Frame& frame, ViewId view, LightId light,
                             const DebugParts& parts) {
    const DrawList& list = frame.draw_list(view, light);
    require_context();
    const SavedDrawState saved(state_->gl);
    const SavedBlendState blending(state_->gl);
    const Target target(state_->gl, frame.view(view), 0);
    allocating("drawing debug geometry", [&] {
        state_->renderer.begin(frame, frame.view(view));
        draw_debug_parts(state_->renderer, target, frame, frame.view(view), list, parts);
    });
}

StencilStats StencilPass::stats() const {
    return state_->renderer.stats();
}

std::vector<LightTime> StencilPass::take_light_times() {
    require_context();
    return state_->timer.take_finished();
}

VolumeRenderer& StencilPass::renderer() {
    return state_->renderer;
}

} // namespace shadowvol::gl
