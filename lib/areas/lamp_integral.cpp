#include "areas/lamp_integral.hpp"

#include "support/assert.hpp"

#include <numbers>

namespace shadowvol::detail::areas {
namespace {

/// add_triangle() is good to 1e-6 where a polygon's radius is this share of its way to the light.
constexpr double smooth_cosine = 0.25;
/// A polygon with a smaller share of its face is not split again. Only a few ever get so small:
/// round the foot of the light, and where a rim touches an edge or another rim.
constexpr double least_share = 1e-8;
/// The error allowed on one arc of a rim, as a share of the face. A whole circle has about fifty.
constexpr double arc_error = 2e-8;
/// A rim is found to within this share of the line on which it is sought.
constexpr double root_error = 1e-9;
constexpr int most_root_steps = 40;
/// No arc is halved more often. Each time divides its error by 16.
constexpr int most_arc_halvings = 8;

} // namespace

LampIntegral::LampIntegral(const Receiver& receiver, std::uint32_t face, const Vec3& shift,
                           PolygonStack& polygons)
    : lighting_(*receiver.lighting), polygons_(polygons), shift_(shift),
      rims_((std::isfinite(lighting_.light.range) ? unsigned{range} : 0U) |
            (lighting_.light.half_angle < std::numbers::pi ? unsigned{cone} : 0U)) {
    const LitInstance& instance = *receiver.instance;
    const AreaMesh& mesh = *receiver.mesh;
    const Vec3& first = mesh.corner(face, 0);
    origin_ = times(instance.linear(), first - instance.light.xyz);
    along_x_ = times(instance.linear(), mesh.corner(face, 1) - first);
    along_y_ = times(instance.linear(), mesh.corner(face, 2) - first);
    const double height = mesh.planes[face].height(instance.light_at(shift));
    height_ = std::abs(height) / normal_stretch(instance, face);
    behind_ = height <= 0.0;
}

double LampIntegral::depth(Rim rim, const Point2& p) const {
    const Light& light = lighting_.light;
    const Vec3 from_light = at(p);
    const Vec3 axis = light.axis;
    return rim == range ? light.range - length(from_light)
                        : lighting_.cone_sine * dot(axis, from_light) -
                              lighting_.cone_cosine * length(axis.cross(from_light));
}

/// `crossed` means that the rim enters and leaves once, and bends little. Along any line depth() is
/// concave or convex, so a bound on its second derivative decides that from the corners.
LampIntegral::RimSide LampIntegral::classify(Rim rim, std::span<const Point2> corners,
                                             const Point2& centre, double radius) const {
    if (const double middle = depth(rim, centre); std::abs(middle) >= radius) {
        return middle > 0.0 ? RimSide::inside : RimSide::outside;
    }
    const double away =
        length(rim == range ? at(centre) : Vec3(Vec3(lighting_.light.axis).cross(at(centre))));
    if (away <= radius) {
        return RimSide::unclear;
    }
    const double bend = (rim == range ? 1.0 : std::abs(lighting_.cone_cosine)) / (away - radius);
    const double bulge = 0.5 * bend * radius * radius;
    double before = depth(rim, corners.back());
    double least = before;
    double most = before;
    int crossings = 0;
    bool clear = true;
    for (std::size_t i = 0; i < corners.size(); ++i) {
        const double here = depth(rim, corners[i]);
        if ((here > 0.0) != (before > 0.0)) {
            ++crossings;
        } else {
            const Vec3 edge = at(corners[i]) - at(corners[(i > 0 ? i : corners.size()) - 1]);
            const double sag = 0.125 * bend * dot(edge, edge);
            clear = clear && (std::min(std::abs(here), std::abs(before)) >= sag ||
                              std::abs(here - before) >= 4.0 * sag);
        }
        least = std::min(least, here);
        most = std::max(most, here);
        before = here;
    }
    if (least > bulge || most <= -bulge ||
        (clear && most - least >= 8.0 * bulge && crossings == 0)) {
        return least > 0.0 ? RimSide::inside : RimSide::outside;
    }
    return clear && most - least >= 8.0 * bulge && crossings == 2 ? RimSide::crossed
                                                                  : RimSide::unclear;
}

/// By the Illinois method. Gives the midpoint if the ends are on one side.
Point2 LampIntegral::find_rim(Rim rim, const Point2& a, const Point2& b) const {
    std::array<double, 2> places{0.0, 1.0};
    std::array depths{depth(rim, a), depth(rim, b)};
    if ((depths[0] > 0.0) == (depths[1] > 0.0)) {
        return mix(a, b, 0.5);
    }
    for (int step = 0; step < most_root_steps && std::abs(places[1] - places[0]) > root_error;
         ++step) {
        const double change = (places[0] - places[1]) * depths[1] / (depths[1] - depths[0]);
        if (step > 0 && std::abs(change) < root_error) {
            break;
        }
        const double found = depth(rim, mix(a, b, places[1] + change));
        const bool crossed = (found > 0.0) != (depths[1] > 0.0);
        places = {crossed ? places[1] : places[0], places[1] + change};
        depths = {crossed ? depths[1] : 0.5 * depths[0], found};
    }
    return mix(a, b, places[1]);
}

/// Polygons are halved across their longest direction, so a sliver costs only its length.
void LampIntegral::divide(const Polygon2& polygon, unsigned rims) {
    const std::span<const Point2> corners = polygons_[polygon];
    if (corners.size() < 3) {
        return;
    }
    Point2 centre{0.0, 0.0};
    for (const Point2& corner : corners) {
        centre = {centre.x + corner.x, centre.y + corner.y};
    }
    centre = {centre.x / static_cast<double>(corners.size()),
              centre.y / static_cast<double>(corners.size())};
    Vec3 longest = Vec3::Zero();
    for (const Point2& corner : corners) {
        const Vec3 arm = (corner.x - centre.x) * along_x_ + (corner.y - centre.y) * along_y_;
        longest = dot(arm, arm) > dot(longest, longest) ? arm : longest;
    }
    const double radius = length(longest);
    bool simple = radius < smooth_cosine * length(at(centre) - shift_);
    for (const Rim rim : {range, cone}) {
        const RimSide side =
            (rims & rim) != 0 ? classify(rim, corners, centre, radius) : RimSide::inside;
        if (side == RimSide::outside) {
            return;
        }
        rims &= side == RimSide::inside ? ~unsigned{rim} : ~0U;
        simple = simple && side != RimSide::unclear;
    }

    if (simple && std::has_single_bit(rims)) {
        add_within(static_cast<Rim>(rims), corners);
    } else if ((simple && rims == 0) || moments_of(corners).sum < least_share) {
        const auto within = [&](Rim rim) { return (rims & rim) == 0 || depth(rim, centre) > 0.0; };
        for (std::size_t i = 2; i < corners.size() && within(range) && within(cone); ++i) {
            add_triangle(corners[0], corners[i - 1], corners[i]);
        }
    } else {
        Line2 across{dot(longest, along_x_), dot(longest, along_y_), 0.0};
        const auto [low, high] =
            std::ranges::minmax(corners, {}, [&](const Point2& p) { return across.at(p); });
        across.w = -across.at(mix(low, high, 0.5));
        divide(polygons_.clip(polygon, across), rims);
        divide(polygons_.clip(polygon, across.flipped()), rims);
    }
}

/// Adds the part inside a rim that has crossed a polygon.
void LampIntegral::add_within(Rim rim, std::span<const Point2> corners) {
    const auto corner = [&](std::size_t i) { return corners[i % corners.size()]; };
    const auto inside = [&](std::size_t i) { return depth(rim, corner(i)) > 0.0; };
    std::size_t i = 0;
    while (inside(i) || !inside(i + 1)) {
        SHADOWVOL_ASSERT(i < corners.size());
        ++i;
    }
    const Point2 entry = find_rim(rim, corner(i), corner(i + 1));
    for (++i; inside(i + 1); ++i) {
        add_triangle(entry, corner(i), corner(i + 1));
    }
    const Point2 exit = find_rim(rim, corner(i), corner(i + 1));
    add_triangle(entry, corner(i), exit);
    add_arc(rim, exit, entry, most_arc_halvings);
}

/// Adds what lies between a chord and its arc, as Archimedes squared the parabola: that is four
/// thirds of the triangle on the arc's middle. An arc that is too long to be one is halved.
void LampIntegral::add_arc(Rim rim, const Point2& a, const Point2& b, int depth_left) {
    const Point2 middle = mix(a, b, 0.5);
    const Vec3 chord = (b.x - a.x) * along_x_ + (b.y - a.y) * along_y_;
    // A quarter of the chord, turned through a right angle in the world.
    const double scale = 0.25 / length(along_x_.cross(along_y_));
    const Point2 turned{scale * dot(chord, along_y_), -scale * dot(chord, along_x_)};
    const Point2 top = find_rim(rim, {middle.x - turned.x, middle.y - turned.y},
                                {middle.x + turned.x, middle.y + turned.y});
    const Vec3 sag = at(top) - at(middle);
    // The terms by which a circle, and a conic whose curvature varies, differ from a parabola.
    const double unlike =
        dot(sag, sag) / dot(chord, chord) + 0.02 * dot(chord, chord) / dot(at(top), at(top));
    if (depth_left > 0 && std::abs(share_of(a, top, b)) * unlike > arc_error) {
        add_triangle(a, top, b);
        add_arc(rim, a, top, depth_left - 1);
        add_arc(rim, top, b, depth_left - 1);
    } else if (std::isfinite(unlike)) {
        add_triangle(a, top, b, 4.0 / 3.0);
    }
}

/// By seven points, which are exact to the fifth degree (Radon, "Zur mechanischen Kubatur", 1948).
void LampIntegral::add_triangle(const Point2& a, const Point2& b, const Point2& c, double weight) {
    const double share = weight * share_of(a, b, c);
    const Point2 centre{(a.x + b.x + c.x) / 3.0, (a.y + b.y + c.y) / 3.0};
    add_to(sum_.lit, {1.0, centre.x, centre.y}, share);
    const auto sample = [&](const Point2& point, double part) {
        const double cosine = height_ / std::max(length(at(point) - shift_), height_);
        add_to(sum_.projected, {1.0, point.x, point.y}, share * part * cosine);
    };
    sample(centre, 9.0 / 40.0);
    const double root = std::sqrt(15.0);
    for (const Point2& corner : {a, b, c}) {
        sample(mix(centre, corner, (1.0 + root) / 7.0), (155.0 - root) / 1200.0);
        sample(mix(centre, corner, (1.0 - root) / 7.0), (155.0 + root) / 1200.0);
    }
    sum_.lit_behind = behind_ ? sum_.lit.sum : 0.0;
    sum_.projected_behind = behind_ ? sum_.projected.sum : 0.0;
}

} // namespace shadowvol::detail::areas
