#include "volume/deform.hpp"

#include "mesh/source_reader.hpp"
#include "support/float_mode.hpp"
#include "support/keys.hpp"

namespace shadowvol::detail {
namespace {

/// Welded vertices may drift by the weld distance, and by the rounding of the host's skinning.
void check_still_welded(const MeshData& mesh, std::size_t vertex, const Vector3f& position,
                        const Vector3f& point) {
    const double gap = (position - point).cast<double>().norm();
    const double rounding = 1e-6 * (point.cast<double>().norm() + mesh.origin.norm() +
                                    mesh.rest.bounds.diagonal().cast<double>().norm());
    if (gap > 2.0 * mesh.weld_distance + rounding) {
        reject("positions[", vertex, "] has moved ", gap, " from a vertex that it was welded to",
               ": build the edge set with MeshSource.weld = false");
    }
}

} // namespace

void read_deformation(const MeshData& mesh, const Positions& positions, Shape& shape) {
    const DefaultFloatMode float_mode;
    check_positions(positions);
    if (positions.size() != mesh.vertex_points.size()) {
        reject("positions holds ", positions.size(), " vertices: give the ",
               mesh.vertex_points.size(), " that the mesh was built with, or build a new edge set");
    }
    shape.points.resize(mesh.rest.points.size());
    shape.planes.resize(mesh.rest.planes.size());

    // Points are numbered in the order of their first vertices.
    std::uint32_t next = 0;
    Eigen::AlignedBox3f bounds;
    for_each_position(positions, [&](std::size_t vertex, const Eigen::Vector3d& given) {
        const std::uint32_t point = mesh.vertex_points[vertex];
        const Vector3f position = (given - mesh.origin).cast<float>();
        if (point == next) {
            shape.points[next++] = position;
            bounds.extend(position);
        } else if (point != EdgeSet::no_point && position != shape.points[point]) {
            check_still_welded(mesh, vertex, position, shape.points[point]);
        }
    });
    shape.bounds = bounds;
    shape.key = new_keys();
    shape.deformed = true;
    shape.planes_pending = true;
}

void compute_deformed_planes(const MeshData& mesh, const Kernels& kernels, WordRange words,
                             Shape& shape) {
    const Eigen::Vector3f centre = shape.bounds.center();
    const float size = std::max(shape.bounds.sizes().maxCoeff(), std::numeric_limits<float>::min());
    const PlaneSource source{.points = shape.points.data()->data(),
                             .triangles = mesh.triangles.data(),
                             .centre_x = centre.x(),
                             .centre_y = centre.y(),
                             .centre_z = centre.z(),
                             // A power of two, so that scaling rounds nothing.
                             .scale = std::ldexp(1.0F, -std::ilogb(size))};
    const std::size_t first = words.first * facing_word_bits;
    kernels.planes(source, first,
                   std::min(words.count * facing_word_bits, mesh.triangle_count() - first),
                   shape.planes.data());
}

} // namespace shadowvol::detail
