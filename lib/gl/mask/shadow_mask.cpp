#include "frame/frame_data.hpp"
#include "gl/mask/cpu_counter.hpp"
#include "gl/mask/read_back.hpp"

#include <shadowvol/gl/context.hpp>
#include <shadowvol/gl/shadow_mask.hpp>

namespace shadowvol::gl {

using namespace detail;
using shadowvol::detail::allocating;
using shadowvol::detail::reject;

namespace {

/// A mask sets the depth range for its own depth, and this puts the host's back.
class HostsDepthRange {
public:
    explicit HostsDepthRange(const Capabilities& gl) : gl_(&gl) {
        glGetDoublev(GL_DEPTH_RANGE, range.data());
    }
    HostsDepthRange(const HostsDepthRange&) = delete;
    HostsDepthRange& operator=(const HostsDepthRange&) = delete;
    ~HostsDepthRange() { set_depth_range(*gl_, range); }

    std::array<GLdouble, 2> range{};

private:
    const Capabilities* gl_;
};

void check(const MaskConfig& config, int width, int height) {
    shadowvol::detail::require_enumerator("MaskConfig.counting", config.counting,
                                          MaskCounting::cpu);
    if (constexpr int most = 1024; config.max_threads < 0 || config.max_threads > most) {
        reject("MaskConfig.max_threads is ", config.max_threads, ": give 1 to ", most,
               ", or 0 for all");
    }
    if (config.counting == MaskCounting::cpu && std::max(width, height) > max_sensor_size) {
        reject("the mask's size is ", width, "x", height, ": give up to ", max_sensor_size,
               " each way, or use MaskCounting::gl");
    }
}

} // namespace

struct ShadowMask::State {
    State(const Capabilities& capabilities, int width, int height, MaskConfig given)
        : gl(capabilities), config(std::move(given)), software(current_renderer().software),
          bits(width, height) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { owner.before_destruction(); }

    [[nodiscard]] bool counts_on_cpu(const PassCore& core, const Frame& frame) const {
        if (config.counting != MaskCounting::automatic) {
            return config.counting == MaskCounting::cpu;
        }
        const bool fits = std::max(bits.size().width, bits.size().height) <= max_sensor_size;
        const bool has_volumes = !shadowvol::detail::FrameAccess::data(frame).snapshot;
        return fits && (!has_volumes || (software && !core.config.time_lights));
    }

    /// Without a texture, it draws the occluders.
    void draw(PassCore& core, const Frame& frame, const FrameView& view,
              const DepthTexture* given) {
        owner.require("ShadowMask");
        const Saved<DrawState> saved(gl, core.config.state_saving);
        const Saved<TargetState> saved_targets(gl, core.config.state_saving);
        const Saved<BlendState> saved_blend(gl, core.config.state_saving);
        const HostsDepthRange hosts_depth(gl);
        const Rect size = bits.size();
        const Target blank{
            .viewport = size, .upper_left = saved->upper_left(), .depth_range = hosts_depth.range};
        set_viewport(gl,
                     {0.0F, 0.0F, static_cast<float>(size.width), static_cast<float>(size.height)});
        if (counts_on_cpu(core, frame)) {
            count_on_cpu(core, frame, view, given, blank);
        } else {
            count_in_gl(core, frame, view, given, blank);
        }
        drawn = Fence::insert();
        glFlush(); // Another context can only wait for a fence that has been sent.
    }

    void count_on_cpu(const PassCore& core, const Frame& frame, const FrameView& view,
                      const DepthTexture* given, const Target& blank) {
        if (given != nullptr) {
            // A bad texture must be refused before the last mask is lost.
            DepthPass::bind_checked(gl, *given, blank.viewport);
        }
        bits.allocate(gl, frame.lights(), false);
        if (!cpu) {
            cpu.emplace(blank.viewport.width, blank.viewport.height, config);
        }
        cpu->draw(core, frame, view, given, blank, bits.texture(), bits.layers());
    }

    void count_in_gl(PassCore& core, const Frame& frame, const FrameView& view,
                     const DepthTexture* given, const Target& blank) {
        const MaskDepth surfaces = given != nullptr ? DepthPass::plan(core, view, *given, blank)
                                                    : DepthPass::plan(core, frame, view, blank);
        surfaces.target.use(gl);
        bits.allocate(gl, frame.lights(), true);
        set_depth_range(gl, surfaces.target.depth_range);
        core.renderer.begin(frame, view, surfaces.target);
        bits.bind_depth();
        if (given != nullptr) {
            depth.draw(core, view, *given, surfaces.target);
        } else {
            DepthPass::draw(core, frame, view);
        }
        bits.draw(core, frame, view, surfaces);
    }

    Owner owner;
    Capabilities gl;
    MaskConfig config;
    bool software;
    std::optional<CpuCounter> cpu; ///< Made by the first draw that needs it.
    DepthPass depth;
    LightBits bits;
    ReadBack read_back;
    Fence drawn;
};

ShadowMask::ShadowMask(int width, int height, const MaskConfig& config) {
    const Capabilities gl = load_gl();
    const GLint most =
        std::min(get_integer(GL_MAX_TEXTURE_SIZE), get_integer(GL_MAX_RENDERBUFFER_SIZE));
    if (std::min(width, height) < 1 || std::max(width, height) > most) {
        reject("the mask's size is ", width, "x", height, ": give 1 to ", most, " each way");
    }
    check(config, width, height);
    allocating("making a shadow mask",
               [&] { state_ = std::make_unique<State>(gl, width, height, config); });
}

ShadowMask::ShadowMask(ShadowMask&& other) noexcept = default;
ShadowMask& ShadowMask::operator=(ShadowMask&& other) noexcept = default;
ShadowMask::~ShadowMask() = default;

void ShadowMask::draw(StencilPass& pass, const Frame& frame, ViewId view,
                      std::uint32_t depth_texture) {
    draw(pass, frame, view, DepthTexture{.name = depth_texture});
}

void ShadowMask::draw(StencilPass& pass, const Frame& frame, ViewId view,
                      const DepthTexture& depth) {
    const FrameView& seen = frame.view(view);
    allocating("drawing a shadow mask", [&] { state_->draw(pass.core(), frame, seen, &depth); });
}

void ShadowMask::draw(StencilPass& pass, const Frame& frame, ViewId view) {
    const FrameView& seen = frame.view(view);
    allocating("drawing a shadow mask", [&] { state_->draw(pass.core(), frame, seen, nullptr); });
}

std::uint32_t ShadowMask::texture() const {
    return state_->bits.texture();
}

void* ShadowMask::fence() const {
    return state_->drawn.get();
}

void ShadowMask::start_read() {
    if (fence() == nullptr || state_->bits.layers() == 0) {
        reject("the mask has not been drawn: call draw() before start_read()");
    }
    state_->owner.require("ShadowMask");
    state_->read_back.start(state_->gl, state_->bits);
}

bool ShadowMask::read_ready() const {
    require_own_process();
    return state_->read_back.ready();
}

std::span<const std::uint32_t> ShadowMask::finish_read() {
    if (!state_->read_back.started()) {
        reject("no read is in progress: call start_read() before finish_read()");
    }
    state_->owner.require("ShadowMask");
    return allocating("reading a shadow mask",
                      [&] { return state_->read_back.finish(state_->gl); });
}

} // namespace shadowvol::gl
