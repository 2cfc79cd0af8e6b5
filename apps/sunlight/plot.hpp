#pragma once

#include "sunlight/drawing.hpp"

#include <span>

namespace sunlight {

/// Values over the sphere of directions.
struct Plot {
    std::string title;
    /// Unit vectors, one for each value.
    std::span<const std::array<double, 3>> directions;
    std::span<const double> values;
    /// The axis at the top: 0 for x, 1 for y, 2 for z.
    int up = 1;
    /// Whether the directions are spread evenly, so that each may stand for all that is near it.
    bool whole_sphere = false;
};

/// A map by azimuth and elevation, with its axes and a colour scale.
Drawing draw(const Plot& plot);

} // namespace sunlight
