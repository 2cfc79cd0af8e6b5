#pragma once

// Under a roof, every edge of the rooms below passes between some point and the light, and none of
// them matters. So what one large triangle hides from all of a light is set aside first.

#include <shadowvol/edge_set.hpp>

#include <array>
#include <optional>

namespace shadowvol::detail {

struct LargeTriangle {
    std::uint32_t number; ///< In EdgeSet::triangles().
    double area;          ///< At rest.
};

/// A mesh's largest triangles.
struct LargeTriangles {
    /// Finds them on first use.
    static const LargeTriangles& of(const EdgeSet& edge_set);

    explicit LargeTriangles(const MeshData* mesh);

    std::vector<LargeTriangle> largest_first; ///< One in 32 and 32 more, but at most 2,048.
    double mean_area = 0.0;                   ///< Of all its triangles, as is the next.
    double median_area = 0.0;
};

/// Where one triangle hides all of a light.
struct Umbra {
    /// `light` is homogeneous, with w = 1 or 0, and none of its disc is further from it than
    /// `blur`. A sliver, or a triangle that is nearly edge on, has no umbra.
    static std::optional<Umbra> of(const std::array<Eigen::Vector3d, 3>& corners,
                                   const Eigen::Vector4d& light, double blur);

    /// How far inside each plane a point is.
    [[nodiscard]] Eigen::Array4d depths(const Eigen::Vector3d& point) const {
        return planes.col(0) * point.x() + planes.col(1) * point.y() + planes.col(2) * point.z() +
               planes.col(3);
    }

    /// A row for each edge, and one for the triangle itself: a unit normal that points inward,
    /// and an offset.
    Eigen::Array44d planes;
    double size; ///< In proportion to the triangle's area as the light sees it.
};

} // namespace shadowvol::detail
