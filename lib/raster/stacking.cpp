#include "raster/stacking.hpp"

#include "bvh/coincidence.hpp"
#include "bvh/mesh_bvh.hpp"

namespace shadowvol::detail::sensing {
namespace {

/// A corner within this barycentric distance of an edge is on it. It covers a float's rounding, so
/// that tiles which only touch do not overlap.
constexpr double touching = 1e-6;

/// A triangle in its mesh, and in the world as measured from some point near it.
struct WorldTriangle {
    WorldTriangle(const PlacedTriangle& triangle, const Eigen::Vector3d& origin) {
        const Instance& instance = *triangle.instance;
        const MeshBvh& tree = bvh_of(*instance.mesh);
        number = tree.triangles[triangle.place];
        for (int c = 0; c < 3; ++c) {
            in_mesh[c] = corner_at(tree, triangle.place, c);
            corners.col(c) = (instance.centre - origin) +
                             instance.from_mesh * (in_mesh[c] - instance.mesh_centre);
        }
        normal = (corners.col(1) - corners.col(0)).cross(corners.col(2) - corners.col(0));
    }

    /// Each column holds the barycentric coordinates of one of the other's corners.
    [[nodiscard]] Eigen::Matrix3d barycentrics(const WorldTriangle& other) const {
        const Eigen::Vector3d scaled = normal / normal.squaredNorm();
        Eigen::Matrix3d result;
        for (int c = 0; c < 3; ++c) {
            const Eigen::Vector3d from = corners.col((c + 1) % 3);
            const Eigen::Vector3d inward = scaled.cross(corners.col((c + 2) % 3) - from);
            result.row(c) = inward.transpose() * (other.corners.colwise() - from);
        }
        return result;
    }

    std::uint32_t number;
    std::array<Eigen::Vector3d, 3> in_mesh;
    Eigen::Matrix3d corners; ///< One to a column.
    Eigen::Vector3d normal;
};

/// The separating axis test, for the edges of one triangle.
bool is_outside_an_edge(const Eigen::Matrix3d& barycentrics) {
    return !(barycentrics.rowwise().maxCoeff().minCoeff() > touching);
}

} // namespace

Stacking stacking_of(const PlacedTriangle& triangle, const PlacedTriangle& other) {
    if (triangle.instance == other.instance && triangle.place == other.place) {
        return Stacking::apart;
    }
    const WorldTriangle a(triangle, triangle.instance->centre);
    const WorldTriangle b(other, triangle.instance->centre);
    const bool a_is_larger = a.normal.squaredNorm() >= b.normal.squaredNorm();
    const WorldTriangle& large = a_is_larger ? a : b;
    const WorldTriangle& small = a_is_larger ? b : a;
    const Eigen::Matrix3d within = large.barycentrics(small);
    if (is_outside_an_edge(within) || is_outside_an_edge(small.barycentrics(large))) {
        return Stacking::apart;
    }
    const double a_tolerance = plane_tolerance(*triangle.instance, a.in_mesh);
    const double b_tolerance = plane_tolerance(*other.instance, b.in_mesh);
    const Eigen::Vector3d up = large.normal.normalized();
    for (int c = 0; c < 3; ++c) {
        // Beyond its triangle, a plane's error grows with the barycentric coordinates.
        const double leverage = within.col(c).lpNorm<1>();
        const double tolerance = a_is_larger ? leverage * a_tolerance + b_tolerance
                                             : a_tolerance + leverage * b_tolerance;
        if (!(std::abs(up.dot(small.corners.col(c) - large.corners.col(0))) <= tolerance)) {
            return Stacking::apart;
        }
    }
    const Precedence first(*triangle.instance, a.number);
    const Precedence second(*other.instance, b.number);
    if (first.is_above(second)) {
        return Stacking::above;
    }
    return second.is_above(first) ? Stacking::below : Stacking::apart;
}

double tolerance_bound(const Instance& instance) {
    const Eigen::AlignedBox3d box = instance.mesh->bounds.cast<double>();
    Eigen::Index thinnest = 0;
    if (box.sizes().minCoeff(&thinnest) > 0.0) {
        return most_plane_tolerance(instance);
    }
    // Every face is parallel to this one, which reaches as far as any.
    Eigen::Vector3d corner = box.min();
    corner[(thinnest + 1) % 3] = box.max()[(thinnest + 1) % 3];
    return plane_tolerance(instance, {box.min(), corner, box.max()});
}

} // namespace shadowvol::detail::sensing
