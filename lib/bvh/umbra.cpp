#include "bvh/umbra.hpp"

#include "mesh/mesh_data.hpp"

#include <algorithm>

namespace shadowvol::detail {
namespace {

/// A triangle whose area is a smaller share of its sides' square has too uncertain a plane.
constexpr double sliver = 1e-4;
/// Likewise if the light's nearest part is lower over it than this, in radians.
constexpr double edge_on = 1e-3;

} // namespace

const LargeTriangles& LargeTriangles::of(const EdgeSet& edge_set) {
    const MeshData& mesh = Access::data(edge_set);
    return mesh.rest.cache.get<LargeTriangles>(&mesh);
}

LargeTriangles::LargeTriangles(const MeshData* mesh) {
    std::vector<LargeTriangle> all(mesh->triangle_count());
    if (all.empty()) {
        return;
    }
    for (std::uint32_t t = 0; t < all.size(); ++t) {
        const auto at = [&](std::size_t c) {
            return mesh->rest.points[mesh->triangles[3 * std::size_t{t} + c]].cast<double>();
        };
        all[t] = {t, 0.5 * (at(1) - at(0)).cross(at(2) - at(0)).norm()};
        mean_area += all[t].area / static_cast<double>(all.size());
    }
    const auto rank = [](const LargeTriangle& t) { return std::pair(-t.area, t.number); };
    const std::ptrdiff_t count = std::ssize(all);
    std::ranges::nth_element(all, all.begin() + count / 2, {}, rank);
    median_area = all[count / 2].area;
    const auto end = all.begin() + std::min({count, 32 + count / 32, std::ptrdiff_t{2048}});
    std::ranges::partial_sort(all, end, {}, rank);
    largest_first.assign(all.begin(), end);
}

std::optional<Umbra> Umbra::of(const std::array<Eigen::Vector3d, 3>& corners,
                               const Eigen::Vector4d& light, double blur) {
    const auto to_light = [&](int c) -> Eigen::Vector3d {
        return light.head<3>() - light.w() * corners[c];
    };
    const Eigen::Vector3d first = corners[1] - corners[0];
    const Eigen::Vector3d second = corners[2] - corners[0];
    const Eigen::Vector3d across = first.cross(second);
    const double area = across.norm();
    const double sides = first.norm() + second.norm();
    const double height = across.dot(to_light(0)) / area;
    const double distance = to_light(0).norm() + light.w() * sides;
    if (!(area > sliver * sides * sides && std::abs(height) > blur + edge_on * distance)) {
        return std::nullopt;
    }

    Umbra umbra{.planes = {}, .size = area * std::abs(height) / distance};
    const auto set_plane = [&](int row, const Eigen::Vector3d& normal, const Eigen::Vector3d& on) {
        umbra.planes.row(row) << normal.x(), normal.y(), normal.z(), -normal.dot(on);
    };
    const double side = height > 0.0 ? 1.0 : -1.0;
    set_plane(3, (-side / area) * across, corners[0]);
    for (int c = 0; c < 3; ++c) {
        const Eigen::Vector3d along = side * (corners[(c + 1) % 3] - corners[c]).normalized();
        const Eigen::Vector3d inward = to_light(c).cross(along);
        // The plane leans in, until it touches the far side of the light.
        const double away = inward.norm();
        const double sine = blur / away;
        set_plane(c, (std::sqrt(1.0 - sine * sine) * inward + sine * along.cross(inward)) / away,
                  corners[c]);
    }
    return umbra;
}

} // namespace shadowvol::detail
