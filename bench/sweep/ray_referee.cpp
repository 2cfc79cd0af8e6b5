#include "ray_referee.hpp"

#include <algorithm>
#include <numbers>

namespace sweep {
namespace {

using sv::Vector3d;

/// A point is not judged if its normal meets another surface that is this near: a query may stand
/// it there.
constexpr double crowded = 0.006;
/// The distance is to that surface's plane, if their normals' cosine is at least this.
constexpr double facing = 0.5;
/// Nor under a hard light, if moving it this far changes its share,
constexpr double jitter = 2e-4;
/// or if the light's cosine is less than this.
constexpr double grazing = 0.01;

/// How many lengths of `way` a triangle is from a point, if their line meets it.
std::optional<double> meet(const Corners& corners, const Vector3d& from, const Vector3d& way) {
    const Vector3d a = corners[0] - from;
    const Vector3d b = corners[1] - from;
    const Vector3d c = corners[2] - from;
    const Vector3d turns(way.dot(b.cross(c)), way.dot(c.cross(a)), way.dot(a.cross(b)));
    if (turns.sum() == 0 || (turns.minCoeff() < 0 && turns.maxCoeff() > 0)) {
        return std::nullopt;
    }
    return a.dot(b.cross(c)) / turns.sum();
}

} // namespace

RayReferee::RayReferee(std::span<const clipping::Facet> facets) {
    for (const clipping::Facet& facet : facets) {
        std::ranges::transform(facet.corners, facets_.emplace_back().begin(),
                               [](const clipping::Exact& p) -> Vector3d {
                                   return Eigen::Vector3<long double>(p.x, p.y, p.z).cast<double>();
                               });
    }
}

std::optional<std::pair<std::size_t, double>> RayReferee::first_hit(const Vector3d& from,
                                                                    const Vector3d& way) const {
    std::optional<std::pair<std::size_t, double>> first;
    for (std::size_t i = 0; i < facets_.size(); ++i) {
        if (const auto at = meet(facets_[i], from, way);
            at && *at > 0 && (!first || *at < first->second)) {
            first = {i, *at};
        }
    }
    return first;
}

std::optional<double> RayReferee::share(std::size_t facet, std::span<const Vector3d> points,
                                        const Vector3d& normal, const sv::Light& light,
                                        int rays) const {
    const auto toward = [&](const Vector3d& p) -> Vector3d {
        return light.position.head<3>() - light.position.w() * p;
    };
    const Vector3d axis = toward(points[0]).normalized();
    const bool lamp = light.position.w() != 0;
    const double slope =
        lamp ? light.radius / toward(points[0]).norm() : std::tan(light.angular_radius);
    double width = crowded;
    for (const Vector3d& point : points) {
        width = std::max(width, crowded + (point - points[0]).norm());
    }
    std::vector<Corners> near;
    for (const Corners& other : facets_) {
        const Vector3d from = other[0] - points[0];
        const double size = std::sqrt(
            std::max((other[1] - other[0]).squaredNorm(), (other[2] - other[0]).squaredNorm()));
        if (&other != &facets_[facet] &&
            from.cross(axis).norm() <= 2 * slope * (from.norm() + size) + width + size) {
            near.push_back(other);
        }
    }
    const auto sees = [&](const Vector3d& from, const Vector3d& way) {
        return way.dot(normal) > 0 && std::ranges::none_of(near, [&](const Corners& other) {
                   const double at = meet(other, from, way).value_or(0);
                   return at > 0 && (!lamp || at < 1);
               });
    };

    double sum = 0;
    for (std::size_t p = 0; p < points.size(); ++p) {
        const Vector3d& point = points[p];
        if (std::ranges::any_of(near, [&](const Corners& other) {
                const Vector3d across = (other[1] - other[0]).cross(other[2] - other[0]);
                const double cosine = std::abs(normal.dot(across.normalized()));
                const double along = std::abs(meet(other, point, normal).value_or(1));
                return along * (cosine >= facing ? cosine : 1.0) < crowded;
            })) {
            return std::nullopt;
        }
        const Vector3d way = toward(point);
        const Vector3d across = way.unitOrthogonal();
        const bool centre = sees(point, way);
        for (int i = 0; i < (slope > 0 ? rays : 5); ++i) {
            const double turn =
                static_cast<double>(i + rays * p) * std::numbers::pi * (3 - std::sqrt(5.0));
            const Vector3d out = Eigen::AngleAxisd(turn, way.normalized()) * across;
            if (slope > 0) {
                const double radius = lamp ? light.radius : slope * way.norm();
                const double ring =
                    i + (static_cast<double>(p) + 0.5) / static_cast<double>(points.size());
                sum += sees(point, way + radius * std::sqrt(ring / rays) * out) ? 1.0 / rays : 0.0;
            } else if (std::abs(normal.dot(axis)) < grazing ||
                       sees(point + jitter * (out - out.dot(normal) * normal), way) != centre ||
                       sees(point + jitter * normal, way) != centre) {
                return std::nullopt;
            }
        }
        sum += slope == 0 && centre ? 1 : 0;
    }
    return sum / static_cast<double>(points.size());
}

} // namespace sweep
