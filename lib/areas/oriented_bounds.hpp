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

/// An oriented box for each child of each node of a mesh's BVH.
class OrientedBounds {
public:
    /// Makes them on first use, in the shape's cache.
    static const OrientedBounds& of(const FrameMesh& mesh);

    explicit OrientedBounds(const AreaMesh* mesh);

    /// Appends the faces that may come within `margin` of a triangle.
    void list_near(const std::array<Vec3, 3>& corners, double margin,
                   std::vector<std::uint32_t>& found) const;

    /// `child` is `lanes` times a node's number, plus a lane of it.
    [[nodiscard]] const OrientedBox& operator[](std::size_t child) const { return boxes_[child]; }
    [[nodiscard]] std::size_t bytes() const { return std::span(boxes_).size_bytes(); }

private:
    /// Fills the boxes of a node and all below it, and appends their faces.
    void fit(std::size_t node, std::vector<std::uint32_t>& faces);

    const AreaMesh* mesh_;
    std::vector<OrientedBox> boxes_;
};

} // namespace shadowvol::detail::areas
