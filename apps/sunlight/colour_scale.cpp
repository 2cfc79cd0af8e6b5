#include "sunlight/colour_scale.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace sunlight {

Drawing::Colour ColourScale::operator()(double value) const {
    constexpr std::array<std::array<double, 3>, 5> stops{
        {{25, 20, 75}, {50, 85, 145}, {35, 150, 140}, {125, 200, 85}, {252, 232, 60}}};
    const double level = high > low ? (value - low) / (high - low) : 0.0;
    const double at = std::clamp(level, 0.0, 1.0) * (stops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(at), stops.size() - 2);
    Drawing::Colour colour{};
    for (std::size_t i = 0; i < 3; ++i) {
        colour[i] = static_cast<std::uint8_t>(
            std::lerp(stops[below][i], stops[below + 1][i], at - static_cast<double>(below)));
    }
    return colour;
}

void ColourScale::draw(int left, int top, int height, Drawing& drawing) const {
    constexpr int band = 4;
    for (int y = 0; y < height; y += band) {
        const double level = 1.0 - static_cast<double>(y) / (height - band);
        drawing.boxes.push_back({left, top + y, 20, band, ColourScale{}(level)});
    }
    for (int i = 0; i < 5; ++i) {
        std::ostringstream value;
        value.precision(4);
        value << std::lerp(high, low, i / 4.0);
        drawing.labels.push_back({left + 28, top + i * height / 4, value.str()});
    }
}

} // namespace sunlight
