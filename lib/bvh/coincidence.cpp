#include "bvh/coincidence.hpp"

#include "mesh/mesh_data.hpp"
#include "support/cancel.hpp"
#include "support/rounding.hpp"

#include <numeric>

namespace shadowvol::detail {
namespace coincidence {

using Corners = std::array<Eigen::Vector3d, 3>;

/// Whether coordinates were rounded before we got them can only be guessed, so that is allowed for
/// up to this share of a mesh's size. In a world of tiny things, or at round coordinates far from
/// zero, faces that are really apart then stay so.
constexpr double most_guessed = 1e-5;
/// The same for six decimals, in coordinates that do have no more.
constexpr double most_shown = 1e-3;
/// A point may have been rounded, moved and rounded again.
constexpr double roundings = 2.0;
/// Patches whose areas differ by a smaller share are equal: rounding must not choose between them.
constexpr double equal_areas = 1e-4;

/// As much of a guess as something of this size is allowed.
Eigen::Vector3d limited(const Eigen::Vector3d& guess, double size, bool has_decimals) {
    return guess.cwiseMin(std::max(
        most_guessed * size, has_decimals ? std::min(decimal_rounding, most_shown * size) : 0.0));
}

Eigen::Vector3d normal_of(const Corners& corners) {
    return (corners[1] - corners[0]).cross(corners[2] - corners[0]);
}

Eigen::Vector3d reach_of(const Corners& corners) {
    return corners[0].cwiseAbs().cwiseMax(corners[1].cwiseAbs()).cwiseMax(corners[2].cwiseAbs());
}

Corners corners_of(const FrameMesh& mesh, std::size_t triangle) {
    const std::uint32_t* points = &mesh.edge_set.triangles()[3 * triangle];
    return {mesh.points[points[0]].cast<double>(), mesh.points[points[1]].cast<double>(),
            mesh.points[points[2]].cast<double>()};
}

/// Whether two triangles in one plane lie on opposite sides of the edge that they share.
bool are_unfolded(const Corners& a, const Corners& b) {
    const auto apex = [](const Corners& of, const Corners& other) {
        return std::ranges::find_if(of,
                                    [&](const Eigen::Vector3d& p) {
                                        return std::ranges::find(other, p) == other.end();
                                    }) -
               of.begin();
    };
    const std::size_t i = apex(a, b);
    const std::size_t j = apex(b, a);
    return i < 3 && j < 3 &&
           normal_of({a[(i + 1) % 3], a[(i + 2) % 3], b[j]}).dot(normal_of(a)) < 0.0;
}

/// Whether two triangles that share an edge lie in one plane, to within the rounding of their
/// points.
bool are_flush(const FrameMesh& mesh, const Corners& a, const Corners& b) {
    const bool a_is_larger = normal_of(a).squaredNorm() >= normal_of(b).squaredNorm();
    const Corners& large = a_is_larger ? a : b;
    const Corners& small = a_is_larger ? b : a;
    const Eigen::Vector3d normal = normal_of(large);
    const double error =
        normal.cwiseAbs().dot(point_error(mesh, reach_of(a).cwiseMax(reach_of(b))));
    return std::ranges::all_of(small, [&](const Eigen::Vector3d& point) {
        // The plane's own error grows with a point's barycentric coordinates.
        double leverage = 1.0;
        for (std::size_t c = 0; c < 3; ++c) {
            leverage += normal_of({point, large[c], large[(c + 1) % 3]}).norm() / normal.norm();
        }
        return std::abs(normal.dot(point - large[0])) <= leverage * error;
    });
}

/// Kept in a shape's cache.
struct Patches {
    explicit Patches(const FrameMesh* mesh) { rebuild(mesh); }

    void rebuild(const FrameMesh* mesh) {
        const MeshData& data = Access::data(mesh->edge_set);
        // A union-find forest.
        std::vector<std::uint32_t>& parents = first_sources;
        parents.resize(data.triangle_count());
        std::iota(parents.begin(), parents.end(), 0U);
        const auto root = [&](std::uint32_t t) {
            while (parents[t] != t) {
                t = parents[t] = parents[parents[t]];
            }
            return t;
        };
        for (std::size_t link = 0; link < data.link_sides.size(); ++link) {
            check_cancelled_at(link);
            const std::uint32_t a = data.link_sides[link] >> side_triangle_shift;
            const std::uint32_t b = data.link_others[link];
            const Corners ours = corners_of(*mesh, a);
            const Corners theirs = corners_of(*mesh, b);
            if (are_flush(*mesh, ours, theirs) && are_unfolded(ours, theirs)) {
                const std::uint32_t first = root(a);
                const std::uint32_t second = root(b);
                const bool earlier = data.source_triangles[first] < data.source_triangles[second];
                parents[earlier ? second : first] = earlier ? first : second;
            }
        }
        sums.assign(parents.size(), 0.0);
        for (std::uint32_t t = 0; t < parents.size(); ++t) {
            parents[t] = root(t);
            sums[parents[t]] += 0.5 * normal_of(corners_of(*mesh, t)).norm();
        }
        areas.resize(parents.size());
        for (std::size_t t = 0; t < parents.size(); ++t) {
            areas[t] = static_cast<float>(sums[parents[t]]);
            first_sources[t] = data.source_triangles[parents[t]];
        }
    }

    static const Patches& of(const FrameMesh& mesh) {
        return Access::shape(mesh.edge_set).cache.get<Patches>(&mesh);
    }

    [[nodiscard]] std::size_t bytes() const { return 16 * areas.size(); }

    std::vector<float> areas;
    std::vector<std::uint32_t> first_sources; ///< The patch's first triangle in the MeshSource.
    std::vector<double> sums;                 ///< Scratch space.
};

} // namespace coincidence

Eigen::Vector3d point_error(const FrameMesh& mesh, const Eigen::Vector3d& reach) {
    using namespace coincidence;
    const double size = mesh.bounds.sizes().cast<double>().norm();
    Eigen::Vector3d guessed = Eigen::Vector3d::Constant(decimal_rounding);
    const PastRounding& past = Access::shape(mesh.edge_set).past_rounding;
    if (past.to_floats) {
        guessed += float_rounding * mesh.edge_set.origin().cwiseAbs();
    }
    return roundings * float_rounding * reach + limited(guessed, size, past.to_decimals);
}

Eigen::Vector3d pose_error(const Instance& instance) {
    using namespace coincidence;
    const Eigen::Vector3d place = instance.occluder->pose.translation();
    Eigen::Vector3f rounded = place.cast<float>();
    keep_rounded(rounded);
    Eigen::Vector3d guessed = Eigen::Vector3d::Constant(place.isZero(0.0) ? 0.0 : decimal_rounding);
    if (rounded.cast<double>() == place) {
        guessed += float_rounding * place.cwiseAbs();
    }
    guessed.array() += pose_tilt(instance) * ((instance.centre - place).norm() + instance.radius);
    const double size = 2.0 * instance.radius;
    return limited(guessed, size,
                   most_guessed * size < decimal_rounding && has_six_decimals(place)) +
           0x1p-50 * (place.cwiseAbs() + instance.centre.cwiseAbs());
}

double pose_tilt(const Instance& instance) {
    using namespace coincidence;
    return (instance.from_mesh.array() != 0.0).count() > 3 ? roundings * float_rounding : 0.0;
}

double plane_tolerance(const Instance& instance, const std::array<Eigen::Vector3d, 3>& corners) {
    using namespace coincidence;
    const Eigen::Vector3d normal = normal_of(corners);
    const Eigen::Vector3d turned = instance.to_mesh.transpose() * normal;
    const double length = turned.norm();
    if (!(length > 0.0)) {
        return 0.0;
    }
    return (normal.cwiseAbs().dot(point_error(*instance.mesh, reach_of(corners))) +
            turned.cwiseAbs().dot(pose_error(instance))) /
           length;
}

double most_plane_tolerance(const Instance& instance) {
    using namespace coincidence;
    const Eigen::Vector3d reach = instance.mesh_centre.cwiseAbs() + instance.mesh_half;
    return (instance.from_mesh.cwiseAbs() * point_error(*instance.mesh, reach) +
            pose_error(instance))
        .norm();
}

double most_guessed_error(const Instances& instances, const Eigen::Vector3d& place) {
    using namespace coincidence;
    // Points and poses each have a guess.
    const double guess = decimal_rounding + float_rounding * place.cwiseAbs().maxCoeff();
    return 2.0 *
           limited(Eigen::Vector3d::Constant(guess), instances.bounds().sizes().sum(), true).x();
}

std::span<const float> patch_areas(const FrameMesh& mesh) {
    return coincidence::Patches::of(mesh).areas;
}

Precedence::Precedence(const FrameMesh& mesh, std::uint32_t triangle)
    : serial(0), own_triangle(Access::data(mesh.edge_set).source_triangles[triangle]) {
    const coincidence::Patches& patches = coincidence::Patches::of(mesh);
    patch_area = patches.areas[triangle];
    source_triangle = patches.first_sources[triangle];
}

Precedence::Precedence(const Instance& instance, std::uint32_t triangle)
    : Precedence(*instance.mesh, triangle) {
    using namespace coincidence;
    serial = instance.occluder->serial;
    const Eigen::Vector3d normal = normal_of(corners_of(*instance.mesh, triangle)).normalized();
    patch_area *=
        std::abs(instance.from_mesh.determinant()) * (instance.to_mesh.transpose() * normal).norm();
}

bool Precedence::is_above(const Precedence& other) const {
    if (std::abs(patch_area - other.patch_area) >
        coincidence::equal_areas * std::max(patch_area, other.patch_area)) {
        return patch_area < other.patch_area;
    }
    return std::tuple(serial, source_triangle, own_triangle) <
           std::tuple(other.serial, other.source_triangle, other.own_triangle);
}

} // namespace shadowvol::detail
