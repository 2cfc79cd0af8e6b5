#pragma once

// The number of layers over a triangle changes only across the shadow of a silhouette edge, or
// where another surface cuts it (Appel, "The notion of quantitative invisibility", 1967). Those
// lines, in the triangle's own coordinates, are its segments. It is lit where the number is zero.

#include "areas/area_mesh.hpp"
#include "areas/kernels.hpp"

namespace shadowvol::detail::areas {

/// From a mesh's space to a triangle's own coordinates.
struct BarycentricMap {
    BarycentricMap() = default;
    BarycentricMap(const AreaMesh& mesh, std::uint32_t face);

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

/// A point on each edge of a triangle, at which it hands its count of layers to its neighbour.
using EdgeSamples = std::array<Point2, 3>;

/// How far along one of a face's edges its edge sample is. Both faces measure from the edge's lower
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
unsigned add_segment(Homogeneous a, Homogeneous b, int weight, const EdgeSamples& samples,
                     std::vector<Segment>& segments);

/// The number of layers at a point, less a constant. The segments are all at y >= `floor`.
int count_at(std::span<const Segment> segments, const Point2& point, double floor = 0.0);

/// A region between two verticals.
struct Trapezoid {
    std::array<double, 2> x;
    std::array<double, 2> low;
    std::array<double, 2> high;
};

constexpr Trapezoid whole_triangle{{0.0, 1.0}, {0.0, 0.0}, {1.0, 0.0}};

/// The integral of 1 over some trapezoids.
Moments moments_of(std::span<const Trapezoid> trapezoids);

/// Finds where a triangle has no layers, by sweeping a vertical line across its segments. Rounding
/// can misorder only segments that all but coincide, so it costs no more area than lies between
/// them.
class PlaneSweep {
public:
    /// `layers` is the count at `known`. The result lasts until the next call.
    std::span<const Trapezoid> lit(std::span<const Segment> segments, const Point2& known,
                                   int layers);

private:
    /// A segment from left to right.
    struct SweptSegment {
        Point2 left;
        double end;
        double slope;
        int weight; ///< Of crossing it upward.
        bool ends_on_floor;
        std::array<double, 2> y; ///< At the two sides of the slab.
    };

    struct Band {
        double floor;
        double ceiling;
    };

    void divide(std::span<const Segment> segments, Band band, const Point2& known, int layers);
    void sweep(std::span<const Segment> segments, Band band, int base);
    void cross_slab(const Trapezoid& slab, int base);

    std::vector<SweptSegment> waiting_;
    std::vector<SweptSegment> active_;
    std::vector<Trapezoid> lit_;
};

} // namespace shadowvol::detail::areas
