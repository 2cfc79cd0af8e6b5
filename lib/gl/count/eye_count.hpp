#pragma once

#include "bvh/mesh_bvh.hpp"

#include <optional>

namespace shadowvol::gl::detail {

// Counts a volume's layers at single points, on the CPU. Given those over the eye, z-pass is right
// for a volume that covers the near plane, and neither cap nor boot is drawn.

/// Such a volume is clipped at this share of the near plane's distance. Any nearer, and the huge z
/// of a side that passes there would spoil its depth further on.
constexpr double eye_near_share = 1.0 / 16;

/// The layers over the eye, if they and the sides give the right count at every surface.
std::optional<std::int32_t> count_at_eye(const Frame& frame, const View& view,
                                         const FrameVolume& volume);

/// The layers between a point light and infinity, along a direction of the mesh's space.
std::optional<std::int32_t> count_toward(const Frame& frame, const FrameVolume& volume,
                                         const Eigen::Vector3d& direction);

} // namespace shadowvol::gl::detail
