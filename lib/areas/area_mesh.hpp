#pragma once

#include "areas/geometry.hpp"
#include "bvh/instances.hpp"
#include "bvh/umbra.hpp"

namespace shadowvol::detail::areas {

/// A triangle's plane. The normal has unit length, or is zero if the triangle has no area.
struct Plane {
    Vec3 normal;
    double distance; ///< From zero, along the normal.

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
    std::uint32_t triangle; ///< Its number in the EdgeSet.
    bool closed;            ///< Whether its part is watertight.
    bool reversed;          ///< Whether its normal points to the back, by the host's winding.
};

/// One shape of one mesh, in doubles and with adjacency. Its faces are the triangles in the order
/// of the BVH's leaves, so that neighbours are together. It depends on no pose or light.
struct AreaMesh {
    /// Makes it on first use, in the shape's cache. The mesh must have a triangle.
    static const AreaMesh& of(const FrameMesh& mesh);

    explicit AreaMesh(const FrameMesh* mesh);

    [[nodiscard]] const Vec3& corner(std::uint32_t face, std::size_t i) const {
        return points[faces[face].corners[i]];
    }

    [[nodiscard]] Vec3 point_at(std::uint32_t face, const Point2& at) const {
        const Vec3& a = corner(face, 0);
        return a + at.x * (corner(face, 1) - a) + at.y * (corner(face, 2) - a);
    }

    /// Whether a face lies between a point and a light.
    [[nodiscard]] bool blocks(std::uint32_t face, const Vec3& start, const LocalLight& light) const;

    /// Calls visit(face) for each face that blocks(), and for a few others near the ray.
    template <class Visit>
    void for_each_along(const RayKernels& kernels, const Vec3& start, const LocalLight& light,
                        const Visit& visit) const {
        constexpr std::size_t quicker_without_tree = 4;
        if (faces.size() <= quicker_without_tree) {
            for (std::uint32_t face = 0; face < faces.size(); ++face) {
                visit(face);
            }
            return;
        }
        auto take = [&](std::uint32_t place) {
            visit(face_at(place));
            return false;
        };
        list_along(kernels, start, light, sink_for(take));
    }

    /// Appends the faces whose bounds meet a box. Stops, and returns false, once `found` has more
    /// than `most`.
    bool list_in(const Eigen::AlignedBox3d& box, std::vector<std::uint32_t>& found,
                 std::size_t most) const;

    /// Calls visit(face) for those of a leaf of the BVH.
    template <class Visit>
    void for_each_in_leaf(std::size_t leaf, const Visit& visit) const {
        for (std::size_t place = leaf * lanes;
             place < (leaf + 1) * lanes && tree->triangles[place] != no_item; ++place) {
            visit(face_at(place));
        }
    }

    /// Appends them.
    void list_leaf(std::size_t leaf, std::vector<std::uint32_t>& found) const {
        for_each_in_leaf(leaf, [&](std::uint32_t face) { found.push_back(face); });
    }

    [[nodiscard]] std::uint32_t face_at(std::size_t place) const {
        return face_of[tree->triangles[place]];
    }
    [[nodiscard]] std::size_t bytes() const;

    const MeshBvh* tree;
    const LargeTriangles* large;
    std::vector<Vec3> points;
    std::vector<Facet> faces;
    std::vector<Plane> planes;
    std::vector<std::array<Neighbour, 3>> neighbours;
    std::vector<Edge> edges;
    std::vector<std::uint32_t> face_of; ///< For each of the EdgeSet's triangles.
    Eigen::AlignedBox3d bounds;
    Vec3 point_error;   ///< For each axis, the most that rounding may have moved a point.
    double reach = 0.0; ///< No point is further than this from zero.

private:
    void list_along(const RayKernels& kernels, const Vec3& start, const LocalLight& light,
                    const Sink& sink) const;
};

} // namespace shadowvol::detail::areas
