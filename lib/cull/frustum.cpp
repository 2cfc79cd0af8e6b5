#include "cull/frustum.hpp"

#include "support/depth_convention.hpp"

namespace shadowvol::detail {
namespace {

constexpr int near_plane = 4;
/// Floats on the GPU put a vertex within this fraction of its distance from where it belongs.
constexpr double rounding = 1e-5;

/// Whether the segment from `start` to a homogeneous light meets a box centred on zero.
bool segment_hits_box(const Eigen::Vector3d& start, const Eigen::Vector4d& light,
                      const Eigen::Vector3d& half_size) {
    const Eigen::Array3d step = light.head<3>() - start * light.w();
    const Eigen::Array3d rate = step.abs().max(std::numeric_limits<double>::min()).inverse();
    const Eigen::Array3d middle = (step < 0.0).select(start.array(), -start.array());
    const double enter = std::max(((middle - half_size.array()) * rate).maxCoeff(), 0.0);
    const double leave = ((middle + half_size.array()) * rate).minCoeff();
    return enter <= leave && (light.w() == 0.0 || enter <= 1.0);
}

} // namespace

Frustum::Frustum(const View& view, const CullingConfig& culling)
    : clip_from_world_(view.projection), eye_(view.pose.translation()), method_(view.method),
      culling_(culling) {
    clip_from_world_.leftCols<3>() = view.projection.leftCols<3>() * view.pose.linear().inverse();
    const auto row = [&](int i) { return clip_from_world_.row(i); };
    const double onward = is_reversed(view.depth) ? -1.0 : 1.0;
    planes_ << row(3) + row(0), row(3) - row(0), row(3) + row(1), row(3) - row(1),
        onward * (row(2) - near_z(view.depth) * row(3)),
        onward * (far_z(view.depth) * row(3) - row(2));
    for (auto plane : planes_.rowwise()) {
        const double length = plane.head<3>().norm();
        plane /= length > 0.0 ? length : 1.0; // An infinite far plane has no normal.
    }

    const Eigen::Matrix4d corners = clip_from_world_.inverse() * near_corners(view.depth);
    near_face_bounded_ = corners.row(3).minCoeff() > 0.0;
    near_corners_ = corners.colwise().hnormalized();
    near_centre_ = near_corners_.rowwise().mean();
    near_corners_.colwise() -= near_centre_;
}

Frustum::LightPart Frustum::prepare(const Light& light, DrawList& list) const {
    Eigen::Vector4d position = light.position;
    position.head<3>() -= eye_ * position.w();
    LightPart part{.distance = planes_ * position,
                   .tolerance = rounding * position.head<3>().norm(),
                   .visible = true};
    list = {};
    if (!culling_.by_light || position.w() == 0.0 || std::isinf(light.range)) {
        return part;
    }
    const double range = light.range * (1.0 + rounding) + part.tolerance;
    part.visible = list.visible = part.distance.minCoeff() >= -range;

    // Bound the light's sphere on screen, unless it reaches behind the eye. A device coordinate is
    // t all over the plane row - t * w, so its extremes are the two t whose planes touch the
    // sphere.
    const Eigen::Vector4d clip = clip_from_world_ * position;
    const Eigen::Vector3d w = range * clip_from_world_.row(3).head<3>();
    if (clip.w() > 1.001 * w.norm()) {
        const double a = clip.w() * clip.w() - w.squaredNorm();
        for (int i = 0; i < 3; ++i) {
            const Eigen::Vector3d row = range * clip_from_world_.row(i).head<3>();
            const double middle = (clip[i] * clip.w() - row.dot(w)) / a;
            const double product = (clip[i] * clip[i] - row.squaredNorm()) / a;
            const double half = std::sqrt(std::max(middle * middle - product, 0.0)) + rounding;
            list.reach_min[i] = static_cast<float>(std::clamp(middle - half, -1.0, 1.0));
            list.reach_max[i] = static_cast<float>(std::clamp(middle + half, -1.0, 1.0));
        }
    }
    return part;
}

Frustum::OccluderPart Frustum::prepare(const Placement& placement) const {
    const Eigen::Vector3d centre = placement.centre - eye_;
    const PerPlane middle = planes_.leftCols<3>() * centre + planes_.col(3);
    const PerPlane radius =
        ((planes_.leftCols<3>() * placement.linear).cwiseAbs() * placement.half_size).array() +
        rounding * centre.norm();

    OccluderPart part{};
    part.highest = middle + radius;
    part.near_lowest = middle[near_plane] - radius[near_plane];
    part.eye = placement.inverse * (near_centre_ - centre);
    part.padded_size = placement.half_size +
                       (placement.inverse * near_corners_).cwiseAbs().rowwise().maxCoeff() +
                       placement.inverse.cwiseAbs().rowwise().sum() * (rounding * centre.norm());
    part.cut = part.near_lowest <= 0.0 && part.highest.minCoeff() >= 0.0 &&
               (!near_face_bounded_ || (part.eye.cwiseAbs() - part.padded_size).maxCoeff() <= 0.0);
    return part;
}

bool Frustum::misses(const LightPart& light, double light_w, const PerPlane& highest) const {
    // A volume that runs along a plane never crosses it: a level view under a sun overhead.
    const double parallel = 1e-7 * light.tolerance;
    return !light.visible ||
           (culling_.by_view &&
            highest.max(light_w * highest - light.distance - parallel).minCoeff() < 0.0);
}

bool Frustum::may_draw(const LightPart& light, double light_w, const WorldBox& box) const {
    const Eigen::Vector3d centre = box.center() - eye_;
    const Eigen::Vector3d half = 0.5 * box.sizes();
    // Twice the margin that prepare() gives to any occluder in the box.
    const double margin = 2.0 * rounding * (centre.cwiseAbs() + half).sum();
    const PerPlane highest =
        (planes_.leftCols<3>() * centre + planes_.col(3) + planes_.leftCols<3>().cwiseAbs() * half)
            .array() +
        margin;
    return !misses(light, light_w, highest);
}

bool Frustum::classify(const LightPart& light, const OccluderPart& occluder,
                       const Eigen::Vector4d& offset, bool in_depth_buffer,
                       VolumeDraw& draw) const {
    if (misses(light, offset.w(), occluder.highest)) {
        return false;
    }
    // How far inside each plane the extruded directions can point.
    const PerPlane onward = offset.w() * occluder.highest - light.distance;
    draw.z_fail = method_ == StencilMethod::z_fail;
    if (method_ == StencilMethod::automatic) {
        // Z-pass is wrong only if the volume covers part of the near face: that is, if the occluder
        // may stand between that face and the light.
        const bool beyond_near = occluder.near_lowest > 0.0 &&
                                 offset.w() * occluder.near_lowest >= light.distance[near_plane];
        draw.z_fail =
            !beyond_near &&
            (!near_face_bounded_ || segment_hits_box(occluder.eye, offset, occluder.padded_size));
    }
    // Depth is clamped, so the far plane hides neither cap nor boot.
    draw.cap = (draw.z_fail || !in_depth_buffer) &&
               (!culling_.by_view || occluder.highest.head<5>().minCoeff() >= 0.0);
    draw.boot = draw.z_fail && offset.w() != 0.0 &&
                (!culling_.by_view || onward.head<5>().minCoeff() >= -light.tolerance);
    return true;
}

} // namespace shadowvol::detail
