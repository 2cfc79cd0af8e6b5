#include "shading/barycentrics.hpp"

#include "frame/frame_data.hpp"
#include "support/large_arrays.hpp"

namespace shadowvol::detail::shading {
namespace {

/// The points of each source triangle that was kept, in the source's order of corners.
struct SourcePoints {
    explicit SourcePoints(const MeshData* mesh)
        : points(large_array<std::uint32_t>(3 * std::size_t{mesh->source_triangle_count})) {
        for (std::size_t t = 0; t < mesh->triangle_count(); ++t) {
            for (std::size_t c = 0; c < 3; ++c) {
                points[3 * std::size_t{mesh->source_triangles[t]} + mesh->source_corner(t, c)] =
                    mesh->triangles[3 * t + c];
            }
        }
    }

    [[nodiscard]] std::size_t bytes() const { return std::span(points).size_bytes(); }

    std::vector<std::uint32_t> points;
};

/// The rows take a pixel's (x, y, 1) to its three weights, times a common factor. They come from
/// the pixel's ray alone, so the rounding of its depth plays no part (Olano and Greer, 1997).
Eigen::Matrix3d edge_functions(const FrameMesh& mesh, const Eigen::Matrix4d& screen_from_points,
                               std::size_t triangle) {
    const MeshData& data = Access::data(mesh.edge_set);
    const std::uint32_t* points = &data.rest.cache.get<SourcePoints>(&data).points[3 * triangle];
    std::array<Eigen::Vector3d, 3> corners;
    for (std::size_t c = 0; c < 3; ++c) {
        const Eigen::Vector4d corner =
            screen_from_points * mesh.points[points[c]].cast<double>().homogeneous();
        corners[c] = {corner.x(), corner.y(), corner.w()};
    }
    Eigen::Matrix3d rows;
    for (int c = 0; c < 3; ++c) {
        rows.row(c) = corners[(c + 1) % 3].cross(corners[(c + 2) % 3]);
    }
    return rows;
}

} // namespace

void find_barycentrics(const Frame& frame, const sensing::Camera& camera,
                       const sensing::SurfaceImages& images, Team& team, std::span<float> weights) {
    const auto columns = static_cast<std::size_t>(2.0 * camera.half_size.x());
    team.run_apart(images.depth.size() / columns, [&](std::size_t row, std::size_t) {
        std::uint32_t slot = Sensor::no_surface;
        std::uint32_t triangle = Sensor::no_surface;
        const FrameMesh* mesh = nullptr;
        Eigen::Matrix4d screen_from_points = Eigen::Matrix4d::Zero();
        Eigen::Matrix3d edges = Eigen::Matrix3d::Zero();
        for (std::size_t column = 0; column < columns; ++column) {
            const std::size_t pixel = row * columns + column;
            Eigen::Map<Eigen::Vector2f> result(&weights[2 * pixel]);
            result.setZero();
            if (images.occluders[pixel] == Sensor::no_surface) {
                continue;
            }
            if (std::exchange(slot, images.occluders[pixel]) != images.occluders[pixel]) {
                const Occluder& occluder = *FrameAccess::data(frame).scene.occluders.in_slot(slot);
                mesh = &frame.mesh(occluder.mesh);
                screen_from_points =
                    camera.screen_from_eye *
                    model_view(*camera.view, occluder.pose, mesh->edge_set.origin());
                triangle = Sensor::no_surface;
            }
            if (std::exchange(triangle, images.triangles[pixel]) != images.triangles[pixel]) {
                edges = edge_functions(*mesh, screen_from_points, triangle);
            }
            const Eigen::Vector2d centre(static_cast<double>(column) + 0.5,
                                         static_cast<double>(row) + 0.5);
            const Eigen::Vector3d raw = edges * (centre - camera.half_size).homogeneous();
            // A pixel on an edge may be just outside it.
            const Eigen::Vector3d inside = (raw * std::copysign(1.0, raw.sum())).cwiseMax(0.0);
            if (inside.sum() > 0.0) {
                result = (inside.tail<2>() / inside.sum()).cast<float>();
            }
        }
    });
}

} // namespace shadowvol::detail::shading
