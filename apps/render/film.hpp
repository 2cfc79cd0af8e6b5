#pragma once

#include "common/image.hpp"

#include <shadowvol/scene.hpp>

#include <array>

namespace render {

/// Antialiasing with no help from a driver: a picture is exposed once for each place at which 4x
/// multisampling samples a pixel.
class Film {
public:
    static constexpr int exposures = 4;

    Film(int width, int height);

    /// The view whose pixels' centres lie at one exposure's samples.
    [[nodiscard]] shadowvol::View shifted(shadowvol::View view, int exposure) const;
    /// Adds one exposure, in sRGB.
    void expose(const demo::Image& image);
    /// The mean of the exposures, in sRGB.
    [[nodiscard]] demo::Image developed() const;

private:
    int width_;
    int height_;
    std::vector<Eigen::Array3f> sums_;
};

} // namespace render
