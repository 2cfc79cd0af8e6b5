#include "mesh/build_steps.hpp"
#include "mesh/source_reader.hpp"
#include "support/large_arrays.hpp"
#include "support/prefetch.hpp"

#include <bit>

namespace shadowvol::detail {
namespace {

/// An open-addressed table of points, found by their own positions or by their grid cells.
class PointTable {
public:
    PointTable(std::vector<Vector3f>& points, std::size_t capacity, double distance)
        : points_(points), slots_(large_array(std::bit_ceil(2 * capacity + 2), EdgeSet::no_point)),
          distance_(distance) {}

    /// The point that `position` welds to, which is a new one if none is near.
    std::uint32_t weld(const Vector3f& position) {
        const Eigen::Vector3d exact = position.cast<double>();
        if (distance_ == 0.0) {
            return claim(probe(exact, exact), position);
        }
        // Cells are twice the distance wide, so eight cover all that is near. The points kept are
        // more than the distance apart, so a cell holds few.
        const Eigen::Vector3d scaled = exact / (2.0 * distance_);
        const Eigen::Vector3d low = (scaled.array() - 0.5).floor();
        for (unsigned i = 0; i < 8; ++i) {
            const Eigen::Vector3d step(i & 1U, (i >> 1U) & 1U, i >> 2U);
            if (const std::uint32_t point = probe(low + step, exact); point != EdgeSet::no_point) {
                return point;
            }
        }
        return claim(probe(scaled.array().floor(), exact), position);
    }

    std::uint32_t add(const Vector3f& position) {
        points_.push_back(position);
        return static_cast<std::uint32_t>(points_.size() - 1);
    }

    /// Starts loading what weld() will read first. A large table misses the cache on every point.
    void prefetch(const Vector3f& position) const {
        detail::prefetch(&slots_[hash_of(position.cast<double>()) & (slots_.size() - 1)]);
    }

private:
    static std::size_t hash_of(const Eigen::Vector3d& cell) {
        constexpr std::uint64_t mixer = 0x9e3779b97f4a7c15U;
        std::uint64_t hash = 0;
        for (const double coordinate : cell) {
            // Adding zero makes -0.0 hash as 0.0 does.
            hash = (hash ^ std::bit_cast<std::uint64_t>(coordinate + 0.0)) * mixer;
            hash ^= hash >> 32U;
        }
        return (hash * mixer) >> 32U;
    }

    /// The slot of a point near `position` in the run of `cell`, or the empty one that ends it.
    std::uint32_t& probe(const Eigen::Vector3d& cell, const Eigen::Vector3d& position) {
        for (std::size_t index = hash_of(cell);; ++index) {
            std::uint32_t& slot = slots_[index & (slots_.size() - 1)];
            if (slot == EdgeSet::no_point ||
                (points_[slot].cast<double>() - position).squaredNorm() <= distance_ * distance_) {
                return slot;
            }
        }
    }

    std::uint32_t claim(std::uint32_t& slot, const Vector3f& position) {
        if (slot == EdgeSet::no_point) {
            slot = add(position);
        }
        return slot;
    }

    std::vector<Vector3f>& points_;
    std::vector<std::uint32_t> slots_;
    double distance_;
};

} // namespace

void weld(const MeshSource& source, std::vector<std::uint32_t>& corners, MeshData& mesh) {
    std::vector<std::uint32_t>& map = mesh.vertex_points;
    map.assign(source.positions.size(), EdgeSet::no_point);
    for (const std::uint32_t vertex : corners) {
        map[vertex] = 0;
    }

    Eigen::AlignedBox3d box;
    std::size_t used = 0;
    for_each_used_position(source.positions, map,
                           [&](std::size_t, const Eigen::Vector3d& position) {
                               box.extend(position);
                               ++used;
                           });
    if (used > 0 && box.center().norm() > 4.0 * box.diagonal().norm()) {
        mesh.origin = box.center();
    }

    // Below the gap between any two floats, a distance welds nothing more, and its grid overflows.
    mesh.weld_distance = source.weld_distance < 1e-46 ? 0.0 : source.weld_distance;
    std::vector<Vector3f>& points = mesh.rest.points;
    reserve_large(points, used);
    PointTable table(points, source.weld ? used : 0, mesh.weld_distance);
    std::array<std::pair<std::size_t, Vector3f>, 32> batch;
    std::size_t batched = 0;
    const auto weld_batch = [&] {
        for (const auto& [vertex, point] : std::span(batch).first(std::exchange(batched, 0))) {
            map[vertex] = source.weld ? table.weld(point) : table.add(point);
        }
    };
    std::size_t step = 0;
    for_each_used_position(source.positions, map,
                           [&](std::size_t vertex, const Eigen::Vector3d& position) {
                               check_cancelled_at(step++);
                               batch[batched] = {vertex, (position - mesh.origin).cast<float>()};
                               table.prefetch(batch[batched].second);
                               if (++batched == batch.size()) {
                                   weld_batch();
                               }
                           });
    weld_batch();
    points.shrink_to_fit();
    mesh.report.welded_vertices = used - points.size();

    for (const Vector3f& point : points) {
        mesh.rest.bounds.extend(point);
    }
    for (std::uint32_t& corner : corners) {
        corner = map[corner];
    }
}

} // namespace shadowvol::detail
