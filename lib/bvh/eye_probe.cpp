#include "bvh/eye_probe.hpp"

#include "bvh/basis.hpp"
#include "bvh/mesh_bvh.hpp"
#include "bvh/traversal.hpp"
#include "support/depth_convention.hpp"

namespace shadowvol::detail {
namespace probing {

using Corners = std::array<Eigen::Vector3d, 3>;

/// Calls visit(corners, number) on the triangles under the boxes that meets(centre, half) accepts,
/// until it returns false. Returns whether it never did.
template <class Meets, class Visit>
bool walk(const MeshBvh& tree, const Meets& meets, const Visit& visit) {
    const auto test = [&](const BvhNode& node) {
        std::uint32_t found = 0;
        for (std::size_t lane = 0; lane < lanes && !std::isnan(node.centre[0][lane]); ++lane) {
            const auto column = [lane](const auto& rows) {
                return Eigen::Vector3d(rows[0][lane], rows[1][lane], rows[2][lane]);
            };
            found |= static_cast<std::uint32_t>(meets(column(node.centre), column(node.half)))
                     << lane;
        }
        return found;
    };
    return !traverse(tree, test, [&](std::size_t leaf) {
        for (std::size_t i = leaf * lanes; i < (leaf + 1) * lanes && tree.triangles[i] != no_item;
             ++i) {
            const Corners corners{corner_at(tree, i, 0), corner_at(tree, i, 1),
                                  corner_at(tree, i, 2)};
            const bool is_point = corners[0] == corners[1] && corners[0] == corners[2];
            if (!is_point && !visit(corners, tree.triangles[i])) {
                return true;
            }
        }
        return false;
    });
}

/// The segment between the eye and the light, as the z axis of a frame with eye space's lengths.
class EyeSegment {
public:
    /// `start` and `step` are in eye space. Rounding errors grow with the distance from the eye,
    /// and `eye_distance` is that of `start`.
    EyeSegment(const Eigen::Matrix4d& eye_from_points, const Eigen::Vector3d& start,
               const Eigen::Vector3d& step, bool endless, double eye_distance)
        : length_(endless ? std::numeric_limits<double>::infinity() : step.norm()),
          eye_distance_(eye_distance) {
        const Eigen::Vector3d z = length_ > 0.0 ? step.normalized() : Eigen::Vector3d(0, 0, 1);
        const Eigen::Matrix3d axes = basis_about(z);
        linear_ = axes * eye_from_points.topLeftCorner<3, 3>();
        offset_ = axes * (eye_from_points.col(3).head<3>() - start);
    }

    [[nodiscard]] bool meets(const Eigen::Vector3d& centre, const Eigen::Vector3d& half) const {
        const Eigen::Vector3d middle = linear_ * centre + offset_;
        Eigen::Vector3d reach = linear_.cwiseAbs() * half;
        reach.array() += tolerance(middle.lpNorm<1>() + reach.sum());
        return std::abs(middle.x()) <= reach.x() && std::abs(middle.y()) <= reach.y() &&
               middle.z() >= -reach.z() && middle.z() <= length_ + reach.z();
    }

    /// 1 if the way passes through the triangle along its normal, -1 if against it, and otherwise
    /// 0. There is no answer if rounding could change it.
    [[nodiscard]] std::optional<int> crossing(Corners corners) const {
        double furthest = 0.0;
        for (Eigen::Vector3d& corner : corners) {
            corner = linear_ * corner + offset_;
            furthest = std::max(furthest, corner.norm());
        }
        const double margin = tolerance(furthest);
        Eigen::Vector3d weights;
        for (int i = 0; i < 3; ++i) {
            const Eigen::Vector3d& a = corners[(i + 1) % 3];
            const Eigen::Vector3d& b = corners[(i + 2) % 3];
            if (is_near(a, b - a, margin)) {
                return std::nullopt;
            }
            weights[i] = a.x() * b.y() - a.y() * b.x();
        }
        if (weights.minCoeff() <= 0.0 && weights.maxCoeff() >= 0.0) {
            return 0;
        }
        const double z =
            weights.dot(Eigen::Vector3d(corners[0].z(), corners[1].z(), corners[2].z())) /
            weights.sum();
        const double area = (corners[1] - corners[0]).cross(corners[2] - corners[0]).norm();
        if (std::min(std::abs(z), std::abs(z - length_)) * std::abs(weights.sum()) <=
            margin * area) {
            return std::nullopt;
        }
        const int along = (weights[0] > 0.0) == (linear_.determinant() > 0.0) ? 1 : -1;
        return z > 0.0 && z < length_ ? along : 0;
    }

private:
    /// How far the floats of a GPU or of the sensor may misplace a point: about 32 roundings.
    [[nodiscard]] double tolerance(double distance) const {
        return 2e-6 * (distance + eye_distance_);
    }

    [[nodiscard]] bool is_near(const Eigen::Vector3d& from, const Eigen::Vector3d& edge,
                               double margin) const {
        const double span = edge.head<2>().squaredNorm();
        const double share =
            span > 0.0 ? std::clamp(-from.head<2>().dot(edge.head<2>()) / span, 0.0, 1.0) : 0.0;
        return (from + share * edge).head<2>().norm() <= margin &&
               from.z() + std::max(edge.z(), 0.0) >= -margin &&
               from.z() + std::min(edge.z(), 0.0) <= length_ + margin;
    }

    Eigen::Matrix3d linear_;
    Eigen::Vector3d offset_;
    double length_;
    double eye_distance_;
};

/// Whether any of a triangle is on the inner side of all the planes.
bool is_within(const Corners& corners, const Eigen::Matrix<double, 5, 4>& planes) {
    using Distances = Eigen::Matrix<double, 5, 1>;
    // A plane adds one corner to a convex polygon. The rest of the room is for rounding.
    std::array<std::array<Distances, 32>, 2> polygons;
    for (std::size_t i = 0; i < 3; ++i) {
        polygons[0][i] = planes * corners[i].homogeneous();
    }
    std::size_t count = 3;
    for (int plane = 0; plane < planes.rows(); ++plane) {
        const auto& from = polygons[plane % 2];
        auto& to = polygons[1 - plane % 2];
        std::size_t kept = 0;
        for (std::size_t i = 0; i < count; ++i) {
            const Distances& a = from[i];
            const Distances& b = from[(i + 1) % count];
            if (a[plane] >= 0.0) {
                to[kept++] = a;
            }
            if ((a[plane] >= 0.0) != (b[plane] >= 0.0)) {
                to[kept++] = a + (b - a) * (a[plane] / (a[plane] - b[plane]));
            }
        }
        count = kept;
    }
    return count > 0;
}

} // namespace probing

Vector4d centre_of_projection(const View& view) {
    const Eigen::Vector4d centre = view.projection.inverse().col(2);
    if (!view.projection.row(3).head<3>().isZero(0.0) && centre.w() != 0.0) {
        return centre / centre.w();
    }
    const double back = is_reversed(view.depth) ? 1.0 : -1.0;
    return Eigen::Vector4d(centre.x(), centre.y(), centre.z(), 0.0).normalized() * back;
}

std::optional<std::int32_t> layers_at_eye(const MeshBvh& tree, const FrameVolume& volume,
                                          const Matrix4d& eye_from_points, const Vector4d& eye) {
    const Eigen::Vector4d light = eye_from_points * volume.local_light.cast<double>();
    const bool from_eye = eye.w() != 0.0;
    if (!from_eye && light.w() == 0.0) {
        return 0;
    }
    const Eigen::Vector4d start = from_eye ? Eigen::Vector4d(eye) : light;
    const Eigen::Vector4d end = from_eye ? light : Eigen::Vector4d(eye);
    const probing::EyeSegment way(eye_from_points, start.head<3>(),
                                  (end - start * end.w()).head<3>(), end.w() == 0.0,
                                  from_eye ? 0.0 : eye_from_points.col(3).head<3>().norm());
    std::int32_t layers = 0;
    const bool sure = probing::walk(
        tree,
        [&](const Eigen::Vector3d& centre, const Eigen::Vector3d& half) {
            return way.meets(centre, half);
        },
        [&](const probing::Corners& corners, std::uint32_t triangle) {
            const std::optional<int> crossing = way.crossing(corners);
            const bool lit = crossing == (from_eye ? 1 : -1);
            layers += lit || (crossing != 0 && triangle < volume.two_sided_triangles) ? 1 : 0;
            return crossing.has_value();
        });
    return sure ? std::optional(layers) : std::nullopt;
}

bool near_plane_clips(const MeshBvh& tree, const View& view, const Matrix4d& eye_from_points) {
    // A rasteriser may round either way at the near plane, so it is moved out a little.
    const double onward = is_reversed(view.depth) ? -1.0 : 1.0;
    const double near = near_z(view.depth) + 1e-5 * onward;
    const Eigen::Matrix<double, 5, 4> in_clip_space{
        {1, 0, 0, 1}, {-1, 0, 0, 1}, {0, 1, 0, 1}, {0, -1, 0, 1}, {0, 0, -onward, onward * near}};
    const Eigen::Matrix<double, 5, 4> planes = in_clip_space * view.projection * eye_from_points;
    return !probing::walk(
        tree,
        [&](const Eigen::Vector3d& centre, const Eigen::Vector3d& half) {
            return (planes * centre.homogeneous() + planes.leftCols<3>().cwiseAbs() * half)
                       .minCoeff() >= 0.0;
        },
        [&](const probing::Corners& corners, std::uint32_t) {
            return !probing::is_within(corners, planes);
        });
}

} // namespace shadowvol::detail
