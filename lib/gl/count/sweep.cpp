#include "gl/count/sweep.hpp"

#include "gl/count/sides.hpp"

namespace shadowvol::gl::detail {
namespace {

/// Floats on the GPU put a vertex within this fraction of its distance from where it belongs.
constexpr double rounding = 1e-5;
/// Sides end this fraction of their distance past the receivers, or about a pixel. There the
/// rasteriser's rounding of their ends cannot show.
constexpr double overshoot = 1e-3;

/// Homogeneous points whose convex hull holds a volume.
using SweptCorners = Eigen::Matrix<double, 4, 16>;

/// The greatest of sign * coordinate / w over what is before the eye of a hull in clip space.
double extreme(const SweptCorners& clip, int axis, double sign) {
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

} // namespace

Sweep::Sweep(const Frame& frame, const View& view, const FrameVolume& volume) {
    const Pose& pose = frame.occluder(volume.occluder).pose;
    const FrameMesh& mesh = mesh_of(frame, volume);
    const Eigen::Matrix3d linear = pose.linear();
    from_points_ << linear,
        pose.translation() - view.pose.translation() + linear * mesh.edge_set.origin();
    const Eigen::Vector4d light = volume.local_light.cast<double>();
    for (int i = 0; i < 8; ++i) {
        const Eigen::Vector3d corner =
            mesh.bounds.corner(static_cast<Eigen::AlignedBox3f::CornerType>(i)).cast<double>();
        starts_.col(i) = linear * corner + from_points_.col(3);
        rays_.col(i) = linear * (corner * light.w() - light.head<3>());
    }
}

/// Any face of the box that every ray heads out of is safe. The first to be met cuts the most.
std::optional<Sweep::BoxFace> Sweep::first_exit(const Eigen::AlignedBox3d& box,
                                                double margin) const {
    std::optional<BoxFace> first;
    double soonest = HUGE_VAL;
    for (int axis = 0; axis < 3; ++axis) {
        const double sign = rays_(axis, 0) < 0.0 ? -1.0 : 1.0;
        const double offset = sign * (sign < 0.0 ? box.min() : box.max())[axis];
        const double time =
            (offset - sign * starts_.row(axis).mean()) / (sign * rays_.row(axis).mean());
        if ((sign * rays_.row(axis)).minCoeff() > 0.0 && time < soonest) {
            first = {axis, sign,
                     offset + margin * (std::abs(offset) + starts_.cwiseAbs().maxCoeff())};
            soonest = time;
        }
    }
    return first;
}

DrawList Sweep::extent(const Eigen::Matrix4d& clip_from_eye,
                       const Eigen::AlignedBox3d& receivers) const {
    const std::optional<BoxFace> face = first_exit(receivers, rounding);
    SweptCorners hull;
    for (int i = 0; i < 8; ++i) {
        hull.col(i) << starts_.col(i), 1.0;
        hull.col(8 + i) << rays_.col(i), 0.0;
        if (face) {
            const double time =
                (face->sign * face->offset - starts_(face->axis, i)) / rays_(face->axis, i);
            hull.col(8 + i) = hull.col(i) + std::max(time, 0.0) * hull.col(8 + i);
        }
    }
    const SweptCorners clip = clip_from_eye.lazyProduct(hull);
    DrawList extent;
    for (int axis = 0; axis < 2 && clip.allFinite(); ++axis) {
        extent.reach_min[axis] = static_cast<float>(std::clamp(-extreme(clip, axis, -1), -2., 2.));
        extent.reach_max[axis] = static_cast<float>(std::clamp(extreme(clip, axis, 1), -2., 2.));
    }
    return extent;
}

std::optional<Eigen::Vector4f> Sweep::exit_plane(const Eigen::AlignedBox3d& box) const {
    const std::optional<BoxFace> face = first_exit(box, overshoot);
    const double size = starts_.cwiseAbs().maxCoeff();
    if (!face || !(face->offset < 1e6 * size)) {
        return std::nullopt;
    }
    Eigen::Vector4d plane = -face->sign * from_points_.row(face->axis);
    plane.w() += face->offset;
    return (plane / size).cast<float>();
}

} // namespace shadowvol::gl::detail
