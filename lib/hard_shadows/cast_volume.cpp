#include "hard_shadows/cast_volume.hpp"

#include "bvh/eye_probe.hpp"
#include "bvh/mesh_bvh.hpp"

namespace shadowvol::detail::sensing {
namespace {

/// Floats may put an edge this many radians away, however narrow the lens.
constexpr double least_edge_angle = 2e-6;

} // namespace

ShadowBounds::ShadowBounds(const Camera& camera, const FrameOccluder& occluder,
                           const FrameMesh& mesh, const Vector4f& local_light)
    : placing(camera, mesh, occluder.pose), light(local_light.cast<double>()) {
    light.head<3>() -= placing.anchor.cast<double>() * light.w();
    // The bounds' lit faces, and a plane through the light for each edge between a lit and a dark
    // one.
    Eigen::Matrix<double, 6, 4> faces = Eigen::Matrix<double, 6, 4>::Zero();
    for (int axis = 0; axis < 3; ++axis) {
        faces(axis, axis) = 1.0;
        faces(axis, 3) = -placing.bounds.min()[axis];
        faces(axis + 3, axis) = -1.0;
        faces(axis + 3, 3) = placing.bounds.max()[axis];
    }
    const Eigen::Matrix<double, 6, 1> inside = faces * light;
    faces *= placing.anchor_from_screen;
    for (int lit = 0; lit < 6; ++lit) {
        if (inside[lit] >= 0.0) {
            continue;
        }
        for (int dark = 0; dark < 6; ++dark) {
            if (dark % 3 != lit % 3 && inside[dark] >= 0.0) {
                camera.add_plane(inside[dark] * faces.row(lit) - inside[lit] * faces.row(dark),
                                 hull);
            }
        }
        camera.add_plane(faces.row(lit), hull);
    }
}

std::size_t tiles_worth_counting(std::size_t sides, const FrameMesh& mesh) {
    // Counting costs by the side, and testing by the tile. The larger the share of a mesh's edges
    // that are sides, the more of it hides behind the rest. Loose triangles are nothing but sides.
    const std::size_t triangles = mesh.edge_set.triangles().size() / 3;
    return sides >= triangles ? sides : sides * sides / (32 * triangles);
}

SideSource sides_of(const FrameVolume& volume, const FrameMesh& mesh) {
    SideSource sides{};
    if (volume.sides.empty()) {
        sides.edges = volume.edges.data();
        sides.triangles = mesh.edge_set.triangles().data();
        sides.points = reinterpret_cast<const float*>(mesh.points.data());
        sides.count = volume.edges.size();
    } else {
        const std::size_t vertices = volume.local_light.w() == 0.0F ? 3 : 4;
        sides.points = reinterpret_cast<const float*>(volume.sides.data());
        sides.floats_per_side = 4 * vertices;
        sides.count = volume.sides.size() / vertices;
    }
    sides.first_doubled = sides.count - volume.doubled_sides;
    return sides;
}

CastVolume::CastVolume(const Camera& camera, const ShadowBounds& bounds,
                       const FrameOccluder& occluder, const FrameMesh& mesh,
                       const FrameVolume& volume, bool counting)
    : camera_(&camera), tree_(&bvh_of(mesh)), placing_(bounds.placing), light_(bounds.light),
      edge_angle_(std::max(camera.edge_pixels * camera.pixel_angle, least_edge_angle)),
      sides_(sides_of(volume, mesh)), hull_(bounds.hull) {
    if (!counting) {
        space_ = light_projection(*camera_, placing_, light_);
        if (space_) {
            return;
        }
    }
    prepare_rays();
    find_axes();
    if (wedge_count_ > 1) {
        const std::optional<std::int32_t> count =
            layers_at_eye(*tree_, volume, placing_.eye_from_points, camera_->eye);
        eye_count_ = count.value_or(0);
        wedge_count_ = count ? wedge_count_ : 0;
    }
    if (placing_.is_seen_through(camera, occluder, mesh) ||
        near_plane_clips(*tree_, *camera_->view, placing_.eye_from_points)) {
        unseen_triangles_ = placing_.screen_rectangle();
        unseen_triangles_.min().array() -= tile_size;
    }
    if (wedge_count_ == 0 || !unseen_triangles_.isEmpty()) {
        space_ = light_projection(*camera_, placing_, light_);
    }
}

void CastVolume::find_axes() {
    const Eigen::Matrix<double, 4, 8> corners =
        camera_->ray_from_screen * placing_.screen_corners();
    const Eigen::Vector4d light = camera_->ray_from_screen * placing_.screen_from_anchor * light_;
    const double apart = light.head<3>().norm();
    const double furthest = corners.topRows<3>().colwise().norm().maxCoeff();
    // For a light at the eye, any axis will do.
    const Eigen::Vector3d axis =
        apart > 0.0 ? Eigen::Vector3d(light.head<3>() / apart) : Eigen::Vector3d::UnitX();

    const auto aim_at = [&](const Eigen::Vector3d& ray) {
        const Eigen::Vector3d across = axis.cross(ray);
        const Eigen::Vector3d y =
            across.norm() > 1e-6 * ray.norm() ? across.normalized() : axis.unitOrthogonal();
        epipolar_from_ray_.setZero();
        epipolar_from_ray_.topLeftCorner<3, 3>() << y.cross(axis).transpose(), y.transpose(),
            axis.transpose();
    };
    aim_at(corners.topRows<3>().rowwise().sum());
    const Eigen::Array<double, 2, 8> across = epipolar_from_ray_.topRows<2>() * corners;
    const bool to_one_side =
        (1.5 * across.row(0) - across.row(1).abs()).minCoeff() > 1e-4 * furthest;
    wedge_count_ = to_one_side ? 1 : 3;
    if (!to_one_side) {
        aim_at(
            camera_->ray_from_screen.col(3).head<3>()); // Often one wedge then holds every pixel.
    }
    epipolar_from_ray_.row(3) << light.w() * axis.transpose(), -apart;
    epipolar_from_ray_.row(3) /=
        std::abs(light.w()) + apart * corners.row(3).cwiseAbs().maxCoeff() / furthest;
    vertex_scale_ = 1.0 / furthest;
}

void CastVolume::prepare_rays() {
    copy_rows(placing_.anchor, rays_.anchor);
    copy_rows(light_, rays_.light);
    const Eigen::Vector4d eye = placing_.anchor_from_screen.col(2);
    copy_rows(eye / eye.cwiseAbs().maxCoeff(), rays_.eye);
    // Sideways by some pixels' worth of error, and along the ray by rounding.
    const Eigen::Matrix<double, 3, 4> steps = placing_.anchor_from_screen.topRows<3>();
    const double pixels = 4.0 * camera_->edge_pixels;
    copy_rows(pixels * steps.col(0), rays_.spread[0]);
    copy_rows(pixels * steps.col(1), rays_.spread[1]);
    const double depth = std::abs(placing_.screen_from_anchor(2, 3));
    const Eigen::Vector3d along =
        camera_->perspective ? steps.col(3) : Eigen::Vector3d(depth * steps.col(2));
    copy_rows(0x1p-21 * along, rays_.spread[2]);
}

Wedge CastVolume::wedge(std::size_t number) const {
    Eigen::Matrix4d from_screen = epipolar_from_ray_ * camera_->ray_from_screen;
    if (number > 0) {
        const double sine = (number == 1 ? 0.5 : -0.5) * std::numbers::sqrt3; // A third of a turn.
        from_screen.topRows<2>() =
            Eigen::Matrix2d{{-0.5, sine}, {-sine, -0.5}} * from_screen.topRows<2>();
    }
    Wedge wedge{};
    copy_rows(placing_.anchor, wedge.anchor);
    copy_rows(from_screen, wedge.from_screen[0]);
    copy_rows((vertex_scale_ * from_screen * placing_.screen_from_anchor).eval(),
              wedge.from_anchor[0]);
    // Each mirror between the mesh and ray space swaps which way a side faces.
    wedge.sign =
        (camera_->ray_from_screen * placing_.screen_from_anchor).determinant() > 0.0 ? 1.0F : -1.0F;
    wedge.edge_angle = static_cast<float>(edge_angle_);
    wedge.eye_count = eye_count_;
    return wedge;
}

EpipolarBox CastVolume::shadow_box(const EpipolarBox* sides) const {
    constexpr float endless = std::numeric_limits<float>::infinity();
    if (sides == nullptr || wedge_count_ > 1) {
        return {{-wedge_angle, -endless, -endless}, {wedge_angle, endless, endless}};
    }
    // The angle and v name a ray of the light, so their ranges bound the silhouette as it sees it.
    EpipolarBox box = *sides;
    box.low[1] = -endless;
    if (!unseen_triangles_.isEmpty()) {
        box.high[1] = endless; // A surface within the mesh may be nearer the light than any side.
    }
    return box;
}

Hull CastVolume::hull_of(const Wedge& wedge, const EpipolarBox& box) const {
    Hull hull = hull_;
    const Eigen::Matrix4d forms =
        Eigen::Matrix<float, 4, 4, Eigen::RowMajor>::Map(wedge.from_screen[0]).cast<double>();
    for (int k = 0; k < 3; ++k) {
        if (std::isfinite(box.low[k])) {
            camera_->add_plane(forms.row(k + 1) - double{box.low[k]} * forms.row(0), hull);
        }
        if (std::isfinite(box.high[k])) {
            camera_->add_plane(double{box.high[k]} * forms.row(0) - forms.row(k + 1), hull);
        }
    }
    return hull;
}

SideSource CastVolume::sides(std::size_t list) const {
    SideSource part = sides_;
    part.first = list * SideList::capacity;
    part.count = std::min(SideList::capacity, sides_.count - part.first);
    return part;
}

bool CastVolume::shades(const Eigen::Vector4d& surface, const RayKernels& kernels) const {
    const Eigen::Vector4d point = placing_.anchor_from_screen * surface;
    const double scale = 1.0 / point.w(); // Under a perspective, the depth.
    RayStart start{};
    copy_rows(point.head<3>() * scale, start.point);
    start.error = static_cast<float>(scale);
    std::uint32_t no_hint = 0;
    return kernels.blocked(*tree_, rays_, start, no_hint) != Blocked::no;
}

} // namespace shadowvol::detail::sensing
