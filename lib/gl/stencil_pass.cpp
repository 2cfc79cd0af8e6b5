#include "gl/debug_draw.hpp"
#include "gl/light_timer.hpp"
#include "support/profiled.hpp"

namespace shadowvol::gl {

using namespace detail;
using shadowvol::detail::allocating;
using shadowvol::detail::reject;

namespace {

const StencilConfig& validated(const StencilConfig& config) {
    const std::uint32_t mask = config.stencil_mask;
    if (mask < 0x0f || mask > 0xff || !std::has_single_bit(mask + 1)) {
        reject("StencilConfig.stencil_mask is 0x", std::hex, mask,
               ": give 0x0f, 0x1f, 0x3f, 0x7f or 0xff, and keep the host's own bits above them");
    }
    if (!(config.depth_bias >= 0.0F && config.depth_bias <= 65'536.0F)) {
        reject("StencilConfig.depth_bias is ", config.depth_bias, ": give 0 to 65536");
    }
    if (!(config.cap_slope_bias >= 0.0F && config.cap_slope_bias <= 16.0F)) {
        reject("StencilConfig.cap_slope_bias is ", config.cap_slope_bias, ": give 0 to 16");
    }
    return config;
}

/// How much one volume can add to a stencil counter, by estimate.
std::size_t layers_of(const Frame& frame, const FrameVolume& volume) {
    const EdgeSet& edge_set = frame.mesh(frame.occluder(volume.occluder).mesh).edge_set;
    const bool one_sided = volume.two_sided_triangles == 0;
    return edge_set.report().layers / (one_sided ? 2 : 1);
}

} // namespace

struct StencilPass::State {
    State(const StencilConfig& given, const Capabilities& capabilities)
        : config(given), gl(capabilities), renderer(gl, config) {}

    /// Every volume adds its own layers and never subtracts, so between batches a counter can be
    /// folded down to 1 without losing whether it is zero.
    void count_volumes(const Frame& frame, const DrawList& list, const Target& target) {
        std::size_t room = config.stencil_mask;
        bool counted = false;
        for (const bool z_fail : {false, true}) {
            for (const VolumeDraw& draw : list.draws) {
                if (draw.z_fail != z_fail) {
                    continue;
                }
                const FrameVolume& volume = frame.volumes()[draw.volume];
                const std::size_t layers = layers_of(frame, volume);
                if (layers > room && counted) {
                    flush(target, z_fail);
                    fold();
                    room = config.stencil_mask - 1;
                }
                room -= std::min(room, layers);
                counted = true;

                const Record record = renderer.record_for(volume);
                renderer.add(walls, Part::sides, draw.volume, record);
                if (draw.boot) {
                    renderer.add(walls, Part::boot, draw.volume, record);
                }
                if (draw.cap) {
                    renderer.add(caps, Part::cap, draw.volume, record);
                }
            }
            flush(target, z_fail);
        }
    }

    void flush(const Target& target, bool z_fail) {
        glEnable(GL_DEPTH_TEST);
        glStencilFunc(GL_ALWAYS, 0, 0);
        glStencilOpSeparate(GL_FRONT, GL_KEEP, z_fail ? GL_DECR_WRAP : GL_KEEP,
                            z_fail ? GL_KEEP : GL_INCR_WRAP);
        glStencilOpSeparate(GL_BACK, GL_KEEP, z_fail ? GL_INCR_WRAP : GL_KEEP,
                            z_fail ? GL_KEEP : GL_DECR_WRAP);
        renderer.draw(walls, GL_TRIANGLES, target.bias(config.depth_bias));
        // Only caps lie in the host's surfaces. A slope bias on sides would move shadow edges.
        glEnable(GL_POLYGON_OFFSET_FILL);
        renderer.draw(caps, GL_TRIANGLES, target.bias(config.depth_bias));
        glDisable(GL_POLYGON_OFFSET_FILL);
    }

    void fold() {
        glDisable(GL_DEPTH_TEST);
        glStencilFunc(GL_LESS, 1, config.stencil_mask);
        glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
        renderer.draw_screen();
        renderer.count_fold();
    }

    void draw_light(const Frame& frame, const DrawList& list, const Target& target) {
        walls.clear();
        caps.clear();
        set_scissor(gl, true, target.reach(list));
        glStencilMask(config.stencil_mask);
        glClear(GL_STENCIL_BUFFER_BIT);
        glEnable(GL_STENCIL_TEST);
        glDepthFunc(target.nearer());
        glPolygonOffset(target.away() * config.cap_slope_bias, 0.0F);
        if (config.use_extensions && gl.depth_bounds) {
            const auto [low, high] = std::minmax({target.window_depth(list.reach_min.z()),
                                                  target.window_depth(list.reach_max.z())});
            glEnable(GL_DEPTH_BOUNDS_TEST_EXT);
            glDepthBoundsEXT(low, high);
        }
        count_volumes(frame, list, target);
    }

    StencilConfig config;
    Capabilities gl;
    VolumeRenderer renderer;
    LightTimer timer;
    DrawBatch walls;
    DrawBatch caps;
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
            state.draw_light(frame, list, target);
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
