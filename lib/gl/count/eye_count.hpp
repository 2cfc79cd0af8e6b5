#pragma once

#include "bvh/shape_tree.hpp"

#include <optional>

namespace shadowvol::gl::detail {

/// Counts a volume's layers at single points, on the CPU.
///
/// Given those over the eye, z-pass is right for a volume that covers the near plane, and neither
/// cap nor boot is drawn.
class EyeCount {
public:
    /// Such a volume is clipped at this share of the near plane's distance. Any nearer, and the
    /// huge z of a side that passes there would spoil its depth further on.
    static constexpr double near_share = 1.0 / 16;

    /// The layers over the eye, if they and the sides give the right count at every surface.
    std::optional<std::int32_t> at_eye(const Frame& frame, const View& view,
                                       const FrameVolume& volume);
    /// The layers between a point light and infinity, along a direction of the mesh's space.
    std::optional<std::int32_t> toward(const Frame& frame, const FrameVolume& volume,
                                       const Eigen::Vector3d& direction);

private:
    const shadowvol::detail::ClusterTree& tree_of(const Frame& frame, const FrameMesh& mesh);

    std::vector<shadowvol::detail::ShapeTree> trees_; ///< In the order of the frame's meshes.
};

} // namespace shadowvol::gl::detail
