#include "sunlight/ply_output.hpp"

#include <charconv>
#include <cstring>
#include <fstream>

namespace sunlight {
namespace {

/// With the fewest digits that read back as the same number.
template <class Number>
void put_number(std::ostream& file, Number number, char end = ' ') {
    std::array<char, 32> digits{};
    char* last = std::to_chars(digits.data(), &digits.back(), number).ptr;
    *last = end;
    file.write(digits.data(), last + 1 - digits.data());
}

void put_values(std::ostream& file, const Values& values, std::size_t row) {
    for (const Values::Column& column : values.columns) {
        put_number(file, static_cast<float>(column.numbers[row]),
                   &column == &values.columns.back() ? '\n' : ' ');
    }
}

void put_vertex(std::ostream& file, const double* position, const Values& values, std::size_t row) {
    for (const double coordinate : std::span(position, 3)) {
        put_number(file, coordinate);
    }
    // A viewer has one colour for both sides.
    for (const int channel :
         values.scale(std::max(values.shown(row, false), values.shown(row, true)))) {
        put_number(file, channel);
    }
    put_values(file, values, row);
}

} // namespace

void write_ply(const std::string& path, const Survey& survey, const Values& values) {
    const std::size_t rows = values.columns[0].numbers.size();
    std::string properties;
    for (const Values::Column& column : values.columns) {
        properties += "property float " + column.name + '\n';
    }
    std::ofstream file(path, std::ios::binary);
    // Some viewers read values only from vertices, so each triangle has three of its own.
    file << "ply\nformat ascii 1.0\nelement vertex " << (values.of_points ? rows : 3 * rows)
         << "\nproperty double x\nproperty double y\nproperty double z\n"
         << "property uchar red\nproperty uchar green\nproperty uchar blue\n"
         << properties;
    if (values.of_points) {
        file << "end_header\n";
        for (std::size_t point = 0; point < rows; ++point) {
            put_vertex(file, survey.points().vectors[point].data(), values, point);
        }
    } else {
        file << "element face " << rows << "\nproperty list uchar int vertex_indices\n"
             << properties << "end_header\n";
        std::size_t row = 0;
        for (const demo::Model::Instance& instance : survey.model().instances) {
            const demo::Mesh& mesh = survey.model().meshes[instance.mesh];
            // A mirroring pose keeps the front the front, so the winding must turn.
            const bool mirrored = instance.pose.linear().determinant() < 0.0;
            for (std::size_t t = 0; t < mesh.triangles(); ++t, ++row) {
                for (std::size_t corner = 0; corner < 3; ++corner) {
                    const std::uint32_t point =
                        mesh.indices[3 * t + (mirrored ? 2 - corner : corner)];
                    const sv::Vector3d position = instance.pose * mesh.points[point];
                    put_vertex(file, position.data(), values, row);
                }
            }
        }
        for (row = 0; row < rows; ++row) {
            for (const std::size_t number : {std::size_t{3}, 3 * row, 3 * row + 1, 3 * row + 2}) {
                put_number(file, number);
            }
            put_values(file, values, row);
        }
    }
    file.close();
    if (!file) {
        throw std::runtime_error(path + ": cannot write it: " + std::strerror(errno));
    }
}

} // namespace sunlight
