#include "mesh/build_steps.hpp"
#include "support/large_arrays.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail {
namespace {

/// The mean number of triangles over each face of the bounds, with a margin for unevenness.
std::size_t estimate_layers(const Eigen::Vector3d& projected_area, const MeshData& mesh) {
    constexpr double margin = 4.0;
    const Eigen::Vector3d size = mesh.rest.bounds.sizes().cast<double>();
    double mean = 2.0;
    for (int axis = 0; axis < 3; ++axis) {
        const double face = size[(axis + 1) % 3] * size[(axis + 2) % 3];
        mean = face > 0.0 ? std::max(mean, projected_area[axis] / face) : mean;
    }
    return static_cast<std::size_t>(
        std::min(std::round(margin * mean), static_cast<double>(mesh.triangle_count())));
}

/// Scales a plane with a unit normal so that its offset is `offset` or its negative.
Eigen::Vector4f with_offset(const Eigen::Vector3d& normal, double distance, float offset) {
    // A plane through the centre is moved by 2^-46 of the mesh's size. That keeps the normal short
    // enough for the furthest light.
    const double least = 0x1p-26 * offset;
    const bool positive = distance > least;
    // Erring to one side leaves a light that is exactly in the plane unlit.
    const double nudge = positive ? 1.0 + 0x1p-23 : 1.0 - 0x1p-23;
    const Eigen::Vector3f scaled =
        (normal * (nudge * offset / std::max(std::abs(distance), least))).cast<float>();
    return {scaled.x(), scaled.y(), scaled.z(), positive ? offset : -offset};
}

} // namespace

void compute_planes(std::span<const std::uint32_t> mates, MeshData& mesh) {
    Shape& shape = mesh.rest;
    const auto count = static_cast<std::uint32_t>(mesh.triangle_count());
    resize_large(shape.planes, divide_up(count, facing_word_bits) * (facing_word_bits / lanes));
    const auto point = [&](std::uint32_t half_edge) -> Eigen::Vector3d {
        return shape.points[mesh.triangles[half_edge]].cast<double>();
    };

    const Eigen::Vector3d centre = shape.bounds.center().cast<double>();
    mesh.plane_offset =
        std::max(0x1p-20F * shape.bounds.sizes().maxCoeff(), std::numeric_limits<float>::min());
    Eigen::Vector3d projected_area = Eigen::Vector3d::Zero();
    std::vector<std::uint32_t> slivers;
    for (std::uint32_t t = 0; t < count; ++t) {
        check_cancelled_at(t);
        const Eigen::Vector3d a = point(3 * t);
        const Eigen::Vector3d area = 0.5 * (point(3 * t + 1) - a).cross(point(3 * t + 2) - a);
        projected_area += area.cwiseAbs();
        const double length = area.norm();
        if (length == 0.0) {
            slivers.push_back(t);
        }
        const Eigen::Vector3d normal = area * (length == 0.0 ? 0.0 : 1.0 / length);
        set_plane(shape.planes[t / lanes], t % lanes,
                  with_offset(normal, normal.dot(centre - a), mesh.plane_offset));
    }
    mesh.report.layers = estimate_layers(projected_area, mesh);

    // A triangle with no area may face either way. Following the neighbour on its longest edge
    // keeps it from extruding three sides that only cancel.
    for (const std::uint32_t t : slivers) {
        double longest = 0.0;
        for (std::uint32_t half_edge = 3 * t; half_edge < 3 * t + 3; ++half_edge) {
            const double length = (point(half_edge) - point(next_corner(half_edge))).norm();
            if (mates[half_edge] != no_mate && length > longest) {
                longest = length;
                set_plane(shape.planes[t / lanes], t % lanes,
                          plane_of(shape, mates[half_edge] / 3));
            }
        }
    }
}

} // namespace shadowvol::detail
