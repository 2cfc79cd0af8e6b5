#include "areas/oriented_bounds.hpp"

#include "bvh/basis.hpp"
#include "mesh/mesh_data.hpp"
#include "support/cancel.hpp"

namespace shadowvol::detail::areas {
namespace {

/// The box with the least surface, of those along the faces' mean normal and an edge of the longest
/// face. A rectangle's longest edge is its diagonal, so the other two are tried as well.
OrientedBox box_round(const AreaMesh& mesh, std::span<const std::uint32_t> faces) {
    const auto edge = [&](std::uint32_t face, std::size_t i) -> Vec3 {
        return mesh.corner(face, (i + 1) % 3) - mesh.corner(face, i);
    };
    std::pair<double, std::uint32_t> longest{0.0, faces.front()};
    Vec3 normal = Vec3::Zero();
    for (const std::uint32_t face : faces) {
        for (std::size_t i = 0; i < 3; ++i) {
            longest = std::max(longest, {dot(edge(face, i), edge(face, i)), face});
        }
        const Vec3& own = mesh.planes[face].normal;
        normal += std::copysign(mesh.faces[face].area, dot(own, normal)) * own;
    }
    std::array<OrientedBox, 3> boxes;
    for (std::size_t i = 0; i < 3; ++i) {
        const Vec3 along = edge(longest.second, i);
        boxes[i].axes = length(normal) > 0.0 && length(along) > 0.0
                            ? basis_about(along / length(along), normal / length(normal))
                            : Mat3::Identity();
        for (const std::uint32_t face : faces) {
            for (std::size_t c = 0; c < 3; ++c) {
                boxes[i].box.extend(times(boxes[i].axes, mesh.corner(face, c)));
            }
        }
    }
    return std::ranges::min(boxes, {}, [](const OrientedBox& tried) {
        const Vec3 size = tried.box.sizes();
        return size.x() * size.y() + size.y() * size.z() + size.z() * size.x();
    });
}

} // namespace

const OrientedBounds& OrientedBounds::of(const FrameMesh& mesh) {
    return Access::shape(mesh.edge_set).cache.get<OrientedBounds>(&AreaMesh::of(mesh));
}

OrientedBounds::OrientedBounds(const AreaMesh* mesh)
    : mesh_(mesh), boxes_(std::size_t{mesh->tree->node_count} * lanes) {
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
        boxes_[node * lanes + lane] = box_round(*mesh_, std::span(faces).subspan(first));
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
