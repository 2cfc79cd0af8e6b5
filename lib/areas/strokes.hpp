#pragma once

// The number of layers over a triangle changes only across the shadow of a silhouette edge, or
// where another surface cuts it (Appel, "The notion of quantitative invisibility", 1967). Those
// lines, in the triangle's own coordinates, are its strokes. It is lit where the number is zero.

#include "areas/kernels.hpp"
#include "areas/surface.hpp"

namespace shadowvol::detail::areas {

/// From a mesh's space to a triangle's own coordinates.
struct Chart {
    Chart() = default;
    Chart(const Surface& surface, std::uint32_t face);

    /// The height is on the given side, and from a plane that is raised by `lift`.
    [[nodiscard]] Raised raise(const Vec3& point, double side, double lift) const {
        const Vec3 d = point - origin;
        return {dot(along_x, d) - rim_x, dot(along_y, d) - rim_y, side * dot(normal, d) - lift};
    }

    /// The same for a light.
    [[nodiscard]] Raised raise(const Source& light, double side) const {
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
using Gates = std::array<Point, 3>;

/// How far along one of a face's edges its gate is. Both faces measure from the edge's lower point.
inline double gate_place(const Face& face, std::size_t edge) {
    return gate_places[face.corners[edge] < face.corners[(edge + 1) % 3] ? 0 : 1];
}

inline Gates gates_of(const Face& face) {
    return {gate_at(0, gate_place(face, 0)), gate_at(1, gate_place(face, 1)),
            gate_at(2, gate_place(face, 2))};
}

/// Adds what lies in the triangle of the line from `a` to `b`. Returns a bit for each gate that the
/// line shuts.
unsigned add_stroke(Cast a, Cast b, int weight, const Gates& gates, std::vector<Stroke>& strokes);

/// The number of layers at a point, less a constant. The strokes are all at y >= `floor`.
int layers_at(std::span<const Stroke> strokes, const Point& point, double floor = 0.0);

/// A region between two verticals.
struct Trapezoid {
    std::array<double, 2> x;
    std::array<double, 2> low;
    std::array<double, 2> high;
};

constexpr Trapezoid whole_triangle{{0.0, 1.0}, {0.0, 0.0}, {1.0, 0.0}};

/// The integral of 1 over some trapezoids.
Moments moments_of(std::span<const Trapezoid> trapezoids);

/// Finds where a triangle has no layers, by sweeping a vertical line across its strokes. Rounding
/// can misorder only strokes that all but coincide, so it costs no more area than lies between
/// them.
class Sweep {
public:
    /// `layers` is the count at `known`. The result lasts until the next call.
    std::span<const Trapezoid> lit(std::span<const Stroke> strokes, const Point& known, int layers);

private:
    /// A stroke from left to right.
    struct Run {
        Point left;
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

    void divide(std::span<const Stroke> strokes, Band band, const Point& known, int layers);
    void sweep(std::span<const Stroke> strokes, Band band, int base);
    void cross_slab(const Trapezoid& slab, int base);

    std::vector<Run> waiting_;
    std::vector<Run> active_;
    std::vector<Trapezoid> lit_;
};

} // namespace shadowvol::detail::areas
