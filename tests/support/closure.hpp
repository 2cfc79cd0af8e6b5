#pragma once

#include <shadowvol/volume.hpp>

#include <algorithm>
#include <array>
#include <map>

namespace test {

/// A sum of directed edges, in which an edge and its reverse cancel.
template <class Vertex>
class Chain {
public:
    void add(const Vertex& from, const Vertex& to, int times = 1) {
        if (from != to && times != 0) {
            const auto entry = uses_.try_emplace(std::minmax(from, to), 0).first;
            entry->second += from < to ? times : -times;
            if (entry->second == 0) {
                uses_.erase(entry);
            }
        }
    }

    [[nodiscard]] bool empty() const { return uses_.empty(); }
    bool operator==(const Chain&) const = default;

private:
    std::map<std::pair<Vertex, Vertex>, int> uses_;
};

/// Whether every directed edge of the sides, cap and boot cancels, and every vertex is finite.
inline bool is_closed(std::span<const shadowvol::Vector3f> points, const shadowvol::Vector4f& light,
                      std::span<const shadowvol::Vector4f> sides,
                      std::span<const std::uint32_t> cap, std::span<const std::uint32_t> boot) {
    using Vertex = std::array<float, 4>;
    Chain<Vertex> chain;
    bool finite = true;
    const auto add_faces = [&](std::size_t count, std::size_t corners, const auto& vertex_at) {
        const auto vertex = [&](std::size_t i) {
            const shadowvol::Vector4f v = vertex_at(i);
            finite = finite && v.allFinite();
            return Vertex{v.x(), v.y(), v.z(), v.w()};
        };
        for (std::size_t i = 0; i < count; ++i) {
            chain.add(vertex(i), vertex(i - i % corners + (i + 1) % corners));
        }
    };
    const auto point = [&](std::uint32_t i) -> shadowvol::Vector4f {
        return points[i].homogeneous();
    };
    add_faces(sides.size(), light.w() == 0.0F ? 3 : 4, [&](std::size_t i) { return sides[i]; });
    add_faces(cap.size(), 3, [&](std::size_t i) { return point(cap[i]); });
    add_faces(boot.size(), 3,
              [&](std::size_t i) -> shadowvol::Vector4f { return point(boot[i]) - light; });
    return finite && chain.empty();
}

inline bool is_closed(const shadowvol::EdgeSet& edge_set, const shadowvol::Volume& volume) {
    return is_closed(edge_set.points(), volume.light(), volume.sides(), volume.cap(),
                     volume.boot());
}

} // namespace test
