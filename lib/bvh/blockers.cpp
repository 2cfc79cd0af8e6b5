#include "bvh/blockers.hpp"

#include "mesh/mesh_data.hpp"

#include <numeric>

namespace shadowvol::detail {
namespace {

constexpr std::ptrdiff_t most_large_triangles = 64;

const Vector3f& corner_of(const MeshData& mesh, std::size_t triangle, std::size_t corner) {
    return mesh.rest.points[mesh.triangles[3 * triangle + corner]];
}

/// Its length is twice the area.
Eigen::Vector3d normal_of(const MeshData& mesh, std::size_t triangle) {
    const auto at = [&](std::size_t c) { return corner_of(mesh, triangle, c).cast<double>(); };
    return (at(1) - at(0)).cross(at(2) - at(0));
}

/// Returns false unless an edge lies in one of the four sides of the mesh's bounds.
bool add_border(const Eigen::AlignedBox3f& bounds, const Vector3f& from, const Vector3f& to,
                Relief& relief) {
    for (int side = 0; side < 4; ++side) {
        const int axis = (relief.up + 1 + side / 2) % 3;
        const float level = side % 2 == 0 ? bounds.min()[axis] : bounds.max()[axis];
        if (from[axis] == level && to[axis] == level) {
            relief.low[side] = std::min({relief.low[side], from[relief.up], to[relief.up]});
            relief.high[side] = std::max({relief.high[side], from[relief.up], to[relief.up]});
            return true;
        }
    }
    return false;
}

/// If all triangles wind one way as seen along `up`, and none ends within the bounds, they cover
/// the bounds without a gap or an overhang.
bool is_relief(const MeshData& mesh, Relief& relief) {
    for (const Section& section : mesh.deformed_sections) {
        if (section.kind == EdgeKind::closed || section.kind == EdgeKind::twisted) {
            return false;
        }
        for (std::size_t i = 0; i < section.count && section.kind == EdgeKind::border; ++i) {
            if (!add_border(mesh.rest.bounds, corner_of(mesh, section.first + i, section.corner),
                            corner_of(mesh, section.first + i, (section.corner + 1) % 3), relief)) {
                return false;
            }
        }
    }
    double steepest = 0.0;
    for (std::size_t t = 0; t < mesh.triangle_count(); ++t) {
        const Eigen::Vector3d normal = normal_of(mesh, t);
        if (!(normal[relief.up] * normal_of(mesh, 0)[relief.up] > 0.0)) {
            return false;
        }
        steepest = std::max(steepest, (normal / normal[relief.up]).squaredNorm() - 1.0);
    }
    relief.slope = static_cast<float>(1.001 * std::sqrt(steepest));
    return true;
}

} // namespace

std::vector<std::uint32_t> large_triangles(const MeshData& mesh) {
    std::vector<double> areas(mesh.triangle_count());
    for (std::size_t t = 0; t < areas.size(); ++t) {
        areas[t] = normal_of(mesh, t).norm();
    }
    const double total = std::accumulate(areas.begin(), areas.end(), 0.0);
    std::vector<std::uint32_t> large;
    for (std::uint32_t t = 0; t < areas.size(); ++t) {
        if (areas[t] * static_cast<double>(areas.size()) > lanes * total) {
            large.push_back(t);
        }
    }
    const auto end = large.begin() + std::min(std::ssize(large), most_large_triangles);
    std::ranges::partial_sort(large, end, {}, [&](auto t) { return std::pair(-areas[t], t); });
    return {large.begin(), end};
}

Relief relief_of(const MeshData& mesh) {
    for (int up = 0; up < 3; ++up) {
        Relief relief{.up = up, .slope = 0.0F, .low = {}, .high = {}};
        std::ranges::fill(relief.low, mesh.rest.bounds.max()[up]);
        std::ranges::fill(relief.high, mesh.rest.bounds.min()[up]);
        if (is_relief(mesh, relief)) {
            return relief;
        }
    }
    return {};
}

} // namespace shadowvol::detail
