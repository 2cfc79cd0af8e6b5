#pragma once

#include <shadowvol/gl/stencil_pass.hpp>

namespace shadowvol::gl {

/// A texture that tells, for each pixel of a view, which lights reach it: for deferred renderers
/// and camera sensors.
///
/// It is a GL_TEXTURE_2D_ARRAY of GL_R32UI. For the light whose LightId::slot is i, bit i % 32 of
/// layer i / 32 is set where the surface is within its range and cone and not in its shadow. Where
/// there is no surface, no bit is set. It belongs to a context and restores GL state as a
/// StencilPass does. To draw one frame while another is still being read, use two.
class SHADOWVOL_API ShadowMask {
public:
    /// Throws Error on a size that the context cannot draw.
    ShadowMask(int width, int height);
    /// Takes over the other's GL objects. The other may then only be destroyed or assigned to.
    ShadowMask(ShadowMask&& other) noexcept;
    /// Deletes its GL objects, then takes over the other's.
    ShadowMask& operator=(ShadowMask&& other) noexcept;
    /// Deletes its GL objects.
    ~ShadowMask();

    /// Draws the mask from the host's depth: a GL_TEXTURE_2D of the mask's size with 24 bits or
    /// more, which the view filled. The texture is only read, and needs no stencil.
    void draw(StencilPass& pass, const Frame& frame, ViewId view, std::uint32_t depth_texture);
    /// Draws the mask of a scene whose only surfaces are the view's occluders, less those that are
    /// not Occluder::in_depth_buffer. The host needs no depth pass.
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
    /// The words that start_read() copied: layer by layer, bottom row first. They last until the
    /// next call.
    [[nodiscard]] std::span<const std::uint32_t> finish_read();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace shadowvol::gl
