#include "penumbra/touching.hpp"

#include "penumbra/exact_edges.hpp"

#include <algorithm>

namespace shadowvol::detail::penumbra {
namespace {

Eigen::Vector3d corner_of(const Caster& caster, std::size_t triangle, std::size_t c) {
    return caster.mesh->points[caster.triangles[3 * triangle + c]].cast<double>();
}

/// The sign of a number, or 0 if it is within `error` of zero.
int sign_beyond(double value, double error) {
    return static_cast<int>(value > error) - static_cast<int>(value < -error);
}

} // namespace

int TouchingTriangles::Triangle::side_from(const Eigen::Vector3d& eye) const {
    return sign_beyond(normal.dot(corner - eye), 0.0);
}

void TouchingTriangles::add(const LightSpace& space, const Caster& caster, std::uint32_t number) {
    const auto own = static_cast<std::uint32_t>(triangles_.size());
    Triangle triangle{};
    const Eigen::Vector3d light = space.light_from(caster.centre);
    for (std::size_t c = 0; c < 3; ++c) {
        triangle.from_light.row(static_cast<Eigen::Index>(c)) =
            caster.from_mesh * (corner_of(caster, number, c) - caster.mesh_centre) - light;
    }
    triangle.corner = corner_of(caster, number, 0);
    triangle.normal = (corner_of(caster, number, 1) - triangle.corner)
                          .cross(corner_of(caster, number, 2) - triangle.corner) *
                      (caster.mirrored ? -1.0 : 1.0);
    triangle.unit_normal = (caster.to_mesh.transpose() * triangle.normal).stableNormalized();
    triangle.number = number;
    triangle.across = {own, own, own};
    reserve_spare(triangles_, own + 1);
    triangles_.push_back(triangle);
}

void TouchingTriangles::link(const Caster& caster) {
    const auto point = [&](std::uint32_t triangle, std::uint32_t corner) {
        return caster.triangles[3 * std::size_t{triangles_[triangle].number} + corner % 3];
    };
    resize_spare(half_edges_, 3 * triangles_.size());
    for (std::uint32_t i = 0; i < half_edges_.size(); ++i) {
        const std::uint32_t from = point(i / 3, i);
        const std::uint32_t to = point(i / 3, i + 1);
        half_edges_[i] = {std::min(from, to), std::max(from, to), i / 3, i % 3};
    }
    std::ranges::sort(half_edges_);
    for (std::size_t i = 1; i < half_edges_.size(); ++i) {
        const HalfEdge& a = half_edges_[i - 1];
        const HalfEdge& b = half_edges_[i];
        if (a.low == b.low && a.high == b.high && a.triangle != b.triangle) {
            triangles_[a.triangle].across[a.corner] = b.triangle;
            triangles_[b.triangle].across[b.corner] = a.triangle;
            triangles_[a.triangle].turns[a.corner] = triangles_[b.triangle].turns[b.corner] =
                point(a.triangle, a.corner) == point(b.triangle, b.corner) ? 1 : -1;
            ++i;
        }
    }
}

// From a distance d, the disc lies radius² / d in front of the ball's centre.
void TouchingTriangles::select(const LightSpace& space, const Eigen::Vector3d& middle, double reach,
                               double offset, std::vector<std::uint32_t>& out) const {
    const Eigen::Vector3d way = space.light_from(middle);
    const Eigen::Vector3d axis = way.stableNormalized();
    const double nearest = std::hypot(way.x(), way.y(), way.z()) - reach;
    const double square = space.radius() * space.radius();
    const double most_turn = reach / nearest;
    const auto sure_side = [&](const Triangle& triangle) {
        return sign_beyond(triangle.unit_normal.dot(triangle.from_light.row(0).transpose() + way),
                           reach);
    };
    const auto has_no_edge = [&](const Triangle& triangle) {
        const Eigen::Array3d depths = triangle.from_light * axis;
        const Eigen::Array3d errors =
            most_turn * triangle.from_light.cwiseAbs().rowwise().sum().array() + offset;
        if ((depths - errors).minCoeff() + square / (nearest + 2.0 * reach) > 0.0) {
            return true; // It is behind the disc.
        }
        const int side = sure_side(triangle);
        const auto cancels = [&](std::size_t c) {
            return side + triangle.turns[c] * sure_side(triangles_[triangle.across[c]]) == 0;
        };
        return (depths + errors).maxCoeff() + square / nearest < 0.0 && side != 0 && cancels(0) &&
               cancels(1) && cancels(2);
    };
    reserve_spare(out, out.size() + triangles_.size());
    for (std::uint32_t i = 0; i < triangles_.size(); ++i) {
        if (!(nearest > space.radius()) || !has_no_edge(triangles_[i])) {
            out.push_back(i);
        }
    }
}

void TouchingTriangles::add_edges(const Caster& caster, std::uint32_t which,
                                  const Eigen::Vector3d& eye, const Pyramid& pyramid,
                                  SeenEdges& seen) const {
    const Triangle& triangle = triangles_[which];
    std::array<Eigen::Vector3d, 3> corners;
    std::array<double, 3> past{};
    for (std::size_t c = 0; c < 3; ++c) {
        corners[c] = caster.from_mesh * (corner_of(caster, triangle.number, c) - eye);
        past[c] = pyramid.axes.row(2).dot(corners[c]) - pyramid.depth;
    }
    // At half the distance an edge looks the same, and is clearly in front of the disc.
    const auto add = [&](const Eigen::Vector3d& from, const Eigen::Vector3d& to, int layers) {
        if (layers != 0) {
            add_clipped(0.5 * from, 0.5 * to, layers, pyramid, seen);
        }
    };
    const int side = triangle.side_from(eye);
    std::array<Eigen::Vector3d, 2> cut; // Where its edges go behind the disc, and come back.
    bool is_cut = false;
    for (std::size_t a = 0; a < 3; ++a) {
        const std::size_t b = (a + 1) % 3;
        if (past[a] >= 0.0 && past[b] >= 0.0) {
            continue;
        }
        std::array ends{corners[a], corners[b]};
        if (past[a] >= 0.0 || past[b] >= 0.0) {
            const std::size_t behind = past[a] >= 0.0 ? 0 : 1;
            cut[1 - behind] = ends[behind] =
                (corners[b] * past[a] - corners[a] * past[b]) / (past[a] - past[b]);
            is_cut = true;
        }
        // The earlier of two triangles adds the edge that they share.
        if (const std::uint32_t other = triangle.across[a]; which <= other) {
            add(ends[0], ends[1], side + triangle.turns[a] * triangles_[other].side_from(eye));
        }
    }
    if (is_cut) {
        add(cut[0], cut[1], side);
    }
}

} // namespace shadowvol::detail::penumbra
