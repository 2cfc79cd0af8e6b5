#include "mesh/build_steps.hpp"
#include "support/large_arrays.hpp"

namespace shadowvol::detail {
namespace {

/// Joins triangles across two-face edges. Each group keeps, for every member, whether its winding
/// differs from its parent's. Unlike a flood fill, this reads the triangles in their own order.
class WindingGroups {
public:
    struct Member {
        std::uint32_t root;
        bool reversed;
    };

    explicit WindingGroups(std::size_t triangles)
        : entries_(large_array<std::uint32_t>(triangles)) {
        for (std::uint32_t t = 0; t < triangles; ++t) {
            entries_[t] = t << 1U;
        }
    }

    Member find(std::uint32_t triangle) {
        std::uint32_t parity = 0;
        while (entries_[triangle] >> 1U != triangle) {
            std::uint32_t& entry = entries_[triangle];
            entry = entries_[entry >> 1U] ^ (entry & 1U); // Skip to the grandparent.
            parity ^= entry & 1U;
            triangle = entry >> 1U;
        }
        return {triangle, parity != 0};
    }

    /// Returns false if the two are joined already, with the opposite relation.
    bool join(std::uint32_t first, std::uint32_t second, bool windings_differ) {
        const Member a = find(first);
        const Member b = find(second);
        const bool reversed = (a.reversed != b.reversed) != windings_differ;
        if (a.root == b.root) {
            return !reversed;
        }
        entries_[std::max(a.root, b.root)] = std::min(a.root, b.root) << 1U | (reversed ? 1U : 0U);
        return true;
    }

private:
    std::vector<std::uint32_t> entries_; // parent << 1 | reversed
};

} // namespace

void orient(Topology& topology, MeshData& mesh) {
    const auto count = static_cast<std::uint32_t>(topology.flags.size());
    WindingGroups groups(count);
    std::vector<bool> leaks(count);
    for (std::uint32_t half_edge = 0; half_edge < 3 * count; ++half_edge) {
        check_cancelled_at(half_edge);
        const std::uint32_t t = half_edge / 3;
        const std::uint32_t mate = topology.mates[half_edge];
        if (mate == no_mate ||
            (topology.flags[t] & first_edge_non_manifold << half_edge % 3) != 0 ||
            (mate < half_edge &&
             !groups.join(t, mate / 3, topology.corners[mate] == topology.corners[half_edge]))) {
            leaks[t] = true;
        }
    }

    struct Part {
        std::uint32_t root;
        bool closed = true;
        std::ptrdiff_t agreeing = 0; // Triangles wound as the root is, less the others.
        double volume = 0.0;
    };
    std::vector<Part> parts;
    auto part_of = large_array<std::uint32_t>(count);
    for (std::uint32_t t = 0; t < count; ++t) {
        check_cancelled_at(t);
        if ((topology.flags[t] & dropped) != 0) {
            continue;
        }
        const auto [root, reversed] = groups.find(t);
        if (root == t) {
            part_of[t] = static_cast<std::uint32_t>(parts.size());
            parts.push_back({.root = t});
        }
        part_of[t] = part_of[root];
        Part& part = parts[part_of[t]];
        const Vector3f& apex = mesh.rest.points[topology.corners[3 * std::size_t{root}]];
        const auto corner = [&](std::size_t c) -> Eigen::Vector3d {
            return mesh.rest.points[topology.corners[3 * std::size_t{t} + c]].cast<double>() -
                   apex.cast<double>();
        };
        const int sign = reversed ? -1 : 1;
        part.closed = part.closed && !leaks[t];
        part.agreeing += sign;
        part.volume += sign * corner(0).dot(corner(1).cross(corner(2)));
        topology.flags[t] |= reversed ? flipped : 0;
    }

    // A closed part faces outward. An open one keeps the winding that most of it had.
    for (std::uint32_t t = 0; t < count; ++t) {
        std::uint8_t& flags = topology.flags[t];
        if ((flags & dropped) == 0) {
            const Part& part = parts[part_of[t]];
            flags ^= (part.closed ? part.volume < 0.0 : part.agreeing < 0) ? flipped : 0;
            flags |= part.closed ? in_closed_part : 0;
            mesh.report.flipped_triangles += (flags & flipped) != 0 ? 1 : 0;
        }
    }
    for (const Part& part : parts) {
        ++(part.closed ? mesh.report.closed_parts : mesh.report.open_parts);
    }
}

} // namespace shadowvol::detail
