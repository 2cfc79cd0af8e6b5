#pragma once

#include "gl/draw/volume_renderer.hpp"
#include "gl/stencil/scissor_groups.hpp"

namespace shadowvol::gl::detail {

/// Counts one light's volumes into the stencil buffer, leaving zero where none covers a sample.
///
/// Every volume adds its own layers and never subtracts. So between batches the counters can be
/// folded, each to zero or one, and they wrap only if one batch adds too many layers.
class StencilCounter {
public:
    /// It counts in `mask`, a run of low bits.
    StencilCounter(const Capabilities& gl, VolumeRenderer& renderer, const StencilConfig& config,
                   std::uint32_t mask)
        : gl_(&gl), renderer_(&renderer), config_(&config), mask_(mask) {}

    /// The renderer must have begun the frame and the view. The scissor must be the light's reach.
    void count(const Frame& frame, const View& view, const DrawList& list, const Target& target);

private:
    /// What is waiting to be drawn by one method.
    struct Batches {
        DrawBatch walls; ///< Sides and boots.
        DrawBatch caps;
    };

    void add(const Frame& frame, const VolumeDraw& draw);
    void flush(const Target& target, const Rect& scissor);
    void clear_batches();
    void fold(const Rect& reach);

    const Capabilities* gl_;
    VolumeRenderer* renderer_;
    const StencilConfig* config_;
    std::uint32_t mask_;
    ScissorGroups groups_;
    std::array<Batches, 2> batches_; ///< Z-pass, z-fail.
};

} // namespace shadowvol::gl::detail
