#pragma once

#include <shadowvol/frame.hpp>

namespace shadowvol::gl::detail {

inline const FrameMesh& mesh_of(const Frame& frame, const FrameVolume& volume) {
    return frame.mesh(frame.occluder(volume.occluder).mesh);
}

/// The sides of a volume in either layout, a doubled one counted once.
inline std::size_t side_count(const FrameVolume& volume) {
    return volume.edges.size() + volume.sides.size() / (volume.local_light.w() == 0.0F ? 3 : 4);
}

/// Calls visit(a, b, layers) on the edge of each side, in either direction.
template <class Visit>
void for_each_side(const FrameMesh& mesh, const FrameVolume& volume, const Visit& visit) {
    const std::size_t count = side_count(volume);
    const std::size_t stride = volume.local_light.w() == 0.0F ? 3 : 4;
    const std::span<const std::uint32_t> corners = mesh.edge_set.triangles();
    for (std::size_t i = 0; i < count; ++i) {
        const auto end = [&](std::uint32_t which) -> Eigen::Vector3d {
            if (volume.edges.empty()) {
                return volume.sides[stride * i + which].head<3>().cast<double>();
            }
            const std::size_t word = volume.edges[i];
            return mesh.points[corners[3 * (word >> 3U) + ((word >> 1U & 3U) + which) % 3]]
                .cast<double>();
        };
        visit(end(0), end(1), i + volume.doubled_sides < count ? 1 : 2);
    }
}

} // namespace shadowvol::gl::detail
