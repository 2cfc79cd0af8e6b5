#pragma once

#include "raster/rasteriser.hpp"
#include "shading/colour_kernels.hpp"

namespace shadowvol::detail::shading {

/// Where a light reaches the surfaces: in one of these images, or everywhere if both are null.
struct LightImage {
    const float* shares = nullptr;
    const std::uint32_t* mask = nullptr; ///< The layer that has its bit.
};

/// Three bytes a pixel.
struct Picture {
    std::uint8_t* bytes;
    bool top_row_first;
};

/// Colours the surfaces that a rasteriser found. An antialiased picture is the mean of several
/// exposures, each through a view that is shifted by part of a pixel.
class ColourPass {
public:
    /// It holds no memory until it is used.
    ColourPass(const SensorConfig& config, Team& team, const sensing::Surfaces& surfaces,
               sensing::Rasteriser& rasteriser);

    /// The view whose pixels' centres are at one exposure's samples.
    [[nodiscard]] FrameView shifted(FrameView view, int exposure) const;
    /// Colours what the rasteriser last drew. `lights` is in the frame's order. Exposures must come
    /// in order, and the last writes the picture.
    void expose(const Frame& frame, const sensing::Camera& camera,
                std::span<const LightImage> lights, int exposure, const Picture& picture);

private:
    void prepare_items(const Frame& frame, const Eigen::Vector3d& eye);
    void expose_block(const ColourView& view, std::size_t index, std::size_t worker,
                      ColourBlock& colours);

    const ColourKernels* kernels_;
    Team* team_;
    const sensing::Surfaces* surfaces_;
    sensing::Rasteriser* rasteriser_;
    int width_;
    int height_;
    int samples_;
    bool srgb_;
    std::vector<ColourItem> items_; ///< By occluder slot.
    std::vector<ColourLight> lights_;
    std::vector<ColourBlock> scratch_; ///< By worker.
    std::vector<ColourBlock> sums_;    ///< By block, if there are several exposures.
};

} // namespace shadowvol::detail::shading
