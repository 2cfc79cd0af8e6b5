#include "mesh/source_reader.hpp"

#include "support/large_arrays.hpp"

#include <algorithm>
#include <numeric>

namespace shadowvol::detail {

std::size_t whole_vertices(std::size_t coordinates) {
    if (coordinates % 3 != 0) {
        reject("positions holds ", coordinates, " numbers: give three for each vertex");
    }
    return coordinates / 3;
}

void check_positions(const Positions& positions) {
    if (positions.size() > max_vertices) {
        fail(ErrorCode::limit_exceeded, "positions holds ", positions.size(),
             " vertices, over the limit of ", max_vertices, ": split the mesh");
    }
    const std::size_t vertex_bytes = 3 * (positions.is_double() ? sizeof(double) : sizeof(float));
    if (positions.stride() < vertex_bytes) {
        reject("positions.stride is ", positions.stride(), ": give it in bytes, at least ",
               vertex_bytes);
    }
    if (positions.data() == nullptr && positions.size() > 0) {
        reject("positions is null but counts ", positions.size(), " vertices: point it at them");
    }
}

void reject_position(std::size_t vertex, const Eigen::Vector3d& position) {
    const bool finite = position.allFinite();
    fail(finite ? ErrorCode::limit_exceeded : ErrorCode::invalid_argument, "positions[", vertex,
         "] is (", position.x(), ", ", position.y(), ", ", position.z(),
         "): give finite coordinates of magnitude at most ", max_coordinate);
}

std::vector<std::uint32_t> read_corners(const MeshSource& source) {
    const Indices& indices = source.indices;
    const bool indexed = indices.width() != 0;
    const std::size_t count = indexed ? indices.size() : source.positions.size();
    if (count / 3 > max_triangles) {
        fail(ErrorCode::limit_exceeded, "indices holds ", count / 3,
             " triangles, over the limit of ", max_triangles, ": split the mesh");
    }
    if (count % 3 != 0) {
        reject(indexed ? "indices" : "positions, with no indices,", " holds ", count,
               " corners: give three for each triangle");
    }
    if (indexed && indices.data() == nullptr && count > 0) {
        reject("indices is null but counts ", count, " corners: point it at them");
    }

    auto corners = large_array<std::uint32_t>(count);
    if (!indexed) {
        std::iota(corners.begin(), corners.end(), 0U);
    } else if (indices.width() == sizeof(std::uint16_t)) {
        std::copy_n(static_cast<const std::uint16_t*>(indices.data()), count, corners.begin());
    } else {
        std::copy_n(static_cast<const std::uint32_t*>(indices.data()), count, corners.begin());
    }
    for (std::size_t i = 0; i < count; ++i) {
        if (corners[i] >= source.positions.size()) {
            reject("indices[", i, "] is ", corners[i], ": keep it below the vertex count, ",
                   source.positions.size());
        }
    }
    return corners;
}

} // namespace shadowvol::detail
