#pragma once

// The number of layers over a triangle changes only across the shadow of a silhouette edge, or
// where another surface cuts it (Appel, "The notion of quantitative invisibility", 1967). Those
// lines, in the triangle's own coordinates, are its strokes. It is lit where the number is zero.

#include "areas/surface.hpp"

namespace shadowvol::detail::areas {

/// There are `weight` more layers on its left than on its right.
struct Stroke {
    Point a;
    Point b;
    int weight;
};

/// A point over a triangle's plane: where it stands, and how high.
struct Raised {
    double x;
    double y;
    double height;
};

/// Where the line from a point that is not above the plane to one that is leaves it. Cuts and the
/// shadows of edges both end here, on the same bits, so that no gap opens between them.
inline Raised surfacing(const Raised& low, const Raised& high) {
    const double t = low.height / (low.height - high.height);
    return {low.x + t * (high.x - low.x), low.y + t * (high.y - low.y), 0.0};
}

/// From a mesh's space to a triangle's own coordinates.
///
/// These leave out a rim of about 2e-8 of the triangle. So its neighbours, and shadows that run
/// exactly along its edges, leave no stroke on it.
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

    // Unequal, so that no median runs through a corner.
    static constexpr double rim_x = 1.7320508e-8;
    static constexpr double rim_y = 2.2360680e-8;
    static constexpr double rim_far = 1.4142136e-8;

    Vec3 origin;
    Vec3 normal;
    Vec3 along_x;
    Vec3 along_y;
    double steepness; ///< No coordinate changes faster than this with distance.
};

/// A point on each edge of a triangle, at which it hands its count of layers to its neighbour.
using Gates = std::array<Point, 3>;

/// A stroke that passes this near a gate shuts it.
constexpr double gate_width = 2e-6;

inline Gates gates_of(const Face& face) {
    // Both faces of an edge measure from its lower point.
    const auto along = [&](std::size_t i) {
        constexpr double fraction = 0.43429448190325182;
        return face.corners[i] < face.corners[(i + 1) % 3] ? fraction : 1.0 - fraction;
    };
    return {{{along(0), 0.0}, {1.0 - along(1), along(1)}, {0.0, 1.0 - along(2)}}};
}

/// A homogeneous point in a triangle's coordinates.
struct Cast {
    double x;
    double y;
    double w;
};

/// Adds what lies in the triangle of the line from `a` to `b`. An end that is on the side y = 0 is
/// exactly so. Returns a bit for each gate that the line shuts.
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
