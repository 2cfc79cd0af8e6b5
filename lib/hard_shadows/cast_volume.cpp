#include "hard_shadows/cast_volume.hpp"

#include "bvh/eye_probe.hpp"
#include "bvh/mesh_bvh.hpp"
#include "support/depth_convention.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::sensing {
namespace {

/// Floats may put an edge this many radians away, however narrow the lens.
constexpr double least_edge_angle = 2e-6;
/// A mesh gets a single wedge if its angles are within this, which leaves a margin to
/// `wedge_angle`,
constexpr double single_wedge_angle = 1.5;
/// and if it clears the line through the eye and the light by this share of its distance. Nearer
/// than that, floats would lose its angles.
constexpr double least_clearance = 1e-4;
/// A ray within this many radians of that line is too near it to define a plane.
constexpr double least_ray_angle = 1e-6;
/// Twice the device z by which near_plane_clips() moves the near plane out.
constexpr double near_plane_margin = 2e-5;

/// The rows are x, y and s of the wedge whose middle is the plane through `axis` and `ray`.
Eigen::Matrix3d wedge_axes(const Eigen::Vector3d& axis, const Eigen::Vector3d& ray) {
    const Eigen::Vector3d across = axis.cross(ray);
    const Eigen::Vector3d y =
        across.norm() > least_ray_angle * ray.norm() ? across.normalized() : axis.unitOrthogonal();
    Eigen::Matrix3d rows;
    rows << y.cross(axis).transpose(), y.transpose(), axis.transpose();
    return rows;
}

/// False if the whole of a mesh's bounds is beyond the near plane.
bool may_reach_near_plane(const View& view, const ScreenPlacement& placement,
                          const FrameMesh& mesh) {
    const double onward = is_reversed(view.depth) ? -1.0 : 1.0;
    const Eigen::RowVector4d beyond =
        (onward * view.projection.row(2) -
         (onward * near_z(view.depth) + near_plane_margin) * view.projection.row(3)) *
        placement.eye_from_points;
    const Eigen::AlignedBox3d box = mesh.bounds.cast<double>();
    const Eigen::Vector3d normal(beyond.data());
    const Eigen::Vector3d centre = box.center();
    const Eigen::Vector3d sizes = box.sizes();
    return !(normal.dot(centre) + beyond[3] > 0.5 * normal.cwiseAbs().dot(sizes));
}

} // namespace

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
    SHADOWVOL_ASSERT(volume.doubled_sides <= sides.count);
    sides.first_doubled = sides.count - volume.doubled_sides;
    return sides;
}

CastVolume::CastVolume(const Camera& camera, const ScreenPlacement& placement,
                       const ShadowBounds& bounds, const FrameOccluder& occluder,
                       const FrameMesh& mesh, const FrameVolume& volume)
    : camera_(&camera), anchor_(placement.anchor),
      ray_from_anchor_(camera.ray_from_screen * placement.screen_from_anchor),
      sides_(sides_of(volume, mesh)) {
    const Eigen::Matrix<double, 4, 8> corners = placement.corners_in(ray_from_anchor_);
    const Eigen::Vector4d light = ray_from_anchor_ * bounds.light;
    const double apart = light.head<3>().norm();
    const auto corner = [&](int i) { return Eigen::Vector3d(&corners(0, i)); };
    Eigen::Vector3d sum = Eigen::Vector3d::Zero();
    double furthest_square = 0.0;
    double most_weight = 0.0;
    for (int i = 0; i < 8; ++i) {
        sum += corner(i);
        furthest_square = std::max(furthest_square, corner(i).squaredNorm());
        most_weight = std::max(most_weight, std::abs(corners(3, i)));
    }
    const double furthest = std::sqrt(furthest_square);
    // For a light at the eye, any axis will do.
    const Eigen::Vector3d axis =
        apart > 0.0 ? Eigen::Vector3d(light.head<3>() / apart) : Eigen::Vector3d::UnitX();

    Eigen::Matrix3d axes = wedge_axes(axis, sum);
    bool fits_one_wedge = true;
    for (int i = 0; i < 8; ++i) {
        const Eigen::Vector3d turned = axes * corner(i);
        fits_one_wedge &=
            single_wedge_angle * turned.x() - std::abs(turned.y()) > least_clearance * furthest;
    }
    wedge_count_ = 1;
    if (!fits_one_wedge) {
        // The first of three is aimed at the image's centre, so that it often holds every pixel.
        axes = wedge_axes(axis, camera.ray_from_screen.col(3).head<3>());
        const std::optional<std::int32_t> count =
            layers_at_eye(bvh_of(mesh), volume, placement.eye_from_points, camera.eye);
        eye_count_ = count.value_or(0);
        wedge_count_ = count ? 3 : 0;
    }
    epipolar_from_ray_.setZero();
    epipolar_from_ray_.topLeftCorner<3, 3>() = axes;
    epipolar_from_ray_.row(3) << light.w() * axis.transpose(), -apart;
    epipolar_from_ray_.row(3) /= std::abs(light.w()) + apart * most_weight / furthest;
    vertex_scale_ = 1.0 / furthest;

    if (placement.is_seen_through(camera, occluder, mesh) ||
        (may_reach_near_plane(*camera.view, placement, mesh) &&
         near_plane_clips(bvh_of(mesh), *camera.view, placement.eye_from_points))) {
        unseen_triangles_ = placement.screen_rectangle();
        unseen_triangles_.min().array() -= tile_size;
    }
}

Wedge CastVolume::wedge(std::size_t number) const {
    SHADOWVOL_ASSERT(number < wedge_count_);
    Eigen::Matrix4d from_ray = epipolar_from_ray_;
    if (number > 0) {
        const double sine = (number == 1 ? 0.5 : -0.5) * std::numbers::sqrt3; // A third of a turn.
        for (int k = 0; k < 4; ++k) {
            const double x = from_ray(0, k);
            const double y = from_ray(1, k);
            from_ray(0, k) = -0.5 * x + sine * y;
            from_ray(1, k) = -sine * x - 0.5 * y;
        }
    }
    Wedge wedge{};
    copy_rows(anchor_, wedge.anchor);
    copy_rows((from_ray * camera_->ray_from_screen).eval(), wedge.from_screen[0]);
    copy_rows((vertex_scale_ * from_ray * ray_from_anchor_).eval(), wedge.from_anchor[0]);
    // Each mirror between the mesh and ray space swaps which way a side faces.
    wedge.sign = ray_from_anchor_.determinant() > 0.0 ? 1.0F : -1.0F;
    wedge.edge_angle =
        static_cast<float>(std::max(camera_->edge_pixels * camera_->pixel_angle, least_edge_angle));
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
    if (!counts_for_all()) {
        box.high[1] = endless; // A surface within the mesh may be nearer the light than any side.
    }
    return box;
}

void CastVolume::clip(const Wedge& wedge, const EpipolarBox& box, Hull& hull) const {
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
}

std::size_t CastVolume::list_count() const {
    return divide_up(sides_.count, SideList::capacity);
}

SideSource CastVolume::sides(std::size_t list) const {
    SHADOWVOL_ASSERT(list < list_count());
    SideSource part = sides_;
    part.first = list * SideList::capacity;
    part.count = std::min(SideList::capacity, sides_.count - part.first);
    return part;
}

} // namespace shadowvol::detail::sensing
