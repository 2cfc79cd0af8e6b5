#include "areas/fan_kernels.hpp"

#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::areas {
namespace {

using wide::all;
using wide::Doubles;
using wide::Floats;
using wide::Ints;
using wide::load;
using wide::store;

/// A register of edges in the fan's space: x, y, z and w of each end.
struct FanEnds {
    Doubles ends[2][4];
    Doubles before_lamp; ///< Negative if none of the edge is.
};

/// What is beyond a lamp is cut off.
FanEnds fan_ends_of(const FanMap& map, const SweptEdge* const* swept, bool at_lamp) {
    Doubles ends[2][4];
    for (std::size_t end = 0; end < 2; ++end) {
        const auto part = [&](double FacePoint::*field) {
            return wide::doubles_of([&](std::size_t i) { return swept[i]->ends[end].*field; });
        };
        const Doubles point[3] = {part(&FacePoint::x) - 1.0 / 3.0, part(&FacePoint::y) - 1.0 / 3.0,
                                  part(&FacePoint::height)};
        for (std::size_t i = 0; i < 4; ++i) {
            ends[end][i] = wide::dot(map.to_fan[i], point);
        }
        ends[end][3] = at_lamp ? Doubles{} : ends[end][3] + 1.0;
    }
    FanEnds found;
    const Doubles t = ends[0][3] / (ends[0][3] - ends[1][3]);
    for (std::size_t i = 0; i < 4; ++i) {
        const Doubles cut = ends[0][i] + t * (ends[1][i] - ends[0][i]);
        found.ends[0][i] = ends[0][3] < 0.0 ? cut : ends[0][i];
        found.ends[1][i] = ends[1][3] < 0.0 ? cut : ends[1][i];
    }
    found.before_lamp = greater(ends[0][3], ends[1][3]);
    return found;
}

void place_edges(const FanMap& map, const SweptEdge* swept, std::size_t count, const Wedge* wedges,
                 bool at_lamp, FanEdges* blocks) {
    for (std::size_t first = 0; first < count || first % FanEdges::size != 0;
         first += wide::double_width) {
        const SweptEdge* lanes[wide::double_width];
        for (std::size_t i = 0; i < wide::double_width; ++i) {
            lanes[i] = swept + lesser(first + i, count - 1);
        }
        FanEdges& block = blocks[first / FanEdges::size];
        const auto put = [&](float* row, Doubles values) {
            store(row + first % FanEdges::size, values);
        };
        const auto [ends, before_lamp] = fan_ends_of(map, lanes, at_lamp);
        const Doubles* a = ends[0];
        const Doubles* b = ends[1];
        for (std::size_t end = 0; end < 2; ++end) {
            put(block.ends[end][0], ends[end][0]);
            put(block.ends[end][1], ends[end][1]);
            put(block.ends[end][2], ends[end][3]);
        }

        // The plane through an eye e has the normal e.w moment + way x e (Pluecker's coordinates).
        Doubles moment[3];
        Doubles way[3];
        for (std::size_t i = 0; i < 3; ++i) {
            const std::size_t j = (i + 1) % 3;
            const std::size_t k = (i + 2) % 3;
            moment[i] = a[j] * (b[k] - a[k]) - a[k] * (b[j] - a[j]);
            way[i] = a[3] * b[i] - b[3] * a[i];
        }
        for (std::size_t i = 0; i < 3; ++i) {
            const std::size_t j = (i + 1) % 3;
            const std::size_t k = (i + 2) % 3;
            put(block.normal[i][0], moment[i]);
            for (std::size_t axis = 0; axis < 2; ++axis) {
                put(block.normal[i][1 + axis],
                    map.to_fan[3][axis] * moment[i] +
                        (way[j] * map.to_fan[k][axis] - way[k] * map.to_fan[j][axis]));
            }
        }

        const Doubles used =
            wide::numbered_from(first) < static_cast<double>(count) ? all(map.side) : Doubles{};
        const Doubles sign = before_lamp < 0.0 ? Doubles{} : used;
        for (std::size_t face = 0; face < 2; ++face) {
            const auto part = [&](std::size_t i) {
                return wide::doubles_of(
                    [&](std::size_t lane) { return wedges[lanes[lane]->number].planes[face][i]; });
            };
            const Doubles normal[3] = {part(0), part(1), part(2)};
            put(block.facing[face][0], sign * (wide::dot(map.on_face[0], normal) + part(3)));
            put(block.facing[face][1], sign * wide::dot(map.on_face[1], normal));
            put(block.facing[face][2], sign * wide::dot(map.on_face[2], normal));
        }
    }
}

/// Spoke i holds the directions (x[i], y[i], z), from z = infinity at the pole down to end[i].
/// Their x and y are evenly spaced round the diamond |x| + |y| = 1, and go round more than once.
struct Spokes {
    static constexpr std::size_t room = 2 * most_spokes + wide::width;

    float x[room];
    float y[room];
    float end[room];
};

void lay_spokes(const Fan& fan, const FanEye& eye, Spokes& spokes) {
    for (std::size_t first = 0; first < eye.spokes; first += wide::width) {
        const Floats along =
            (wide::to_floats(wide::lane_numbers() + static_cast<std::int32_t>(first)) + eye.turn) *
            (4.0F / static_cast<float>(eye.spokes));
        const Floats y = along < 2.0F ? along - 1.0F : 3.0F - along;
        const Floats x = along < 2.0F ? 1.0F - wide::abs(y) : wide::abs(y) - 1.0F;
        const Floats across = x * fan.scale[0];
        const Floats up = y * fan.scale[1];
        const Floats lean = across * fan.axis[0] + up * fan.axis[1];
        Floats end =
            fan.cosine * wide::sqrt(lean * lean + (across * across + up * up) * fan.per_room) -
            lean * fan.axis[2];
        if (fan.has_plane) {
            end = wide::max(end, -(across * fan.plane[0] + up * fan.plane[1]));
        }
        for (const std::size_t at : {first, first + eye.spokes}) {
            store(spokes.x + at, x);
            store(spokes.y + at, y);
            store(spokes.end + at, end);
        }
    }
}

/// A *crossing* is how far an edge's z is over its spoke's end, as the bits of a positive float.
/// Its lowest bits are replaced by what the edge adds to the count, on the way out.
constexpr std::int32_t change_bits = 7;

// The steps below list their results and then file them in a loop of its own. Where a store's
// address comes at the end of a long calculation, a CPU may not overlap it with the next.

/// A batch of edges, and the spokes that each crosses.
struct EdgeSpans {
    static constexpr std::size_t blocks = 16;
    static constexpr std::size_t room = blocks * FanEdges::size;

    std::int32_t first[room];
    std::int32_t length[room];
    std::int32_t change[room];
    float slope[2][room];                      ///< Of its z, with a spoke's x and with its y.
    std::int32_t crossing[room + wide::width]; ///< The places of those that cross any.
    std::size_t count;
};

void find_spans(const FanEdges* blocks, std::size_t count, const FanEye& given, EdgeSpans& spans) {
    constexpr float tiny = 1e-30F; // Keeps an end that is exactly at the pole in range.
    const FanEye eye = given;      // A copy, which the stores cannot alias.
    const auto spokes = static_cast<std::int32_t>(eye.spokes);
    for (std::size_t i = 0; i < count * FanEdges::size; i += wide::width) {
        const FanEdges& block = blocks[i / FanEdges::size];
        using Rows = const float(&)[3][FanEdges::size];
        const auto row = [&](Rows rows, std::size_t j) {
            return load(rows[j] + i % FanEdges::size);
        };
        const auto at_eye = [&](Rows rows) {
            return row(rows, 0) + (eye.at[0] * row(rows, 1) + eye.at[1] * row(rows, 2));
        };
        const auto next_spoke = [&](Rows end) {
            const Floats x = row(end, 0) - eye.in_fan[0] * row(end, 2);
            const Floats y = row(end, 1) - eye.in_fan[1] * row(end, 2);
            const Floats t = wide::max(y / (wide::abs(x) + wide::abs(y) + tiny), all(-1.0F));
            return wide::to_ints((x < 0.0F ? 3.0F - t : 1.0F + t) *
                                     (0.25F * static_cast<float>(spokes)) +
                                 (1.0F - eye.turn));
        };
        const auto sign_of = [](Floats value) -> Ints { return (value < 0.0F) - (value > 0.0F); };
        const Ints weight = sign_of(at_eye(block.facing[0])) + sign_of(at_eye(block.facing[1]));
        const Floats z = at_eye(block.normal[2]);
        const Ints onward = z > 0.0F;
        const Ints from = next_spoke(block.ends[0]);
        const Ints to = next_spoke(block.ends[1]);
        const Ints length = (onward ? to - from : from - to) & (spokes - 1);
        store(spans.first + i, (onward ? from : to) & (spokes - 1));
        // No edge goes more than half way round. One that seems to was turned by rounding.
        store(spans.length + i, length & (weight != 0) & (length < spokes - spokes / 4));
        store(spans.change + i, (onward ? -weight : weight) & change_bits);
        const Floats rate = -1.0F / z;
        store(spans.slope[0] + i, rate * at_eye(block.normal[0]));
        store(spans.slope[1] + i, rate * at_eye(block.normal[1]));
    }
    std::uint32_t keep[EdgeSpans::room / wide::width];
    for (std::size_t i = 0; i < count * FanEdges::size; i += wide::width) {
        keep[i / wide::width] = wide::bits(load(spans.length + i) > 0);
    }
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count * FanEdges::size; i += wide::width) {
        store(spans.crossing + kept,
              wide::packed(keep[i / wide::width],
                           wide::lane_numbers() + static_cast<std::int32_t>(i)));
        kept += wide::count(keep[i / wide::width]);
    }
    spans.count = kept;
}

/// Appends each crossing to its spoke's list.
void file_crossings(const EdgeSpans& spans, const Spokes& spokes, std::size_t spoke_count,
                    const Crossings& crossings, std::int32_t* depths) {
    constexpr std::size_t batch = 1024;
    std::int32_t values[batch + most_spokes + wide::width];
    std::int32_t places[batch + most_spokes + wide::width];
    const auto stride = static_cast<std::int32_t>(spoke_count);
    const std::size_t last = crossings.depth * spoke_count - 1;
    std::int32_t* rows = crossings.rows;
    for (std::size_t next = 0; next < spans.count;) {
        std::size_t count = 0;
        for (; next < spans.count && count < batch; ++next) {
            const std::int32_t i = spans.crossing[next];
            const std::int32_t first = spans.first[i];
            const std::int32_t length = spans.length[i];
            for (std::int32_t j = 0; j < length; j += static_cast<std::int32_t>(wide::width)) {
                const auto at = [&](const float* row) { return load(row + first + j); };
                const Floats over = spans.slope[0][i] * at(spokes.x) +
                                    spans.slope[1][i] * at(spokes.y) - at(spokes.end);
                store(values + count + j,
                      ((wide::as_ints(over) & ~change_bits) | spans.change[i]) & (over > 0.0F));
                store(places + count + j, (wide::lane_numbers() + (first + j)) & (stride - 1));
            }
            count += static_cast<std::size_t>(length);
        }
        for (std::size_t j = 0; j < count; ++j) {
            const std::int32_t spoke = places[j];
            const std::int32_t depth = depths[spoke];
            depths[spoke] = depth + (values[j] != 0 ? 1 : 0);
            places[j] = depth * stride + spoke;
        }
        for (std::size_t j = 0; j < count; ++j) {
            rows[lesser(static_cast<std::size_t>(places[j]), last)] = values[j];
        }
    }
}

/// Sorts each lane of `count` registers, highest first, by a network (Pratt, "Shellsort and sorting
/// networks", 1972). Each gap 2^p 3^q needs only to come after its double and its triple.
void sort_lanes(std::int32_t* rows, std::size_t stride, std::size_t count) {
    std::size_t threes = 1;
    while (3 * threes < count) {
        threes *= 3;
    }
    for (; threes > 0; threes /= 3) {
        std::size_t gap = threes;
        while (2 * gap < count) {
            gap *= 2;
        }
        for (; gap >= threes; gap /= 2) {
            for (std::size_t i = 0; i + gap < count; ++i) {
                const Ints first = load(rows + i * stride);
                const Ints second = load(rows + (i + gap) * stride);
                store(rows + i * stride, wide::max(first, second));
                store(rows + (i + gap) * stride, wide::min(first, second));
            }
        }
    }
}

/// Where a register of spokes passes into the dark or out of it, or ends.
struct SpokeStep {
    Floats z;
    Floats gain;       ///< 1 where it was lit and no longer is, and -1 for the opposite.
    std::size_t first; ///< Its first spoke.
    float ends;        ///< 1 or 0.
};

/// Adds the solid angle from the pole down to each step, and the same weighted by the cosine of
/// incidence.
void add_steps(const Fan& given, const Spokes& spokes, const SpokeStep* steps, std::size_t count,
               FanSums& sums) {
    const Fan fan = given;
    for (std::size_t i = 0; i < count; ++i) {
        const auto& [z, gain, first, ends] = steps[i];
        const Floats x = load(spokes.x + first) * fan.scale[0];
        const Floats y = load(spokes.y + first) * fan.scale[1];
        const Floats square = x * x + y * y;
        const Floats length = wide::sqrt(z * z + square);
        const Floats angle = 1.0F / (length * (length + z));
        const Floats fall = angle * square; // One less the cosine to the pole.
        // The mean sine to the pole, over the root of that. It is a fit, to 5e-6 up to 116 degrees.
        const Floats sine = (0.94281197F - 0.14155549F * fall) +
                            fall * fall *
                                ((-0.011638832F - 0.005031286F * fall) +
                                 fall * fall * (0.0022099402F - 0.0013962612F * fall));
        const Floats outward = (x * fan.normal[0] + y * fan.normal[1]) * wide::sqrt(angle);
        const Floats parts[2] = {angle,
                                 angle * (fan.normal[2] * (1.0F - 0.5F * fall) + outward * sine)};
        const auto add = [place = first % fewest_spokes](float* to, Floats values) {
            store(to + place, load(to + place) + values);
        };
        for (std::size_t j = 0; j < 2; ++j) {
            add(sums.lit[j], gain * parts[j]);
            add(sums.whole[j], ends * parts[j]);
        }
    }
}

/// Walks out along each spoke, and sums what is lit. Returns the most crossings that any has.
std::size_t sum_spokes(const Fan& fan, const FanEye& eye, const Spokes& spokes,
                       const Crossings& crossings, const std::int32_t* depths, FanSums& sums) {
    constexpr std::size_t batch = 64;
    SpokeStep steps[batch + 2];
    std::size_t count = 0;
    std::size_t deepest = 0;
    sums = {};
    for (std::size_t first = 0; first < eye.spokes; first += wide::width) {
        const Ints own = load(depths + first);
        const auto depth = static_cast<std::size_t>(wide::highest(wide::to_floats(own)));
        if (deepest = greater(deepest, depth); deepest >= crossings.depth) {
            continue;
        }
        std::int32_t* rows = crossings.rows + first;
        for (std::size_t i = 0; i < depth; ++i) {
            store(rows + i * eye.spokes,
                  load(rows + i * eye.spokes) & (own > static_cast<std::int32_t>(i)));
        }
        sort_lanes(rows, eye.spokes, depth);
        const Floats end = load(spokes.end + first);
        Ints hidden_by = all(static_cast<std::int32_t>(eye.count));
        for (std::size_t i = 0;; ++i) {
            if (count >= batch) {
                add_steps(fan, spokes, steps, count, sums);
                count = 0;
            }
            const Ints was_lit = hidden_by <= 0;
            if (i == depth) {
                steps[count++] = {end, wide::to_floats(-was_lit), first, 1.0F};
                break;
            }
            const Ints crossing = load(rows + i * eye.spokes);
            hidden_by += ((crossing & change_bits) ^ 4) - 4;
            const Ints is_lit = hidden_by <= 0;
            steps[count] = {wide::as_floats(crossing & ~change_bits) + end,
                            wide::to_floats(is_lit - was_lit), first, 0.0F};
            count += wide::bits(was_lit ^ is_lit) != 0 ? 1 : 0;
        }
    }
    add_steps(fan, spokes, steps, count, sums);
    return deepest;
}

std::size_t cast_fan(const Fan& fan, const FanEye& eye, const Crossings& crossings, FanSums& sums) {
    Spokes spokes;
    lay_spokes(fan, eye, spokes);
    std::int32_t depths[most_spokes];
    for (std::size_t first = 0; first < eye.spokes; first += wide::width) {
        store(depths + first, Ints{});
    }
    for (std::size_t first = 0; first < fan.block_count; first += EdgeSpans::blocks) {
        EdgeSpans spans;
        find_spans(fan.blocks + first, lesser(fan.block_count - first, EdgeSpans::blocks), eye,
                   spans);
        file_crossings(spans, spokes, eye.spokes, crossings, depths);
    }
    return sum_spokes(fan, eye, spokes, crossings, depths, sums) + 1;
}

} // namespace

const FanKernels SHADOWVOL_KERNELS(fan_kernels){place_edges, cast_fan};

} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
