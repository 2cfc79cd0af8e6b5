#include "areas/oriented_bounds.hpp"

#include "bvh/basis.hpp"
#include "mesh/mesh_data.hpp"
#include "support/cancel.hpp"

namespace shadowvol::detail::areas {
namespace {

/// A ray tests an oriented box in about the time that it tests this many upright ones.
constexpr double oriented_cost = 16.0;

double surface_of(const Vec3& size) {
    return size.x() * size.y() + size.y() * size.z() + size.z() * size.x();
}

} // namespace

// It has the least surface, of those along the faces' mean normal and an edge of the longest face.
// A rectangle's longest edge is its diagonal, so the other two are tried as well.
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
    return std::ranges::min(boxes, {},
                            [](const OrientedBox& tried) { return surface_of(tried.box.sizes()); });
}

const OrientedBounds& OrientedBounds::of(const FrameMesh& mesh) {
    return Access::shape(mesh.edge_set).cache.get<OrientedBounds>(&AreaMesh::of(mesh));
}

const OrientedBounds* OrientedBounds::for_rays(const FrameMesh& mesh) {
    const auto* made = Access::shape(mesh.edge_set).cache.find<OrientedBounds>();
    return made != nullptr && oriented_cost * made->surface_ < made->upright_surface_ ? made
                                                                                      : nullptr;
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
        const std::int32_t child = tree.nodes[node].child[lane];
        if (child > 0) {
            fit(child, faces);
        } else {
            mesh_->list_leaf(~child, faces);
        }
        const OrientedBox& found = boxes_[node * lanes + lane] =
            box_round(*mesh_, std::span(faces).subspan(first));
        if (child < 0) {
            const auto& half = tree.nodes[node].half;
            surface_ += surface_of(found.box.sizes());
            upright_surface_ += surface_of(2.0 * Vec3(half[0][lane], half[1][lane], half[2][lane]));
        }
    }
}

template <class Meets, class Visit>
void OrientedBounds::for_each_leaf(const Meets& meets, const Visit& visit) const {
    const MeshBvh& tree = *mesh_->tree;
    const auto children_met = [&](const BvhNode& node) {
        std::uint32_t met = 0;
        for (std::size_t lane = 0; lane < lanes && node.child[lane] != 0; ++lane) {
            met |= static_cast<std::uint32_t>(meets(boxes_[(&node - tree.nodes) * lanes + lane]))
                   << lane;
        }
        return met;
    };
    traverse(tree, children_met, [&](std::uint32_t leaf) {
        visit(leaf);
        return false;
    });
}

void OrientedBounds::list_near(const std::array<Vec3, 3>& corners, double margin,
                               std::vector<std::uint32_t>& found) const {
    const auto meets = [&](const OrientedBox& bounds) {
        Eigen::AlignedBox3d box;
        for (const Vec3& corner : corners) {
            box.extend(times(bounds.axes, corner));
        }
        return widened(box, margin).intersects(bounds.box);
    };
    for_each_leaf(meets, [&](std::uint32_t leaf) { mesh_->list_leaf(leaf, found); });
}

void OrientedBounds::for_each_along(const Vec3& start, const LocalLight& light,
                                    const Sink& visit) const {
    constexpr double rounding = 1e-12; // Thousands of a double's, as a share of the coordinates.
    const double margin = rounding * (mesh_->reach + length(start));
    const auto meets = [&](const OrientedBox& bounds) {
        const Vec3 from = times(bounds.axes, start);
        const Vec3 way = times(bounds.axes, light.seen_from(start));
        double enter = 0.0;
        double leave = std::numeric_limits<double>::max();
        for (int axis = 0; axis < 3; ++axis) {
            const double low = (bounds.box.min()[axis] - margin - from[axis]) / way[axis];
            const double high = (bounds.box.max()[axis] + margin - from[axis]) / way[axis];
            enter = greater(lesser(low, high), enter);
            leave = lesser(greater(low, high), leave);
        }
        return enter <= leave;
    };
    for_each_leaf(meets, [&](std::uint32_t leaf) {
        mesh_->for_each_in_leaf(leaf, [&](std::uint32_t face) { visit.take(visit.context, face); });
    });
}

} // namespace shadowvol::detail::areas
