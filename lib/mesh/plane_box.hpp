#pragma once

#include "mesh/mesh_data.hpp"

namespace shadowvol::detail {

/// A box around planes that have unit normals, taken as 4D points.
using PlaneBox = Eigen::AlignedBox4f;

/// Fills the lanes that hold nothing.
constexpr float unused = std::numeric_limits<float>::quiet_NaN();

/// The same plane with a unit normal, or zero if it has none.
inline Eigen::Vector4f unit_plane(const Eigen::Vector4f& plane) {
    const float length = plane.head<3>().norm();
    return plane * (length > 0.0F ? 1.0F / length : 0.0F);
}

/// Appends a node for every sixteen boxes.
///
/// Each is padded by more than the rounding, relative and subnormal, in making a unit plane and in
/// testing either form of it. So a box never claims a side that one of its planes would not.
inline void add_nodes(std::span<const PlaneBox> boxes, std::vector<Node>& nodes) {
    const auto margin = [](const Eigen::Vector4f& corner) -> Eigen::Vector4f {
        return 0x1p-20F * corner.array().abs() + 0x1p-100F;
    };
    for (std::size_t first = 0; first < boxes.size(); first += lanes) {
        Node& node = nodes.emplace_back();
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const PlaneBox box = first + lane < boxes.size()
                                     ? boxes[first + lane]
                                     : PlaneBox(Eigen::Vector4f::Constant(unused));
            set_plane(node.bound[0], lane, box.min() - margin(box.min()));
            set_plane(node.bound[1], lane, box.max() + margin(box.max()));
        }
    }
}

} // namespace shadowvol::detail
