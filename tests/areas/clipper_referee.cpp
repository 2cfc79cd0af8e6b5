#include "clipper_referee.hpp"

#include <clipper.hpp>

#include <algorithm>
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

} // namespace

std::vector<Facet> facets_of(const sv::Frame& frame) {
    std::vector<Facet> facets;
    for (std::size_t i = 0; i < frame.occluders().size(); ++i) {
        const sv::FrameMesh& mesh = frame.mesh(frame.occluders()[i].mesh);
        const sv::Matrix4d& pose = frame.occluders()[i].pose.matrix();
        for (std::size_t t = 0; t < mesh.edge_set.source_triangles().size(); ++t) {
            Facet facet{{}, {i, mesh.edge_set.source_triangles()[t]}};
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

Verdict clip(const Facet& facet, std::span<const Facet> all, const sv::Vector4d& light, Real gap) {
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
    for (const Facet& other : all) {
        const auto outside = [&](std::size_t i) {
            return std::ranges::none_of(other.corners, [&](const Exact& p) {
                return walls[i].dot(p - facet.corners[i]) > 0;
            });
        };
        if (outside(0) || outside(1) || outside(2)) {
            continue;
        }
        std::vector<Exact> polygon(other.corners.begin(), other.corners.end());
        for (std::size_t i = 0; i < 3; ++i) {
            keep_in_front(polygon, walls[i], facet.corners[i]);
        }
        if (std::ranges::any_of(other.corners, [&](const Exact& p) {
                return std::abs(up.dot(p - origin)) > gap;
            })) {
            keep_in_front(polygon, up, origin);
        } else if (other.rank >= facet.rank) {
            continue;
        }
        ClipperLib::Path path;
        for (const Exact& p : polygon) {
            const Exact ray = toward(p);
            const Real scale = unit / u.cross(v).dot(ray);
            path.emplace_back(rounded((p - origin).cross(v).dot(ray) * scale),
                              rounded(u.cross(p - origin).dot(ray) * scale));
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
