#include "areas/disc_integral.hpp"

#include "areas/lattice.hpp"
#include "support/assert.hpp"

namespace shadowvol::detail::areas {
namespace {

/// A tolerance is this many times the standard error that is aimed for.
constexpr double standard_errors = 4.0;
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
/// Areas are given up for shares once they would take this many times as long.
constexpr double patience = 1.5;

constexpr double unbounded = std::numeric_limits<double>::infinity();

/// How far shadows move over a face as the light crosses its disc, in areas of the face.
struct Travel {
    explicit Travel(std::span<const SweptEdge> edges) {
        for (const SweptEdge& edge : edges) {
            total += edge.span * edge.distance;
            most = std::max(most, edge.span * edge.distance);
            sideways = std::max(sideways, edge.span * edge.sideways);
            outline += edge.distance > 1.0 ? 1.0 : 0.0;
        }
    }

    /// Sets apart what shows only at the very horizon, where a lattice's points crowd.
    void keep_only(const Travel& over_horizon) {
        most = over_horizon.most;
        sideways = over_horizon.sideways;
        at_horizon = total - over_horizon.total;
    }

    double total = 0.0;
    double at_horizon = 0.0; ///< The part of that which is set apart.
    double most = 0.0;       ///< Of any one edge, as is the next.
    double sideways = 0.0;   ///< Along DiscView::up.
    double outline = 1.0;    ///< One more than the number that sweep it all.
};

/// About how many exact areas take as long as a ShareIntegral would. The times are in nanoseconds.
double areas_as_slow_as_shares(const LitSlice& lit, std::span<const SweptEdge> edges,
                               double tolerance) {
    double falling = 0.0;
    double steps = 0.0;
    for (const SweptEdge& edge : edges) {
        falling += edge.falls ? 1.0 : 0.0;
        steps += edge.penumbra < sharp_penumbra ? 1.0 : 0.0;
    }
    for (const ContactLink* link = lit.target.contacts; link != nullptr; link = link->next) {
        const double shows = shows_on(*link, lit.slice.side) ? 1.0 : 0.0;
        falling += shows;
        steps += shows;
    }
    const auto count = static_cast<double>(edges.size());
    const double points = 0.06 / tolerance * std::sqrt(1.0 + steps) + 8.0 * steps;
    return points * (600.0 + 6.0 * count) / (200.0 + 25.0 * count + 100.0 * falling);
}

/// How finely to sample one integral.
struct Sampling {
    double tolerance;
    double single; ///< A bound on the error of one central point, as a share of what is allowed.
    double least;  ///< With fewer points, a shadow that matters might fall between them all.
    double most;   ///< With this many, the error is within the tolerance whatever the samples show.
    Point2 shift{0.0, 0.0};    ///< Of the lattice.
    bool symmetric = false;    ///< Whether points k and -k are opposite each other.
    bool cosine_varies = true; ///< By enough that the projected area has an error of its own.
};

/// What some shadows call for. `smooth` is any more that varies gradually, such as a cosine.
Sampling sampling_for(const Travel& travel, double smooth, double tolerance) {
    // A shadow that shows only in a strip of width w covers no more than w times its travel. So it
    // costs w^2 times that, and n points miss it if w < 1 / n.
    const double for_strips =
        std::sqrt(std::min(travel.total, 1.0 + 2.0 * travel.most) / tolerance);
    // Points crowd at a slice's ends, but not at its sides. There they may miss a segment that is
    // 2.5 / n of it, and so (1.5 / n)^(2/3) deep.
    const double for_rim =
        travel.sideways > tolerance ? std::pow(2.6 * travel.sideways / tolerance, 0.6) : 0.0;
    // At an end they leave out 4 / n^2 of it.
    const double for_horizon = std::sqrt(4.0 * std::clamp(travel.at_horizon, 0.0, 1.0) / tolerance);
    const double least = std::min(std::max({for_strips, for_rim, for_horizon}), 2.0 / tolerance);
    // A lattice's error falls as 1 / n or faster where the integrand changes gradually. Where it
    // steps, the error falls as n^(-3/4), and grows with the steps' length.
    const double gradual = (0.5 * travel.total + smooth) / tolerance;
    const double stepped = 3.0 * std::cbrt(travel.outline * travel.outline / tolerance) / tolerance;
    return {tolerance, 0.5 * travel.total / tolerance, least, std::min(gradual, stepped)};
}

/// The weight to give a finer method, when a coarser one's error is `shortfall` times what is
/// allowed. It rises smoothly, so that a result does not jump as the light moves.
constexpr std::array fade_range{0.85, 1.1};
double fade(double shortfall) {
    return smoothstep(
        std::clamp((shortfall - fade_range[0]) / (fade_range[1] - fade_range[0]), 0.0, 1.0));
}

/// The variance of a lattice's sum of `terms`.
double variance_of(std::span<const double> terms) {
    const auto along = [&](std::size_t step) { return roughness_along(terms, step); };
    // Each point has a row of its own, which suits terms that vary only with the light's height.
    const auto [first, second] = lattice_steps(terms.size());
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
/// The lattice is doubled until it is fine enough. If one point may do, that is centre(). It stops
/// at a size for which give_up() is true, and then the mean is short by the share that comes with
/// it.
template <class Centre, class Sample, class GiveUp>
std::pair<Exposure, double> lattice_mean(const Sampling& sampling, const Centre& centre,
                                         const Sample& sample, const GiveUp& give_up,
                                         DiscScratch& scratch) {
    std::vector<DiscSample>& samples = scratch.samples;
    samples.clear();
    Exposure sum;
    Exposure result;
    double total = 0.0;
    double left = fade(sampling.single);
    if (left < 1.0) {
        result.add(centre(), 1.0 - left);
    }
    for (std::size_t n = smallest_lattice; left > 0.0 && !give_up(n); n *= 2) {
        refine_lattice(samples, n, [&](std::size_t k) {
            const auto [lit, weight] = sample(lattice_point(k, n, sampling.shift));
            sum.add(lit, weight);
            total += weight;
            return DiscSample{weight, lit.lit.sum, lit.projected.sum};
        });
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
    const DiscRow row = disc.row_of(slice, 0.5 * t * (3.0 - t * t));
    return {disc.shift_along(row, along), (1.0 - t * t) * row.half_chord};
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
        Exposure sum;
        if (is_beyond_rims(part)) {
            return sum;
        }
        const DiscView disc(receiver_, target_.face, part);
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
    /// Whether a lamp's range or cone leaves all of a subtriangle unlit.
    [[nodiscard]] bool is_beyond_rims(const Subtriangle& part) const {
        const Lighting& lighting = *receiver_.lighting;
        return !lighting.space.directional() &&
               (std::isfinite(lighting.light.range) ||
                lighting.light.half_angle < std::numbers::pi) &&
               expose(receiver_, target_.face, part, Vec3::Zero(), {}, 0, scratch_.cells).lit.sum ==
                   0.0;
    }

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
        const LitSlice lit{receiver_, target_, part, disc, slice};
        scratch_.swept.rebuild(lit, edges_);
        // The errors of two slices add as their squares do. So do those of subtriangles, since each
        // has its lattice shifted at random.
        const double tolerance =
            tolerance_ / (std::sqrt(std::max(slice.share, tolerance_)) * std::abs(part.scale));
        const std::span edges = scratch_.swept.edges();
        Travel travel(edges);
        if (disc.step && travel.most > tolerance) {
            travel.keep_only(Travel(scratch_.swept.over_horizon(lit)));
        }
        const double affordable = areas_as_slow_as_shares(lit, edges, tolerance);
        const auto give_up = [&](double areas) {
            return areas > affordable && (!edges.empty() || disc.steps_elsewhere) &&
                   ShareIntegral::suits(lit, scratch_.cells);
        };
        // A second surface through the lamp is a step on the disc, and none on the face.
        double by_shares = 1.0;
        if (!give_up(disc.steps_elsewhere ? unbounded
                                          : sampling_for(travel, 0.0, tolerance).least)) {
            const auto [mean, missing] = mean_of_areas(lit, tolerance, travel, [&](std::size_t n) {
                return give_up(static_cast<double>(n) / patience);
            });
            sum.add(mean, slice.share);
            by_shares = missing;
        }
        if (by_shares > 0.0) {
            // Stopping by what the samples show is biased, and over many subtriangles that adds up.
            sum.add(scratch_.shares.measure(lit, scratch_.swept,
                                            tolerance * std::sqrt(std::abs(part.scale)),
                                            scratch_.shadows, scratch_.cells),
                    by_shares * slice.share);
        }
    }

    /// The mean, over points of a slice, of the exact areas that each lights.
    template <class GiveUp>
    [[nodiscard]] std::pair<Exposure, double> mean_of_areas(const LitSlice& lit, double tolerance,
                                                            const Travel& travel,
                                                            const GiveUp& give_up) const {
        const Subtriangle& part = lit.part;
        const DiscView& disc = lit.disc;
        const DiscSlice& slice = lit.slice;
        SideShadows& shadows = scratch_.shadows;
        shadows.rebuild(lit, scratch_.swept.edges());
        const auto centre = [&] {
            if (disc.distance == 0.0) { // The vector's length makes the mean cosine exact.
                return shadows.under(disc.mean_direction(slice) - disc.toward, scratch_.cells);
            }
            Exposure central = shadows.under(Vec3::Zero(), scratch_.cells);
            central.dim(1.0 - 0.5 * disc.fall); // The disc's mean cosine.
            return central;
        };
        if (disc.sine <= no_disc) {
            return {shadows.under(Vec3::Zero(), scratch_.cells), 0.0};
        }
        Sampling sampling = sampling_for(
            travel, disc.steps_elsewhere ? unbounded : cosine_travel * disc.fall, tolerance);
        // One point's error is a bias, so those of slices and subtriangles add up in full.
        sampling.single = disc.distance > 0.0 && (disc.step || disc.steps_elsewhere)
                              ? unbounded
                              : sampling.single * tolerance / tolerance_;
        sampling.symmetric = !disc.step;
        sampling.cosine_varies = cosine_travel * disc.fall > tolerance;
        if (part.scale != 1.0) {
            adapt_to_part(sampling, travel, part);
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
        return lattice_mean(sampling, centre, sample, give_up, scratch_);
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
