// An edge is on the silhouette when the light's hyperplane separates its two planes, taken as 4D
// points. Boxes around those points let a search skip most edges.

#include "mesh/build_steps.hpp"
#include "mesh/plane_box.hpp"
#include "mesh/plane_sort.hpp"
#include "support/large_arrays.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail {
namespace {

/// A level this small is tested whole: a level above it would cost more than it saved.
constexpr std::size_t max_roots = 3;

/// A twisted edge stores its second plane negated, so it too is found by a change of sign.
std::array<Eigen::Vector4f, 2> planes_of(const MeshData& mesh, std::uint32_t link, EdgeKind kind) {
    return {plane_of(mesh.rest, mesh.link_sides[link] >> side_triangle_shift),
            plane_of(mesh.rest, mesh.link_others[link]) *
                (kind == EdgeKind::twisted ? -1.0F : 1.0F)};
}

std::vector<PlaneKey> sorted_keys(const MeshData& mesh, EdgeKind kind) {
    const PlaneKeyMaker make_key(mesh.rest.bounds);
    std::vector<PlaneKey> keys;
    for (const Section& section : mesh.deformed_sections) {
        if (section.kind != kind) {
            continue;
        }
        reserve_large(keys, mesh.link_sides.size());
        for (std::uint32_t i = section.first; i < section.first + section.count; ++i) {
            const auto [first, second] = planes_of(mesh, i, kind);
            if (first == second && kind != EdgeKind::twisted) {
                continue; // Never on a silhouette.
            }
            keys.push_back(make_key(unit_plane(first), unit_plane(second), i));
        }
    }
    sort_by_planes(keys, lanes);
    return keys;
}

PlaneBox add_leaf(std::span<const PlaneKey> keys, EdgeKind kind, MeshData& mesh) {
    Leaf& leaf = mesh.leaves.emplace_back();
    PlaneBox box;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        std::array<Eigen::Vector4f, 2> planes{Eigen::Vector4f::Constant(unused),
                                              Eigen::Vector4f::Constant(unused)};
        if (lane < keys.size()) {
            const std::uint32_t link = keys[lane].number;
            planes = planes_of(mesh, link, kind);
            leaf.side[lane] = mesh.link_sides[link] |
                              (planes[0].w() < 0.0F ? 1U : 0U) << first_sign_bit |
                              (planes[1].w() < 0.0F ? 1U : 0U) << second_sign_bit;
            box.extend(unit_plane(planes[0])).extend(unit_plane(planes[1]));
        }
        for (int axis = 0; axis < 3; ++axis) {
            leaf.normal[0][axis][lane] = planes[0][axis];
            leaf.normal[1][axis][lane] = planes[1][axis];
        }
    }
    return box;
}

/// Adds the nodes over `boxes`, and returns the boxes around those nodes.
std::vector<PlaneBox> add_level(std::span<const PlaneBox> boxes, MeshData& mesh) {
    add_nodes(boxes, mesh.nodes);
    std::vector<PlaneBox> parents(divide_up(boxes.size(), lanes));
    for (std::size_t i = 0; i < boxes.size(); ++i) {
        parents[i / lanes].extend(boxes[i]);
    }
    return parents;
}

Tree add_tree(std::span<const PlaneKey> keys, EdgeKind kind, MeshData& mesh) {
    Tree tree{};
    tree.offset = mesh.plane_offset;
    tree.leaves = mesh.leaves.data() + mesh.leaves.size();
    std::vector<PlaneBox> boxes;
    for (std::size_t i = 0; i < keys.size(); i += lanes) {
        check_cancelled_at(i);
        boxes.push_back(add_leaf(keys.subspan(i), kind, mesh));
    }
    while (boxes.size() > max_roots) {
        tree.level[tree.levels++] = mesh.nodes.data() + mesh.nodes.size();
        boxes = add_level(boxes, mesh);
    }
    std::reverse(tree.level, tree.level + tree.levels);
    tree.roots = static_cast<std::uint32_t>(boxes.size());
    return tree;
}

} // namespace

void build_trees(MeshData& mesh) {
    constexpr auto kinds = two_face_kinds;
    std::array<std::vector<PlaneKey>, kinds.size()> keys;
    const auto for_each_tree = [&](const auto& visit) {
        for (std::size_t k = 0; k < kinds.size(); ++k) {
            for (std::size_t i = 0; i < keys[k].size(); i += max_section_edges) {
                const std::size_t count =
                    std::min<std::size_t>(max_section_edges, keys[k].size() - i);
                visit(std::span<const PlaneKey>(&keys[k][i], count), kinds[k]);
            }
        }
    };
    for (std::size_t k = 0; k < kinds.size(); ++k) {
        keys[k] = sorted_keys(mesh, kinds[k]);
    }

    // Trees point into these arrays, so they are sized first and never move.
    std::size_t leaves = 0;
    std::size_t nodes = 0;
    for_each_tree([&](std::span<const PlaneKey> tree, EdgeKind) {
        std::size_t width = divide_up(tree.size(), lanes);
        for (leaves += width; width > max_roots; nodes += width) {
            width = divide_up(width, lanes);
        }
    });
    reserve_large(mesh.leaves, leaves);
    mesh.nodes.reserve(nodes);
    for_each_tree([&](std::span<const PlaneKey> tree, EdgeKind kind) {
        mesh.rigid_sections.push_back({.kind = kind,
                                       .count = static_cast<std::uint32_t>(tree.size()),
                                       .tree = add_tree(tree, kind, mesh)});
    });
}

} // namespace shadowvol::detail
