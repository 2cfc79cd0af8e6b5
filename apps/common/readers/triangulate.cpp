#include "common/readers/polygons.hpp"

#include <algorithm>
#include <cmath>

namespace demo {
namespace {

using Flat = std::array<double, 2>;

double turn(const Flat& a, const Flat& b, const Flat& c) {
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

/// The face as seen along the axis nearest its normal, running anticlockwise.
std::vector<Flat> flatten(std::span<const Point> points, std::span<const std::int64_t> face) {
    const auto along = [&](int axis, std::size_t corner) {
        const Point& point = points[face[corner]];
        const Point& first = points[face[0]];
        const int u = (axis + 1) % 3;
        const int v = (axis + 2) % 3;
        return Flat{point[u] - first[u], point[v] - first[v]};
    };
    int best = 0;
    double best_area = 0.0;
    for (int axis = 0; axis < 3; ++axis) {
        double area = 0.0;
        for (std::size_t i = 2; i < face.size(); ++i) {
            area += turn({}, along(axis, i - 1), along(axis, i));
        }
        if (std::abs(area) > std::abs(best_area)) {
            best = axis;
            best_area = area;
        }
    }
    std::vector<Flat> flat(face.size());
    for (std::size_t i = 0; i < face.size(); ++i) {
        flat[i] = along(best, i);
        flat[i][0] *= best_area < 0.0 ? -1.0 : 1.0;
    }
    return flat;
}

} // namespace

// Ear clipping. tinyobjloader's own may cut a concave quad along a diagonal outside it, and
// Assimp's works only on what Assimp has read.
void triangulate(std::span<const Point> points, std::span<const std::int64_t> face,
                 std::vector<std::int64_t>& indices) {
    const std::size_t size = face.size();
    if (size <= 3) {
        indices.insert(indices.end(), face.begin(), size == 3 ? face.end() : face.begin());
        return;
    }
    const std::vector<Flat> flat = flatten(points, face);
    std::vector<std::size_t> after(size);
    std::vector<std::size_t> dents; // Only a corner that turns inward can spoil an ear.
    for (std::size_t i = 0; i < size; ++i) {
        after[i] = (i + 1) % size;
        if (turn(flat[(i + size - 1) % size], flat[i], flat[after[i]]) <= 0.0) {
            dents.push_back(i);
        }
    }
    const auto is_ear = [&](const Flat& a, const Flat& b, const Flat& c) {
        return turn(a, b, c) > 0.0 && std::none_of(dents.begin(), dents.end(), [&](std::size_t i) {
                   const Flat& p = flat[i];
                   return p != a && p != b && p != c && turn(a, b, p) >= 0.0 &&
                          turn(b, c, p) >= 0.0 && turn(c, a, p) >= 0.0;
               });
    };
    std::size_t a = 0;
    std::size_t misses = 0;
    bool stuck = false; // What is left has no area or crosses itself, and becomes a fan.
    for (std::size_t left = size; left >= 3;) {
        const std::size_t b = after[a];
        const std::size_t c = after[b];
        if (stuck || left == 3 || is_ear(flat[a], flat[b], flat[c])) {
            indices.insert(indices.end(), {face[a], face[b], face[c]});
            std::erase(dents, b);
            after[a] = c;
            --left;
            misses = 0;
        } else {
            a = b;
            stuck = ++misses > left;
        }
    }
}

} // namespace demo
