#include "gl/count/eye_count.hpp"

#include "bvh/eye_probe.hpp"
#include "gl/count/sides.hpp"
#include "gl/device/target.hpp"
#include "support/depth_convention.hpp"

namespace shadowvol::gl::detail {

using namespace shadowvol::detail;

namespace {

/// The GPU's floats may move a side by this share of its distance: about sixteen roundings.
constexpr double side_error = 2e-6;

/// Whether a side may pass within `radius` of a point. All is in the mesh's space.
bool side_passes(const FrameMesh& mesh, const FrameVolume& volume, const Eigen::Vector3d& point,
                 double radius) {
    const Eigen::Vector4d light = volume.local_light.cast<double>();
    bool passes = false;
    for_each_side(mesh, volume, [&](const Eigen::Vector3d& a, const Eigen::Vector3d& b, int) {
        const Eigen::Vector3d ray = a * light.w() - light.head<3>();
        const Eigen::Vector3d normal = (b - a).cross(ray);
        const double reach = radius + side_error * (point - a).lpNorm<1>();
        const auto beyond = [&](const Eigen::Vector3d& from, const Eigen::Vector3d& outward) {
            const double distance = (point - from).dot(outward);
            return distance >= 0.0 && distance * distance >= reach * reach * outward.squaredNorm();
        };
        passes =
            passes || !(beyond(a, normal) || beyond(a, -normal) || beyond(a, normal.cross(ray)) ||
                        beyond(b, (b * light.w() - light.head<3>()).cross(normal)) ||
                        beyond(a, (b - a).cross(normal)));
    });
    return passes;
}

/// A host need not draw the inside of a closed part, and then rays from there cross it unseen.
bool may_be_inside(const MeshBvh& tree, const FrameMesh& mesh, const Eigen::Vector3d& point) {
    const MeshReport& report = mesh.edge_set.report();
    if (report.closed_parts == 0 || !mesh.bounds.cast<double>().contains(point)) {
        return false;
    }
    // A ray from outside leaves closed parts as often as it enters them.
    const auto crossings = [&](std::uint32_t two_sided) {
        const FrameVolume ray{.local_light = {0.28F, 0.83F, 0.48F, 0.0F},
                              .two_sided_triangles = two_sided};
        return layers_at_eye(tree, ray, Matrix4d::Identity(), point.homogeneous());
    };
    const std::optional<std::int32_t> all = crossings(0xffffffff);
    return !all || (*all != 0 && (report.open_parts > 0 || *all != 2 * crossings(0).value_or(-1)));
}

} // namespace

std::optional<std::int32_t> count_at_eye(const Frame& frame, const View& view,
                                         const FrameVolume& volume) {
    const FrameOccluder& occluder = frame.occluder(volume.occluder);
    const Vector4d eye = centre_of_projection(view);
    const Eigen::Matrix4d corners = view.projection.inverse() * near_corners(view.depth);
    if (!occluder.in_depth_buffer || eye.w() == 0.0 || !(corners.row(3).minCoeff() > 0.0)) {
        return std::nullopt;
    }
    const FrameMesh& mesh = frame.mesh(occluder.mesh);
    const Matrix4d eye_from_points = model_view(view, occluder.pose, mesh.edge_set.origin());
    const Eigen::Matrix4d points_from_eye = Eigen::Affine3d(eye_from_points).inverse().matrix();
    const Eigen::Vector3d local_eye = (points_from_eye * eye).head<3>();
    const Eigen::Matrix<double, 3, 4> face = (points_from_eye * corners).colwise().hnormalized();
    // A tenth to spare, for the bias and the rounding of the clip plane.
    const double radius =
        1.1 * eye_near_share * (face.colwise() - local_eye).colwise().norm().maxCoeff();

    const MeshBvh& tree = bvh_of(mesh);
    if (near_plane_clips(tree, view, eye_from_points) || may_be_inside(tree, mesh, local_eye) ||
        side_passes(mesh, volume, local_eye, radius)) {
        return std::nullopt;
    }
    return layers_at_eye(tree, volume, eye_from_points, eye);
}

std::optional<std::int32_t> count_toward(const Frame& frame, const FrameVolume& volume,
                                         const Eigen::Vector3d& direction) {
    return layers_at_eye(bvh_of(mesh_of(frame, volume)), volume, Matrix4d::Identity(),
                         {direction.x(), direction.y(), direction.z(), 0.0});
}

} // namespace shadowvol::gl::detail
