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

[[noreturn]] void reject_position(std::size_t vertex, const Eigen::Vector3d& position);

/// `Scalar` is that of the positions.
template <class Scalar>
Eigen::Vector3d position_at(const Positions& positions, std::size_t vertex) {
    const std::byte* bytes =
        static_cast<const std::byte*>(positions.data()) + vertex * positions.stride();
    std::array<Scalar, 3> xyz{}; // Copied, because a stride need not keep alignment.
    for (std::size_t axis = 0; axis < 3; ++axis) {
        std::memcpy(&xyz[axis], bytes + axis * positions.axis_stride(), sizeof(Scalar));
    }
    return {xyz[0], xyz[1], xyz[2]};
}

/// Calls visit(vertex, position) in order, for each vertex that has a point in `vertex_points`.
/// Throws at the first bad coordinate. The other vertices may hold anything.
template <class Visit>
void for_each_used_position(const Positions& positions,
                            std::span<const std::uint32_t> vertex_points, Visit&& visit) {
    const auto read = [&]<class Scalar>(Scalar) {
        const Positions view = positions; // A copy, which the visitor's stores cannot alias.
        for (std::size_t vertex = 0; vertex < view.size(); ++vertex) {
            if (vertex_points[vertex] == EdgeSet::no_point) {
                continue;
            }
            const Eigen::Vector3d position = position_at<Scalar>(view, vertex);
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
