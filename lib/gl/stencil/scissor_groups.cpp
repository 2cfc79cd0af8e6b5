#include "gl/stencil/scissor_groups.hpp"

namespace shadowvol::gl::detail {
namespace {

/// At most 2 to this power groups, which bounds the draws that they add.
constexpr int most_levels = 4;
/// Floats on the GPU put a vertex within this fraction of its distance from where it belongs.
constexpr double rounding = 1e-5;

/// Homogeneous points whose convex hull holds a volume.
using Hull = Eigen::Matrix<double, 4, 16>;

/// The hull, measured from the eye, of a volume as far as it can meet a receiver: the corners of
/// its mesh's bounds, and where their shadows leave the receivers' box.
Hull hull_of(const Frame& frame, const View& view, const FrameVolume& volume) {
    const FrameOccluder& occluder = frame.occluder(volume.occluder);
    const FrameMesh& mesh = frame.mesh(occluder.mesh);
    const Eigen::Matrix3d linear = occluder.pose.linear();
    const Eigen::Vector3d origin =
        occluder.pose.translation() - view.pose.translation() + linear * mesh.edge_set.origin();
    const Eigen::Vector4d light = volume.local_light.cast<double>();

    Hull hull;
    auto starts = hull.leftCols<8>();
    auto rays = hull.rightCols<8>();
    for (int i = 0; i < 8; ++i) {
        const Eigen::Vector3d corner =
            mesh.bounds.corner(static_cast<Eigen::AlignedBox3f::CornerType>(i)).cast<double>();
        starts.col(i) << linear * corner + origin, 1.0;
        rays.col(i) << linear * (corner * light.w() - light.head<3>()), 0.0;
    }

    // Any face of the box that every ray heads out of is safe. The first to be met cuts the most.
    int best_axis = -1;
    double best_face = 0.0;
    double soonest = HUGE_VAL;
    for (int axis = 0; axis < 3; ++axis) {
        const bool falling = rays.row(axis).maxCoeff() < 0.0;
        const double face = (falling ? view.receivers.min() : view.receivers.max())[axis] -
                            view.pose.translation()[axis];
        const double time = (face - starts(axis, 0)) / rays(axis, 0);
        if ((falling || rays.row(axis).minCoeff() > 0.0) && time < soonest) {
            const double margin = rounding * (std::abs(face) + starts.cwiseAbs().maxCoeff());
            best_axis = axis;
            best_face = face + (falling ? -margin : margin);
            soonest = time;
        }
    }
    for (int i = 0; i < 8 && best_axis >= 0; ++i) {
        const double time = (best_face - starts(best_axis, i)) / rays(best_axis, i);
        rays.col(i) = starts.col(i) + std::max(time, 0.0) * rays.col(i);
    }
    return hull;
}

/// The greatest of sign * coordinate / w over what is before the eye of a hull in clip space.
double extreme(const Hull& clip, int axis, double sign) {
    double most = -HUGE_VAL;
    for (const auto point : clip.colwise()) {
        most = point.w() > 0.0 ? std::max(most, sign * point[axis] / point.w()) : most;
    }
    // On the way to a point behind the eye, the hull may run off the screen's edge.
    for (const auto point : clip.colwise()) {
        if (point.w() <= 0.0 && sign * point[axis] > most * point.w()) {
            return HUGE_VAL;
        }
    }
    return most;
}

ScissorGroups::Box box_of(const Rect& rect) {
    return {Eigen::Vector2i(rect.x, rect.y),
            Eigen::Vector2i(rect.x + rect.width, rect.y + rect.height)};
}

/// The pixels in which a hull in clip space can show, and one more on every side.
ScissorGroups::Box box_of(const Hull& clip, const Target& target) {
    DrawList extent;
    for (int axis = 0; axis < 2 && clip.allFinite(); ++axis) {
        extent.reach_min[axis] = static_cast<float>(std::clamp(-extreme(clip, axis, -1), -2., 2.));
        extent.reach_max[axis] = static_cast<float>(std::clamp(extreme(clip, axis, 1), -2., 2.));
    }
    const ScissorGroups::Box box = box_of(target.reach(extent));
    return {box.min().array() - 1, box.max().array() + 1};
}

} // namespace

std::span<const ScissorGroups::Group> ScissorGroups::arrange(const Frame& frame, const View& view,
                                                             const DrawList& list,
                                                             const Target& target) {
    members_.clear();
    groups_.clear();
    const Box reach = box_of(target.reach(list));
    const bool bounded = !view.receivers.isEmpty();
    Eigen::Matrix4d clip_from_eye = view.projection;
    clip_from_eye.leftCols<3>() = view.projection.leftCols<3>() * view.pose.linear().inverse();
    for (const VolumeDraw& draw : list.draws) {
        Box box = reach;
        if (bounded) {
            const Hull hull = hull_of(frame, view, frame.volumes()[draw.volume]);
            box.clamp(box_of(clip_from_eye.lazyProduct(hull), target));
        }
        if (box.sizes().minCoeff() > 0) {
            members_.push_back({draw, box});
        }
    }
    if (!members_.empty()) {
        split(members_, most_levels);
    }
    return groups_;
}

/// Parts the members at the middle of whichever side of their boxes varies most.
void ScissorGroups::split(std::span<Member> members, int levels) {
    const auto sides = [](const Member& member) {
        const Box& box = member.box;
        return Eigen::Array4i(box.min().x(), box.min().y(), box.max().x(), box.max().y());
    };
    Eigen::Array4i low = sides(members.front());
    Eigen::Array4i high = low;
    for (const Member& member : members) {
        low = low.min(sides(member));
        high = high.max(sides(member));
    }
    Eigen::Index side = 0;
    if ((high - low).maxCoeff(&side) == 0 || levels == 0) {
        groups_.push_back({members, {low[0], low[1], high[2] - low[0], high[3] - low[1]}});
        return;
    }
    const int middle = low[side] + (high[side] - low[side]) / 2;
    const auto rest = std::partition(members.begin(), members.end(), [&](const Member& member) {
        return sides(member)[side] <= middle;
    });
    split({members.begin(), rest}, levels - 1);
    split({rest, members.end()}, levels - 1);
}

} // namespace shadowvol::gl::detail
