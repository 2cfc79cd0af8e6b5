#pragma once

#include "sunlight/colour_scale.hpp"
#include "sunlight/survey.hpp"

namespace sunlight {

/// What a picture or a PLY file shows: numbers for each triangle, or for each point.
struct Values {
    struct Column {
        std::string name;
        std::vector<double> numbers;
    };

    /// It is coloured by the sum if there is one, and else by the sky view.
    explicit Values(const Summary& summary);

    /// Of a point, or of one side of a triangle.
    [[nodiscard]] double shown(std::size_t row, bool back) const {
        return columns[back && !of_points ? 1 : 0].numbers[row];
    }

    bool of_points;
    /// The first is what is shown, or for triangles the first two: the front and the back.
    std::vector<Column> columns;
    std::string caption; ///< Of what is shown.
    ColourScale scale;
};

} // namespace sunlight
