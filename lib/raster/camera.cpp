#include "raster/camera.hpp"

#include "bvh/eye_probe.hpp"
#include "raster/fronts.hpp"
#include "support/assert.hpp"
#include "support/rounding.hpp"

namespace shadowvol::detail::sensing {
namespace {

/// A GL rasteriser snaps corners to a grid of this many pixels.
constexpr double subpixel_step = 1.0 / 256;
/// Ours only rounds them to floats: eight roundings, as a share of the largest coordinate.
constexpr double corner_rounding = 0x1p-21;
/// Snapping to the nearest step moves a surface by half of one. This leaves little to spare, since
/// a lit pixel that is as near a crease is taken for the face that is turned away.
constexpr double snapping_share = 0.6;
/// Our own error is so much smaller that a wide margin costs no pixel.
constexpr double own_error_share = 4.0;
/// Planes and boxes are moved out by this share of their coordinates, which is over a hundred
/// roundings of a float. It covers every path by which a kernel may compute a point.
constexpr double float_margin = 1e-5;
/// The share of a plane's factor for q that counts toward its size. It only keeps the plane q = 0,
/// which has no other, from a division by zero.
constexpr double least_q_weight = 1e-20;

} // namespace

Camera::Camera(const FrameView& given, int width, int height, bool hosts_surfaces)
    : view(&given), half_size(0.5 * width, 0.5 * height), eye(centre_of_projection(given)),
      perspective(eye.w() != 0.0) {
    const Matrix4d& projection = given.projection;
    const double unit =
        perspective ? projection.row(3).head<3>().norm() : std::abs(projection(3, 3));
    screen_from_eye.row(0) = projection.row(0) * (half_size.x() / unit);
    screen_from_eye.row(1) = projection.row(1) * (half_size.y() / unit);
    screen_from_eye.row(2) = perspective ? Eigen::Vector4d::UnitW() : eye;
    screen_from_eye.row(3) = projection.row(3) / unit;
    eye_from_screen = screen_from_eye.inverse();

    ray_from_screen.setZero();
    if (perspective) {
        ray_from_screen.topRows<3>() = eye_from_screen.topRows<3>();
        ray_from_screen.col(2).setZero();
    } else {
        ray_from_screen(0, 0) = ray_from_screen(1, 1) = 1.0 / half_size.maxCoeff();
        ray_from_screen(2, 3) = 1.0;
    }
    ray_from_screen(3, 2) = 1.0;
    pixel_angle = std::max(ray_from_screen.col(0).norm(), ray_from_screen.col(1).norm());
    edge_pixels = hosts_surfaces ? subpixel_step : corner_rounding * half_size.maxCoeff();
    surface_error = (hosts_surfaces ? snapping_share : own_error_share) * edge_pixels;
}

void Camera::add_plane(const Eigen::RowVector4d& plane, Hull& hull) const {
    const double across = std::abs(plane[0]) * half_size.x() + std::abs(plane[1]) * half_size.y() +
                          std::abs(plane[3]);
    const double size = across + least_q_weight * std::abs(plane[2]);
    if (size > 0.0) {
        Eigen::RowVector4d scaled = plane * (1.0 / size);
        scaled[3] += float_margin;
        SHADOWVOL_ASSERT(hull.count < Hull::most_planes);
        copy_rows(scaled, hull.plane[hull.count++]);
    }
}

Eigen::RowVector3d Camera::nearness_at(double device_z) const {
    const Eigen::RowVector4d plane =
        (view->projection.row(2) - device_z * view->projection.row(3)) * eye_from_screen;
    return Eigen::RowVector3d(plane[0], plane[1], plane[3]) / -plane[2];
}

ScreenPlacement::ScreenPlacement(const Camera& camera, const FrameMesh& mesh, const Pose& pose)
    : eye_from_points(model_view(*camera.view, pose, mesh.edge_set.origin())) {
    Eigen::Matrix4d anchor_from_eye = Eigen::Matrix4d::Identity();
    const Eigen::Matrix3d inverse = eye_from_points.topLeftCorner<3, 3>().inverse();
    const Eigen::Vector3d eye =
        inverse * (camera.eye.head<3>() * camera.eye.w() - eye_from_points.col(3).head<3>());
    const Eigen::AlignedBox3d box = mesh.bounds.cast<double>();
    anchor = eye.cwiseMax(box.min()).cwiseMin(box.max()).cast<float>();
    keep_rounded(anchor);

    Eigen::Matrix4d eye_from_anchor = eye_from_points;
    eye_from_anchor.col(3) = eye_from_points * anchor.cast<double>().homogeneous();
    anchor_from_eye.topLeftCorner<3, 3>() = inverse;
    anchor_from_eye.col(3).head<3>() = -inverse * eye_from_anchor.col(3).head<3>();
    screen_from_anchor = camera.screen_from_eye * eye_from_anchor;
    anchor_from_screen = anchor_from_eye * camera.eye_from_screen;

    const double furthest = eye_from_anchor.col(3).head<3>().norm() +
                            (eye_from_points.topLeftCorner<3, 3>().cwiseAbs() * box.sizes()).norm();
    const Eigen::Vector3d pad = float_margin * furthest * inverse.rowwise().norm();
    bounds = {box.min() - anchor.cast<double>() - pad, box.max() - anchor.cast<double>() + pad};
}

bool ScreenPlacement::is_seen_through(const Camera& camera, const FrameOccluder& occluder,
                                      const FrameMesh& mesh) const {
    if (!occluder.in_depth_buffer || camera.blends(occluder)) {
        return true;
    }
    return occluder.front_only && (!Fronts::of(mesh).is_solid() || surrounds_eye(camera));
}

Eigen::Matrix<double, 4, 8> ScreenPlacement::corners_in(const Eigen::Matrix4d& from_anchor) const {
    Eigen::Matrix<double, 4, 8> corners;
    for (int i = 0; i < 8; ++i) {
        const auto along = [&](int axis) {
            return from_anchor.col(axis) *
                   ((i >> axis & 1) != 0 ? bounds.max() : bounds.min())[axis];
        };
        corners.col(i) = (along(0) + along(1)) + (along(2) + from_anchor.col(3));
    }
    return corners;
}

Eigen::AlignedBox2d ScreenPlacement::screen_rectangle() const {
    const Eigen::Matrix<double, 4, 8> corners = corners_in(screen_from_anchor);
    Eigen::AlignedBox2d rectangle;
    for (int i = 0; i < 8; ++i) {
        if (const double w = corners(3, i); w > 0.0) {
            rectangle.extend(Eigen::Vector2d(corners(0, i) / w, corners(1, i) / w));
        }
    }
    if (rectangle.isEmpty()) {
        return rectangle;
    }
    // Bounds that cross the eye's plane project to infinity. The corners behind it tell on which
    // sides of the screen.
    constexpr double endless = std::numeric_limits<double>::infinity();
    const Eigen::AlignedBox2d ahead = rectangle;
    for (int i = 0; i < 8; ++i) {
        const double w = corners(3, i);
        for (int axis = 0; axis < 2 && w <= 0.0; ++axis) {
            if (corners(axis, i) - ahead.min()[axis] * w <= 0.0) {
                rectangle.min()[axis] = -endless;
            }
            if (corners(axis, i) - ahead.max()[axis] * w >= 0.0) {
                rectangle.max()[axis] = endless;
            }
        }
    }
    return rectangle;
}

} // namespace shadowvol::detail::sensing
