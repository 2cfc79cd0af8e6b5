// GLU's tessellator, which needs no GL context. Assimp's and tinyobjloader's may cut a concave face
// along a diagonal outside it.

#include "common/readers/triangulate.hpp"

#include <GL/glu.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

namespace demo {
namespace {

using Corners = std::span<const sv::Vector3d>;
using Point = std::array<double, 3>;

/// The face's closed loops, which end where it comes back to a corner. So its cuts drop out.
std::vector<std::vector<std::size_t>> loops_of(const std::vector<Point>& points) {
    std::vector<std::vector<std::size_t>> loops(1); // The first is the path so far.
    std::map<Point, std::size_t> steps;             // How far along it each of its points is.
    for (std::size_t i = 0; i < points.size(); ++i) {
        const auto [step, is_new] = steps.try_emplace(points[i], loops[0].size());
        if (is_new) {
            loops[0].push_back(i);
            continue;
        }
        std::vector<std::size_t> loop{loops[0][step->second]};
        for (; loops[0].size() > step->second + 1; loops[0].pop_back()) {
            loop.push_back(loops[0].back());
            steps.erase(points[loop.back()]);
        }
        loops.push_back(std::move(loop)); // Backward, which the rule for holes does not mind.
    }
    return loops;
}

bool tessellate(Corners corners, const sv::Vector3d& normal, std::vector<std::size_t>& triangles) {
    struct Face {
        std::vector<std::size_t>* triangles;
        std::vector<Point> points{};
        bool crossed = false;
    } face{&triangles};
    for (const sv::Vector3d& corner : corners) {
        const sv::Vector3d offset = corner - corners[0];
        face.points.push_back({offset.x(), offset.y(), offset.z()});
    }
    const auto add_corner =
        +[](const Point* point, Face* to) { to->triangles->push_back(point - to->points.data()); };
    // It asks for a point where two coincide, or where the edges between four cross.
    const auto merge = +[](double*, Point** near, const float* weights, Point** point, Face* to) {
        const bool crossing = near[2] != nullptr;
        *point = near[crossing ? std::max_element(weights, weights + 4) - weights : 0];
        to->crossed |= crossing;
    };
    const auto ask_for_plain_triangles = +[](GLboolean) {};

    const std::unique_ptr<GLUtesselator, decltype(&gluDeleteTess)> glu(gluNewTess(), gluDeleteTess);
    using Callback = void (*)();
    gluTessCallback(glu.get(), GLU_TESS_VERTEX_DATA, reinterpret_cast<Callback>(add_corner));
    gluTessCallback(glu.get(), GLU_TESS_COMBINE_DATA, reinterpret_cast<Callback>(merge));
    gluTessCallback(glu.get(), GLU_TESS_EDGE_FLAG,
                    reinterpret_cast<Callback>(ask_for_plain_triangles));
    gluTessNormal(glu.get(), normal.x(), normal.y(), normal.z());
    gluTessBeginPolygon(glu.get(), &face);
    for (const std::vector<std::size_t>& loop : loops_of(face.points)) {
        gluTessBeginContour(glu.get());
        for (const std::size_t i : loop) {
            gluTessVertex(glu.get(), face.points[i].data(), &face.points[i]);
        }
        gluTessEndContour(glu.get());
    }
    gluTessEndPolygon(glu.get());
    return !face.crossed;
}

/// The normal of triangle `i`, from 2 up, of the fan from an apex. Its length is twice the area.
sv::Vector3d fan_normal(Corners corners, std::size_t apex, std::size_t i) {
    return (corners[apex + i - 1] - corners[apex])
        .cross(corners[(apex + i) % corners.size()] - corners[apex]);
}

} // namespace

bool triangulate(Corners corners, std::vector<std::size_t>& triangles) {
    constexpr double sliver = 1e-3; // Of the face's area. Rounding can flip a triangle this small.
    const std::size_t size = corners.size();
    triangles.clear();
    if (size <= 3) {
        triangles = {0, 1, 2};
        triangles.resize(size == 3 ? 3 : 0);
        return true;
    }
    // It is seen along the axis nearest its normal. A figure of eight may have none.
    sv::Vector3d normal = sv::Vector3d::Zero();
    for (std::size_t i = 2; i < size; ++i) {
        normal += fan_normal(corners, 0, i);
    }
    normal = normal.isZero(0.0) ? fan_normal(corners, 0, 2) : normal;
    int axis = 0;
    const double area = normal.cwiseAbs().maxCoeff(&axis);

    // Most faces are a fan from their first corner, and a quad is one from there or from the next.
    std::array least{area, area};
    for (const std::size_t apex : {0, 1}) {
        for (std::size_t i = 2; i < size; ++i) {
            const double turn = fan_normal(corners, apex, i)[axis];
            least[apex] = std::min(least[apex], normal[axis] < 0.0 ? -turn : turn);
        }
    }
    const std::size_t apex = least[0] > 0.0 || least[0] >= least[1] ? 0 : 1;
    if (size > 4 && least[apex] <= 0.0) {
        if (const bool simple = tessellate(corners, normal, triangles); !triangles.empty()) {
            return simple;
        }
        least[apex] =
            -area; // Nothing is left of a face that has no area, or that goes round twice.
    }
    for (std::size_t i = 2; i < size; ++i) {
        triangles.insert(triangles.end(), {apex, apex + i - 1, (apex + i) % size});
    }
    return least[apex] >= -sliver * area;
}

} // namespace demo
