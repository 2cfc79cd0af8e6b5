#include "suns/receivers.hpp"

#include "mesh/mesh_data.hpp"
#include "scene/placement.hpp"

#include <numeric>

namespace shadowvol::detail::suns {

Receivers::Receivers(const Frame& frame, std::span<const OccluderId> ids) : frame_(&frame) {
    const std::size_t count = ids.empty() ? frame.occluders().size() : ids.size();
    for (std::size_t i = 0; i < count; ++i) {
        const FrameOccluder& occluder = ids.empty() ? frame.occluders()[i] : frame.occluder(ids[i]);
        occluders_.push_back(&occluder);
        starts_.push_back(starts_.back() +
                          Access::data(frame.mesh(occluder.mesh).edge_set).source_triangle_count);
    }
}

std::vector<std::uint32_t> Receivers::all() const {
    std::vector<std::uint32_t> numbers(size());
    std::iota(numbers.begin(), numbers.end(), 0U);
    return numbers;
}

std::size_t Receivers::faces(std::size_t receiver) const {
    const FrameOccluder& occluder = *occluders_[receiver];
    return is_flat(occluder.pose.linear())
               ? 0
               : Access::data(frame_->mesh(occluder.mesh).edge_set).triangle_count();
}

WorldTriangle Receivers::face(std::size_t receiver, std::size_t number) const {
    const Pose& pose = occluders_[receiver]->pose;
    const FrameMesh& mesh = frame_->mesh(occluders_[receiver]->mesh);
    const MeshData& data = Access::data(mesh.edge_set);
    const auto point = [&](std::size_t corner) -> Eigen::Vector3d {
        return mesh.points[data.triangles[3 * number + corner]].cast<double>();
    };
    const Eigen::Matrix3d linear = pose.linear();
    const Eigen::Vector3d first = linear * (point(1) - point(0));
    const Eigen::Vector3d second = linear * (point(2) - point(0));
    const bool turned = data.is_reversed(number) != (linear.determinant() < 0.0);
    return {occluders_[receiver],
            static_cast<std::uint32_t>(number),
            starts_[receiver] + data.source_triangles[number],
            pose * Eigen::Vector3d(mesh.edge_set.origin() + point(0)),
            {first, second},
            turned ? second.cross(first) : first.cross(second)};
}

} // namespace shadowvol::detail::suns
