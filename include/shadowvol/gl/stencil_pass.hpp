#pragma once

#include <shadowvol/frame.hpp>

namespace shadowvol::gl {

namespace detail {
struct PassCore;
} // namespace detail

/// How often the library asks GL for the host's state, to put it back afterwards. Each question may
/// stall a driver that works on a thread of its own.
enum class StateSaving {
    /// At every call. A mask is one call, however many lights it has.
    each_call,
    /// At the first StencilPass::draw() for a frame and a view. The draws for its other lights put
    /// back that same state, and use the same framebuffer and viewport. Masks are as above.
    each_frame,
    /// Never, for a host that sets all that it needs. What a draw changes is left at OpenGL's
    /// initial values. The framebuffer and the viewport are read as under `each_frame`; after a
    /// mask, framebuffer 0 is bound and the viewport is the mask's.
    none,
};

/// Everything that tunes a StencilPass.
struct StencilConfig {
    /// The stencil bits that the pass may change: any one or more of the eight. 0x3f, 0x7f and 0xff
    /// are counted in directly. Any other mask costs a copy of the depth buffer for each light.
    std::uint32_t stencil_mask = 0xff;
    /// How far volumes are pushed away from the eye, in steps of the depth buffer: 0 to 65,536.
    /// Too little speckles lit faces under z-fail; too much moves shadow edges.
    float depth_bias = 4.0F;
    /// How much further caps are pushed, in pixels' worth of their own slope: 0 to 16.
    float cap_slope_bias = 0.03125F;
    /// Use persistent mapping and indirect multi-draw where the context has them.
    /// False keeps to OpenGL 3.3.
    bool use_extensions = true;
    /// Measure each draw() with timer queries. See StencilPass::take_light_times().
    bool time_lights = false;
    /// Callbacks around the stages from `upload` on.
    Profiler profiler{};
    /// For StencilPass::draw(), and for ShadowMask::draw() with this pass.
    StateSaving state_saving = StateSaving::each_call;
};

/// A rectangle of window pixels, as glScissor takes it.
struct Rect {
    int x = 0;      ///< The left column.
    int y = 0;      ///< The bottom row.
    int width = 0;  ///< In pixels.
    int height = 0; ///< In pixels.

    /// Whether it holds no pixel.
    [[nodiscard]] bool empty() const noexcept { return width <= 0 || height <= 0; }
};

/// What StencilPass::draw_debug() shows.
struct DebugParts {
    bool silhouette = false; ///< Yellow lines.
    bool sides = false;      ///< Translucent blue.
    bool cap = false;        ///< Translucent green. Set View::keep_caps to see every one.
    bool boot = false;       ///< Translucent orange, against the sky. As for the cap.
    bool defects = false;    ///< Border edges in red and non-manifold ones in magenta.
};

/// What a StencilPass has done for the newest frame that it was given.
struct StencilStats {
    std::size_t uploaded_bytes = 0; ///< Meshes and streams that were not on the GPU yet.
    std::size_t draw_calls = 0;     ///< Calls that drew geometry.
    std::size_t folds = 0;          ///< Times that the counters were folded to keep from wrapping.
    std::size_t vertices = 0;       ///< Vertices drawn.
    std::size_t buffer_bytes = 0;   ///< The size of its GL buffers.
    bool persistent = false;        ///< Whether streams go through a persistent mapping.
    bool indirect = false;          ///< Whether draws are indirect.
};

/// The GPU's time for one StencilPass::draw().
struct LightTime {
    std::uint64_t frame = 0;         ///< Frame::number().
    ViewId view{};                   ///< The view drawn.
    LightId light{};                 ///< The light drawn.
    std::chrono::nanoseconds time{}; ///< From its first command to its last.
};

/// Draws frames' volumes into the stencil buffer, and keeps their meshes and streams on the GPU.
///
/// It belongs to the context that is current when it is made, which must be current for every
/// call. Destroyed under another context or none, it leaves its GL objects to their context. Every
/// call restores the GL state that it changes, unless StateSaving::none. Use one for each Service:
/// it drops whatever the newest frame does not list.
class SHADOWVOL_API StencilPass {
public:
    /// Throws Error on a bad config, with no current context, or on OpenGL older than 3.3.
    explicit StencilPass(const StencilConfig& config = {});
    /// Takes over the other's GL objects. The other may then only be destroyed or assigned to.
    StencilPass(StencilPass&& other) noexcept;
    /// Deletes its GL objects, then takes over the other's.
    StencilPass& operator=(StencilPass&& other) noexcept;
    /// Deletes its GL objects.
    ~StencilPass();

    /// Marks one light's shadows in the bound draw framebuffer, which holds the view's depth. The
    /// viewport and depth range must be those of the depth pass.
    ///
    /// Returns the rectangle that the light can reach. Within it, a sample is lit where its masked
    /// stencil bits are zero; outside, nothing is changed. The frame may be released on return.
    Rect draw(const Frame& frame, ViewId view, LightId light);

    /// Blends parts of one light's volumes over draw buffer 0, tested against the view's depth.
    void draw_debug(const Frame& frame, ViewId view, LightId light, const DebugParts& parts);

    /// Counts for the newest frame.
    [[nodiscard]] StencilStats stats() const;
    /// The measurements that the GPU has finished since the last call, oldest first. It never
    /// waits. Only the newest 4,096 are kept.
    [[nodiscard]] std::vector<LightTime> take_light_times();

private:
    friend class ShadowMask;
    /// Throws Error unless its context is current.
    [[nodiscard]] detail::PassCore& core();

    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol::gl
