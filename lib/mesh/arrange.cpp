#include "mesh/build_steps.hpp"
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
    std::array<std::uint32_t, closed_rank + 2> cursor{};
    for (std::uint32_t t = 0; t < count; ++t) {
        cursor[rank_of(topology, t) + 1] += (topology.flags[t] & dropped) == 0 ? 1 : 0;
    }
    std::partial_sum(cursor.begin(), cursor.end(), cursor.begin());
    mesh.open_triangles = cursor[closed_rank];
    for (std::uint32_t corner = 0; corner < 3; ++corner) {
        add_sections({.corner = corner, .count = cursor[3 - corner]}, mesh.rigid_sections);
    }
    mesh.deformed_sections = mesh.rigid_sections;

    resize_large(mesh.triangles, 3 * std::size_t{cursor.back()});
    auto mates = large_array(mesh.triangles.size(), no_mate);
    auto renumbered = large_array<std::uint32_t>(topology.mates.size());
    for (std::uint32_t t = 0; t < count; ++t) {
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
        const std::uint32_t first = 3 * cursor[rank_of(topology, t)]++;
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
