#pragma once

// Lines in a triangle's barycentric coordinates, in which its corners are (0, 0), (1, 0) and (0,
// 1).
//
// Kernels include this too. `Real` is a double or a register of them, so nothing here branches, and
// every function has internal linkage, so that no wide copy is shared.

namespace shadowvol::detail::areas {

struct Point2 {
    double x;
    double y;
};

/// Where a ray finds a triangle's count. No simple fraction is near, so an edge that was modelled
/// or aligned on purpose does not pass through it.
constexpr Point2 inner_sample{0.31830988618379067, 0.34657359027997264};

/// The coordinates leave out a rim of about 2e-8 of the triangle. So its neighbours, and shadows
/// that run exactly along its edges, leave no segment on it. The widths differ so that no median
/// runs through a corner.
constexpr double rim_x = 1.7320508e-8;
constexpr double rim_y = 2.2360680e-8;
constexpr double rim_far = 1.4142136e-8;

/// Neighbours hand their counts on at a sample point of their common edge. A segment that passes
/// this near *spoils* the sample: it is not used, because rounding could put it on either side.
constexpr double sample_clearance = 2e-6;

/// How far along an edge its sample is, from the edge's lower-numbered point and from its other.
// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr double sample_places[] = {0.43429448190325182, 1.0 - 0.43429448190325182};

static constexpr Point2 edge_sample_at(unsigned edge, double place) {
    return edge == 0   ? Point2{place, 0.0}
           : edge == 1 ? Point2{1.0 - place, place}
                       : Point2{0.0, 1.0 - place};
}

/// A projected edge, or a cut. The count is greater by `weight` on its left than on its right.
struct Segment {
    Point2 a;
    Point2 b;
    int weight;
};

/// An upright segment is given this width, so that its slope is finite.
constexpr double least_width = 1e-100;

/// An integral over part of a face, and its first moments. The whole face has a `sum` of 1.
struct Moments {
    double sum = 0.0;
    double x = 0.0;
    double y = 0.0;
};

/// A point over a triangle's plane: where it stands, and how high.
template <class Real>
struct FacePointOf {
    Real x;
    Real y;
    Real height;
};

/// A homogeneous point in a triangle's plane, or a line.
template <class Real>
struct HomogeneousOf {
    Real x;
    Real y;
    Real w;
};

using FacePoint = FacePointOf<double>;
using Homogeneous = HomogeneousOf<double>;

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

/// `p` where `choice` is positive, and `q` elsewhere.
template <class Real>
static inline FacePointOf<Real> either(Real choice, const FacePointOf<Real>& p,
                                       const FacePointOf<Real>& q) {
    return {choice > 0.0 ? p.x : q.x, choice > 0.0 ? p.y : q.y, choice > 0.0 ? p.height : q.height};
}

/// Where the line from a point that is not above the plane to one that is leaves it. Cuts and the
/// shadows of edges both end here, on the same bits, so that no gap opens between them.
template <class Real>
static inline FacePointOf<Real> plane_crossing(const FacePointOf<Real>& low,
                                               const FacePointOf<Real>& high) {
    const Real t = low.height / (low.height - high.height);
    return {low.x + t * (high.x - low.x), low.y + t * (high.y - low.y), Real{}};
}

/// A point's shadow. `shear` is how that moves for each unit of height.
template <class Real>
static inline HomogeneousOf<Real> cast(const FacePointOf<Real>& p,
                                       const HomogeneousOf<Real>& shear) {
    return {p.x - p.height * shear.x, p.y - p.height * shear.y, 1.0 - p.height * shear.w};
}

/// Positive unless both ends are well beyond one side of the triangle.
template <class Real>
static inline Real overlap(const HomogeneousOf<Real>& a, const HomogeneousOf<Real>& b) {
    const Real near_a = sample_clearance * a.w;
    const Real near_b = sample_clearance * b.w;
    return lesser(lesser(greater(a.x + near_a, b.x + near_b), greater(a.y + near_a, b.y + near_b)),
                  greater(a.w + near_a - a.x - a.y, b.w + near_b - b.x - b.y));
}

/// The endless line through two points, widened by `sample_clearance`.
template <class Real>
struct ThickLine {
    HomogeneousOf<Real> line;
    Real width;
};

template <class Real>
static inline ThickLine<Real> thick_line_through(const HomogeneousOf<Real>& a,
                                                 const HomogeneousOf<Real>& b) {
    const HomogeneousOf<Real> d{b.x - a.x, b.y - a.y, b.w - a.w};
    const HomogeneousOf<Real> line{a.y * d.w - a.w * d.y, a.w * d.x - a.x * d.w,
                                   a.x * d.y - a.y * d.x};
    return {line, sample_clearance * (magnitude(line.x) + magnitude(line.y))};
}

/// Positive if it meets the triangle.
template <class Real>
static inline Real overlap(const ThickLine<Real>& thick) {
    const HomogeneousOf<Real>& line = thick.line;
    return lesser(thick.width - (line.w + lesser(lesser(line.x, line.y), Real{})),
                  thick.width + (line.w + greater(greater(line.x, line.y), Real{})));
}

/// Positive if it covers a point.
template <class Real>
static inline Real overlap(const ThickLine<Real>& thick, Real x, Real y) {
    return thick.width - magnitude(thick.line.x * x + thick.line.y * y + thick.line.w);
}

/// Positive if a line that runs through an edge sample, if extended, also reaches it.
template <class Real>
static inline Real reach_of(const HomogeneousOf<Real>& a, const HomogeneousOf<Real>& b, Real x,
                            Real y) {
    const auto spans = [&](Real at_a, Real at_b, Real value) {
        const Real low = value - 2.0 * sample_clearance;
        const Real high = value + 2.0 * sample_clearance;
        return lesser(greater(at_a - low * a.w, at_b - low * b.w),
                      greater(high * a.w - at_a, high * b.w - at_b));
    };
    return lesser(spans(a.x, b.x, x), spans(a.y, b.y, y));
}

static inline bool spoils(const Homogeneous& a, const Homogeneous& b, const Point2& sample) {
    return overlap(thick_line_through(a, b), sample.x, sample.y) > 0.0 &&
           reach_of(a, b, sample.x, sample.y) > 0.0;
}

/// Cuts a line to the triangle, and returns a positive number if any is left. An end that is on the
/// side y = 0 is exactly so, and one on another side is within a rounding of it.
template <class Real>
static inline Real trim(HomogeneousOf<Real>& a, HomogeneousOf<Real>& b) {
    Real left = Real{} + 1.0;
    const auto keep_positive = [&](Real at_a, Real at_b, const auto& settle) {
        // It steps from the nearer end, since under a grazing light the other may be very far away.
        const auto from_a = magnitude(at_a) < magnitude(at_b);
        const Real t = (from_a ? at_a : -at_b) / (at_a - at_b);
        const auto step = [&](Real of_a, Real of_b) {
            const Real from = from_a ? of_a : of_b;
            return from + t * ((from_a ? of_b : of_a) - from);
        };
        HomogeneousOf<Real> cut{step(a.x, b.x), step(a.y, b.y), step(a.w, b.w)};
        settle(cut);
        a = {at_a > 0.0 ? a.x : cut.x, at_a > 0.0 ? a.y : cut.y, at_a > 0.0 ? a.w : cut.w};
        b = {at_b > 0.0 ? b.x : cut.x, at_b > 0.0 ? b.y : cut.y, at_b > 0.0 ? b.w : cut.w};
        left = lesser(greater(at_a, at_b), left);
    };
    keep_positive(a.y, b.y, [](HomogeneousOf<Real>& p) { p.y = Real{}; });
    keep_positive(a.x, b.x, [](HomogeneousOf<Real>& p) { p.x = Real{}; });
    keep_positive(a.w - a.x - a.y, b.w - b.x - b.y,
                  [](HomogeneousOf<Real>& p) { p.w = p.x + p.y; });
    return lesser(lesser(a.w, b.w), left);
}

/// What a segment adds to the count at a point, on a walk from (0, 0) along the side y = 0, and
/// then up to the point.
template <class Real>
static inline Real count_from(const Segment& segment, Real x, Real y) {
    const Point2& a = segment.a;
    const Point2& b = segment.b;
    const Real weight = Real{} + static_cast<double>(segment.weight);
    const Real past_a = a.x <= x ? weight : Real{};
    const Real past_b = b.x <= x ? weight : Real{};
    const Real turn = (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x);
    const Real above = (b.x - a.x) * turn > 0.0 ? past_a - past_b : Real{};
    return above + (Real{} + b.y == 0.0 ? past_b : Real{}) -
           (Real{} + a.y == 0.0 ? past_a : Real{});
}

} // namespace shadowvol::detail::areas
