#pragma once

#include "areas/box_tree.hpp"

#include <shadowvol/frame.hpp>

namespace shadowvol::detail::areas {

/// A triangle's plane. The normal has unit length, or is zero if the triangle has no area.
struct Plane {
    Vec3 normal;
    double distance; ///< From zero.

    [[nodiscard]] double height(const LocalLight& light) const {
        return dot(normal, light.xyz) - distance * light.w;
    }

    /// Whether the light is in front (1) or not (-1). Every count takes its signs from here.
    [[nodiscard]] int facing(const LocalLight& light) const { return height(light) > 0.0 ? 1 : -1; }
};

/// The other face of an edge.
struct Neighbour {
    std::uint32_t face = none;
    std::uint8_t corner = 0; ///< Where the edge starts in that face.
    /// How its facing adds to this face's: -1 if they are wound alike, 1 if not, and 0 on a border.
    std::int8_t sign = 0;
};

/// An edge from `a` to `b`, which is how its first face runs along it.
struct Edge {
    std::uint32_t a;
    std::uint32_t b;
    std::array<std::uint32_t, 2> faces; ///< A border names its one face twice.
    int sign;                           ///< As in Neighbour.
};

struct Facet {
    std::array<std::uint32_t, 3> corners;
    std::uint32_t source; ///< Its number in the MeshSource.
    double area;
    bool closed; ///< Whether its part is watertight.
};

/// One shape of one mesh, in doubles and with neighbours together. It depends on no pose or light.
struct AreaMesh {
    /// The mesh must have a triangle.
    explicit AreaMesh(const FrameMesh& mesh);

    [[nodiscard]] const Vec3& corner(std::uint32_t face, std::size_t i) const {
        return points[faces[face].corners[i]];
    }

    [[nodiscard]] Vec3 point_at(std::uint32_t face, const Point2& at) const {
        const Vec3& a = corner(face, 0);
        return a + at.x * (corner(face, 1) - a) + at.y * (corner(face, 2) - a);
    }

    /// Calls visit(face) for each face between a point and a light, but none whose entry in
    /// `present` is zero. That may be null.
    template <class Visit>
    void cross(const Vec3& start, const LocalLight& light, const std::int8_t* present,
               const Visit& visit) const {
        const Vec3 toward = light.seen_from(start);
        tree.near_ray(start, toward, reach, [&](std::uint32_t face) {
            if ((present != nullptr && present[face] == 0) ||
                planes[face].facing({start, 1.0}) == planes[face].facing(light)) {
                return;
            }
            int turns = 0;
            for (std::size_t i = 0; i < 3; ++i) {
                const Vec3& a = corner(face, i);
                const double turn = dot(toward, (corner(face, (i + 1) % 3) - a).cross(a - start));
                turns += static_cast<int>(turn > 0.0) - static_cast<int>(turn < 0.0);
            }
            if (std::abs(turns) == 3) {
                visit(face);
            }
        });
    }

    std::vector<Vec3> points;
    std::vector<Facet> faces; ///< In the order of `tree`, as are the next two.
    std::vector<Plane> planes;
    std::vector<std::array<Neighbour, 3>> neighbours;
    std::vector<Edge> edges;
    std::vector<std::uint32_t> largest; ///< A few of the faces, the largest first.
    double median_area = 0.0;
    BoxTree tree;
    Eigen::AlignedBox3d bounds;
    double reach = 0.0; ///< No point is further than this from zero.
};

} // namespace shadowvol::detail::areas
