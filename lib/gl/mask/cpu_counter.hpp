#pragma once

#include "gl/mask/depth_pass.hpp"
#include "hard_shadows/hard_mask.hpp"

namespace shadowvol::gl::detail {

/// Finds a mask with the sensor's code, and uploads it. A software renderer takes many times longer
/// to fill the volumes than that takes to count them.
class CpuCounter {
public:
    CpuCounter(int width, int height, const MaskConfig& config);

    /// Fills the first `layers` of a GL_TEXTURE_2D_ARRAY. With no `given` depth, the surfaces are
    /// the view's occluders. `host` holds the depth range and the origin. TargetState must be
    /// neutral.
    void draw(const PassCore& core, const Frame& frame, const FrameView& view,
              const DepthTexture* given, const Target& host, GLuint texture, std::size_t layers);

private:
    /// How the sensor is to read `depth_`.
    struct Reading {
        DepthEncoding encoding = DepthEncoding::linear;
        float depth_bias = 0.0F;
    };

    /// Copies the host's texture to `depth_`, and turns it into what the sensor takes.
    Reading read_depth(const PassCore& core, const View& view, const DepthTexture& given,
                       const Target& host);

    int width_;
    int height_;
    shadowvol::detail::sensing::HardMask counter_;
    std::vector<float> depth_;
    std::vector<std::uint32_t> words_;
};

} // namespace shadowvol::gl::detail
