#include "areas/disc_view.hpp"

#include <numbers>
#include <numeric>

namespace shadowvol::detail::areas {
namespace {

/// Below this angle, the sphere's formulas lose more by cancellation than flat ones are off.
constexpr double flat_angle = 1e-3;
/// Two great circles are taken for one if they part by less than this share of the disc's radius.
constexpr double same_circle = 1e-3;
/// A light nearer than this angle to a face's normal gives its disc no direction to be sliced in.
constexpr double overhead = 1e-6;

} // namespace

DiscView::DiscView(const Receiver& receiver, std::uint32_t face, const Subtriangle& part)
    : viewpoint(receiver.mesh->point_at(face, part(face_centre))),
      toward(receiver.lighting->space.toward()) {
    const LitInstance& instance = *receiver.instance;
    if (const CullSpace& space = receiver.lighting->space; space.directional()) {
        sine = space.slope() / std::sqrt(1.0 + space.slope() * space.slope());
    } else {
        const Vec3 to_light = times(instance.linear(), instance.light.xyz - viewpoint);
        distance = length(to_light);
        toward = distance > 0.0 ? Vec3(to_light / distance) : Vec3::UnitX();
        // From inside the ball, only its centre shines.
        const double radius = receiver.lighting->light.radius;
        sine = radius < distance ? radius / distance : 0.0;
    }
    fall = sine * sine / (1.0 + std::sqrt(1.0 - sine * sine));
    Vec3 normal = world_normal(instance, face).normalized();
    rise = dot(normal, toward);
    if (const LampCut& cut = receiver.lamp_cut; cut.planes > 0) {
        // The plane through the viewpoint, and the line where the cut crosses the circle.
        const Vec3 plane = (distance * (1.0 - sine * sine) * cut.normal +
                            (cut.height - distance * dot(cut.normal, toward)) * toward)
                               .normalized();
        const bool crosses = std::abs(dot(plane, toward)) < sine;
        steps_elsewhere = cut.planes > 1 || (crosses && std::abs(rise) < sine &&
                                             length(plane.cross(normal)) > same_circle * sine);
        normal = crosses && std::abs(rise) >= sine ? plane : normal;
    }
    const Vec3 level = toward.cross(normal);
    up = length(level) > overhead ? Vec3(level / length(level)) : toward.unitOrthogonal();
    across = up.cross(toward);
    if (std::abs(dot(normal, toward)) < sine) {
        step = -std::asin(dot(normal, toward));
    }
}

DiscRow DiscView::row_of(const DiscSlice& slice, double place) const {
    const double x = std::sin(std::midpoint(slice.angles[0], slice.angles[1]) +
                              0.5 * (slice.angles[1] - slice.angles[0]) * place);
    const double inside = sine * sine - x * x;
    return {x, inside > 0.0 ? std::sqrt(inside / (1.0 - x * x)) : 0.0};
}

LightRectangle DiscView::rectangle(const DiscSlice& slice) const {
    const double half = slope();
    const std::array ends = step ? std::array{std::tan(slice.angles[0]), std::tan(slice.angles[1])}
                                 : std::array{-half, half};
    const auto at = [&](double x, double y) {
        const Vec3 tangent = (ends[0] + x * (ends[1] - ends[0])) * across + y * up;
        return distance > 0.0 ? on_plane(tangent) : tangent;
    };
    return {at(0.0, -half), at(0.0, half), at(1.0, -half), at(1.0, half), at(0.5, 0.0)};
}

// The integral of a unit vector over a region of the sphere is half that of v x dv round its border
// (Lambert, "Photometria", 1760). Here the border is a chord and an arc of the rim.
Vec3 DiscView::mean_direction(const DiscSlice& slice) const {
    if (!step) {
        return (1.0 - 0.5 * fall) * toward;
    }
    const double outward = slice.angles[0] + slice.angles[1] > 2.0 * *step ? 1.0 : -1.0;
    const double start = outward * *step;
    const double radius = std::asin(sine);
    const double x = (1.0 - fall) * std::tan(start);
    const double half_chord = std::sqrt(std::max((sine - x) * (sine + x), 0.0));
    const double bend = half_chord < flat_angle ? half_chord * half_chord * half_chord / 6.0
                                                : std::asin(half_chord) - half_chord;
    const double sideways = bend * std::cos(start) + 2.0 * half_chord *
                                                         std::sin(0.5 * (radius + start)) *
                                                         std::sin(0.5 * (radius - start));
    const double ahead =
        sine * sine * std::atan2(half_chord, x) - (half_chord + bend) * std::sin(start);
    return (outward * sideways * across + ahead * toward) /
           (2.0 * std::numbers::pi * fall * slice.share);
}

double share_before(double angle, double radius) {
    using std::numbers::pi;
    if (std::abs(angle) >= radius) {
        return angle > 0.0 ? 1.0 : 0.0;
    }
    if (radius < flat_angle) {
        const double u = angle / radius;
        return 0.5 + (std::asin(u) + u * std::sqrt(1.0 - u * u)) / pi;
    }
    const double cosine = std::cos(radius);
    return 0.5 + (std::asin(std::sin(angle) / std::sin(radius)) -
                  cosine * std::asin(std::tan(angle) / std::tan(radius))) /
                     (pi * (1.0 - cosine));
}

} // namespace shadowvol::detail::areas
