#pragma once

// The *count* at a point is the number of surfaces between it and the light. It changes only across
// the shadow of a silhouette edge, or where another surface cuts it (Appel, "The notion of
// quantitative invisibility", 1967). Those lines, in a triangle's barycentric coordinates, are its
// *segments*. It is lit where the count is zero.

#include "areas/area_mesh.hpp"
#include "areas/kernels.hpp"

namespace shadowvol::detail::areas {

/// From a mesh's space to a triangle's barycentric coordinates, and the height over its plane.
struct BarycentricMap {
    BarycentricMap(const AreaMesh& mesh, std::uint32_t face)
        : origin(mesh.corner(face, 0)), normal(mesh.planes[face].normal) {
        const double area = mesh.faces[face].area;
        const double scale = area > 0.0 ? 0.5 / (area * (1.0 - rim_x - rim_y - rim_far)) : 0.0;
        along_x = scale * (mesh.corner(face, 2) - origin).cross(normal);
        along_y = scale * normal.cross(mesh.corner(face, 1) - origin);
    }

    /// The height is on the given side, and from a plane that is raised by `offset`.
    [[nodiscard]] FacePoint locate(const Vec3& point, double side, double offset) const {
        const Vec3 d = point - origin;
        return {dot(along_x, d) - rim_x, dot(along_y, d) - rim_y, side * dot(normal, d) - offset};
    }

    /// The same for a light.
    [[nodiscard]] FacePoint locate(const LocalLight& light, double side) const {
        const Vec3 d = light.seen_from(origin);
        return {dot(along_x, d) - rim_x * light.w, dot(along_y, d) - rim_y * light.w,
                side * dot(normal, d)};
    }

    Vec3 origin;
    Vec3 normal;
    Vec3 along_x;
    Vec3 along_y;
};

/// The point of a face that has these coordinates in its BarycentricMap.
inline Vec3 point_within_rim(const AreaMesh& mesh, std::uint32_t face, const Point2& at) {
    constexpr double inner = 1.0 - rim_x - rim_y - rim_far;
    return mesh.point_at(face, {inner * (at.x + rim_x), inner * (at.y + rim_y)});
}

/// How a shadow moves for each unit of its caster's height, from a light that locate() has placed.
inline Homogeneous shear_of(const FacePoint& light, double w) {
    const double rate = 1.0 / light.height;
    return {light.x * rate, light.y * rate, w * rate};
}

/// A point on each edge of a triangle, at which it hands its count to its neighbour.
using EdgeSamples = std::array<Point2, 3>;
/// A bit for each.
constexpr std::uint8_t all_samples = 7;

/// How far along one of a face's edges its sample is. Both faces measure from the edge's lower
/// point.
inline double sample_place(const Facet& face, std::size_t edge) {
    return sample_places[face.corners[edge] < face.corners[(edge + 1) % 3] ? 0 : 1];
}

inline EdgeSamples edge_samples_of(const Facet& face) {
    return {edge_sample_at(0, sample_place(face, 0)), edge_sample_at(1, sample_place(face, 1)),
            edge_sample_at(2, sample_place(face, 2))};
}

/// Adds what lies in the triangle of the line from `a` to `b`. Returns a bit for each edge sample
/// that the line spoils.
inline unsigned add_segment(Homogeneous a, Homogeneous b, int weight, const EdgeSamples& samples,
                            std::vector<Segment>& segments) {
    if (!(overlap(thick_line_through(a, b)) > 0.0)) {
        return 0;
    }
    unsigned spoiled = 0;
    for (unsigned i = 0; i < 3; ++i) {
        spoiled |= spoils(a, b, samples[i]) ? 1U << i : 0;
    }
    if (trim(a, b) > 0.0) {
        segments.push_back({{a.x / a.w, a.y / a.w}, {b.x / b.w, b.y / b.w}, weight});
    }
    return spoiled;
}

/// The count at a point, less a constant that is the same all over the face.
inline int count_at(std::span<const Segment> segments, const Point2& point) {
    double count = 0.0;
    for (const Segment& segment : segments) {
        count += count_from(segment, point.x, point.y);
    }
    return static_cast<int>(count);
}

} // namespace shadowvol::detail::areas
