#include "points/disc_referee.hpp"

#include <algorithm>
#include <numbers>

namespace bench::discs {
namespace {

constexpr int referee_rays = 4096;

using Corners = std::array<sv::Vector3d, 3>;

/// A point on a surface, with z toward the sun.
struct Judged {
    sv::Vector3d point;
    std::size_t number;
    Eigen::Array<bool, Eigen::Dynamic, 1> clear; ///< For each ray.
};

Corners corners_of(const Subject& mesh, const Eigen::Affine3d& pose, std::size_t triangle) {
    const auto at = [&](std::size_t c) -> sv::Vector3d {
        return pose * mesh.points[mesh.indices[3 * triangle + c]].cast<double>();
    };
    return {at(0), at(1), at(2)};
}

sv::Vector3d normal_of(const Corners& corners) {
    return (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalized();
}

/// A triangle whose plane is within `rounding` of the point is part of the point's own surface.
void block_rays(const Corners& corners, double rounding, const Eigen::MatrixX3d& rays,
                Judged& judged) {
    const double side = normal_of(corners).dot(corners[0] - judged.point);
    if (!(std::abs(side) > rounding)) {
        return;
    }
    const auto outside = [&](std::size_t from, std::size_t to) {
        const sv::Vector3d normal =
            side * (corners[from] - judged.point).cross(corners[to] - judged.point);
        return (rays.lazyProduct(normal).array() < 0.0).eval();
    };
    judged.clear = judged.clear && (outside(0, 1) || outside(1, 2) || outside(2, 0));
}

/// `judged` ascends in x, and none is lower than `floor`.
void cast_shadow(const Corners& corners, double rounding, const Eigen::MatrixX3d& rays,
                 double spread, double floor, std::span<Judged> judged) {
    const auto box = Eigen::AlignedBox3d(corners[0]).extend(corners[1]).extend(corners[2]);
    const double widest = spread * (box.max().z() - floor);
    auto next = std::partition_point(judged.begin(), judged.end(), [&](const Judged& other) {
        return other.point.x() < box.min().x() - widest;
    });
    for (; next != judged.end() && next->point.x() <= box.max().x() + widest; ++next) {
        const sv::Vector3d gap = (box.min() - next->point).cwiseMax(next->point - box.max());
        const double reach = spread * (box.max().z() - next->point.z());
        if (reach >= 0 && std::max(gap.x(), gap.y()) <= reach) {
            block_rays(corners, rounding, rays, *next);
        }
    }
}

} // namespace

Eigen::Matrix3Xd spiral_toward(const sv::Light& sun, int count) {
    const sv::Vector3d z = sun.position.head<3>().normalized();
    const sv::Vector3d x = z.unitOrthogonal();
    std::vector<Eigen::Vector2d> spiral; // Angle and radius.
    spiral.reserve(count);
    for (int i = 0; i < count; ++i) {
        spiral.emplace_back(std::fmod(2.399963229728653 * i, 2 * std::numbers::pi),
                            std::tan(sun.angular_radius) * std::sqrt((i + 0.5) / count));
    }
    // So that a packet holds one sector.
    std::sort(spiral.begin(), spiral.end(), [](auto& a, auto& b) { return a.x() < b.x(); });
    Eigen::Matrix3Xd rays(3, count);
    for (int i = 0; i < count; ++i) {
        const sv::Vector3d out = std::cos(spiral[i].x()) * x + std::sin(spiral[i].x()) * z.cross(x);
        rays.col(i) = z + spiral[i].y() * out;
    }
    return rays;
}

std::vector<double> true_shares(const Scene& scene, std::size_t step, const sv::Light& sun,
                                std::span<const Sighting> sightings) {
    const sv::Vector3d z = sun.position.head<3>().normalized();
    Eigen::Matrix3d turn;
    turn << z.unitOrthogonal().transpose(), z.cross(z.unitOrthogonal()).transpose(), z.transpose();
    const Eigen::MatrixX3d rays = (turn * spiral_toward(sun, referee_rays)).transpose();
    const auto mesh_of = [&](std::size_t i) { return scene.meshes[scene.instances[i].mesh]; };
    const auto pose_of = [&](std::size_t i) {
        return Eigen::Affine3d(Eigen::Affine3d(turn).matrix() *
                               scene.instances[i].pose(step).matrix());
    };

    const sv::Vector3d eye = turn * scene.camera.translation();
    std::vector<Judged> judged;
    double floor = INFINITY;
    for (const auto& [ray, instance, triangle] : sightings) {
        const Corners corners = corners_of(*mesh_of(instance), pose_of(instance), triangle);
        const sv::Vector3d way = turn * ray;
        const sv::Vector3d up = normal_of(corners) * -normal_of(corners).dot(way);
        const sv::Vector3d point = eye + way * (up.dot(corners[0] - eye) / up.dot(way));
        judged.push_back({point, judged.size(), rays.lazyProduct(up).array() > 0.0});
        floor = std::min(floor, point.z());
    }
    std::sort(judged.begin(), judged.end(),
              [](const Judged& a, const Judged& b) { return a.point.x() < b.point.x(); });

    for (std::size_t i = 0; i < scene.instances.size(); ++i) {
        const Eigen::Affine3d pose = pose_of(i);
        const double rounding = 0x1p-24 * pose.linear().norm(); // A Subject is of unit size.
        for (std::size_t triangle = 0; triangle < mesh_of(i)->triangles(); ++triangle) {
            cast_shadow(corners_of(*mesh_of(i), pose, triangle), rounding, rays,
                        std::tan(sun.angular_radius), floor, judged);
        }
    }
    std::vector<double> shares(judged.size());
    for (const Judged& one : judged) {
        shares[one.number] = static_cast<double>(one.clear.count()) / referee_rays;
    }
    return shares;
}

} // namespace bench::discs
