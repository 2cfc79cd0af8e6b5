#include "areas/instance_bounds.hpp"

#include "areas/oriented_bounds.hpp"
#include "bvh/basis.hpp"
#include "bvh/coincidence.hpp"
#include "mesh/mesh_data.hpp"
#include "support/cancel.hpp"

#include <numeric>

namespace shadowvol::detail::areas {
namespace {

/// A mesh with more triangles keeps its upright box. To fit one needs its AreaMesh, which is slow
/// to make, and which nothing else may need.
constexpr std::size_t most_fitted = 64;

/// Kept in a shape's cache.
struct MeshBox : OrientedBox {
    explicit MeshBox(const FrameMesh* mesh)
        : OrientedBox{Mat3::Identity(), mesh->bounds.cast<double>()} {
        if (const std::size_t count = mesh->edge_set.triangles().size() / 3; count <= most_fitted) {
            std::array<std::uint32_t, most_fitted> faces;
            std::iota(faces.begin(), faces.end(), 0U);
            const OrientedBox fitted =
                box_round(AreaMesh::of(*mesh), std::span(faces).first(count));
            if (fitted.box.volume() < box.volume()) {
                static_cast<OrientedBox&>(*this) = fitted;
            }
        }
    }
};

WorldBox box_of(const Instance& instance, const Vec3& origin) {
    const auto& own = Access::shape(instance.mesh->edge_set).cache.get<MeshBox>(instance.mesh);
    std::array<Vec3, 3> arms;
    for (int i = 0; i < 3; ++i) {
        arms[i] = times(instance.from_mesh, own.axes.row(i)) * (0.5 * own.box.sizes()[i]);
    }
    std::ranges::sort(arms, std::greater(), length);
    const Vec3 centre = times(own.axes.transpose(), own.box.center()) - instance.mesh_centre;
    WorldBox box{length(arms[1]) > 0.0
                     ? basis_about(arms[0] / length(arms[0]), arms[1] / length(arms[1]))
                     : Mat3::Identity(),
                 instance.centre - origin + times(instance.from_mesh, centre), Vec3::Zero(),
                 most_plane_tolerance(instance) + instance.rounding};
    for (const Vec3& arm : arms) {
        box.half += times(box.axes, arm).cwiseAbs();
    }
    return box;
}

} // namespace

void InstanceBounds::rebuild(const Instances& instances) {
    leaves_.clear();
    for (const Instance& instance : instances.all()) {
        check_cancelled_at(leaves_.size());
        leaves_.push_back(box_of(instance, instances.origin()));
    }
    const BvhView tree = instances.tree();
    nodes_.resize(tree.node_count);
    for (std::size_t number = tree.node_count; number-- > 0;) { // Children follow their parents.
        const std::int32_t* first = tree.nodes[number].child;
        const std::span children(first, std::find(first, first + lanes, 0));
        const auto size = [&](std::int32_t child) { return (*this)[child].half.sum(); };
        WorldBox node = (*this)[std::ranges::max(children, {}, size)];
        Eigen::AlignedBox3d all;
        for (const std::int32_t child : children) {
            const WorldBox& box = (*this)[child];
            const Vec3 centre = times(node.axes, box.centre - node.centre);
            const auto reach = [&](int i) { return box.reach(node.axes.row(i)) - box.slack; };
            const Vec3 half(reach(0), reach(1), reach(2));
            all.extend(centre - half).extend(centre + half);
            node.slack = std::max(node.slack, box.slack);
        }
        node.centre += times(node.axes.transpose(), all.center());
        node.half = 0.5 * all.sizes();
        nodes_[number] = node;
    }
}

} // namespace shadowvol::detail::areas
