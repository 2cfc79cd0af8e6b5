#include "mesh/attributes.hpp"

#include "mesh/source_reader.hpp"
#include "support/cancel.hpp"
#include "support/large_arrays.hpp"

namespace shadowvol::detail {
namespace {

/// The sine of 20 degrees. A mesh coarser than that looks faceted anyway, and fading its light
/// sooner would darken faces that are well lit.
constexpr float most_bend = 0.35F;

/// Copies `each` numbers for every vertex, with room for a kernel to load four at the last.
std::vector<float> read_numbers(const char* field, std::span<const float> numbers, std::size_t each,
                                std::size_t vertices) {
    if (numbers.empty()) {
        return {};
    }
    if (numbers.size() != each * vertices) {
        reject(field, " holds ", numbers.size(), " numbers: give ", each, " for each of the ",
               vertices, " vertices, or none");
    }
    const auto bad = std::ranges::find_if(
        numbers, [](float number) { return !(std::abs(number) <= max_coordinate); });
    if (bad != numbers.end()) {
        reject(field, " has ", *bad, " for vertex ",
               static_cast<std::size_t>(bad - numbers.begin()) / each, ": give finite numbers");
    }
    auto copy = large_array<float>(numbers.size() + 4 - each);
    std::ranges::copy(numbers, copy.begin());
    return copy;
}

void place_vertices(const MeshData& mesh, const Positions& normals, Shape& shape) {
    const std::size_t count = mesh.vertex_points.size();
    if (normals.size() != 0 && normals.size() != count) {
        reject("normals holds ", normals.size(), ": give one for each of the ", count,
               " vertices, or none");
    }
    resize_large(shape.vertices, count);
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint32_t point = mesh.vertex_points[i];
        shape.vertices[i] = {};
        if (point != EdgeSet::no_point) {
            shape.vertices[i].point = shape.points[point];
        }
    }
    shape.smooth = normals.size() != 0;
    try {
        check_positions(normals);
        for_each_used_position(normals, mesh.vertex_points,
                               [&](std::size_t i, const Eigen::Vector3d& normal) {
                                   shape.vertices[i].normal = normal.normalized().cast<float>();
                               });
    } catch (const Error& error) {
        // The reader's messages start with the name of its usual field.
        const std::string_view message = error.what();
        fail(error.code(), "normals", message.substr(std::string_view("positions").size()));
    }
}

/// Finds ShadedVertex::bend by point, so that it has no step where vertices were welded.
void find_bends(MeshData& mesh) {
    std::vector<ShadedVertex>& vertices = mesh.rest.vertices;
    auto bends = large_array<float>(mesh.rest.points.size());
    for (std::size_t t = 0; t < mesh.triangle_count(); ++t) {
        check_cancelled_at(t);
        const std::uint32_t* corners =
            &mesh.source_corners[3 * std::size_t{mesh.source_triangles[t]}];
        const auto edge = [&](std::size_t c) -> Eigen::Vector3d {
            return (vertices[corners[c]].point - vertices[corners[0]].point).cast<double>();
        };
        const Eigen::Vector3f face = edge(1).cross(edge(2)).normalized().cast<float>();
        for (const std::uint32_t vertex : std::span(corners, 3)) {
            float& bend = bends[mesh.vertex_points[vertex]];
            bend = std::max(bend, face.cross(vertices[vertex].normal).norm());
        }
    }
    for (std::size_t i = 0; i < vertices.size(); ++i) {
        if (mesh.vertex_points[i] != EdgeSet::no_point) {
            vertices[i].bend = std::min(bends[mesh.vertex_points[i]], most_bend);
        }
    }
}

} // namespace

void read_attributes(const MeshSource& source, MeshData& mesh) {
    if (source.normals.size() == 0 && source.texcoords.empty() && source.colours.empty()) {
        return;
    }
    mesh.texcoords = read_numbers("texcoords", source.texcoords, 2, source.positions.size());
    mesh.colours = read_numbers("colours", source.colours, 4, source.positions.size());
    place_vertices(mesh, source.normals, mesh.rest);
    const std::vector<std::uint32_t> corners = read_corners(source);
    resize_large(mesh.source_corners, corners.size() + 1);
    std::ranges::copy(corners, mesh.source_corners.begin());
    if (mesh.rest.smooth) {
        find_bends(mesh);
    }
}

void deform_attributes(const MeshData& mesh, const Positions& normals, Shape& shape) {
    if (normals.size() != 0 && !mesh.rest.smooth) {
        reject("normals holds ", normals.size(),
               ", but the mesh was built with none: give MeshSource.normals too");
    }
    if (!mesh.source_corners.empty()) {
        place_vertices(mesh, normals, shape);
        for (std::size_t i = 0; i < shape.vertices.size(); ++i) {
            shape.vertices[i].bend = mesh.rest.vertices[i].bend;
        }
    }
}

} // namespace shadowvol::detail
