#pragma once

#include "gl/count/pass_core.hpp"

#include <shadowvol/gl/shadow_mask.hpp>

namespace shadowvol::gl::detail {

/// What a mask's depth buffer holds.
struct MaskDepth {
    Target target;
    Eigen::AlignedBox3d receivers; ///< As View::receivers.
};

/// How a host's DepthTexture stores its numbers.
struct DepthFormat {
    bool is_depth; ///< Or else they are in red.
    bool is_float;
};

/// Fills a mask's float depth buffer, from the occluders or from the host's texture.
///
/// First plan, which draws nothing and takes `target` for its viewport and origin. Then, with the
/// buffer bound and the renderer begun, draw.
class DepthPass {
public:
    DepthPass();

    /// Binds a host's texture to `depth_unit`. Throws Error if it will not do for a mask of that
    /// size.
    static DepthFormat bind_checked(const Capabilities& gl, const DepthTexture& given,
                                    const Rect& size);

    static MaskDepth plan(const PassCore& core, const Frame& frame, const View& view,
                          Target target);
    /// Its `depth_range` must be the host's. Throws Error if the texture will not do.
    static MaskDepth plan(const PassCore& core, const View& view, const DepthTexture& given,
                          Target target);

    static void draw(PassCore& core, const Frame& frame, const View& view);
    void draw(PassCore& core, const View& view, const DepthTexture& given, const Target& target);

private:
    Object<Kind::sampler> sampler_;
    std::optional<Program> copying_;
    std::optional<Program> converting_;
};

} // namespace shadowvol::gl::detail
