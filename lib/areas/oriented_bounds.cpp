#include "areas/oriented_bounds.hpp"

#include "bvh/basis.hpp"
#include "mesh/mesh_data.hpp"
#include "support/cancel.hpp"

namespace shadowvol::detail::areas {
namespace {

/// Axes along the longest edge of some faces, and along their mean normal.
Mat3 axes_of(const AreaMesh& mesh, std::span<const std::uint32_t> faces) {
    Vec3 longest = Vec3::Zero();
    Vec3 normal = Vec3::Zero();
    for (const std::uint32_t face : faces) {
        for (std::size_t i = 0; i < 3; ++i) {
            const Vec3 edge = mesh.corner(face, (i + 1) % 3) - mesh.corner(face, i);
            longest = dot(edge, edge) > dot(longest, longest) ? edge : longest;
        }
        const Vec3& own = mesh.planes[face].normal;
        normal += std::copysign(mesh.faces[face].area, dot(own, normal)) * own;
    }
    return length(normal) > 0.0 ? basis_about(longest / length(longest), normal / length(normal))
                                : Mat3::Identity();
}

} // namespace

const OrientedBounds& OrientedBounds::of(const FrameMesh& mesh) {
    return Access::shape(mesh.edge_set).cache.get<OrientedBounds>(&AreaMesh::of(mesh));
}

OrientedBounds::OrientedBounds(const AreaMesh* mesh)
    : mesh_(mesh), boxes_(mesh->tree->node_count * lanes) {
    std::vector<std::uint32_t> faces;
    fit(0, faces);
}

void OrientedBounds::fit(std::size_t node, std::vector<std::uint32_t>& faces) {
    check_cancelled();
    const MeshBvh& tree = *mesh_->tree;
    for (std::size_t lane = 0; lane < lanes && tree.nodes[node].child[lane] != 0; ++lane) {
        const std::size_t first = faces.size();
        if (const std::int32_t child = tree.nodes[node].child[lane]; child > 0) {
            fit(child, faces);
        } else {
            mesh_->list_leaf(~child, faces);
        }
        OrientedBox& bounds = boxes_[node * lanes + lane];
        bounds.axes = axes_of(*mesh_, std::span(faces).subspan(first));
        for (const std::uint32_t face : std::span(faces).subspan(first)) {
            for (std::size_t i = 0; i < 3; ++i) {
                bounds.box.extend(times(bounds.axes, mesh_->corner(face, i)));
            }
        }
    }
}

void OrientedBounds::list_near(const std::array<Vec3, 3>& corners, double margin,
                               std::vector<std::uint32_t>& found) const {
    const MeshBvh& tree = *mesh_->tree;
    const auto meets = [&](const BvhNode& node) {
        std::uint32_t met = 0;
        for (std::size_t lane = 0; lane < lanes && node.child[lane] != 0; ++lane) {
            const OrientedBox& bounds = boxes_[(&node - tree.nodes) * lanes + lane];
            Eigen::AlignedBox3d box;
            for (const Vec3& corner : corners) {
                box.extend(times(bounds.axes, corner));
            }
            met |= static_cast<std::uint32_t>(widened(box, margin).intersects(bounds.box)) << lane;
        }
        return met;
    };
    traverse(tree, meets, [&](std::uint32_t leaf) {
        mesh_->list_leaf(leaf, found);
        return false;
    });
}

} // namespace shadowvol::detail::areas
