#pragma once

// The upright boxes of long, slanted triangles all overlap, so a search for contacts would meet
// every pair. Boxes along the triangles' own axes part them again (Gottschalk, Lin and Manocha,
// "OBBTree", 1996).

#include "areas/area_mesh.hpp"

namespace shadowvol::detail::areas {

struct OrientedBox {
    Mat3 axes;               ///< One to a row.
    Eigen::AlignedBox3d box; ///< Along them.
};

/// A tight box round some faces, of which there must be one.
OrientedBox box_round(const AreaMesh& mesh, std::span<const std::uint32_t> faces);

/// An oriented box for each child of each node of a mesh's BVH.
class OrientedBounds {
public:
    /// Makes them on first use, in the shape's cache.
    static const OrientedBounds& of(const FrameMesh& mesh);

    /// Null unless they have been made, and are so much tighter that rays are quicker by them.
    static const OrientedBounds* for_rays(const FrameMesh& mesh);

    explicit OrientedBounds(const AreaMesh* mesh);

    /// Appends the faces that may come within `margin` of a triangle.
    void list_near(const std::array<Vec3, 3>& corners, double margin,
                   std::vector<std::uint32_t>& found) const;

    /// As AreaMesh::for_each_along().
    void for_each_along(const Vec3& start, const LocalLight& light, const Sink& visit) const;

    /// `child` is `lanes` times a node's number, plus a lane of it.
    [[nodiscard]] const OrientedBox& operator[](std::size_t child) const { return boxes_[child]; }
    [[nodiscard]] std::size_t bytes() const { return std::span(boxes_).size_bytes(); }

private:
    /// Fills the boxes of a node and all below it, and appends their faces.
    void fit(std::size_t node, std::vector<std::uint32_t>& faces);
    /// Calls visit(leaf) for those whose boxes all pass meets(box).
    template <class Meets, class Visit>
    void for_each_leaf(const Meets& meets, const Visit& visit) const;

    const AreaMesh* mesh_;
    // The sums of the surfaces of the leaves' boxes: these, and the BVH's own.
    double surface_ = 0.0;
    double upright_surface_ = 0.0;
    std::vector<OrientedBox> boxes_;
};

} // namespace shadowvol::detail::areas
