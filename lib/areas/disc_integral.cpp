#include "areas/disc_integral.hpp"

#include "areas/lattice.hpp"
#include "support/assert.hpp"

#include <numeric>

namespace shadowvol::detail::areas {
namespace {

constexpr std::size_t smallest_lattice = 8;
/// A slice has no symmetry to make its mean cosine exact, and needs at least this many points.
constexpr double least_on_step = 12.0;
/// A slice with a smaller share of its disc is left out: its mean direction is lost in rounding.
constexpr double least_slice = 1e-7;
/// A slice stops short of its step by this share of its width, times the tolerance. That leaves out
/// most shadows of what only rounding has lifted off the face's plane.
constexpr double horizon_inset = 0.05;
/// A face under a ball is not divided into smaller subtriangles than this.
constexpr double least_scale = 0x1p-6;
/// A ball's circle is foreshortened by half the square of the angle from which it is seen, and
/// about a fifth of that shows in a share. So a subtriangle may span this times the tolerance's
/// root.
constexpr double widest_angle = 3.0;
/// The cosine varies over a disc as much as if shadows travelled this many times its `fall`.
constexpr double cosine_travel = 10.0;
/// A disc with a smaller sine is a point.
constexpr double no_disc = 1e-100;
/// An exact share costs more than an exact area. Shares are taken at once if shadows then travel
/// this many times less,
constexpr double share_cost = 16.0;
/// or this many while the disc sets: areas then vary mostly with its height, which suits a lattice.
constexpr double setting_share_cost = 128.0;
/// For any smaller gain, they take over after this many areas, divided by the tolerance.
constexpr double areas_before_shares = 1.1;
/// The tangent of the disc's radius must be between these. Beyond, its plane loses precision.
constexpr std::array share_slopes{1e-8, 100.0};

/// Next to a face's centre, through which a modelled edge's plane may well pass.
constexpr Point2 near_centre{face_centre.x + 1e-4 * inner_sample.x,
                             face_centre.y - 1e-4 * inner_sample.y};

/// How finely to sample one integral.
struct Sampling {
    double tolerance;
    double single; ///< A bound on the error of one central point, as a share of what is allowed.
    double least;  ///< With fewer points, a shadow that matters might fall between them all.
    double most;   ///< With this many, the error is within the tolerance whatever the samples show.
    Point2 shift{0.0, 0.0};                ///< Of the lattice.
    bool symmetric = false;                ///< Whether points k and -k are opposite each other.
    std::size_t give_up = largest_lattice; ///< No larger lattice is tried.
    bool cosine_varies = true; ///< By enough that the projected area has an error of its own.
};

/// What some shadows call for. `smooth` is any more that varies gradually, such as a cosine.
Sampling sampling_for(const Travel& travel, double smooth, double tolerance) {
    // A shadow that shows only in a strip of width w covers no more than w times its travel. So it
    // costs w^2 times that, and n points miss it if w < 1 / n.
    const double least = std::min(
        std::sqrt(std::min(travel.total, 1.0 + 2.0 * travel.most) / tolerance), 2.0 / tolerance);
    // A lattice's error falls as 1 / n or faster where the integrand changes gradually. Where it
    // steps, the error falls as n^(-3/4), and grows with the steps' length.
    const double gradual = (0.5 * travel.total + smooth) / tolerance;
    const double stepped = 3.0 * std::cbrt(travel.outline * travel.outline / tolerance) / tolerance;
    return {tolerance, 0.5 * travel.total / tolerance, least, std::min(gradual, stepped)};
}

/// The weight to give a finer method, when a coarser one's error is `shortfall` times what is
/// allowed. It rises smoothly, so that a result never jumps as the light moves.
constexpr std::array fade_range{0.85, 1.1};
double fade(double shortfall) {
    const double t =
        std::clamp((shortfall - fade_range[0]) / (fade_range[1] - fade_range[0]), 0.0, 1.0);
    return t * t * (3.0 - 2.0 * t);
}

/// The variance of a lattice's sum of `terms`, from their roughness. Where the terms step by h, the
/// step's place between two points leaves a variance of h^2 / 12, and the fourth differences across
/// it have a sum of squares of 20 h^2. Smoother terms are overestimated.
double variance_of(std::span<const double> terms) {
    const std::size_t n = terms.size();
    SHADOWVOL_ASSERT(std::has_single_bit(n));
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

/// The weighted mean of sample(point of the unit square), which returns an exposure and a weight.
/// The lattice is doubled until it is fine enough. If one point may do, that is centre(). If it
/// gives up, the mean is short by the share that comes with it.
template <class Centre, class Sample>
std::pair<Exposure, double> lattice_mean(const Sampling& sampling, const Centre& centre,
                                         const Sample& sample, DiscScratch& scratch) {
    std::vector<DiscSample>& samples = scratch.samples;
    Exposure sum;
    Exposure result;
    double total = 0.0;
    double left = fade(sampling.single);
    if (left < 1.0) {
        result.add(centre(), 1.0 - left);
    }
    for (std::size_t n = smallest_lattice; left > 0.0 && n <= sampling.give_up; n *= 2) {
        const std::size_t step = n == smallest_lattice ? 1 : 2;
        samples.resize(n);
        for (std::size_t k = n / 2; step == 2 && k-- > 0;) {
            samples[2 * k] = samples[k];
        }
        for (std::size_t k = step - 1; k < n; k += step) {
            if (k % 8 == 7) {
                check_cancelled();
            }
            const auto [lit, weight] = sample(lattice_point(k, n, sampling.shift));
            sum.add(lit, weight);
            samples[k] = {weight, lit.lit.sum, lit.projected.sum};
            total += weight;
        }
        if (!(total > 0.0)) {
            return {};
        }
        double shortfall = std::max(sampling.most, sampling.least) / static_cast<double>(n);
        if (const double floor = sampling.least / static_cast<double>(n);
            shortfall > std::max(floor, fade_range[0]) && floor < fade_range[1]) {
            const auto error_of = [&](double DiscSample::*field, const Moments& moments) {
                return standard_error(samples, field, moments.sum / total, sampling.symmetric,
                                      scratch.residuals);
            };
            const double error = std::max(
                error_of(&DiscSample::lit, sum.lit),
                sampling.cosine_varies ? error_of(&DiscSample::projected, sum.projected) : 0.0);
            shortfall = std::clamp(standard_errors * error / sampling.tolerance, floor, shortfall);
        }
        const double handed_on = n < largest_lattice ? left * fade(shortfall) : 0.0;
        result.add(sum, (left - handed_on) / total);
        left = handed_on;
    }
    return {result, left};
}

/// Maps the unit square to a slice: to a shift from the light's centre, and its solid angle. Rows
/// crowd toward the slice's ends, and the place along a row goes up and then down again. So the
/// integrand is periodic, which a lattice needs.
std::pair<Vec3, double> place_in_slice(const DiscView& disc, const DiscSlice& slice,
                                       const Point2& at) {
    const double t = at.x < 0.5 ? 2.0 * at.x : 2.0 * at.x - 2.0;
    const double along = at.y < 0.25   ? 4.0 * at.y
                         : at.y < 0.75 ? 2.0 - 4.0 * at.y
                                       : 4.0 * at.y - 4.0;
    const double sine = std::sin(std::midpoint(slice.angles[0], slice.angles[1]) +
                                 0.25 * (slice.angles[1] - slice.angles[0]) * t * (3.0 - t * t));
    const double inside = disc.sine * disc.sine - sine * sine;
    const double chord = inside > 0.0 ? std::sqrt(inside / (1.0 - sine * sine)) : 0.0;
    const double y = chord * along;
    return {disc.shift(sine * std::sqrt(1.0 - y * y), y), (1.0 - t * t) * chord};
}

/// A shift for a subtriangle's lattice that has nothing in common with its neighbours'.
Point2 scrambled_shift(const Subtriangle& part) {
    const auto scrambled = [&](double seed) {
        const double value =
            4096.0 * (seed * part.origin.x + seed * seed * part.origin.y) * (1.0 + part.origin.x) +
            part.scale * 1000.0 * seed;
        return value - std::floor(value);
    };
    return {scrambled(std::numbers::sqrt3), scrambled(std::numbers::e)};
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
            const auto short_of = [&](double rim) {
                return *disc.step + horizon_inset * tolerance_ * (rim - *disc.step);
            };
            add_slice(part, disc, {{-radius, short_of(-radius)}, before, on_horizon ? -1 : side},
                      sum);
            add_slice(part, disc, {{short_of(radius), radius}, 1.0 - before, on_horizon ? 1 : side},
                      sum);
        } else {
            add_slice(part, disc, {{-radius, radius}, 1.0, side}, sum);
        }
        return sum;
    }

private:
    /// A ball shows another circle to each point, so what is wide as it sees it must be divided.
    [[nodiscard]] bool is_wide(const Subtriangle& part, const DiscView& disc) const {
        double widest = 0.0;
        for (const Point2& corner : face_corners) {
            const Vec3 point = receiver_.mesh->point_at(target_.face, part(corner));
            widest = std::max(widest,
                              length(times(receiver_.instance->linear(), point - disc.viewpoint)));
        }
        return std::abs(part.scale) > least_scale &&
               widest > widest_angle * std::sqrt(tolerance_) * disc.distance;
    }

    /// Adds what a slice of the disc lights.
    void add_slice(const Subtriangle& part, const DiscView& disc, const DiscSlice& slice,
                   Exposure& sum) const {
        if ((slice.side < 0 && back_is_dark_) || !(slice.share > least_slice)) {
            return;
        }
        SideShadows& shadows = scratch_.shadows;
        shadows.rebuild(receiver_, target_, part, disc, slice, edges_);
        // The errors of two slices add as their squares do. So do those of subtriangles, since each
        // has its lattice shifted at random.
        const double tolerance =
            tolerance_ / (std::sqrt(std::max(slice.share, tolerance_)) * std::abs(part.scale));
        double gain = 0.0;
        if (disc.slope() > share_slopes[0] && disc.slope() < share_slopes[1]) {
            // A surface through the lamp is a step on the disc, and none on the face.
            const double over_face =
                shadows.over_face().total + (disc.steps_elsewhere ? 1.0 / tolerance_ : 0.0);
            gain = over_face / std::max(shadows.over_disc().total, tolerance_);
        }
        double by_shares = fade(gain / (disc.step ? setting_share_cost : share_cost));
        if (by_shares < 1.0) {
            const auto [mean, missing] = mean_of_areas(part, disc, slice, tolerance, gain > 1.0);
            sum.add(mean, (1.0 - by_shares) * slice.share);
            by_shares += (1.0 - by_shares) * missing;
        }
        if (by_shares > 0.0) {
            sum.add(mean_of_shares(part, tolerance), by_shares * slice.share);
        }
    }

    /// The mean, over points of a slice, of the exact areas that each lights.
    [[nodiscard]] std::pair<Exposure, double>
    mean_of_areas(const Subtriangle& part, const DiscView& disc, const DiscSlice& slice,
                  double tolerance, bool may_give_up) const {
        SideShadows& shadows = scratch_.shadows;
        const auto centre = [&] {
            if (disc.distance == 0.0) { // The vector's length makes the mean cosine exact.
                return shadows.under(disc.mean_direction(slice) - disc.toward, scratch_.cells);
            }
            Exposure lit = shadows.under(Vec3::Zero(), scratch_.cells);
            lit.dim(1.0 - 0.5 * disc.fall); // The disc's mean cosine.
            return lit;
        };
        if (disc.sine <= no_disc) {
            return {shadows.under(Vec3::Zero(), scratch_.cells), 0.0};
        }
        constexpr double unbounded = std::numeric_limits<double>::infinity();
        Sampling sampling =
            sampling_for(shadows.over_face(),
                         disc.steps_elsewhere ? unbounded : cosine_travel * disc.fall, tolerance);
        // One point's error is a bias, so those of slices and subtriangles add up in full.
        sampling.single = disc.distance > 0.0 && (disc.step || disc.steps_elsewhere)
                              ? unbounded
                              : sampling.single * tolerance / tolerance_;
        if (may_give_up) {
            sampling.give_up = static_cast<std::size_t>(areas_before_shares / tolerance);
        }
        sampling.symmetric = !disc.step;
        sampling.cosine_varies = cosine_travel * disc.fall > tolerance;
        if (part.scale != 1.0) {
            adapt_to_part(sampling, shadows.over_face(), part);
            sampling.least = disc.steps_elsewhere ? sampling.most : sampling.least;
        } else if (disc.step || disc.steps_elsewhere) {
            sampling.least =
                std::max(sampling.least, disc.steps_elsewhere ? 1.0 / tolerance : least_on_step);
        }
        const auto sample = [&](const Point2& at) {
            const auto [shift, weight] = place_in_slice(disc, slice, at);
            return std::pair(weight > 0.0 ? shadows.under(shift, scratch_.cells) : Exposure{},
                             weight);
        };
        return lattice_mean(sampling, centre, sample, scratch_);
    }

    /// The mean, over points of a subtriangle, of the exact shares of a slice that each sees.
    [[nodiscard]] Exposure mean_of_shares(const Subtriangle& part, double tolerance) const {
        SideShadows& shadows = scratch_.shadows;
        Sampling sampling = sampling_for(shadows.over_disc(), 0.0, tolerance);
        sampling.single *= tolerance / tolerance_;
        sampling.shift = inner_sample;
        if (part.scale != 1.0) {
            adapt_to_part(sampling, shadows.over_disc(), part);
        }
        const Exposure central = shadows.seen_from(near_centre, scratch_.cells);
        const auto sample = [&](const Point2& at) {
            const double out = std::abs(2.0 * at.x - 1.0);
            const double turn = std::abs(2.0 * at.y - 1.0);
            const Point2 p{out * (1.0 - turn), out * turn};
            Exposure seen = shadows.seen_from(p, scratch_.cells);
            // Only what it sees more than the centre is moved to it. That keeps the lattice's own
            // lopsidedness out of the centroids.
            const Moments arm{0.0, part.scale * (p.x - face_centre.x),
                              part.scale * (p.y - face_centre.y)};
            add_to(seen.lit, arm, seen.lit.sum - central.lit.sum);
            add_to(seen.projected, arm, seen.projected.sum - central.projected.sum);
            return std::pair(seen, out);
        };
        return lattice_mean(
                   sampling, [&] { return central; }, sample, scratch_)
            .first;
    }

    /// Stopping by what the samples show is biased, and over many subtriangles that adds up. So the
    /// whole face's tolerance decides how soon one may, and it aims lower.
    void adapt_to_part(Sampling& sampling, const Travel& travel, const Subtriangle& part) const {
        const double least = sampling_for(travel, 0.0, tolerance_).least;
        sampling.least = std::min(std::max(least, least_on_step), sampling.most);
        // Its samples are shares of the whole face.
        sampling.tolerance *= part.scale * part.scale * std::sqrt(std::abs(part.scale));
        sampling.shift = scrambled_shift(part);
        sampling.symmetric = false;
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
    SHADOWVOL_ASSERT(receiver.lighting->soft && tolerance > 0.0);
    return DiscIntegral(receiver, target, edges, tolerance, scratch).over({});
}

} // namespace shadowvol::detail::areas
