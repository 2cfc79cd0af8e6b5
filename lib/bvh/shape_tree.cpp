#include "bvh/shape_tree.hpp"

#include "bvh/blockers.hpp"
#include "mesh/mesh_data.hpp"
#include "support/float_mode.hpp"
#include "support/large_arrays.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail {
namespace clustering {

constexpr std::size_t clusters_per_piece = 512;

struct Item {
    Eigen::Vector3f centre;
    std::uint32_t triangle;
};

/// Halves the items along their longest side, at a multiple of the largest node that fits.
void sort_items(std::span<Item> items) {
    if (items.size() <= lanes) {
        return;
    }
    std::size_t each = lanes;
    while (each * lanes < items.size()) {
        each *= lanes;
    }
    Eigen::AlignedBox3f box;
    for (const Item& item : items) {
        box.extend(item.centre);
    }
    Eigen::Index axis = 0;
    box.sizes().maxCoeff(&axis);
    const std::size_t half = divide_up(items.size(), 2 * each) * each;
    std::nth_element(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(half), items.end(),
                     [&](const Item& a, const Item& b) { return a.centre[axis] < b.centre[axis]; });
    sort_items(items.first(half));
    sort_items(items.subspan(half));
}

std::vector<std::uint32_t> spatial_order(const MeshData& mesh) {
    std::vector<Item> items;
    reserve_large(items, mesh.triangle_count());
    for (std::size_t t = 0; t < mesh.triangle_count(); ++t) {
        Eigen::AlignedBox3f box;
        for (std::size_t c = 0; c < 3; ++c) {
            box.extend(mesh.rest.points[mesh.triangles[3 * t + c]]);
        }
        items.push_back({box.center(), static_cast<std::uint32_t>(t)});
    }
    sort_items(items);
    auto order = large_array<std::uint32_t>(divide_up(items.size(), lanes) * lanes);
    std::transform(items.begin(), items.end(), order.begin(),
                   [](const Item& item) { return item.triangle; });
    return order;
}

/// Sizes the arrays, and points the tree at them.
void lay_out(const Clusters& rest, Clusters& out) {
    resize_large(out.clusters, rest.triangles.size() / lanes);
    out.boxes.begin(out.clusters.size());
    out.tree = {out.boxes.levels(),
                out.clusters.data(),
                rest.triangles.data(),
                rest.source_triangles.data(),
                rest.large.data(),
                rest.large.size(),
                {}};
}

void fill_piece(const MeshData& mesh, std::span<const Vector3f> points, std::size_t piece,
                Clusters& out) {
    const std::size_t end = std::min((piece + 1) * clusters_per_piece, out.clusters.size());
    for (std::size_t i = piece * clusters_per_piece; i < end; ++i) {
        Cluster& cluster = out.clusters[i];
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const bool used = i * lanes + lane < mesh.triangle_count();
            const std::size_t triangle = out.tree.triangles[i * lanes + (used ? lane : 0)];
            for (std::size_t c = 0; c < 3; ++c) {
                const Vector3f& point = points[mesh.triangles[3 * triangle + (used ? c : 0)]];
                for (int axis = 0; axis < 3; ++axis) {
                    cluster.corner[c][axis][lane] = point[axis];
                }
            }
        }
        Eigen::AlignedBox3f box;
        for (int axis = 0; axis < 3; ++axis) {
            const auto row = [&](int c) {
                return Eigen::Array<float, lanes, 1>::Map(cluster.corner[c][axis]);
            };
            box.min()[axis] = row(0).min(row(1)).min(row(2)).minCoeff();
            box.max()[axis] = row(0).max(row(1)).max(row(2)).maxCoeff();
        }
        out.boxes.set(i, box);
    }
}

std::size_t piece_count(const Clusters& clusters) {
    return divide_up(clusters.clusters.size(), clusters_per_piece);
}

const Clusters& at_rest(const MeshData& mesh) {
    ClusterSlot& slot = *mesh.cluster_slot;
    const std::lock_guard lock(slot.mutex);
    if (!slot.clusters) {
        const DefaultFloatMode float_mode;
        auto built = std::make_shared<Clusters>();
        built->triangles = spatial_order(mesh);
        resize_large(built->source_triangles, built->triangles.size());
        std::ranges::transform(built->triangles, built->source_triangles.begin(),
                               [&](std::uint32_t t) { return mesh.source_triangles[t]; });
        built->large = large_triangles(mesh);
        lay_out(*built, *built);
        built->tree.relief = relief_of(mesh);
        for (std::size_t piece = 0; piece < piece_count(*built); ++piece) {
            fill_piece(mesh, mesh.rest.points, piece, *built);
        }
        built->boxes.finish();
        slot.bytes = 2 * std::span(built->triangles).size_bytes() +
                     std::span(built->clusters).size_bytes() + built->boxes.bytes();
        slot.clusters = std::move(built);
    }
    return *slot.clusters;
}

} // namespace clustering

void ShapeTree::update(const FrameMesh& mesh) {
    const std::size_t pieces = begin(mesh);
    for (std::size_t piece = 0; piece < pieces; ++piece) {
        refit(mesh, piece);
    }
    finish(mesh);
}

std::size_t ShapeTree::begin(const FrameMesh& mesh) {
    const MeshData& data = Access::data(mesh.edge_set);
    const Clusters& rest = clustering::at_rest(data);
    refitting_ = false;
    if (mesh.points.data() == data.rest.points.data()) {
        tree_ = rest.tree;
        return 0;
    }
    if (mesh.points_key != deformed_key_ || deformed_.tree.triangles != rest.tree.triangles) {
        deformed_key_ = 0;
        clustering::lay_out(rest, deformed_);
        refitting_ = true;
    }
    tree_ = deformed_.tree;
    return refitting_ ? clustering::piece_count(deformed_) : 0;
}

void ShapeTree::refit(const FrameMesh& mesh, std::size_t piece) {
    clustering::fill_piece(Access::data(mesh.edge_set), mesh.points, piece, deformed_);
}

void ShapeTree::finish(const FrameMesh& mesh) {
    if (std::exchange(refitting_, false)) {
        deformed_.boxes.finish();
        deformed_key_ = mesh.points_key;
    }
}

} // namespace shadowvol::detail
