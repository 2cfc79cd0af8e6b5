#pragma once

// Convex polygons in a face's barycentric coordinates.

#include "areas/lines.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace shadowvol::detail::areas {

/// A linear function of a point. Its line is where it is zero.
struct Line2 {
    [[nodiscard]] double at(const Point2& p) const { return x * p.x + y * p.y + w; }
    [[nodiscard]] Line2 flipped() const { return {-x, -y, -w}; }

    double x;
    double y;
    double w;
};

inline Point2 mix(const Point2& a, const Point2& b, double t) {
    return {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
}

inline double smoothstep(double t) {
    return t * t * (3.0 - 2.0 * t);
}

/// A triangle's area as a share of the face's. It is negative if the triangle runs clockwise.
inline double share_of(const Point2& a, const Point2& b, const Point2& c) {
    return (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
}

/// The integral of 1 over a polygon.
inline Moments moments_of(std::span<const Point2> p) {
    Moments sum;
    for (std::size_t i = 2; i < p.size(); ++i) {
        const double share = share_of(p[0], p[i - 1], p[i]);
        sum = {sum.sum + share, sum.x + share * (p[0].x + p[i - 1].x + p[i].x),
               sum.y + share * (p[0].y + p[i - 1].y + p[i].y)};
    }
    return {sum.sum, sum.x / 3.0, sum.y / 3.0};
}

/// A convex polygon of few corners, over a face's plane.
struct SmallPolygon {
    static constexpr std::size_t room = 12; ///< Each clip adds at most one corner.

    /// Keeps the part where `value` is positive.
    template <class Value>
    void clip(const Value& value) {
        std::array<double, room> values;
        std::size_t inside = 0;
        for (std::size_t i = 0; i < size; ++i) {
            values[i] = value(corners[i]);
            inside += values[i] > 0.0 ? 1 : 0;
        }
        if (inside == size || inside == 0) {
            size = inside;
            return;
        }
        const SmallPolygon old = *this;
        size = 0;
        for (std::size_t i = 0; i < old.size && size + 2 <= corners.size(); ++i) {
            const std::size_t next = i + 1 < old.size ? i + 1 : 0;
            const FacePoint& a = old.corners[i];
            const FacePoint& b = old.corners[next];
            corners[size] = a;
            size += values[i] > 0.0 ? 1 : 0;
            if ((values[i] > 0.0) != (values[next] > 0.0)) {
                const double t = values[i] / (values[i] - values[next]);
                corners[size++] = {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y),
                                   a.height + t * (b.height - a.height)};
            }
        }
    }

    /// Keeps what is over the face, or within `margin` of that.
    void clip_to_face(double margin) {
        clip([&](const FacePoint& p) { return p.x + margin; });
        clip([&](const FacePoint& p) { return p.y + margin; });
        clip([&](const FacePoint& p) { return 1.0 + margin - p.x - p.y; });
    }

    /// As a share of the face's, and negative if it runs clockwise.
    [[nodiscard]] double area() const {
        double sum = 0.0;
        for (std::size_t i = 0; i < size; ++i) {
            const FacePoint& b = corners[i + 1 < size ? i + 1 : 0];
            sum += (corners[i].x - corners[0].x) * (b.y - corners[0].y) -
                   (b.x - corners[0].x) * (corners[i].y - corners[0].y);
        }
        return sum;
    }

    std::array<FacePoint, room> corners;
    std::size_t size;
};

/// An anticlockwise convex polygon in a PolygonStack.
struct Polygon2 {
    std::size_t first;
    std::size_t size;
};

/// The memory of polygons that are split recursively.
class PolygonStack {
public:
    /// Drops all others.
    Polygon2 start_with(std::span<const Point2> corners) {
        corners_.assign(corners.begin(), corners.end());
        return {0, corners.size()};
    }

    /// The part of a polygon where `line` is positive. Drops all that were made after the polygon.
    Polygon2 clip(const Polygon2& polygon, const Line2& line) {
        const std::size_t end = polygon.first + polygon.size;
        corners_.resize(end);
        for (std::size_t i = polygon.first; i < end; ++i) {
            const Point2 a = corners_[i];
            const Point2 b = corners_[i + 1 < end ? i + 1 : polygon.first];
            const double at_a = line.at(a);
            const double at_b = line.at(b);
            if (at_a > 0.0) {
                corners_.push_back(a);
            }
            if ((at_a > 0.0) != (at_b > 0.0)) {
                corners_.push_back(mix(a, b, at_a / (at_a - at_b)));
            }
        }
        return {end, corners_.size() - end};
    }

    /// They last until the next change.
    [[nodiscard]] std::span<Point2> operator[](const Polygon2& polygon) {
        return std::span(corners_).subspan(polygon.first, polygon.size);
    }

private:
    std::vector<Point2> corners_;
};

} // namespace shadowvol::detail::areas
