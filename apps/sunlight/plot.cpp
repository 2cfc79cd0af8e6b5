#include "sunlight/plot.hpp"

#include "sunlight/colour_scale.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

namespace sunlight {
namespace {

constexpr double degree = std::numbers::pi / 180;
constexpr int rows = 90;
constexpr int columns = 2 * rows;
constexpr double cell_angle = 180 * degree / rows;
constexpr int cell_pixels = 4;
constexpr int map_left = 80;
constexpr int map_top = 76;
constexpr int map_width = columns * cell_pixels;
constexpr int map_height = rows * cell_pixels;

/// For each cell, from the top left, the value of the nearest direction, if one is near enough.
std::vector<std::optional<double>> nearest_values(const Plot& plot) {
    const double spacing =
        std::sqrt(4 * std::numbers::pi / static_cast<double>(plot.values.size()));
    const double reach =
        plot.whole_sphere ? std::clamp(spacing, cell_angle, 180 * degree) : 4 * degree;
    std::vector<std::array<double, 3>> centres;
    for (int row = 0; row < rows; ++row) {
        const double polar = (row + 0.5) * cell_angle;
        for (int column = 0; column < columns; ++column) {
            const double azimuth = (column + 0.5 - rows) * cell_angle;
            std::array<double, 3>& centre = centres.emplace_back();
            centre[plot.up] = std::cos(polar);
            centre[(plot.up + 1) % 3] = std::sin(polar) * std::cos(azimuth);
            centre[(plot.up + 2) % 3] = std::sin(polar) * std::sin(azimuth);
        }
    }
    std::vector<double> cosines(centres.size(), std::cos(reach));
    std::vector<std::optional<double>> cells(centres.size());
    for (std::size_t i = 0; i < plot.values.size(); ++i) {
        const std::array<double, 3>& toward = plot.directions[i];
        const double polar = std::acos(std::clamp(toward[plot.up], -1.0, 1.0));
        const auto row_at = [](double angle) {
            return static_cast<std::size_t>(std::clamp(angle / cell_angle, 0.0, rows - 1.0));
        };
        const std::size_t end = (row_at(polar + reach) + 1) * columns;
        for (std::size_t cell = row_at(polar - reach) * columns; cell < end; ++cell) {
            const std::array<double, 3>& centre = centres[cell];
            const double cosine =
                centre[0] * toward[0] + centre[1] * toward[1] + centre[2] * toward[2];
            if (cosine > cosines[cell]) {
                cosines[cell] = cosine;
                cells[cell] = plot.values[i];
            }
        }
    }
    return cells;
}

void add_axes(int up, Drawing& drawing) {
    const auto axis = [&](int after_up) { return std::string(1, "xyz"[(up + after_up) % 3]); };
    const std::array meridians{"-180", "-90", "0", "90", "180"};
    const std::array toward{'-' + axis(1), '-' + axis(2), '+' + axis(1), '+' + axis(2),
                            '-' + axis(1)};
    const std::array parallels{"90", "45", "0", "-45", "-90"};
    const int bottom = map_top + map_height;
    for (int i = 0; i < 5; ++i) {
        const int x = map_left + i * map_width / 4;
        const int y = map_top + i * map_height / 4;
        drawing.boxes.push_back({x - 1, bottom, 2, 6});
        drawing.boxes.push_back({map_left - 6, y - 1, 6, 2});
        drawing.labels.push_back({x, bottom + 20,
                                  std::string(meridians[i]) + " (" + toward[i] + ')',
                                  Drawing::Anchor::middle});
        drawing.labels.push_back({map_left - 10, y, parallels[i], Drawing::Anchor::end});
    }
    drawing.labels.push_back({map_left + map_width / 2, bottom + 48, "the sun's azimuth, degrees",
                              Drawing::Anchor::middle});
    drawing.labels.push_back({16, map_top - 24, "elevation toward +" + axis(0) + ", degrees"});
}

} // namespace

Drawing draw(const Plot& plot) {
    Drawing drawing{.width = map_left + map_width + 168, .height = map_top + map_height + 72};
    auto [low, high] = std::ranges::minmax(plot.values);
    if (high - low <= 1e-3 * high) { // The labels could not tell such values apart.
        low = 0.0;
    }
    const ColourScale scale{low, high};
    const std::vector<std::optional<double>> cells = nearest_values(plot);
    for (int cell = 0; cell < rows * columns; ++cell) {
        const Drawing::Colour colour =
            cells[cell] ? scale(*cells[cell]) : Drawing::Colour{225, 225, 225};
        if (cell % columns > 0 && drawing.boxes.back().colour == colour) {
            drawing.boxes.back().width += cell_pixels;
        } else {
            drawing.boxes.push_back({map_left + cell % columns * cell_pixels,
                                     map_top + cell / columns * cell_pixels, cell_pixels,
                                     cell_pixels, colour});
        }
    }
    add_axes(plot.up, drawing);
    const int scale_left = map_left + map_width + 24;
    scale.draw(scale_left, map_top, map_height, drawing);
    drawing.labels.push_back({scale_left - 32, map_top - 24, "projected area"});
    drawing.labels.push_back({drawing.width / 2, 22, plot.title, Drawing::Anchor::middle});
    return drawing;
}

} // namespace sunlight
