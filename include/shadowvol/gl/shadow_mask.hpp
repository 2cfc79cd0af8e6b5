#pragma once

#include <shadowvol/executor.hpp>
#include <shadowvol/gl/stencil_pass.hpp>

namespace shadowvol::gl {

/// What the numbers in a DepthTexture mean. The distance is along the view's axis, in the units of
/// its eye space.
enum class DepthFormula {
    /// What the rasteriser writes under View::projection and the current depth range.
    window,
    /// The distance. Zero, infinity, or the far plane's distance or more means no surface.
    linear,
    /// log(1 + c (distance - near)) / log(1 + c (far - near)). One means no surface.
    logarithmic,
};

/// A host's depth, for ShadowMask::draw().
struct DepthTexture {
    /// A GL_TEXTURE_2D of the mask's size: 24 bits of depth or more, or 32-bit floats in red.
    std::uint32_t name = 0;
    /// How to read it.
    DepthFormula formula = DepthFormula::window;
    /// The logarithmic formula's `far`, which it needs.
    double log_far = 0.0;
    /// Its `near`: 0, unless the host subtracts one.
    double log_near = 0.0;
    /// Its `c`.
    double log_c = 1.0;
};

/// Where a ShadowMask finds its shadows. The two ways agree but for pixels on a shadow's very edge.
enum class MaskCounting {
    /// On the CPU if the renderer is a software one, unless StencilConfig::time_lights asks for
    /// GL's times. Also on the CPU if the frame is a snapshot, which holds no volume for GL to
    /// draw. Otherwise in GL.
    automatic,
    /// GL draws the frame's volumes.
    gl,
    /// The Sensor's code finds the mask, which is then uploaded. A host's depth is read back first,
    /// so draw() waits for the GL work that fills it. View::method has no effect, and the pass's
    /// StencilPass::stats() count nothing.
    cpu,
};

/// Everything that tunes a ShadowMask, besides the StencilConfig of the pass that it is drawn with.
struct MaskConfig {
    /// Force one way to compare them, or to keep either processor free.
    MaskCounting counting = MaskCounting::automatic;
    /// The most threads that count on the CPU, the caller's included: 1 to 1,024, or 0 for the
    /// executor's concurrency. It changes no result.
    int max_threads = 0;
    /// The host's job system, for counting on the CPU. Null uses a oneTBB arena of the mask's own.
    std::shared_ptr<Executor> executor{};
};

/// A texture that tells, for each pixel of a view, which lights reach it: for deferred renderers
/// and camera sensors.
///
/// It is a GL_TEXTURE_2D_ARRAY of GL_R32UI. For the light whose LightId::slot is i, bit i % 32 of
/// layer i / 32 is set where the surface is within its range and cone and not in its shadow. Where
/// there is no surface, no bit is set. It belongs to a context and restores GL state as a
/// StencilPass does. To draw one frame while another is still being read, use two.
class SHADOWVOL_API ShadowMask {
public:
    /// Throws Error on a bad config, or a size that the context cannot draw. Its memory is taken by
    /// draw(), which throws Error if there is too little.
    ShadowMask(int width, int height, const MaskConfig& config = {});
    /// Takes over the other's GL objects. The other may then only be destroyed or assigned to.
    ShadowMask(ShadowMask&& other) noexcept;
    /// Deletes its GL objects, then takes over the other's.
    ShadowMask& operator=(ShadowMask&& other) noexcept;
    /// Deletes its GL objects.
    ~ShadowMask();

    /// Draws the mask from the host's depth: a GL_TEXTURE_2D of the mask's size with 24 bits or
    /// more, which the view filled. The texture is only read, and needs no stencil.
    void draw(StencilPass& pass, const Frame& frame, ViewId view, std::uint32_t depth_texture);
    /// The same from depth of any formula. Throws Error on a field that is out of range.
    void draw(StencilPass& pass, const Frame& frame, ViewId view, const DepthTexture& depth);
    /// Draws the mask of a scene whose only surfaces are the view's occluders, less those that are
    /// not Occluder::in_depth_buffer. The host needs no depth pass, and the precision is that of
    /// reversed float depth whatever View::depth is.
    void draw(StencilPass& pass, const Frame& frame, ViewId view);

    /// The texture's GL name, which never changes.
    [[nodiscard]] std::uint32_t texture() const;
    /// A flushed GLsync that is signalled when the last draw() is complete, or null before the
    /// first. A shared context waits on it before reading. The next draw() deletes it.
    [[nodiscard]] void* fence() const;

    /// Starts copying the last draw() to the CPU, without waiting. It replaces an unfinished read.
    void start_read();
    /// Whether finish_read() would return without waiting.
    [[nodiscard]] bool read_ready() const;
    /// The words that start_read() copied: layer by layer, bottom row first, or top row first if
    /// the host's clip origin was GL_UPPER_LEFT. They last until the next call.
    [[nodiscard]] std::span<const std::uint32_t> finish_read();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol::gl
