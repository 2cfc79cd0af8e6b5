#include "mesh/source_reader.hpp"

#include "support/large_arrays.hpp"

#include <numeric>

namespace shadowvol::detail {
namespace {

/// Checks each index at its full width, and then narrows it.
template <class Unsigned>
void copy_indices(const MeshSource& source, std::vector<std::uint32_t>& corners) {
    const Indices indices = source.indices;
    const std::size_t vertices = source.positions.size();
    const auto* bytes = static_cast<const std::byte*>(indices.data());
    for (std::size_t triangle = 0; triangle < corners.size() / 3; ++triangle) {
        for (std::size_t corner = 0; corner < 3; ++corner) {
            Unsigned index = 0; // Copied, because `long` and `long long` may not alias.
            std::memcpy(&index, bytes + indices.offset(triangle, corner) * sizeof index,
                        sizeof index);
            const std::size_t i = 3 * triangle + corner;
            if (const auto value = static_cast<std::make_signed_t<Unsigned>>(index);
                value < 0 && indices.is_signed()) {
                reject("indices[", i, "] is ", value, ": count vertices from 0");
            }
            if (index >= vertices) {
                reject("indices[", i, "] is ", index, ": keep it below the vertex count, ",
                       vertices);
            }
            corners[i] = static_cast<std::uint32_t>(index);
        }
    }
}

} // namespace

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
    const std::size_t scalar_bytes = positions.is_double() ? sizeof(double) : sizeof(float);
    const std::size_t vertex_bytes = 3 * scalar_bytes;
    const bool in_columns = positions.axis_stride() != scalar_bytes;
    if (positions.stride() < vertex_bytes && !in_columns) {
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
        copy_indices<std::uint16_t>(source, corners);
    } else if (indices.width() == sizeof(std::uint32_t)) {
        copy_indices<std::uint32_t>(source, corners);
    } else {
        copy_indices<std::uint64_t>(source, corners);
    }
    return corners;
}

} // namespace shadowvol::detail
