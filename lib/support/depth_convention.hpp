#pragma once

#include <shadowvol/scene.hpp>

namespace shadowvol::detail {

/// The near plane's z in normalized device coordinates.
constexpr double near_z(DepthConvention depth) {
    switch (depth) {
    case DepthConvention::minus_one_to_one: return -1.0;
    case DepthConvention::zero_to_one: return 0.0;
    default: return 1.0;
    }
}

constexpr double far_z(DepthConvention depth) {
    switch (depth) {
    case DepthConvention::one_to_minus_one: return -1.0;
    case DepthConvention::one_to_zero: return 0.0;
    default: return 1.0;
    }
}

constexpr bool is_reversed(DepthConvention depth) {
    return near_z(depth) > far_z(depth);
}

constexpr bool needs_clip_control(DepthConvention depth) {
    return near_z(depth) * far_z(depth) == 0.0;
}

/// The near face's corners in clip space, one to a column.
inline Eigen::Matrix4d near_corners(DepthConvention depth) {
    const double z = near_z(depth);
    return Eigen::Matrix4d{{-1, 1, -1, 1}, {-1, -1, 1, 1}, {z, z, z, z}, {1, 1, 1, 1}};
}

} // namespace shadowvol::detail
