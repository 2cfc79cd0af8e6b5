#include "areas/share_integral.hpp"

#include "areas/lattice.hpp"

namespace shadowvol::detail::areas {
namespace {

// The errors to be feared. Each is about four standard errors, as measured on sample models.
/// From the points, in the root of roughness_along(). Within a piece, shares bend but do not step.
constexpr double point_errors = 3.5;
/// From the spokes, in SeenShare::unevenness.
constexpr double spoke_errors = 1.8;
/// From a piece that is sampled only at its centroid, as a share of it.
constexpr double centroid_error = 0.4;
/// A plane is fitted to a piece's samples, which hides the errors of about this many.
constexpr double fitted_samples = 5.0;

/// A piece's first fans have this many spokes, divided by its tolerance, up to `first_spokes`.
constexpr double spokes_for_tolerance = 0.06;
constexpr double first_spokes = 128.0;
/// Later fans have at least this many, so that their unevenness means something.
constexpr double later_spokes = 32.0;
/// Every fan has a spoke for this many edges, since fewer would save little.
constexpr double edges_for_spoke = 8.0;

/// Point k of n has its spokes turned by about k times this, over n: the lattice's third axis.
constexpr std::size_t turn_generator = 377;

/// How far point k of n has its spokes turned. Each of n equal strata has one, but they are
/// shuffled, so that no edge can keep step with them as it moves (Burley, "Practical hash-based
/// Owen scrambling", 2020).
double turn_of(std::size_t k, std::size_t n, const Point2& shift) {
    const auto reversed = [](std::uint32_t bits) {
        bits = __builtin_bswap32(bits);
        bits = (bits >> 4U & 0x0f0f0f0fU) | (bits & 0x0f0f0f0fU) << 4U;
        bits = (bits >> 2U & 0x33333333U) | (bits & 0x33333333U) << 2U;
        return (bits >> 1U & 0x55555555U) | (bits & 0x55555555U) << 1U;
    };
    std::uint32_t bits =
        reversed(static_cast<std::uint32_t>(k * turn_generator << (32 - std::countr_zero(n)))) +
        static_cast<std::uint32_t>(shift.x * 0x1p32);
    for (const std::uint32_t even : {0x6c50b47cU, 0xb82f1e52U, 0xc7afe638U, 0x8d22f6e6U}) {
        bits ^= bits * even;
    }
    return reversed(bits) * 0x1p-32;
}

/// How many points keep a shadow that matters from falling between them all.
class FewestPoints {
public:
    FewestPoints(std::span<const SweptEdge> edges, double tolerance) : tolerance_(tolerance) {
        for (const SweptEdge& edge : edges) {
            const double width = edge.penumbra;
            sharpest_ = std::min(sharpest_, width);
            // A small thing's shadow is no smaller than this. Sharper ones have pieces of their
            // own.
            if (width >= sharp_penumbra) {
                smallest_ = std::min(smallest_, 2.0 * width * (width + edge.span));
            }
        }
    }

    [[nodiscard]] std::size_t in(const Piece& piece) const {
        // The corners that n points leave empty have a share of about 3 / n^2 and a depth of 4 / n.
        // What a penumbra hides at some depth grows as a segment of the disc does.
        const auto missed = [&](double n) {
            const double depth = std::min(4.0 / (n * sharpest_), 1.0);
            return piece.area * 3.0 / (n * n) * depth * std::sqrt(depth);
        };
        const double to_hit = piece.area / std::max(smallest_, 0.5 * tolerance_);
        std::size_t count = smallest_lattice;
        while (missed(static_cast<double>(count)) > tolerance_ ||
               static_cast<double>(count) < to_hit) {
            count *= 2;
        }
        return count;
    }

private:
    double tolerance_;
    double sharpest_ = endless_travel;
    double smallest_ = 1.0;
};

/// What the slice would light if nothing hid it. It all shines as its mean direction does, dimmed
/// by that vector's length.
Exposure unshaded(const LitSlice& lit, CellScratch& cells) {
    const DiscView& disc = lit.disc;
    const Vec3 way = disc.mean_direction(lit.slice);
    if (disc.distance == 0.0) {
        return expose(lit.receiver, lit.target.face, lit.part, way - disc.toward, {}, 0, cells);
    }
    const Vec3 shift =
        disc.shift(dot(way, disc.across) / length(way), dot(way, disc.up) / length(way));
    Exposure exposure = expose(lit.receiver, lit.target.face, lit.part, shift, {}, 0, cells);
    exposure.dim(length(way));
    return exposure;
}

/// The integral of the product of two functions over a subtriangle, if each were linear. `light` is
/// in the face's coordinates. `share` is in the subtriangle's, with moments about its centre.
Moments product_of(const Moments& light, const Moments& share, const Subtriangle& part) {
    const Point2 centre = part(face_centre);
    const Point2 lean{(light.x - light.sum * centre.x) / part.scale,
                      (light.y - light.sum * centre.y) / part.scale};
    // The factors are the inverse of the covariance of a triangle's coordinates.
    const double together =
        12.0 * (lean.x * (2.0 * share.x + share.y) + lean.y * (share.x + 2.0 * share.y));
    const double sum = std::clamp(light.sum * share.sum + together, 0.0, light.sum);
    return {sum, sum * centre.x + part.scale * (lean.x * share.sum + light.sum * share.x),
            sum * centre.y + part.scale * (lean.y * share.sum + light.sum * share.y)};
}

} // namespace

bool ShareIntegral::suits(const LitSlice& lit, CellScratch& cells) {
    constexpr double nearly_all = 1.0 - 1e-6;
    return DiscShares::suits(lit) &&
           (lit.disc.distance == 0.0 ||
            unshaded(lit, cells).lit.sum > nearly_all * lit.part.scale * lit.part.scale);
}

/// Makes the samples up to `count`, which is twice as many as there are, if there are any.
void ShareIntegral::sample(const Piece& piece, std::size_t count, std::size_t spokes) {
    refine_lattice(samples_, count, [&](std::size_t k) {
        const auto [point, weight] = piece.place(lattice_point(k, count, piece.shift));
        return Sample{{point.x - piece.centroid.x, point.y - piece.centroid.y},
                      weight,
                      shares_.seen_from(point, spokes, turn_of(k, count, piece.shift))};
    });
}

// The mean is the height at the centroid of the plane that best fits the samples. That takes the
// lattice's own lopsidedness out of the error.
ShareIntegral::Estimate ShareIntegral::estimate() {
    const std::size_t count = samples_.size();
    double total = 0.0;
    Point2 middle{0.0, 0.0};
    std::array<double, 2> means{};
    std::array<double, 2> noise{}; // Of the old samples, and of the new.
    for (std::size_t k = 0; k < count; ++k) {
        const auto& [arm, weight, seen] = samples_[k];
        total += weight;
        middle = {middle.x + weight * arm.x, middle.y + weight * arm.y};
        means = {means[0] + weight * seen.share[0], means[1] + weight * seen.share[1]};
        noise[k % 2] += (weight * seen.unevenness) * (weight * seen.unevenness);
    }
    middle = {middle.x / total, middle.y / total};
    const auto arm_of = [&](const Sample& sample) {
        return Point2{sample.arm.x - middle.x, sample.arm.y - middle.y};
    };
    double xx = 0.0;
    double xy = 0.0;
    double yy = 0.0;
    for (const Sample& sample : samples_) {
        const auto [x, y] = arm_of(sample);
        xx += sample.weight * x * x;
        xy += sample.weight * x * y;
        yy += sample.weight * y * y;
    }
    constexpr double ridge = 1e-12; // Keeps the slope across a thin piece finite.
    const double spread = xx * yy - xy * xy + ridge * (xx + yy) * (xx + yy);

    Estimate found{};
    const auto [first, second] = lattice_steps(count);
    for (std::size_t field = 0; field < 2; ++field) {
        const double mean = means[field] / total;
        Point2 moment{0.0, 0.0};
        for (const Sample& sample : samples_) {
            const double excess = sample.weight * (sample.seen.share[field] - mean);
            moment = {moment.x + excess * arm_of(sample).x, moment.y + excess * arm_of(sample).y};
        }
        const Line2 slope{(yy * moment.x - xy * moment.y) / spread,
                          (xx * moment.y - xy * moment.x) / spread, mean};
        residuals_.resize(count);
        std::ranges::transform(samples_, residuals_.begin(), [&](const Sample& sample) {
            return sample.weight * (sample.seen.share[field] - slope.at(arm_of(sample)));
        });
        found.mean[field] = {slope.at({-middle.x, -middle.y}), moment.x / total, moment.y / total};
        found.of_points = std::max(found.of_points, 0.5 * (roughness_along(residuals_, first) +
                                                           roughness_along(residuals_, second)));
    }
    const double by_points =
        point_errors / (total * (1.0 - fitted_samples / static_cast<double>(count)));
    const double by_spokes = spoke_errors / total;
    found.of_points *= by_points * by_points;
    found.of_spokes = (noise[0] + noise[1]) * by_spokes * by_spokes;
    found.of_new_spokes = noise[1] * by_spokes * by_spokes;
    return found;
}

/// `tolerance` is a share of the piece.
ShareIntegral::Estimate ShareIntegral::integrate(const Piece& piece, std::size_t fewest,
                                                 double tolerance) {
    const auto spokes_for = [&](double wanted) {
        const double cheap = static_cast<double>(shares_.edge_count()) / edges_for_spoke;
        return std::bit_ceil(static_cast<std::size_t>(
            std::clamp<double>(std::max(wanted, cheap), fewest_spokes, most_spokes)));
    };
    // With fewer spokes in all, they might miss a wire that is as large as the tolerance.
    const double all_spokes = 1.0 / tolerance;
    std::size_t count =
        std::max(fewest, std::bit_ceil(static_cast<std::size_t>(all_spokes / most_spokes)));
    std::size_t spokes =
        spokes_for(std::max(all_spokes / static_cast<double>(count),
                            std::min(spokes_for_tolerance / tolerance, first_spokes)));
    const double allowed = tolerance * tolerance;
    for (samples_.clear();; count *= 2) {
        sample(piece, count, spokes);
        const Estimate found = estimate();
        if (found.of_points + found.of_spokes < allowed || count >= largest_lattice) {
            return found;
        }
        // The square of the points' error falls as their number to the power 2.5. That of the
        // spokes' falls as the points' number, and as the cube of their own.
        const double growth = std::max(std::pow(found.of_points / allowed, 1.0 / 2.5), 2.0);
        const double excess = 2.0 * found.of_new_spokes / (growth * allowed);
        spokes =
            spokes_for(std::max(static_cast<double>(spokes) * std::cbrt(excess), later_spokes));
    }
}

Exposure ShareIntegral::measure(const LitSlice& lit, const SweptSlice& swept, double tolerance,
                                SideShadows& shadows, CellScratch& cells) {
    shares_.rebuild(lit, swept, shadows);
    std::span<const Piece> pieces = pieces_.split(lit, swept, shadows, cells);
    std::array<Moments, 2> sums{};
    const auto add = [&](const Piece& piece, const std::array<Moments, 2>& mean) {
        const Point2 arm{piece.centroid.x - face_centre.x, piece.centroid.y - face_centre.y};
        for (std::size_t field = 0; field < 2; ++field) {
            const auto& [share, x, y] = mean[field];
            add_to(sums[field], {share, x + share * arm.x, y + share * arm.y}, piece.area);
        }
    };

    // The pieces' errors add as their squares do. The smallest may have a quarter between them.
    double allowed = tolerance * tolerance;
    for (; !pieces.empty(); pieces = pieces.subspan(1)) {
        const Piece& piece = pieces.front();
        const double error = centroid_error * piece.area;
        if (allowed - error * error < 0.75 * tolerance * tolerance) {
            break;
        }
        allowed -= error * error;
        const SeenShare seen = shares_.seen_from(piece.centroid, fewest_spokes, piece.shift.x);
        add(piece, {{{seen.share[0]}, {seen.share[1]}}});
    }
    // The rest take least time if each is allowed a part in proportion to its width.
    double widths = 0.0;
    for (const Piece& piece : pieces) {
        widths += std::sqrt(piece.area);
    }
    const FewestPoints fewest(swept.edges(), tolerance);
    for (const Piece& piece : pieces) {
        const double width = std::sqrt(piece.area);
        const double own = std::sqrt(allowed * width / std::max(widths, width)) / piece.area;
        const Estimate found = integrate(piece, fewest.in(piece), own);
        add(piece, found.mean);
        allowed -= std::min(found.of_points + found.of_spokes, own * own) * piece.area * piece.area;
        widths -= width;
    }

    Exposure exposure = unshaded(lit, cells);
    exposure.lit = product_of(exposure.lit, sums[0], lit.part);
    exposure.projected = product_of(exposure.projected, sums[1], lit.part);
    exposure.lit_behind = lit.slice.side < 0 ? exposure.lit.sum : 0.0;
    exposure.projected_behind = lit.slice.side < 0 ? exposure.projected.sum : 0.0;
    return exposure;
}

} // namespace shadowvol::detail::areas
