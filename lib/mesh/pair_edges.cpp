#include "mesh/build_steps.hpp"
#include "support/large_arrays.hpp"

#include <algorithm>
#include <numeric>

namespace shadowvol::detail {
namespace {

/// A half-edge, filed under the lower of its two points.
struct Use {
    std::uint32_t high_point;
    std::uint32_t half_edge;
};

class EdgePairer {
public:
    EdgePairer(Topology& topology, MeshData& mesh) : topology_(topology), mesh_(mesh) {}

    /// Pairs all the uses of one edge.
    void pair(Segment edge, std::span<Use> uses) {
        if (uses.size() > 2 || (uses.size() == 2 && apex(uses[0]) == apex(uses[1]))) {
            uses = drop_duplicates(uses);
        }
        if (uses.size() == 1) {
            mesh_.report.border_edges.push_back(edge);
        } else if (uses.size() == 2) {
            join(uses[0].half_edge, uses[1].half_edge);
        } else {
            mesh_.report.non_manifold_edges.push_back(edge);
            pair_fan(edge, uses);
        }
    }

private:
    [[nodiscard]] std::uint32_t apex(const Use& use) const {
        return topology_.corners[next_corner(next_corner(use.half_edge))];
    }

    void join(std::uint32_t first, std::uint32_t second) {
        topology_.mates[first] = second;
        topology_.mates[second] = first;
    }

    /// Keeps the earliest of triangles that share all three points, so all their edges agree.
    std::span<Use> drop_duplicates(std::span<Use> uses) {
        std::sort(uses.begin(), uses.end(), [&](const Use& a, const Use& b) {
            return std::pair(apex(a), a.half_edge) < std::pair(apex(b), b.half_edge);
        });
        std::size_t kept = 1;
        for (const Use& use : uses.subspan(1)) {
            if (apex(use) != apex(uses[kept - 1])) {
                uses[kept++] = use;
            } else if (std::uint8_t& flags = topology_.flags[use.half_edge / 3];
                       (flags & dropped) == 0) {
                flags |= dropped;
                const std::uint32_t earliest = uses[kept - 1].half_edge;
                if (topology_.corners[earliest] != topology_.corners[use.half_edge]) {
                    topology_.flags[earliest / 3] |= two_fronts;
                }
                ++mesh_.report.duplicate_triangles;
            }
        }
        return uses.first(kept);
    }

    /// Any pairing of an edge's faces sums to the same volume. Pairing each with the one opposite
    /// around the edge means that no two pairs extrude sides which only cancel.
    void pair_fan(Segment edge, std::span<const Use> uses) {
        const auto point = [&](std::uint32_t index) -> Eigen::Vector3d {
            return mesh_.rest.points[index].cast<double>() -
                   mesh_.rest.points[edge.a].cast<double>();
        };
        const Eigen::Vector3d along = point(edge.b).normalized();
        const Eigen::Vector3d x = along.isZero() ? along : along.unitOrthogonal();
        const Eigen::Vector3d y = along.cross(x);
        fan_.clear();
        for (const Use& use : uses) {
            const Eigen::Vector3d spoke = point(apex(use));
            fan_.emplace_back(std::atan2(spoke.dot(y), spoke.dot(x)), use.half_edge);
            topology_.flags[use.half_edge / 3] |= first_edge_non_manifold << (use.half_edge % 3);
        }
        std::sort(fan_.begin(), fan_.end());

        // An odd face becomes a border. Leave out the one whose neighbours lie flattest.
        if (fan_.size() % 2 == 1) {
            const std::size_t count = fan_.size();
            const auto fold = [&](std::size_t i) {
                return std::cos(fan_[(i + 1) % count].first - fan_[(i + count - 1) % count].first);
            };
            std::size_t odd = 0;
            for (std::size_t i = 1; i < count; ++i) {
                odd = fold(i) < fold(odd) ? i : odd;
            }
            fan_.erase(fan_.begin() + static_cast<std::ptrdiff_t>(odd));
        }
        const std::size_t half = fan_.size() / 2;
        for (std::size_t i = 0; i < half; ++i) {
            join(fan_[i].second, fan_[i + half].second);
        }
    }

    Topology& topology_;
    MeshData& mesh_;
    std::vector<std::pair<double, std::uint32_t>> fan_;
};

} // namespace

Topology pair_edges(std::vector<std::uint32_t> corners, MeshData& mesh) {
    // Zero-area triangles with three distinct points stay: they hold the surface closed.
    std::size_t kept = 0;
    mesh.source_triangle_count = static_cast<std::uint32_t>(corners.size() / 3);
    auto sources = large_array<std::uint32_t>(mesh.source_triangle_count);
    for (std::size_t i = 0; i < corners.size(); i += 3) {
        check_cancelled_at(i);
        const std::array points{corners[i], corners[i + 1], corners[i + 2]};
        if (points[0] != points[1] && points[1] != points[2] && points[2] != points[0]) {
            std::copy(points.begin(), points.end(), &corners[kept]);
            sources[kept / 3] = static_cast<std::uint32_t>(i / 3);
            kept += 3;
        }
    }
    mesh.report.degenerate_triangles = (corners.size() - kept) / 3;
    corners.resize(kept);
    Topology topology{.corners = std::move(corners),
                      .mates = large_array(kept, no_mate),
                      .flags = std::vector<std::uint8_t>(kept / 3),
                      .sources = std::move(sources)};

    // A counting sort by lower point keeps the input's locality, which a hash table would lose.
    const auto ends = [&](std::uint32_t half_edge) -> Segment {
        const std::uint32_t a = topology.corners[half_edge];
        const std::uint32_t b = topology.corners[next_corner(half_edge)];
        return {std::min(a, b), std::max(a, b)};
    };
    std::vector<std::uint32_t> cursor(mesh.rest.points.size() + 1);
    for (std::uint32_t half_edge = 0; half_edge < kept; ++half_edge) {
        ++cursor[ends(half_edge).a + 1];
    }
    std::partial_sum(cursor.begin(), cursor.end(), cursor.begin());
    auto uses = large_array<Use>(kept);
    for (std::uint32_t half_edge = 0; half_edge < kept; ++half_edge) {
        check_cancelled_at(half_edge);
        const Segment edge = ends(half_edge);
        uses[cursor[edge.a]++] = {edge.b, half_edge};
    }

    EdgePairer pairer(topology, mesh);
    auto first = uses.begin();
    for (std::uint32_t low = 0; low < mesh.rest.points.size(); ++low) {
        check_cancelled_at(low);
        const auto last = uses.begin() + cursor[low];
        std::sort(first, last,
                  [](const Use& a, const Use& b) { return a.high_point < b.high_point; });
        while (first != last) {
            const std::uint32_t high = first->high_point;
            const auto end =
                std::find_if(first, last, [&](const Use& use) { return use.high_point != high; });
            pairer.pair({low, high}, {first, end});
            first = end;
        }
    }
    mesh.report.border_edges.shrink_to_fit();
    mesh.report.non_manifold_edges.shrink_to_fit();
    return topology;
}

} // namespace shadowvol::detail
