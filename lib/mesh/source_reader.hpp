#pragma once

#include "support/fail.hpp"

#include <shadowvol/edge_set.hpp>

#include <cstring>
#include <vector>

namespace shadowvol::detail {

/// Checks a view's pointer, stride and size, without reading through it.
void check_positions(const Positions& positions);

/// Checks the source's counts and indices, and returns the vertex at each triangle corner.
std::vector<std::uint32_t> read_corners(const MeshSource& source);

/// Whether positions were floats at some time: most of a sample are still within a file's six
/// decimals of one. Readers of float formats often hand on doubles.
bool were_floats(const Positions& positions, std::span<const std::uint32_t> vertex_points);

[[noreturn]] void reject_position(std::size_t vertex, const Eigen::Vector3d& position);

/// Calls visit(vertex, position) in order, for each vertex that has a point in `vertex_points`.
/// Throws at the first bad coordinate. The other vertices may hold anything.
template <class Visit>
void for_each_used_position(const Positions& positions,
                            std::span<const std::uint32_t> vertex_points, Visit&& visit) {
    const std::size_t stride = positions.stride();
    const std::size_t axis_stride = positions.axis_stride();
    const auto read = [&]<class Scalar>(Scalar) {
        const auto* bytes = static_cast<const std::byte*>(positions.data());
        for (std::size_t vertex = 0; vertex < positions.size(); ++vertex) {
            if (vertex_points[vertex] == EdgeSet::no_point) {
                continue;
            }
            std::array<Scalar, 3> xyz{}; // Copied, because a stride need not keep alignment.
            for (std::size_t axis = 0; axis < 3; ++axis) {
                std::memcpy(&xyz[axis], bytes + vertex * stride + axis * axis_stride,
                            sizeof(Scalar));
            }
            const Eigen::Vector3d position(xyz[0], xyz[1], xyz[2]);
            if (!(position.cwiseAbs().array() <= max_coordinate).all()) {
                reject_position(vertex, position);
            }
            visit(vertex, position);
        }
    };
    if (positions.is_double()) {
        read(double{});
    } else {
        read(float{});
    }
}

} // namespace shadowvol::detail
