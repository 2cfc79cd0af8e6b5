#include "hard_shadows/shadow_method.hpp"

#include "mesh/mesh_data.hpp"

#include <numbers>

namespace shadowvol::detail::sensing {
namespace {

// These were fitted to the time of each method, on meshes from 4,000 to a million triangles.
// Near a threshold the methods take about as long, so none needs to be exact.

/// Setting up a volume or a grid takes as long as this many rays.
constexpr std::size_t rays_per_set_up = 48;
/// Finding and counting this many sides takes as long as one ray.
constexpr std::size_t sides_per_ray = 5;
/// The same in a mesh of more than `cached_triangles`, where each side is a cache miss.
constexpr std::size_t uncached_sides_per_ray = 3;
constexpr std::size_t cached_triangles = 200'000;
/// Passing a mesh over a grid takes as long as this many rays, times the root of its triangles.
constexpr std::size_t rays_per_root = 6;
/// Triangles and counting break even at sides^2 / triangles tiles, divided by this.
constexpr std::size_t overdraw_scale = 32;

/// The number of sides in a mesh's silhouette, averaged over all directions. An edge between two
/// faces is a side for the share of directions that is their angle over pi (McGuire, "Observations
/// on Silhouette Sizes", 2004). It is kept in the cache of the mesh at rest.
struct MeanSilhouette {
    explicit MeanSilhouette(const MeshData* mesh) {
        constexpr std::size_t most_samples = 4096; // Enough for an error of some percent.
        const std::size_t stride = mesh->link_sides.size() / most_samples | 1U;
        double sum = 0.0;
        for (const Section& section : mesh->deformed_sections) {
            if (section.kind == EdgeKind::border) {
                sum += section.count;
                continue;
            }
            for (std::size_t i = 0; i < section.count; i += stride) {
                const double share = share_of_directions(*mesh, section.first + i);
                sum += static_cast<double>(std::min(stride, section.count - i)) *
                       (section.kind == EdgeKind::twisted ? 1.0 - share : share);
            }
        }
        sides = static_cast<std::size_t>(sum);
    }

    /// Those from which an edge's two faces face different ways.
    static double share_of_directions(const MeshData& mesh, std::size_t link) {
        const auto normal = [&](std::size_t triangle) -> Eigen::Vector3d {
            return plane_of(mesh.rest, triangle).head<3>().cast<double>().normalized();
        };
        const double sine = 0.5 * (normal(mesh.link_sides[link] >> side_triangle_shift) -
                                   normal(mesh.link_others[link]))
                                      .norm();
        // 2 asin(sine) / pi to a few percent. Libraries differ in how they round asin().
        constexpr double slope = 2.0 * std::numbers::inv_pi;
        const double cube = sine * sine * sine;
        return sine < 1.0 ? slope * sine + (1.0 - slope) * cube * cube : 1.0;
    }

    std::size_t sides;
};

std::size_t mean_sides(const FrameMesh& mesh) {
    const MeshData& data = Access::data(mesh.edge_set);
    return data.rest.cache.get<MeanSilhouette>(&data).sides;
}

} // namespace

MethodCosts::MethodCosts(const FrameMesh& mesh) : MethodCosts(mesh, mean_sides(mesh)) {}

MethodCosts::MethodCosts(const FrameMesh& mesh, std::size_t sides) {
    const std::size_t triangles = mesh.edge_set.triangles().size() / 3;
    // Counting costs by the side, and triangles by the tile. The larger the share of a mesh's edges
    // that are sides, the more of it hides behind the rest and is never visited. Loose triangles
    // are all sides.
    least_counted_tiles_ =
        sides >= triangles ? sides : sides * sides / (overdraw_scale * triangles);
    // Triangles win once enough rays would meet each leaf, whose number grows as the square root.
    const auto root = static_cast<std::size_t>(std::sqrt(static_cast<double>(triangles)));
    const std::size_t each = triangles > cached_triangles ? uncached_sides_per_ray : sides_per_ray;
    rays_for_sides_ = rays_per_set_up + sides / each;
    rays_for_triangles_ = std::min(rays_for_sides_, rays_per_set_up + rays_per_root * root);
}

} // namespace shadowvol::detail::sensing
