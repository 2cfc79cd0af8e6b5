// Ear clipping, after Eberly, "Triangulation by Ear Clipping" (2002). Assimp's own may cut a
// concave face along a diagonal outside it, and takes no holes.

#include "common/readers/triangulate.hpp"

#include <algorithm>
#include <cmath>

namespace demo {
namespace {

/// A corner in the face's plane.
struct Flat {
    double u = 0.0;
    double v = 0.0;
    std::size_t index = 0;

    [[nodiscard]] bool at(const Flat& other) const { return u == other.u && v == other.v; }
};
using Ring = std::vector<Flat>;

/// Positive if the three run anticlockwise.
double turn(const Flat& a, const Flat& b, const Flat& c) {
    return (b.u - a.u) * (c.v - a.v) - (b.v - a.v) * (c.u - a.u);
}

double twice_area(const Ring& ring) {
    double area = 0.0;
    for (std::size_t i = 2; i < ring.size(); ++i) {
        area += turn(ring[0], ring[i - 1], ring[i]);
    }
    return area;
}

/// The corners from `first` to `last`, as seen along an axis.
Ring flatten(std::span<const sv::Vector3d> corners, std::size_t first, std::size_t last, int axis,
             bool mirrored) {
    Ring ring;
    ring.reserve(last - first);
    for (std::size_t i = first; i < last; ++i) {
        const Eigen::Vector3d offset = corners[i] - corners[0];
        ring.push_back({(mirrored ? -1 : 1) * offset[(axis + 1) % 3], offset[(axis + 2) % 3], i});
    }
    return ring;
}

/// Whether a cut from a corner of the ring to `to` stays inside the ring.
bool can_cut(const Ring& ring, std::size_t corner, const Flat& to) {
    const Flat& from = ring[corner];
    const Flat& before = ring[(corner + ring.size() - 1) % ring.size()];
    const Flat& after = ring[(corner + 1) % ring.size()];
    const bool left_of_in = turn(before, from, to) >= 0.0;
    const bool left_of_out = turn(from, after, to) >= 0.0;
    if (turn(before, from, after) > 0.0 ? !(left_of_in && left_of_out)
                                        : !(left_of_in || left_of_out)) {
        return false;
    }
    for (std::size_t i = 0; i < ring.size(); ++i) {
        const Flat& a = ring[i];
        const Flat& b = ring[(i + 1) % ring.size()];
        if (turn(from, to, a) * turn(from, to, b) < 0.0 &&
            turn(a, b, from) * turn(a, b, to) < 0.0) {
            return false;
        }
    }
    return true;
}

/// Makes each hole part of the outline, by a cut from its rightmost corner to the nearest corner
/// further right that it sees. The rightmost hole goes first, so no cut crosses a later one.
void join_holes(Ring& outline, std::vector<Ring> holes) {
    for (Ring& hole : holes) {
        if (twice_area(hole) > 0.0) {
            std::reverse(hole.begin(), hole.end());
        }
        std::rotate(hole.begin(), std::ranges::max_element(hole, {}, &Flat::u), hole.end());
    }
    std::ranges::stable_sort(holes, {}, [](const Ring& hole) { return -hole[0].u; });
    for (Ring& hole : holes) {
        const Flat start = hole[0];
        std::vector<std::pair<double, std::size_t>> by_distance;
        by_distance.reserve(outline.size());
        for (std::size_t i = 0; i < outline.size(); ++i) {
            by_distance.emplace_back(std::hypot(outline[i].u - start.u, outline[i].v - start.v), i);
        }
        std::sort(by_distance.begin(), by_distance.end());
        const auto seen = std::ranges::find_if(by_distance, [&](const auto& candidate) {
            const Flat& end = outline[candidate.second];
            return (end.u > start.u || end.at(start)) && can_cut(outline, candidate.second, start);
        });
        const std::size_t end = (seen == by_distance.end() ? by_distance.front() : *seen).second;
        hole.insert(hole.end(), {start, outline[end]});
        outline.insert(outline.begin() + static_cast<std::ptrdiff_t>(end) + 1, hole.begin(),
                       hole.end());
    }
}

/// Returns the area of the triangles that are wound backward, as a share of the others'.
double clip_ears(const Ring& ring, std::vector<std::size_t>& triangles) {
    const std::size_t size = ring.size();
    std::vector<std::size_t> after(size);
    std::vector<std::size_t> reflex; // Only a corner that turns inward can spoil an ear.
    for (std::size_t i = 0; i < size; ++i) {
        after[i] = (i + 1) % size;
        if (turn(ring[(i + size - 1) % size], ring[i], ring[after[i]]) <= 0.0) {
            reflex.push_back(i);
        }
    }
    const auto is_ear = [&](const Flat& a, const Flat& b, const Flat& c) {
        return turn(a, b, c) > 0.0 && std::ranges::none_of(reflex, [&](std::size_t i) {
                   const Flat& p = ring[i];
                   return !p.at(a) && !p.at(b) && !p.at(c) && turn(a, b, p) >= 0.0 &&
                          turn(b, c, p) >= 0.0 && turn(c, a, p) >= 0.0;
               });
    };
    // After a lap with no ear, a corner with no area will do. After two, what is left crosses
    // itself, and becomes a fan.
    std::size_t a = 0;
    std::size_t misses = 0;
    double forward = 0.0;
    double backward = 0.0;
    for (std::size_t left = size; left >= 3;) {
        const std::size_t b = after[a];
        const std::size_t c = after[b];
        const bool fan = left == 3 || misses > 2 * left;
        if (fan || is_ear(ring[a], ring[b], ring[c]) ||
            (misses > left && turn(ring[a], ring[b], ring[c]) == 0.0)) {
            triangles.insert(triangles.end(), {ring[a].index, ring[b].index, ring[c].index});
            const double area = turn(ring[a], ring[b], ring[c]);
            (area < 0.0 ? backward : forward) += std::abs(area);
            std::erase(reflex, b);
            after[a] = c;
            --left;
            misses = fan ? misses : 0;
        } else {
            a = b;
            ++misses;
        }
    }
    return backward > 0.0 ? backward / forward : 0.0;
}

} // namespace

bool triangulate(std::span<const sv::Vector3d> corners, std::span<const std::size_t> holes,
                 std::vector<std::size_t>& triangles) {
    constexpr double sliver = 1e-3; // Of the face's area. Rounding can flip a triangle this small.
    const std::size_t outer = holes.empty() ? corners.size() : holes[0];
    triangles.clear();
    if (outer < 3) {
        return true;
    }
    if (corners.size() == 3) {
        triangles = {0, 1, 2};
        return true;
    }
    // It is seen along the axis nearest its normal. A figure of eight may have none.
    const auto fan_normal = [&](std::size_t i) -> Eigen::Vector3d {
        return (corners[i - 1] - corners[0]).cross(corners[i] - corners[0]);
    };
    Eigen::Vector3d normal = Eigen::Vector3d::Zero();
    for (std::size_t i = 2; i < outer; ++i) {
        normal += fan_normal(i);
    }
    normal = normal.isZero(0.0) ? fan_normal(2) : normal;
    int axis = 0;
    normal.cwiseAbs().maxCoeff(&axis);

    Ring outline = flatten(corners, 0, outer, axis, normal[axis] < 0.0);
    std::vector<Ring> inner;
    for (std::size_t i = 0; i < holes.size(); ++i) {
        const std::size_t end = i + 1 < holes.size() ? holes[i + 1] : corners.size();
        if (end > holes[i]) {
            inner.push_back(flatten(corners, holes[i], end, axis, normal[axis] < 0.0));
        }
    }
    join_holes(outline, std::move(inner));
    return clip_ears(outline, triangles) < sliver;
}

} // namespace demo
