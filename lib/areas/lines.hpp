#pragma once

// Lines in a triangle's own coordinates, in which its corners are (0, 0), (1, 0) and (0, 1).
//
// Kernels include this too. `Real` is a double or a register of them, so nothing here branches, and
// every function has internal linkage, so that no wide copy is shared.

namespace shadowvol::detail::areas {

struct Point {
    double x;
    double y;
};

/// Where a triangle's layers are counted. No simple fraction is near, so an edge that was modelled
/// or aligned on purpose does not pass through it.
constexpr Point probe{0.31830988618379067, 0.34657359027997264};

/// The coordinates leave out a rim of about 2e-8 of the triangle. So its neighbours, and shadows
/// that run exactly along its edges, leave no stroke on it. The widths differ so that no median
/// runs through a corner.
constexpr double rim_x = 1.7320508e-8;
constexpr double rim_y = 2.2360680e-8;
constexpr double rim_far = 1.4142136e-8;

/// A stroke that passes this near a gate shuts it.
constexpr double gate_width = 2e-6;

/// How far along an edge its gate is, from the edge's lower point and from its higher.
// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr double gate_places[] = {0.43429448190325182, 1.0 - 0.43429448190325182};

static constexpr Point gate_at(unsigned edge, double place) {
    return edge == 0   ? Point{place, 0.0}
           : edge == 1 ? Point{1.0 - place, place}
                       : Point{0.0, 1.0 - place};
}

/// There are `weight` more layers on its left than on its right.
struct Stroke {
    Point a;
    Point b;
    int weight;
};

/// An integral over part of a face, and its first moments. The whole face has a `sum` of 1.
struct Moments {
    double sum = 0.0;
    double x = 0.0;
    double y = 0.0;
};

/// A point over a triangle's plane: where it stands, and how high.
template <class Real>
struct RaisedOf {
    Real x;
    Real y;
    Real height;
};

/// A homogeneous point in a triangle's plane, or a line.
template <class Real>
struct CastOf {
    Real x;
    Real y;
    Real w;
};

using Raised = RaisedOf<double>;
using Cast = CastOf<double>;

/// `b` where either is NaN, as is greater().
template <class Real>
static inline Real lesser(Real a, Real b) {
    return a < b ? a : b;
}

template <class Real>
static inline Real greater(Real a, Real b) {
    return a > b ? a : b;
}

template <class Real>
static inline Real magnitude(Real value) {
    return greater(value, -value);
}

/// Where the line from a point that is not above the plane to one that is leaves it. Cuts and the
/// shadows of edges both end here, on the same bits, so that no gap opens between them.
template <class Real>
static inline RaisedOf<Real> surfacing(const RaisedOf<Real>& low, const RaisedOf<Real>& high) {
    const Real t = low.height / (low.height - high.height);
    return {low.x + t * (high.x - low.x), low.y + t * (high.y - low.y), Real{}};
}

/// A point's shadow. `lean` is how that moves for each unit of height.
template <class Real>
static inline CastOf<Real> cast(const RaisedOf<Real>& p, const CastOf<Real>& lean) {
    return {p.x - p.height * lean.x, p.y - p.height * lean.y, 1.0 - p.height * lean.w};
}

/// Positive unless both ends are well beyond one side of the triangle.
template <class Real>
static inline Real overlap(const CastOf<Real>& a, const CastOf<Real>& b) {
    const Real near_a = gate_width * a.w;
    const Real near_b = gate_width * b.w;
    return lesser(lesser(greater(a.x + near_a, b.x + near_b), greater(a.y + near_a, b.y + near_b)),
                  greater(a.w + near_a - a.x - a.y, b.w + near_b - b.x - b.y));
}

/// The endless line through two points, widened by a gate's width.
template <class Real>
struct Ribbon {
    CastOf<Real> line;
    Real width;
};

template <class Real>
static inline Ribbon<Real> ribbon_through(const CastOf<Real>& a, const CastOf<Real>& b) {
    const CastOf<Real> d{b.x - a.x, b.y - a.y, b.w - a.w};
    const CastOf<Real> line{a.y * d.w - a.w * d.y, a.w * d.x - a.x * d.w, a.x * d.y - a.y * d.x};
    return {line, gate_width * (magnitude(line.x) + magnitude(line.y))};
}

/// Positive if it meets the triangle.
template <class Real>
static inline Real overlap(const Ribbon<Real>& ribbon) {
    const CastOf<Real>& line = ribbon.line;
    return lesser(ribbon.width - (line.w + lesser(lesser(line.x, line.y), Real{})),
                  ribbon.width + (line.w + greater(greater(line.x, line.y), Real{})));
}

/// Positive if it covers a point.
template <class Real>
static inline Real overlap(const Ribbon<Real>& ribbon, Real x, Real y) {
    return ribbon.width - magnitude(ribbon.line.x * x + ribbon.line.y * y + ribbon.line.w);
}

/// Positive if a line that runs through a gate, if extended, also reaches it.
template <class Real>
static inline Real reach_of(const CastOf<Real>& a, const CastOf<Real>& b, Real x, Real y) {
    const auto spans = [&](Real at_a, Real at_b, Real value) {
        const Real low = value - 2.0 * gate_width;
        const Real high = value + 2.0 * gate_width;
        return lesser(greater(at_a - low * a.w, at_b - low * b.w),
                      greater(high * a.w - at_a, high * b.w - at_b));
    };
    return lesser(spans(a.x, b.x, x), spans(a.y, b.y, y));
}

static inline bool shuts(const Cast& a, const Cast& b, const Point& gate) {
    return overlap(ribbon_through(a, b), gate.x, gate.y) > 0.0 &&
           reach_of(a, b, gate.x, gate.y) > 0.0;
}

/// Cuts a line to the triangle, and returns a positive number if any is left. An end that is on the
/// side y = 0 is exactly so, and one on another side is within a rounding of it.
template <class Real>
static inline Real trim(CastOf<Real>& a, CastOf<Real>& b) {
    Real left = Real{} + 1.0;
    const auto keep_positive = [&](Real at_a, Real at_b, const auto& settle) {
        // It steps from the nearer end, since under a grazing light the other may be very far away.
        const auto from_a = magnitude(at_a) < magnitude(at_b);
        const Real t = (from_a ? at_a : -at_b) / (at_a - at_b);
        const auto step = [&](Real of_a, Real of_b) {
            const Real from = from_a ? of_a : of_b;
            return from + t * ((from_a ? of_b : of_a) - from);
        };
        CastOf<Real> cut{step(a.x, b.x), step(a.y, b.y), step(a.w, b.w)};
        settle(cut);
        a = {at_a > 0.0 ? a.x : cut.x, at_a > 0.0 ? a.y : cut.y, at_a > 0.0 ? a.w : cut.w};
        b = {at_b > 0.0 ? b.x : cut.x, at_b > 0.0 ? b.y : cut.y, at_b > 0.0 ? b.w : cut.w};
        left = lesser(greater(at_a, at_b), left);
    };
    keep_positive(a.y, b.y, [](CastOf<Real>& p) { p.y = Real{}; });
    keep_positive(a.x, b.x, [](CastOf<Real>& p) { p.x = Real{}; });
    keep_positive(a.w - a.x - a.y, b.w - b.x - b.y, [](CastOf<Real>& p) { p.w = p.x + p.y; });
    return lesser(lesser(a.w, b.w), left);
}

/// What a stroke adds to the layers at a point, on a walk along the floor and then up to the point.
template <class Real>
static inline Real layers_from(const Stroke& stroke, Real x, Real y, double floor) {
    const Point& a = stroke.a;
    const Point& b = stroke.b;
    const Real weight = Real{} + static_cast<double>(stroke.weight);
    const Real past_a = a.x <= x ? weight : Real{};
    const Real past_b = b.x <= x ? weight : Real{};
    const Real turn = (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x);
    const Real above = (b.x - a.x) * turn > 0.0 ? past_a - past_b : Real{};
    return above + (Real{} + b.y == floor ? past_b : Real{}) -
           (Real{} + a.y == floor ? past_a : Real{});
}

} // namespace shadowvol::detail::areas
