#include "clipper_referee.hpp"

#include <clipper.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <random>

namespace clipping {
namespace {

void keep_in_front(std::vector<Exact>& polygon, const Exact& normal, const Exact& on_plane) {
    std::vector<Exact> kept;
    for (std::size_t i = 0; i < polygon.size(); ++i) {
        const Exact& a = polygon[i];
        const Exact& b = polygon[(i + 1) % polygon.size()];
        const Real at_a = normal.dot(a - on_plane);
        const Real at_b = normal.dot(b - on_plane);
        if (at_a > 0) {
            kept.push_back(a);
        }
        if ((at_a > 0) != (at_b > 0)) {
            kept.push_back(a + (b - a) * (at_a / (at_a - at_b)));
        }
    }
    polygon = kept;
}

Real point_error(const Facet& facet, const Exact& up) {
    return std::abs(up.dot(facet.point_error[0])) + std::abs(up.dot(facet.point_error[1])) +
           std::abs(up.dot(facet.point_error[2]));
}

Exact normal_of(const Facet& facet) {
    return (facet.corners[1] - facet.corners[0]).cross(facet.corners[2] - facet.corners[0]);
}

/// If another facet coincides with one, the height of its highest point over that.
std::optional<Real> coincidence(const Facet& facet, const Facet& other, const Exact& up) {
    const Exact normal = normal_of(facet);
    const Exact theirs = normal_of(other);
    if (!(std::abs(up.dot(theirs)) > 0.999L * theirs.norm())) {
        return std::nullopt;
    }
    std::vector<Exact> over(other.corners.begin(), other.corners.end());
    for (std::size_t i = 0; i < 3; ++i) {
        keep_in_front(over, normal.cross(facet.corners[(i + 1) % 3] - facet.corners[i]),
                      facet.corners[i]);
    }
    Real area = 0;
    Real high = 0;
    Real far = 0;
    for (std::size_t i = 0; i < over.size(); ++i) {
        area += (over[i] - over[0]).cross(over[(i + 1) % over.size()] - over[0]).norm();
        high = std::max(high, up.dot(over[i] - facet.corners[0]));
        far = std::max(far, std::abs(up.dot(over[i] - facet.corners[0])));
    }
    Real tolerance = point_error(facet, up) + point_error(other, up);
    if (facet.occluder != other.occluder) {
        tolerance += Exact{std::abs(up.x), std::abs(up.y), std::abs(up.z)}.dot(facet.pose_error +
                                                                               other.pose_error);
    }
    return area > 1e-7L * std::min(normal.norm(), theirs.norm()) && far <= tolerance
               ? std::optional(high)
               : std::nullopt;
}

} // namespace

std::vector<Facet> facets_of(const sv::Frame& frame) {
    std::vector<Facet> facets;
    for (std::size_t i = 0; i < frame.occluders().size(); ++i) {
        const sv::FrameMesh& mesh = frame.mesh(frame.occluders()[i].mesh);
        const sv::Matrix4d& pose = frame.occluders()[i].pose.matrix();
        for (std::size_t t = 0; t < mesh.edge_set.source_triangles().size(); ++t) {
            Facet facet{{}, i, mesh.edge_set.source_triangles()[t], static_cast<std::uint32_t>(t)};
            for (std::size_t c = 0; c < 3; ++c) {
                const Exact p = exact(mesh.points[mesh.edge_set.triangles()[3 * t + c]]) +
                                exact(mesh.edge_set.origin());
                facet.corners[c] = exact(pose.col(0)) * p.x + exact(pose.col(1)) * p.y +
                                   exact(pose.col(2)) * p.z + exact(pose.col(3));
            }
            facets.push_back(facet);
        }
    }
    return facets;
}

Verdict clip(const Facet& facet, std::span<const Facet> all, const sv::Vector4d& light) {
    const Exact origin = facet.corners[0];
    const Exact u = facet.corners[1] - origin;
    const Exact v = facet.corners[2] - origin;
    const auto toward = [&](const Exact& p) { return exact(light) - p * light.w(); };
    Verdict verdict{.area = u.cross(v).norm() / 2};
    const Real turn = u.cross(v).dot(toward(origin));
    if (verdict.area < 1e-13L * (u.dot(u) + v.dot(v)) ||
        std::abs(turn) <= 4e-10L * verdict.area * std::max(toward(origin).norm(), 1.0L)) {
        return verdict;
    }
    const Exact up = u.cross(v) * (std::copysign(0.5L, turn) / verdict.area);
    verdict.cosine = up.dot(toward(origin)) / toward(origin).norm();
    Real tilt = 0; // What the corners' errors can do to the light's height.
    for (std::size_t i = 0; i < 3; ++i) {
        const Exact& a = facet.corners[i];
        tilt += point_error(facet, up) *
                std::abs(up.cross(facet.corners[(i + 1) % 3] - a).dot(toward(a))) /
                (2 * verdict.area);
    }
    verdict.may_be_edge_on = verdict.cosine < std::min(tilt / toward(origin).norm() + 2e-7L, 1e-3L);
    std::array<Exact, 3> walls{};
    for (std::size_t i = 0; i < 3; ++i) {
        const Exact& a = facet.corners[i];
        walls[i] = toward(a).cross(facet.corners[(i + 1) % 3] - a) * turn;
    }

    constexpr ClipperLib::cInt unit = 1'000'000'000'000'000;
    // Clipper can turn a result inside out where edges coincide exactly, so none do.
    std::minstd_rand random(1);
    const auto rounded = [&](Real value) {
        return std::llround(value) + static_cast<ClipperLib::cInt>(random() % 2'000'000) -
               1'000'000;
    };
    ClipperLib::Clipper clipper;
    clipper.AddPath({{0, 0}, {unit, 0}, {0, unit}}, ClipperLib::ptSubject, true);
    std::vector<std::pair<const Facet*, bool>> near; // With whether each coincides.
    std::map<std::size_t, Real> rises; // It receives each occluder's shadow above those that do.
    for (const Facet& other : all) {
        const auto outside = [&](std::size_t i) {
            return std::ranges::none_of(other.corners, [&](const Exact& p) {
                return walls[i].dot(p - facet.corners[i]) > 0;
            });
        };
        if (&other != &facet && !outside(0) && !outside(1) && !outside(2)) {
            const std::optional<Real> height = coincidence(facet, other, up);
            near.emplace_back(&other, height.has_value());
            rises[other.occluder] = std::max(rises[other.occluder], height.value_or(0));
        }
    }
    for (const auto& [other, coincides] : near) {
        if (coincides && !other->is_above(facet)) {
            continue;
        }
        // A face that lies on it covers what is straight under it.
        const Exact raised = origin + up * (coincides ? 0 : rises[other->occluder] + 1e-15L);
        const auto along = [&, covers = coincides](const Exact& p) {
            return covers ? up : toward(p);
        };
        std::vector<Exact> polygon(other->corners.begin(), other->corners.end());
        for (std::size_t i = 0; i < 3; ++i) {
            const Exact a = facet.corners[i] + (raised - origin);
            keep_in_front(polygon,
                          along(a).cross(facet.corners[(i + 1) % 3] - facet.corners[i]) * turn, a);
        }
        if (!coincides) {
            keep_in_front(polygon, up, raised);
        }
        ClipperLib::Path path;
        for (const Exact& p : polygon) {
            const Exact ray = along(p);
            const Real scale = unit / u.cross(v).dot(ray);
            path.emplace_back(rounded((p - raised).cross(v).dot(ray) * scale),
                              rounded(u.cross(p - raised).dot(ray) * scale));
        }
        if (!ClipperLib::Orientation(path)) {
            ClipperLib::ReversePath(path);
        }
        clipper.AddPath(path, ClipperLib::ptClip, true);
    }
    ClipperLib::Paths lit;
    clipper.Execute(ClipperLib::ctDifference, lit, ClipperLib::pftNonZero, ClipperLib::pftNonZero);
    for (const ClipperLib::Path& path : lit) {
        for (std::size_t i = 0; i < path.size(); ++i) {
            const ClipperLib::IntPoint& a = path[i];
            const ClipperLib::IntPoint& b = path[(i + 1) % path.size()];
            const Real share = (Real(a.X) * b.Y - Real(a.Y) * b.X) / unit / unit;
            verdict.share += share;
            verdict.moment =
                verdict.moment + (u * (a.X + b.X) + v * (a.Y + b.Y)) * (share / 3 / unit);
        }
    }
    return verdict;
}

} // namespace clipping
