#pragma once

#include "areas/incidence.hpp"

namespace shadowvol::detail::areas {

/// Sums the lit cells of a face under a light with a position. There the cosine varies over the
/// face, and the rim of a range or a cone may cross it.
class LampIntegral {
public:
    /// The light shines from `shift` off its centre, in the world. Its rims stay where they are.
    LampIntegral(const Receiver& receiver, std::uint32_t face, const Vec3& shift,
                 PolygonStack& polygons);

    /// Adds a polygon of the stack.
    void add(const Polygon2& polygon) { divide(polygon, rims_); }

    [[nodiscard]] const Exposure& sum() const { return sum_; }

private:
    /// Where a light ends. Sets of them are bit masks.
    enum Rim : std::uint8_t { range = 1, cone = 2 };
    enum class RimSide : std::uint8_t { inside, outside, crossed, unclear };

    /// From the light's centre, in the world.
    [[nodiscard]] Vec3 at(const Point2& p) const {
        return origin_ + p.x * along_x_ + p.y * along_y_;
    }
    /// Positive within a rim. It changes no faster than the point moves.
    [[nodiscard]] double depth(Rim rim, const Point2& p) const;
    [[nodiscard]] RimSide classify(Rim rim, std::span<const Point2> corners, const Point2& centre,
                                   double radius) const;
    [[nodiscard]] Point2 find_rim(Rim rim, const Point2& a, const Point2& b) const;

    void divide(const Polygon2& polygon, unsigned rims);
    void add_within(Rim rim, std::span<const Point2> corners);
    void add_arc(Rim rim, const Point2& a, const Point2& b, int depth_left);
    void add_triangle(const Point2& a, const Point2& b, const Point2& c, double weight = 1.0);

    const Lighting& lighting_;
    PolygonStack& polygons_;
    Vec3 shift_;
    Vec3 origin_;
    Vec3 along_x_;
    Vec3 along_y_;
    double height_; ///< Of the light over the face's plane.
    bool behind_;
    unsigned rims_;
    Exposure sum_;
};

} // namespace shadowvol::detail::areas
