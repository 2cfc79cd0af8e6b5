#pragma once

#include "raster/rasteriser.hpp"

namespace shadowvol::detail::shading {

/// Fills Sensor::barycentrics() for the surfaces that a rasteriser found.
void find_barycentrics(const Frame& frame, const sensing::Camera& camera,
                       const sensing::SurfaceImages& images, Team& team, std::span<float> weights);

} // namespace shadowvol::detail::shading
