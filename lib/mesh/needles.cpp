// The sides of a needle's volume should all but cancel. A rasteriser rounds each one's depth in its
// own way, which darkens a thousand times more pixels than the needle does.

#include "mesh/build_steps.hpp"

#include <algorithm>

namespace shadowvol::detail {
namespace {

/// Whether a triangle is narrower than two roundings of its length to a float.
bool is_needle(const Eigen::Vector3d& ab, const Eigen::Vector3d& ac) {
    const double longest = std::max({ab.squaredNorm(), ac.squaredNorm(), (ac - ab).squaredNorm()});
    return ab.cross(ac).norm() <= 0x1p-22 * longest;
}

} // namespace

void drop_lone_needles(Topology& topology, MeshData& mesh) {
    // A pose may stretch a flat mesh, so a needle must also be one when the bounds are a cube.
    const Eigen::Array3d size = mesh.rest.bounds.sizes().cast<double>().array().max(1e-300);
    std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
    for (std::size_t t = 0; t < topology.flags.size(); ++t) {
        const auto mates = std::span(topology.mates).subspan(3 * t, 3);
        if (topology.flags[t] != 0 || std::count(mates.begin(), mates.end(), no_mate) < 3) {
            continue;
        }
        const auto corners = std::span(topology.corners).subspan(3 * t, 3);
        const Eigen::Vector3d a = mesh.rest.points[corners[0]].cast<double>();
        const Eigen::Vector3d ab = mesh.rest.points[corners[1]].cast<double>() - a;
        const Eigen::Vector3d ac = mesh.rest.points[corners[2]].cast<double>() - a;
        if (is_needle(ab, ac) && is_needle(ab.array() / size, ac.array() / size)) {
            topology.flags[t] |= dropped;
            ++mesh.report.degenerate_triangles;
            for (std::size_t i = 0; i < 3; ++i) {
                edges.emplace_back(std::minmax(corners[i], corners[(i + 1) % 3]));
            }
        }
    }
    std::sort(edges.begin(), edges.end());
    std::erase_if(mesh.report.border_edges, [&](const Segment& edge) {
        return std::binary_search(edges.begin(), edges.end(), std::pair(edge.a, edge.b));
    });
}

} // namespace shadowvol::detail
