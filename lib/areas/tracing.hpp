#pragma once

// The second half of kernels.cpp, which alone includes it: from a face's segments to its lit area.

#include "areas/kernels.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::areas {
namespace {

using wide::all;
using wide::Doubles;
using wide::Floats;
using wide::load;
using wide::numbered_from;
using wide::positive;
using wide::store;

/// Segments that run closer together than this have no sure order.
constexpr double too_close = 1e-7;
/// The centroid of a smaller share of a face would be lost in the rounding of larger terms.
constexpr double least_traced = 1e-5;
/// How far under segments that coincide their count is taken: more than they can be misplaced.
constexpr double tangle_clearance = 1e-10;

inline void count_at_samples(const Segment* segments, std::size_t count, const Point2* samples,
                             int* counts) {
    for (std::size_t first = 0; first < 4; first += wide::double_width) {
        Doubles x = all(inner_sample.x);
        Doubles y = all(inner_sample.y);
        for (std::size_t i = 0; i < 3; ++i) {
            const auto here = numbered_from(first) == static_cast<double>(i);
            x = here ? all(samples[i].x) : x;
            y = here ? all(samples[i].y) : y;
        }
        Doubles sum{};
        for (std::size_t i = 0; i < count; ++i) {
            sum += count_from(segments[i], x, y);
        }
        for (std::size_t i = 0; i < lesser(wide::double_width, std::size_t{4}); ++i) {
            counts[first + i] = static_cast<int>(sum[i]);
        }
    }
}

/// Sums what each of `count` lanes found, in order, on top of a face that is all lit or all dark.
/// Returns false if that is less than `least_traced`.
template <std::size_t room>
bool add_up(const double (&sums)[3][room], std::size_t count, bool all_lit, Moments& lit) {
    const auto whole = static_cast<double>(all_lit);
    double total[3] = {whole, whole, whole};
    for (std::size_t i = 0; i < count; ++i) {
        total[0] += sums[0][i];
        total[1] += sums[1][i];
        total[2] += sums[2][i];
    }
    lit.sum = total[0];
    lit.x = total[1] * (1.0 / 3.0);
    lit.y = total[2] * (1.0 / 3.0);
    return total[0] == 0.0 || total[0] > least_traced;
}

/// A register of segments.
struct SegmentLanes {
    struct Endpoint {
        Doubles x, y;
    } a, b;
    Doubles weight;
};

/// trace_apart() takes no more segments than this.
constexpr std::size_t most_apart = 8;

/// As trace(), if segments meet only at their ends. Each then borders the lit part along all of its
/// length or none, so the lit part is a sum of what lies beyond each, as count_from() counts it.
inline bool trace_apart(const Segment* segments, std::size_t count, int base, Moments& lit) {
    constexpr double touching = 1e-14; // The rounding of a cross product, where two ends meet.
    double sums[3][most_apart];
    for (std::size_t first = 0; first < count; first += wide::double_width) {
        const Doubles numbers = numbered_from(first);
        SegmentLanes own{};
        Doubles number = all(static_cast<double>(first));
        for (std::size_t i = first; i < lesser(count, first + wide::double_width);
             ++i, number += 1.0) {
            const Segment& segment = segments[i];
            const auto here = numbers == number;
            own = {{here ? all(segment.a.x) : own.a.x, here ? all(segment.a.y) : own.a.y},
                   {here ? all(segment.b.x) : own.b.x, here ? all(segment.b.y) : own.b.y},
                   here ? all(1.0 * segment.weight) : own.weight};
        }
        const auto& [a, b, weight] = own;
        const Doubles dx = b.x - a.x;
        const Doubles dy = b.y - a.y;
        const Doubles x = a.x + 0.5 * dx;
        const Doubles y = a.y + 0.5 * dy;
        const Doubles a_down = a.y == 0.0 ? weight : Doubles{};
        const Doubles b_down = b.y == 0.0 ? weight : Doubles{};
        Doubles right = all(1.0 * base) + (dx >= 0.0 ? -a_down : b_down - weight);
        Doubles trouble = all(-1.0);
        number = Doubles{};
        for (std::size_t j = 0; j < count; ++j, number += 1.0) {
            const Segment& other = segments[j];
            const double across = other.b.x - other.a.x;
            const double up = other.b.y - other.a.y;
            const Doubles our_a = across * (a.y - other.a.y) - up * (a.x - other.a.x);
            const Doubles our_b = across * (b.y - other.a.y) - up * (b.x - other.a.x);
            const Doubles its_a = dx * (other.a.y - a.y) - dy * (other.a.x - a.x);
            const Doubles its_b = dx * (other.b.y - a.y) - dy * (other.b.x - a.x);
            const auto astride = [](Doubles p, Doubles q) {
                return lesser(greater(p, q), -lesser(p, q));
            };
            const Doubles cuts =
                lesser(astride(our_a, our_b) - touching, astride(its_a, its_b) + touching);
            const Doubles along = too_close - lesser(magnitude(our_a + our_b), magnitude(dx));
            trouble = numbers != number ? greater(greater(cuts, along), trouble) : trouble;
            right += numbers != number ? count_from(other, x, y) : Doubles{};
        }
        if ((positive(trouble) & wide::first_flags(2 * (count - first))) != 0) {
            return false;
        }
        const Doubles gain =
            (right + weight <= 0.0 ? all(1.0) : Doubles{}) - (right <= 0.0 ? all(1.0) : Doubles{});
        const Doubles past_a = a.y == 0.0 ? Doubles{} : (1.0 - a.x) * (1.0 - a.x);
        const Doubles past_b = b.y == 0.0 ? Doubles{} : (1.0 - b.x) * (1.0 - b.x);
        const Doubles both = a.y + b.y;
        store(sums[0] + first, gain * (past_a - past_b - dx * both));
        store(sums[1] + first, gain * (past_a * (1.0 + 2.0 * a.x) - past_b * (1.0 + 2.0 * b.x) -
                                       dx * (a.x * (both + a.y) + b.x * (both + b.y))));
        store(sums[2] + first, gain * (past_a * (1.0 - a.x) - past_b * (1.0 - b.x) -
                                       dx * (both * both - a.y * b.y)));
    }
    return add_up(sums, count, base <= 0, lit);
}

/// trace() costs the square of the segments, and takes no more than this.
constexpr std::size_t most_traced = 39;

/// *Runs*: the segments, each turned to go from left to right, and after them the triangle's far
/// side.
struct SortedSegments {
    static constexpr std::size_t room = most_traced + 9;

    double left_x[room];
    double left_y[room];
    double right_x[room];
    double right_y[room];
    double slope[room];
    double weight[room]; ///< Of crossing it upward.
    std::size_t count;

    // An end on the side y = 0 starts or stops a region that reaches all the way up.
    double floor_x[2 * room];
    double floor_step[2 * room];
};

/// A register of runs.
struct SortedLanes {
    Doubles left_x, left_y, right_x, right_y, slope, weight;
};

/// Lists, for each segment that meets any of a register of runs, the x at which each run meets it,
/// or 2 if it does not. A cut too many does no harm. Returns false if two lie along each other.
inline bool find_cuts(const SortedSegments& runs, const SortedLanes& walk, std::size_t first,
                      Doubles* cuts, std::size_t& count) {
    constexpr double touching = 1e-12;    // The rounding of a height, along a steep run.
    constexpr double too_short = 1e-9;    // Runs that share less of x have no area between them.
    Doubles apart = numbered_from(first); // From the segment's own number.
    Doubles along = all(-1.0);
    for (std::size_t j = 0; j < runs.count; ++j, apart -= 1.0) {
        const Doubles low = greater(walk.left_x, all(runs.left_x[j]));
        const Doubles high = lesser(walk.right_x, all(runs.right_x[j]));
        const Doubles shared = apart != 0.0 ? high - low : all(-1.0);
        const Doubles at_low = (runs.left_y[j] + (low - runs.left_x[j]) * runs.slope[j]) -
                               (walk.left_y + (low - walk.left_x) * walk.slope);
        const Doubles at_high = (runs.right_y[j] + (high - runs.right_x[j]) * runs.slope[j]) -
                                (walk.right_y + (high - walk.right_x) * walk.slope);
        const Doubles least = lesser(at_low, at_high);
        const Doubles most = greater(at_low, at_high);
        along = greater(lesser(too_close - greater(most, -least), shared - too_short), along);
        const Doubles t = lesser(greater(at_low / (at_low - at_high), Doubles{}), all(1.0));
        const Doubles x = low + t * shared;
        const Doubles within = lesser(x - walk.left_x, walk.right_x - x);
        const Doubles meets = lesser(lesser(most, -least), shared) + touching;
        const Doubles cut = lesser(meets, within - touching);
        cuts[count] = cut > 0.0 ? x : all(2.0);
        count += positive(cut) != 0 ? 1 : 0;
    }
    return positive(along) == 0;
}

// Green's theorem: the lit part is what lies under its upper borders, less what lies under its
// lower ones. Each piece of a run between two cuts finds its own count, so no error spreads.
inline bool trace(const Segment* segments, std::size_t count, int base, Moments& lit) {
    if (count <= most_apart && trace_apart(segments, count, base, lit)) {
        return true;
    }
    if (count > most_traced) {
        return false;
    }
    SortedSegments runs;
    runs.count = count;
    std::size_t floors = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const Segment& segment = segments[i];
        const auto back = static_cast<std::size_t>(segment.a.x > segment.b.x);
        const Point2* ends[2] = {&segment.a, &segment.b};
        const Point2 left = *ends[back];
        const Point2 right = *ends[1 - back];
        const int weight = segment.weight * (1 - 2 * static_cast<int>(back));
        runs.left_x[i] = left.x;
        runs.left_y[i] = left.y;
        runs.right_x[i] = right.x;
        runs.right_y[i] = right.y;
        runs.slope[i] = (right.y - left.y) / greater(right.x - left.x, least_width);
        runs.weight[i] = weight;
        runs.floor_x[floors] = left.x;
        runs.floor_step[floors] = -weight;
        floors += left.y == 0.0 ? 1 : 0;
        runs.floor_x[floors] = right.x;
        runs.floor_step[floors] = weight;
        floors += right.y == 0.0 ? 1 : 0;
    }
    // The far side, and lanes of no length to fill its register.
    store(runs.left_x + count, Doubles{});
    store(runs.left_y + count, all(1.0));
    store(runs.right_x + count, Doubles{1.0});
    store(runs.right_y + count, Doubles{});
    store(runs.slope + count, all(-1.0));
    store(runs.weight + count, all(1e18));

    // Segments that coincide have no sure order. But a face is still dark if it is dark just under
    // every piece, and in a building most such faces are.
    bool tangled = false;
    Doubles widest_lit{};
    double sums[3][SortedSegments::room];
    for (std::size_t first = 0; first <= count;) {
        const SortedLanes walk{load(runs.left_x + first),  load(runs.left_y + first),
                               load(runs.right_x + first), load(runs.right_y + first),
                               load(runs.slope + first),   load(runs.weight + first)};
        Doubles cuts[most_traced + 1];
        std::size_t cut_count = 0;
        if (!find_cuts(runs, walk, first, cuts, cut_count) && !tangled) {
            tangled = true;
            widest_lit = Doubles{};
            if (first > 0) { // Every piece must be judged alike, at any width.
                first = 0;
                continue;
            }
        }
        const double clearance = tangled ? tangle_clearance : 0.0;
        const auto height = [&](Doubles x) { return walk.left_y + (x - walk.left_x) * walk.slope; };
        Doubles sum[3] = {};
        Doubles from = walk.left_x;
        do {
            Doubles to = walk.right_x;
            for (std::size_t i = 0; i < cut_count; ++i) {
                to = lesser(cuts[i] > from ? cuts[i] : all(2.0), to);
            }
            const Doubles x = from + inner_sample.y * (to - from);
            const Doubles y = height(x) - clearance;
            Doubles under = all(1.0 * base);
            for (std::size_t j = 0; j < count; ++j) {
                const Doubles there = runs.left_y[j] + (x - runs.left_x[j]) * runs.slope[j];
                const Doubles crossed = there < y ? all(runs.weight[j]) : Doubles{};
                const Doubles begun = x >= runs.left_x[j] ? crossed : Doubles{};
                under += x < runs.right_x[j] ? begun : Doubles{};
            }
            for (std::size_t j = 0; j < floors; ++j) {
                under += x >= runs.floor_x[j] ? all(runs.floor_step[j]) : Doubles{};
            }
            const Doubles step = to - from;
            const Doubles width =
                (under <= 0.0 ? step : Doubles{}) - (under + walk.weight <= 0.0 ? step : Doubles{});
            widest_lit = greater(under <= 0.0 ? step : Doubles{}, widest_lit);
            if (tangled && positive(widest_lit - clearance) != 0) {
                return false;
            }
            const Doubles y0 = height(from);
            const Doubles y1 = height(to);
            const Doubles both = y0 + y1;
            sum[0] += width * both;
            sum[1] += width * (from * (both + y0) + to * (both + y1));
            sum[2] += width * (both * both - y0 * y1);
            from = to;
        } while (positive(walk.right_x - from) != 0);
        for (std::size_t i = 0; i < 3; ++i) {
            store(sums[i] + first, sum[i]);
        }
        first += wide::double_width;
    }
    return add_up(sums, tangled ? 0 : count + 1, false, lit);
}

} // namespace
} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
