#include "mesh/build_steps.hpp"
#include "mesh/plane_sort.hpp"
#include "support/large_arrays.hpp"

#include <numeric>

namespace shadowvol::detail {
namespace {

/// Triangles are ranked by their border edges, most first; closed parts come last.
constexpr std::size_t closed_rank = 4;

std::size_t rank_of(const Topology& topology, std::size_t triangle) {
    if ((topology.flags[triangle] & in_closed_part) != 0) {
        return closed_rank;
    }
    const auto* mates = &topology.mates[3 * triangle];
    return static_cast<std::size_t>(
        std::count_if(mates, mates + 3, [](std::uint32_t mate) { return mate != no_mate; }));
}

using RankStarts = std::array<std::uint32_t, closed_rank + 2>;

/// Sorting only within runs this long keeps neighbours near enough for the caches, when a deformed
/// mesh's points are gathered and when it is drawn.
constexpr std::size_t sorted_run = 16'384;

Eigen::Vector4f oriented_plane(const Topology& topology, const Shape& shape, std::size_t triangle) {
    const auto point = [&](std::size_t corner) -> Eigen::Vector3d {
        return shape.points[topology.corners[3 * triangle + corner]].cast<double>();
    };
    const Eigen::Vector3d a = point(0);
    const Eigen::Vector3d normal = (point(1) - a).cross(point(2) - a).normalized();
    const double offset = normal.dot(shape.bounds.center().cast<double>() - a);
    const double sign = (topology.flags[triangle] & flipped) != 0 ? -1.0 : 1.0;
    return (sign * Eigen::Vector4d(normal.x(), normal.y(), normal.z(), offset)).cast<float>();
}

/// Each kept triangle's new number: by rank, and then by plane, so that the triangles of a facing
/// word mostly face a light alike.
std::vector<std::uint32_t> places_of(const Topology& topology, const Shape& shape,
                                     const RankStarts& starts) {
    auto order = large_array<std::uint32_t>(starts.back());
    RankStarts cursor = starts;
    for (std::uint32_t t = 0; t < topology.flags.size(); ++t) {
        check_cancelled_at(t);
        if ((topology.flags[t] & dropped) == 0) {
            order[cursor[rank_of(topology, t)]++] = t;
        }
    }
    auto places = large_array<std::uint32_t>(topology.flags.size());
    const PlaneKeyMaker make_key(shape.bounds);
    std::vector<PlaneKey> keys;
    for (std::uint32_t first = 0; first < order.size(); first += keys.size()) {
        const std::size_t rank_end = *std::upper_bound(starts.begin(), starts.end(), first);
        // A rank may start within a word. Its runs start with the next.
        const std::size_t ragged = first % facing_word_bits;
        keys.resize(
            std::min(ragged > 0 ? facing_word_bits - ragged : sorted_run, rank_end - first));
        for (std::uint32_t i = 0; i < keys.size(); ++i) {
            const Eigen::Vector4f plane = oriented_plane(topology, shape, order[first + i]);
            keys[i] = make_key(plane, plane, order[first + i]);
        }
        sort_by_planes(keys, facing_word_bits);
        for (std::uint32_t i = 0; i < keys.size(); ++i) {
            places[keys[i].number] = first + i;
        }
    }
    return places;
}

void add_sections(Section whole, std::vector<Section>& sections) {
    for (std::uint32_t done = 0; done < whole.count; done += max_section_edges) {
        sections.push_back({.kind = whole.kind,
                            .corner = whole.corner,
                            .first = whole.first + done,
                            .count = std::min(max_section_edges, whole.count - done)});
    }
}

} // namespace

std::vector<std::uint32_t> arrange_triangles(const Topology& topology, MeshData& mesh) {
    const auto count = static_cast<std::uint32_t>(topology.flags.size());
    RankStarts starts{};
    for (std::uint32_t t = 0; t < count; ++t) {
        starts[rank_of(topology, t) + 1] += (topology.flags[t] & dropped) == 0 ? 1 : 0;
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    mesh.open_triangles = starts[closed_rank];
    for (std::uint32_t corner = 0; corner < 3; ++corner) {
        add_sections({.corner = corner, .count = starts[3 - corner]}, mesh.rigid_sections);
    }
    mesh.deformed_sections = mesh.rigid_sections;

    const std::vector<std::uint32_t> places = places_of(topology, mesh.rest, starts);
    resize_large(mesh.triangles, 3 * std::size_t{starts.back()});
    resize_large(mesh.source_triangles, starts.back());
    resize_large(mesh.source_orders, starts.back());
    auto mates = large_array(mesh.triangles.size(), no_mate);
    auto renumbered = large_array<std::uint32_t>(topology.mates.size());
    for (std::uint32_t t = 0; t < count; ++t) {
        check_cancelled_at(t);
        if ((topology.flags[t] & dropped) != 0) {
            continue;
        }
        const bool flip = (topology.flags[t] & flipped) != 0;
        const auto old_edge = [&](std::uint32_t c) { return 3 * t + (flip ? 2 - c % 3 : c % 3); };
        const auto is_border = [&](std::uint32_t c) {
            return topology.mates[old_edge(c)] == no_mate;
        };
        std::uint32_t start = 2;
        while (start > 0 && !(is_border(start) && !is_border(start + 2))) {
            --start;
        }
        mesh.source_triangles[places[t]] = topology.sources[t];
        mesh.source_orders[places[t]] = static_cast<std::uint8_t>(
            (flip ? 4 + (3 - start) % 3 : start) + ((topology.flags[t] & two_fronts) != 0 ? 8 : 0));
        const std::uint32_t first = 3 * places[t];
        for (std::uint32_t c = 0; c < 3; ++c) {
            const std::uint32_t old = old_edge(start + c);
            mesh.triangles[first + c] = topology.corners[flip ? next_corner(old) : old];
            renumbered[old] = first + c;
            if (const std::uint32_t mate = topology.mates[old]; mate < old) {
                mates[first + c] = renumbered[mate];
                mates[renumbered[mate]] = first + c;
            }
        }
    }
    return mates;
}

void link_edges(std::span<const std::uint32_t> mates, MeshData& mesh) {
    const auto for_each_link = [&](const auto& visit) {
        for (std::uint32_t half_edge = 0; half_edge < mates.size(); ++half_edge) {
            const std::uint32_t mate = mates[half_edge];
            if (mate == no_mate || mate < half_edge) {
                continue;
            }
            const std::uint32_t t = half_edge / 3;
            EdgeKind kind = t < mesh.open_triangles ? EdgeKind::open : EdgeKind::closed;
            if (mesh.triangles[half_edge] == mesh.triangles[mate]) {
                kind = EdgeKind::twisted;
            }
            visit(static_cast<std::size_t>(kind),
                  t << side_triangle_shift | half_edge % 3 << side_corner_shift, mate / 3);
        }
    };
    std::array<std::uint32_t, two_face_kinds.size() + 2> cursor{};
    for_each_link([&](std::size_t kind, std::uint32_t, std::uint32_t) { ++cursor[kind + 1]; });
    std::partial_sum(cursor.begin(), cursor.end(), cursor.begin());
    for (const EdgeKind kind : two_face_kinds) {
        const auto i = static_cast<std::size_t>(kind);
        add_sections({.kind = kind, .first = cursor[i], .count = cursor[i + 1] - cursor[i]},
                     mesh.deformed_sections);
    }
    resize_large(mesh.link_sides, cursor.back());
    resize_large(mesh.link_others, cursor.back());
    for_each_link([&](std::size_t kind, std::uint32_t side, std::uint32_t other) {
        mesh.link_sides[cursor[kind]] = side;
        mesh.link_others[cursor[kind]++] = other;
    });
}

} // namespace shadowvol::detail
