#include "areas/kernels.hpp"

#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::areas {
namespace {

using wide::Floats;
using Doubles = double __attribute__((vector_size(sizeof(Floats))));

constexpr std::size_t double_lanes = wide::width / 2;

Doubles load(const double* from) {
    Doubles values;
    __builtin_memcpy(&values, from, sizeof values);
    return values;
}

void store(double* to, Doubles values) {
    __builtin_memcpy(to, &values, sizeof values);
}

Doubles all(double value) {
    return value - Doubles{};
}

/// Bit 2 i says that lane i is positive.
std::uint32_t positive(Doubles values) {
    return wide::bits(__builtin_bit_cast(wide::Ints, values > 0.0)) & 0x5555U;
}

/// A bit for each of the first `count` lanes of floats.
std::uint32_t first_lanes(std::size_t count) {
    return (1U << lesser(count, wide::width)) - 1;
}

struct Shadows {
    Floats rows[list_rows];
};

Shadows shadows_at(const ShaderList& list, std::size_t first) {
    Shadows shadows;
    for (std::size_t row = 0; row < list_rows; ++row) {
        shadows.rows[row] = wide::load(list.rows + row * list.stride + first);
    }
    return shadows;
}

std::uint32_t meeting(const Shadows& shadows, const Extent& box) {
    Floats gap = box.low[3] - shadows.rows[6];
    for (std::size_t i = 0; i < 3; ++i) {
        gap =
            greater(gap, greater(shadows.rows[i] - box.high[i], box.low[i] - shadows.rows[3 + i]));
    }
    return ~wide::bits(gap > 0.0F);
}

void pack_numbers(std::uint32_t keep, const std::uint32_t* from, std::uint32_t* to) {
    wide::store(reinterpret_cast<std::int32_t*>(to),
                wide::packed(keep, wide::load(reinterpret_cast<const std::int32_t*>(from))));
}

void sift(const ShaderList& given, const Extent& given_box, ShaderList& kept) {
    // Copies, which the stores cannot alias.
    const ShaderList from = given;
    const ShaderList to = kept;
    const Extent box = given_box;
    std::size_t count = 0;
    for (std::size_t i = 0; i < from.count; i += wide::width) {
        const Shadows shadows = shadows_at(from, i);
        const std::uint32_t keep = meeting(shadows, box) & first_lanes(from.count - i);
        for (std::size_t row = 0; row < list_rows; ++row) {
            wide::store(to.rows + row * to.stride + count, wide::packed(keep, shadows.rows[row]));
        }
        pack_numbers(keep, from.numbers + i, to.numbers + count);
        count += wide::count(keep);
    }
    kept.count = count;
}

std::size_t pick(const ShaderList& from, const Extent* boxes, std::size_t count,
                 std::uint32_t* numbers) {
    std::size_t picked = 0;
    for (std::size_t i = 0; i < from.count; i += wide::width) {
        const Shadows shadows = shadows_at(from, i);
        std::uint32_t keep = 0;
        for (std::size_t box = 0; box < count; ++box) {
            keep |= meeting(shadows, boxes[box]);
        }
        keep &= first_lanes(from.count - i);
        pack_numbers(keep, from.numbers + i, numbers + picked);
        picked += wide::count(keep);
    }
    return picked;
}

/// A register of faces under the light. It rounds as Chart and Pen do.
struct Easel {
    Doubles origin[3];
    Doubles up[3]; ///< The normal, on the light's side.
    Doubles along_x[3];
    Doubles along_y[3];
    Doubles side;
    CastOf<Doubles> lean;
    Doubles gate_x[3];
    Doubles gate_y[3];
};

Doubles dot(const Doubles* a, const Doubles* b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

Easel easel_of(const FaceGroup& group, std::size_t first) {
    Easel easel;
    const double w = group.light[3];
    Doubles toward[3];
    for (std::size_t i = 0; i < 3; ++i) {
        easel.origin[i] = load(group.origin[i] + first);
        easel.up[i] = load(group.normal[i] + first);
        easel.along_x[i] = load(group.along_x[i] + first);
        easel.along_y[i] = load(group.along_y[i] + first);
        toward[i] = group.light[i] - w * easel.origin[i];
    }
    easel.side = dot(easel.up, toward) > 0.0 ? all(1.0) : all(-1.0);
    for (Doubles& up : easel.up) {
        up *= easel.side;
    }
    const Doubles rate = 1.0 / dot(easel.up, toward);
    easel.lean = {(dot(easel.along_x, toward) - rim_x * w) * rate,
                  (dot(easel.along_y, toward) - rim_y * w) * rate, w * rate};
    easel.gate_x[0] = load(group.gates[0] + first);
    easel.gate_y[0] = Doubles{};
    easel.gate_y[1] = load(group.gates[1] + first);
    easel.gate_x[1] = 1.0 - easel.gate_y[1];
    easel.gate_x[2] = Doubles{};
    easel.gate_y[2] = 1.0 - load(group.gates[2] + first);
    return easel;
}

[[gnu::always_inline]] inline RaisedOf<Doubles> raise(const Easel& easel, const double* point,
                                                      double lift) {
    const Doubles d[3] = {point[0] - easel.origin[0], point[1] - easel.origin[1],
                          point[2] - easel.origin[2]};
    return {dot(easel.along_x, d) - rim_x, dot(easel.along_y, d) - rim_y, dot(easel.up, d) - lift};
}

/// An edge's shadow on a register of faces.
struct Shadow {
    CastOf<Doubles> a;
    CastOf<Doubles> b;
    std::uint32_t lanes; ///< As positive() gives them: the faces that it may fall on.
    int weight;
};

[[gnu::always_inline]] inline void cast_edge(const Easel& easel, const Shader& shader,
                                             Shadow& shadow) {
    const RaisedOf<Doubles> a = raise(easel, shader.a, shader.lift);
    const RaisedOf<Doubles> b = raise(easel, shader.b, shader.lift);
    const auto either = [](Doubles above, const RaisedOf<Doubles>& p, const RaisedOf<Doubles>& q) {
        return RaisedOf<Doubles>{above > 0.0 ? p.x : q.x, above > 0.0 ? p.y : q.y,
                                 above > 0.0 ? p.height : q.height};
    };
    const RaisedOf<Doubles> cut = surfacing(either(a.height, b, a), either(a.height, a, b));
    shadow.a = cast(either(a.height, a, cut), easel.lean);
    shadow.b = cast(either(b.height, b, cut), easel.lean);
    shadow.lanes = positive(
        lesser(lesser(overlap(shadow.a, shadow.b), overlap(ribbon_through(shadow.a, shadow.b))),
               greater(a.height, b.height)));
    shadow.weight = shader.weight;
}

[[gnu::always_inline]] inline void add_shadow(const Easel& easel, const Shadow& shadow,
                                              std::size_t first, GroupStrokes& drawn) {
    CastOf<Doubles> a = shadow.a;
    CastOf<Doubles> b = shadow.b;
    const Ribbon<Doubles> ribbon = ribbon_through(a, b);
    for (std::uint32_t gate = 0; gate < 3; ++gate) {
        const Doubles x = easel.gate_x[gate];
        const Doubles y = easel.gate_y[gate];
        std::uint32_t near = shadow.lanes & positive(overlap(ribbon, x, y));
        for (near = near != 0 ? near & positive(reach_of(a, b, x, y)) : 0; near != 0;) {
            drawn.shut[first + wide::pop(near) / 2] |= 1U << gate;
        }
    }
    std::uint32_t lanes = shadow.lanes & positive(trim(a, b));
    double ends[5][double_lanes];
    store(ends[0], a.x / a.w);
    store(ends[1], a.y / a.w);
    store(ends[2], b.x / b.w);
    store(ends[3], b.y / b.w);
    store(ends[4], easel.side * static_cast<double>(shadow.weight));
    while (lanes != 0) {
        const std::size_t i = wide::pop(lanes) / 2;
        drawn.strokes[(first + i) * drawn.stride + drawn.counts[first + i]++] = {
            {ends[0][i], ends[1][i]}, {ends[2][i], ends[3][i]}, static_cast<int>(ends[4][i])};
    }
}

void draw(const FaceGroup& group, const Shader* shaders, const std::uint32_t* numbers,
          std::size_t count, GroupStrokes& drawn) {
    for (std::size_t first = 0; first < group.faces; first += double_lanes) {
        const Easel easel = easel_of(group, first);
        const std::uint32_t used = first_lanes(2 * (group.faces - first));
        // Most edges miss, and no predictor could tell which. So they are dropped without a branch.
        constexpr std::size_t batch = 32;
        for (std::size_t start = 0; start < count; start += batch) {
            std::uint32_t near[batch];
            std::size_t kept = 0;
            for (std::size_t i = start; i < lesser(count, start + batch); ++i) {
                const Shader& shader = shaders[numbers[i]];
                const RaisedOf<Doubles> a = raise(easel, shader.a, shader.lift);
                const RaisedOf<Doubles> b = raise(easel, shader.b, shader.lift);
                const Doubles over = overlap(cast(a, easel.lean), cast(b, easel.lean));
                near[kept] = numbers[i];
                kept += (positive(lesser(over, greater(a.height, b.height))) & used) != 0 ? 1 : 0;
            }
            Shadow shadows[batch];
            std::size_t falling = 0;
            for (std::size_t i = 0; i < kept; ++i) {
                Shadow shadow;
                cast_edge(easel, shaders[near[i]], shadow);
                shadow.lanes &= used;
                shadows[falling] = shadow;
                falling += shadow.lanes != 0 ? 1 : 0;
            }
            for (std::size_t i = 0; i < falling; ++i) {
                add_shadow(easel, shadows[i], first, drawn);
            }
        }
    }
}

void sound(const Stroke* strokes, std::size_t count, Soundings& soundings) {
    for (std::size_t first = 0; first < 4; first += double_lanes) {
        const Doubles x = load(soundings.x + first);
        const Doubles y = load(soundings.y + first);
        Doubles layers{};
        for (std::size_t i = 0; i < count; ++i) {
            layers += layers_from(strokes[i], x, y, 0.0);
        }
        store(soundings.layers + first, layers);
    }
}

/// Strokes from left to right, and after them the triangle's far side.
struct Runs {
    static constexpr std::size_t room = most_traced + 9;

    double left_x[room];
    double left_y[room];
    double right_x[room];
    double right_y[room];
    double slope[room];
    double weight[room]; ///< Of crossing it upward.
    // What it adds to the layers above it, once past each end. An end on the floor starts or stops
    // a region that reaches all the way up.
    double past_left[room];
    double past_right[room];
    std::size_t count;
};

/// A register of runs.
struct Walk {
    Doubles left_x, left_y, right_x, right_y, slope, weight;
};

/// Lists, for each stroke that meets any of a register of runs, the x at which each run meets it,
/// or 2 if it does not. A cut too many does no harm. Returns false if two lie along each other.
bool find_cuts(const Runs& runs, const Walk& walk, std::size_t first, Doubles* cuts,
               std::size_t& count) {
    constexpr double touching = 1e-12;
    constexpr double too_close = 1e-7;
    constexpr double too_short = 1e-9;
    constexpr double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    Doubles apart = load(numbers) + static_cast<double>(first); // From the stroke's own number.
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
// lower ones. Each piece of a run between two cuts counts its own layers, so no error spreads.
bool trace(const Stroke* strokes, std::size_t count, int base, Moments& lit) {
    Runs runs;
    runs.count = count;
    for (std::size_t i = 0; i < count; ++i) {
        const Stroke& stroke = strokes[i];
        const auto back = static_cast<std::size_t>(stroke.a.x > stroke.b.x);
        const Point* ends[2] = {&stroke.a, &stroke.b};
        const Point left = *ends[back];
        const Point right = *ends[1 - back];
        const int weight = stroke.weight * (1 - 2 * static_cast<int>(back));
        runs.left_x[i] = left.x;
        runs.left_y[i] = left.y;
        runs.right_x[i] = right.x;
        runs.right_y[i] = right.y;
        runs.slope[i] = (right.y - left.y) / greater(right.x - left.x, 1e-100);
        runs.weight[i] = weight;
        runs.past_left[i] = -weight * static_cast<int>(left.y == 0.0);
        runs.past_right[i] = weight * static_cast<int>(right.y == 0.0);
    }
    // The far side, and lanes of no length to fill its register.
    store(runs.left_x + count, Doubles{});
    store(runs.left_y + count, all(1.0));
    store(runs.right_x + count, Doubles{1.0});
    store(runs.right_y + count, Doubles{});
    store(runs.slope + count, all(-1.0));
    store(runs.weight + count, all(1e18));

    double sums[3][Runs::room];
    for (std::size_t first = 0; first <= count; first += double_lanes) {
        const Walk walk{load(runs.left_x + first),  load(runs.left_y + first),
                        load(runs.right_x + first), load(runs.right_y + first),
                        load(runs.slope + first),   load(runs.weight + first)};
        Doubles cuts[most_traced + 1];
        std::size_t cut_count = 0;
        if (!find_cuts(runs, walk, first, cuts, cut_count)) {
            return false;
        }
        const auto height = [&](Doubles x) { return walk.left_y + (x - walk.left_x) * walk.slope; };
        Doubles sum[3] = {};
        Doubles from = walk.left_x;
        do {
            Doubles to = walk.right_x;
            for (std::size_t i = 0; i < cut_count; ++i) {
                to = lesser(cuts[i] > from ? cuts[i] : all(2.0), to);
            }
            const Doubles x = from + probe.y * (to - from);
            const Doubles y = height(x);
            Doubles layers = all(base);
            for (std::size_t j = 0; j < count; ++j) {
                const Doubles there = runs.left_y[j] + (x - runs.left_x[j]) * runs.slope[j];
                const Doubles crossed = there < y ? all(runs.weight[j]) : Doubles{};
                const Doubles begun = x >= runs.left_x[j] ? crossed : Doubles{};
                layers += (x >= runs.left_x[j] ? all(runs.past_left[j]) : Doubles{}) +
                          (x >= runs.right_x[j] ? all(runs.past_right[j]) : begun);
            }
            const Doubles step = to - from;
            const Doubles width = (layers <= 0.0 ? step : Doubles{}) -
                                  (layers + walk.weight <= 0.0 ? step : Doubles{});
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
    }
    double total[3] = {};
    for (std::size_t i = 0; i <= count; ++i) {
        total[0] += sums[0][i];
        total[1] += sums[1][i];
        total[2] += sums[2][i];
    }
    lit.sum = total[0];
    lit.x = total[1] * (1.0 / 3.0);
    lit.y = total[2] * (1.0 / 3.0);
    // The centroid of a speck would be lost in the rounding of larger terms.
    return total[0] == 0.0 || total[0] > 1e-5;
}

} // namespace

const AreaKernels SHADOWVOL_KERNELS(area_kernels){sift, pick, draw, sound, trace};

} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
