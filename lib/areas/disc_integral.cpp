#include "areas/disc_integral.hpp"

#include "areas/lattice.hpp"

#include <numeric>

namespace shadowvol::detail::areas {
namespace {

constexpr std::size_t smallest_lattice = 8;
/// A tolerance is this many times the standard error that is aimed for.
constexpr double standard_errors = 4.0;
/// A slice has no symmetry to make its mean cosine exact, and needs a larger one.
constexpr double least_on_step = 12.0;
/// A face under a ball is not divided into smaller subtriangles than this.
constexpr double least_scale = 0x1p-6;
/// A disc with a smaller sine is a point.
constexpr double no_disc = 1e-100;

/// The light's disc as a subtriangle's centre sees it. Vectors are in the world.
struct DiscView {
    DiscView(const Receiver& receiver, std::uint32_t face, const Subtriangle& part);

    /// From the light's centre to the point of the disc in a direction, whose parts along `across`
    /// and `up` are x and y.
    [[nodiscard]] Vec3 shift(double x, double y) const {
        const double ahead = std::sqrt(std::max(1.0 - x * x - y * y, 1e-18));
        const Vec3 sideways = x * across + y * up;
        return distance > 0.0 ? on_plane(sideways / ahead)
                              : Vec3(sideways + (ahead - 1.0) * toward);
    }

    /// A ball is replaced by the circle along which the lines of sight touch it.
    [[nodiscard]] Vec3 on_plane(const Vec3& slope) const {
        return distance * ((1.0 - sine * sine) * slope - sine * sine * toward);
    }

    /// Bounds the part of the disc between two angles about `up`. It stops just short of them.
    [[nodiscard]] SideShadows::LightRectangle rectangle(const std::array<double, 2>& angles) const;

    Vec3 viewpoint; ///< The subtriangle's centre, in the receiver's space.
    Vec3 toward;
    double distance = 0.0; ///< Zero for a directional light.
    double sine = 0.0;     ///< Of the angular radius.
    double fall = 0.0;     ///< One less its cosine.
    double rise = 0.0;     ///< The sine of the centre's angle over the face's plane.

    // Exposure steps where the light crosses the face's own plane, or that of a surface through the
    // lamp. The disc is sliced there, along `up`.
    Vec3 up;
    Vec3 across; ///< On the face's horizon, it leads to the side that the face's normal points to.
    std::optional<double> step;   ///< Its angle about `up`, from the centre.
    bool steps_elsewhere = false; ///< Whether there may be a second.
};

DiscView::DiscView(const Receiver& receiver, std::uint32_t face, const Subtriangle& part)
    : viewpoint(receiver.mesh->point_at(face, part({1.0 / 3.0, 1.0 / 3.0}))),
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
                                             length(plane.cross(normal)) > 1e-3 * sine);
        normal = crosses && std::abs(rise) >= sine ? plane : normal;
    }
    const Vec3 level = toward.cross(normal);
    up = length(level) > 1e-6 ? Vec3(level / length(level)) : toward.unitOrthogonal();
    across = up.cross(toward);
    if (std::abs(dot(normal, toward)) < sine) {
        step = -std::asin(dot(normal, toward));
    }
}

SideShadows::LightRectangle DiscView::rectangle(const std::array<double, 2>& angles) const {
    constexpr double inset =
        1e-7; // No point of the lattice is so near a slice's end that it matters.
    const std::array ends{std::tan(angles[0]), std::tan(angles[1])};
    const double half = sine / std::max(1.0 - fall, 1e-9);
    const auto at = [&](double x, double y) {
        const Vec3 slope = (ends[0] + x * (ends[1] - ends[0])) * across + y * up;
        return distance > 0.0 ? on_plane(slope) : slope;
    };
    return {at(inset, -half), at(inset, half), at(1.0 - inset, -half), at(1.0 - inset, half),
            at(0.5, 0.0)};
}

/// A part of a disc, and how finely to sample it.
struct DiscSlice {
    std::array<double, 2> angles; ///< About DiscView::up, from the centre.
    double tolerance;
    double least; ///< With fewer points, a shadow that matters might fall between them all.
    double most;  ///< With this many, the error is within the tolerance whatever the samples show.
    Point2 shift; ///< Of the lattice.
};

/// The variance of a lattice's sum of `terms`, from their roughness. Where the terms step by h, the
/// step's place between two points leaves a variance of h^2 / 12, and the fourth differences across
/// it have a sum of squares of 20 h^2. Smoother terms are overestimated.
double variance_of(std::span<const double> terms) {
    const std::size_t n = terms.size();
    const auto along = [&](std::size_t step) {
        double sum = 0.0;
        for (std::size_t k = 0; k < n; ++k) {
            const auto pair = [&](std::size_t apart) {
                return terms[(k + apart) & (n - 1)] + terms[(k - apart) & (n - 1)];
            };
            const double difference = pair(2 * step) - 4.0 * pair(step) + 6.0 * terms[k];
            sum += difference * difference;
        }
        return sum / 240.0;
    };
    // Each point has a row of its own, which suits terms that vary only with the light's height.
    const auto [first, second] = lattice_steps(n);
    return std::min(along(1), 0.5 * (along(first) + along(second)));
}

/// The standard error of the weighted mean of one field of a lattice's samples.
double standard_error(std::span<const DiscSample> samples, double DiscSample::*field, double mean,
                      bool symmetric, std::vector<double>& residuals) {
    const std::size_t n = samples.size();
    residuals.resize(n);
    double total = 0.0;
    for (std::size_t k = 0; k < n; ++k) {
        // Points k and -k are opposite on a whole disc, so what is odd between them costs nothing.
        const double value = symmetric
                                 ? 0.5 * (samples[k].*field + samples[(n - k) & (n - 1)].*field)
                                 : samples[k].*field;
        residuals[k] = samples[k].weight * (value - mean);
        total += samples[k].weight;
    }
    return std::sqrt((symmetric ? 2.0 : 1.0) * variance_of(residuals)) / total;
}

/// Adds a point of a lattice over a slice to `sum`, weighted by its solid angle.
DiscSample take_sample(const DiscView& disc, const DiscSlice& slice, const Point2& at,
                       SideShadows& shadows, CellScratch& cells, Exposure& sum) {
    // Rows crowd toward the slice's ends, and the place along a row goes up and then down again. So
    // the integrand is periodic, which a lattice needs.
    const double t = at.x < 0.5 ? 2.0 * at.x : 2.0 * at.x - 2.0;
    const double along = at.y < 0.25   ? 4.0 * at.y
                         : at.y < 0.75 ? 2.0 - 4.0 * at.y
                                       : 4.0 * at.y - 4.0;
    const double sine = std::sin(std::midpoint(slice.angles[0], slice.angles[1]) +
                                 0.25 * (slice.angles[1] - slice.angles[0]) * t * (3.0 - t * t));
    const double chord = std::sqrt(std::max(disc.sine * disc.sine - sine * sine, 0.0) /
                                   std::max(1.0 - sine * sine, 1e-18));
    const double weight = (1.0 - t * t) * chord;
    if (weight <= 0.0) {
        return {};
    }
    const double y = chord * along;
    const Exposure lit = shadows.under(disc.shift(sine * std::sqrt(1.0 - y * y), y), cells);
    sum.add(lit, weight);
    return {weight, lit.lit.sum, lit.projected.sum};
}

/// The mean over a slice. The lattice is doubled until it is fine enough. Near that threshold the
/// result fades from one lattice's to the next's, so that it never jumps as the light moves.
Exposure over_slice(const DiscView& disc, const DiscSlice& slice, SideShadows& shadows,
                    DiscScratch& scratch) {
    constexpr std::array fade{0.85, 1.1};
    const bool symmetric = slice.angles[0] == -slice.angles[1];
    std::vector<DiscSample>& samples = scratch.samples;
    Exposure sum;
    Exposure result;
    double total = 0.0;
    double left = 1.0;
    for (std::size_t n = smallest_lattice; left > 0.0; n *= 2) {
        const std::size_t step = n == smallest_lattice ? 1 : 2;
        samples.resize(n);
        for (std::size_t k = n / 2; step == 2 && k-- > 0;) {
            samples[2 * k] = samples[k];
        }
        for (std::size_t k = step - 1; k < n; k += step) {
            if (k % 128 == 127) {
                check_cancelled();
            }
            samples[k] = take_sample(disc, slice, lattice_point(k, n, slice.shift), shadows,
                                     scratch.cells, sum);
            total += samples[k].weight;
        }
        if (!(total > 0.0)) {
            return {};
        }
        double shortfall = slice.most / static_cast<double>(n);
        if (const double floor = slice.least / static_cast<double>(n);
            shortfall > std::max(floor, fade[0]) && floor < fade[1]) {
            double error = standard_error(samples, &DiscSample::lit, sum.lit.sum / total, symmetric,
                                          scratch.residuals);
            if (disc.fall >
                0.1 * slice.tolerance) { // Only then does the cosine vary enough to matter.
                error = std::max(error, standard_error(samples, &DiscSample::projected,
                                                       sum.projected.sum / total, symmetric,
                                                       scratch.residuals));
            }
            shortfall = std::clamp(standard_errors * error / slice.tolerance, floor, shortfall);
        }
        const double onward =
            n < largest_lattice ? std::clamp((shortfall - fade[0]) / (fade[1] - fade[0]), 0.0, 1.0)
                                : 0.0;
        const double handed_on = left * onward * onward * (3.0 - 2.0 * onward);
        result.add(sum, (left - handed_on) / total);
        left = handed_on;
    }
    return result;
}

/// Measures one face, whole or by subtriangles.
class DiscIntegral {
public:
    DiscIntegral(const Receiver& receiver, const ShadedFace& target,
                 std::span<const std::uint32_t> edges, double tolerance, DiscScratch& scratch)
        : receiver_(receiver), target_(target), edges_(edges), tolerance_(tolerance),
          scratch_(scratch),
          back_is_dark_(!receiver.seen_within && receiver.receiving->enclosed[target.face] != 0) {}

    [[nodiscard]] Exposure over(const Subtriangle& part) const {
        const DiscView disc(receiver_, target_.face, part);
        Exposure sum;
        const bool plain = !disc.step && edges_.empty() && receiver_.lamp_cut.planes == 0 &&
                           disc.fall < tolerance_;
        if (disc.distance > 0.0 && !plain && is_wide(part, disc)) {
            for (const Subtriangle& quarter : part.quarters()) {
                sum.add(over(quarter), 1.0);
            }
            return sum;
        }
        const double radius = std::asin(disc.sine);
        const int side = disc.rise > 0.0 ? 1 : -1;
        if (disc.step) {
            const bool on_horizon = std::abs(disc.rise) < disc.sine;
            const double before = share_before(*disc.step, radius);
            add_slice(part, disc, {-radius, *disc.step}, on_horizon ? -1 : side, before, sum);
            add_slice(part, disc, {*disc.step, radius}, on_horizon ? 1 : side, 1.0 - before, sum);
        } else {
            add_slice(part, disc, {-radius, radius}, side, 1.0, sum);
        }
        return sum;
    }

private:
    /// A ball shows another circle to each point, so what is wide as it sees it must be divided.
    [[nodiscard]] bool is_wide(const Subtriangle& part, const DiscView& disc) const {
        double widest = 0.0;
        for (const Point2& corner : {Point2{0.0, 0.0}, Point2{1.0, 0.0}, Point2{0.0, 1.0}}) {
            const Vec3 point = receiver_.mesh->point_at(target_.face, part(corner));
            widest = std::max(widest,
                              length(times(receiver_.instance->linear(), point - disc.viewpoint)));
        }
        return std::abs(part.scale) > least_scale &&
               widest > 3.0 * std::sqrt(tolerance_) * disc.distance;
    }

    /// About how many of the disc's diameters some edges would span, each at most one.
    [[nodiscard]] double diameters(const DiscView& disc,
                                   std::span<const std::uint32_t> edges) const {
        double sum = 0.0;
        for (const std::uint32_t index : edges) {
            const auto toward = [&](const double* end) -> Vec3 {
                return times(receiver_.instance->linear(), Vec3(end) - disc.viewpoint).normalized();
            };
            sum +=
                lesser(length(toward(receiver_.edges[index].a) - toward(receiver_.edges[index].b)) /
                           (2.0 * disc.sine),
                       1.0);
        }
        return sum;
    }

    /// Adds what falls on one side of the face from the slice between two angles, which is `share`
    /// of the disc.
    void add_slice(const Subtriangle& part, const DiscView& disc,
                   const std::array<double, 2>& angles, int side, double share,
                   Exposure& sum) const {
        if (side < 0 && back_is_dark_) {
            return;
        }
        SideShadows& shadows = scratch_.shadows;
        shadows.rebuild(receiver_, target_, part, side, disc.rectangle(angles), edges_);
        if ((!shadows.moves() && !disc.step && !disc.steps_elsewhere) || disc.sine <= no_disc) {
            Exposure lit = shadows.under(Vec3::Zero(), scratch_.cells);
            const double dimming = 0.5 * disc.fall; // One less the disc's mean cosine.
            add_to(lit.projected, Moments(lit.projected), -dimming);
            lit.projected_behind *= 1.0 - dimming;
            sum.add(lit, 1.0);
            return;
        }

        // The errors of two slices add as their squares do. So do those of subtriangles, since each
        // has its lattice shifted at random.
        DiscSlice slice{.angles = angles,
                        .tolerance = tolerance_ / (std::sqrt(std::max(share, tolerance_)) *
                                                   std::abs(part.scale)),
                        .least = 0.0,
                        .most = 0.0,
                        .shift = {0.0, 0.0}};

        // A lattice's error falls as 1 / n or faster where the area changes gradually. Where it
        // steps, the error falls as n^(-3/4), and grows with the steps' length.
        const double outline = 1.0 + diameters(disc, shadows.far_edges());
        const double gradual = (0.5 * shadows.travel() + 10.0 * disc.fall) / slice.tolerance;
        const double stepped =
            3.0 * std::cbrt(outline * outline / slice.tolerance) / slice.tolerance;
        slice.most = disc.steps_elsewhere ? stepped : std::min(gradual, stepped);
        if (part.scale == 1.0) {
            // A shadow that shows only in a strip of the disc, of width w, covers no more than w
            // times its travel. So it costs w^2 times that, and n points miss it if w < 1 / n.
            const double travel = std::min(shadows.travel(), 1.0 + 2.0 * shadows.most_travel());
            slice.least = std::min(std::sqrt(travel / slice.tolerance), 2.0 / slice.tolerance);
            slice.least = std::max(slice.least, disc.steps_elsewhere ? 1.0 / slice.tolerance
                                                : disc.step          ? least_on_step
                                                                     : 0.0);
            slice.most = std::max(slice.most, slice.least);
        } else {
            // Stopping by what the samples show is biased, and over many subtriangles that adds up.
            slice.least = slice.most;
            const auto scrambled = [&](double seed) {
                const double value = 4096.0 * (seed * part.origin.x + seed * seed * part.origin.y) *
                                         (1.0 + part.origin.x) +
                                     part.scale * 1000.0 * seed;
                return value - std::floor(value);
            };
            slice.shift = {scrambled(std::numbers::sqrt3), scrambled(std::numbers::e)};
        }
        sum.add(over_slice(disc, slice, shadows, scratch_), share);
    }

    const Receiver& receiver_;
    const ShadedFace& target_;
    std::span<const std::uint32_t> edges_;
    double tolerance_;
    DiscScratch& scratch_;
    bool back_is_dark_;
};

} // namespace

Exposure measure_under_disc(const Receiver& receiver, const ShadedFace& target,
                            std::span<const std::uint32_t> edges, double tolerance,
                            DiscScratch& scratch) {
    return DiscIntegral(receiver, target, edges, tolerance, scratch).over({});
}

} // namespace shadowvol::detail::areas
