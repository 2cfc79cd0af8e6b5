#include "gl/stencil/overlap_grid.hpp"

namespace shadowvol::gl::detail {

void OverlapGrid::lay_out(const Frame& frame, std::span<const LightPlan::Member> members) {
    const Vector4d& light = frame.light(frame.volumes()[members[0].draw.volume].light).position;
    const auto occluder_of = [&](const LightPlan::Member& member) -> const FrameOccluder& {
        return frame.occluder(frame.volumes()[member.draw.volume].occluder);
    };
    const auto centre_of = [&](const FrameOccluder& occluder) -> Eigen::Vector3d {
        const FrameMesh& mesh = frame.mesh(occluder.mesh);
        return occluder.pose * (mesh.edge_set.origin() + mesh.bounds.center().cast<double>());
    };

    // A ray is named by two coordinates: of any point on it if the light is parallel, or else of
    // its unit direction.
    const bool parallel = light.w() == 0.0;
    Eigen::Vector3d ahead = parallel ? Eigen::Vector3d(light.head<3>()) : Eigen::Vector3d::Zero();
    for (const LightPlan::Member& member : members.first(parallel ? 0 : members.size())) {
        ahead += (centre_of(occluder_of(member)) - light.head<3>()).normalized();
    }
    constexpr double least_length = 1e-6; // Directions that cancel to less have no useful mean.
    ahead = ahead.norm() > least_length ? ahead.normalized() : Eigen::Vector3d::UnitY();
    Eigen::Matrix<double, 2, 3> across;
    across << ahead.unitOrthogonal().transpose(), ahead.cross(ahead.unitOrthogonal()).transpose();

    boxes_.clear();
    for (const LightPlan::Member& member : members) {
        const FrameOccluder& occluder = occluder_of(member);
        constexpr double padded_half = 0.501; // Boxes that touch must overlap, despite rounding.
        const Eigen::Vector3d half =
            padded_half * frame.mesh(occluder.mesh).bounds.sizes().cast<double>();
        Eigen::Vector3d centre = centre_of(occluder);
        Eigen::Vector2d reach = (across * occluder.pose.linear()).cwiseAbs() * half;
        if (!parallel) {
            centre -= light.head<3>();
            const double radius = (occluder.pose.linear().cwiseAbs() * half).norm();
            reach.setConstant(centre.norm() > radius ? radius / (centre.norm() - radius) : 2.0);
            centre.normalize();
        }
        boxes_.emplace_back(across * centre - reach, across * centre + reach);
    }

    size_ = std::min<std::size_t>(members.size() / 8 + 1, 256);
    for (int axis = 0; axis < 2; ++axis) {
        std::vector<double>& lines = lines_.at(axis);
        lines.clear();
        for (const Eigen::AlignedBox2d& box : boxes_) {
            lines.push_back(box.center()[axis]);
        }
        std::sort(lines.begin(), lines.end());
        for (std::size_t i = 1; i < size_; ++i) {
            lines[i - 1] = lines[i * members.size() / size_];
        }
        lines.resize(size_ - 1);
    }
    clear();
}

void OverlapGrid::clear() {
    cells_.assign(size_ * size_, 0);
}

bool OverlapGrid::try_add(std::size_t member, std::size_t layers, std::size_t most) {
    const auto cell = [&](int axis, const Eigen::Vector2d& corner) {
        const std::vector<double>& lines = lines_.at(axis);
        return static_cast<std::size_t>(std::upper_bound(lines.begin(), lines.end(), corner[axis]) -
                                        lines.begin());
    };
    const Eigen::AlignedBox2d& box = boxes_[member];
    const auto size = static_cast<Eigen::Index>(size_);
    auto block =
        Eigen::Array<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic>::Map(cells_.data(), size, size)
            .block(cell(0, box.min()), cell(1, box.min()),
                   cell(0, box.max()) - cell(0, box.min()) + 1,
                   cell(1, box.max()) - cell(1, box.min()) + 1);
    if (block.maxCoeff() + layers > most) {
        return false;
    }
    block += static_cast<std::uint8_t>(layers);
    return true;
}

} // namespace shadowvol::gl::detail
