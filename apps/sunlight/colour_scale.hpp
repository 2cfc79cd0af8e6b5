#pragma once

#include "sunlight/drawing.hpp"

namespace sunlight {

/// Dark blue to yellow. It only grows lighter, so it reads in grey too.
struct ColourScale {
    [[nodiscard]] Drawing::Colour operator()(double value) const;
    /// Adds a bar with numbers to its right. `height` is a multiple of 4.
    void draw(int left, int top, int height, Drawing& drawing) const;

    double low = 0.0;
    double high = 1.0;
};

} // namespace sunlight
