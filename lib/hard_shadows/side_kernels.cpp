// Takes sides to epipolar space. A vertex gets the same bits from every side that shares it, which
// keeps their loops closed.

#include "hard_shadows/count_kernels.hpp"
#include "mesh/layout.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace {

using namespace wide;

constexpr std::size_t batch = 128;
/// Sides are scattered over their mesh, so their data is asked for this many sides early.
constexpr std::size_t lead = 32;
/// Keeps the quotients finite. Wedge::from_anchor gives values of at most about 1.
constexpr float least_x = 1e-12F;

struct alignas(64) Ends {
    float at[2][3][batch + lanes];
};

/// Where each side's ends are, in floats from SideSource::points.
struct Offsets {
    std::uint32_t of[SideList::capacity][2];
};

void find_ends(const SideSource& source, Offsets& offsets) {
    const std::uint32_t* sides = source.edges + source.first;
    const auto triangle_of = [&](std::size_t i) {
        return source.triangles + 3 * std::size_t{sides[i] >> side_triangle_shift};
    };
    for (std::size_t i = 0; i < source.count; ++i) {
        static constexpr std::uint8_t corners[2][8] = {{0, 1, 1, 2, 2, 0}, {1, 0, 2, 1, 0, 2}};
        __builtin_prefetch(triangle_of(i + lead < source.count ? i + lead : i));
        const std::uint32_t* triangle = triangle_of(i);
        const std::uint32_t a = 3 * triangle[corners[0][sides[i] & 7U]];
        const std::uint32_t b = 3 * triangle[corners[1][sides[i] & 7U]];
        offsets.of[i][0] = a;
        offsets.of[i][1] = b;
    }
}

void gather_ends(const SideSource& source, const Offsets& offsets, std::size_t first,
                 std::size_t count, Ends& ends) {
    const auto put = [&](std::size_t i, const float* a, const float* b) {
        for (int axis = 0; axis < 3; ++axis) {
            ends.at[0][axis][i] = a[axis];
            ends.at[1][axis][i] = b[axis];
        }
    };
    if (source.edges == nullptr) {
        for (std::size_t i = 0; i < count; ++i) {
            const float* vertices =
                source.points + (source.first + first + i) * source.floats_per_side;
            put(i, vertices, vertices + 4);
        }
    } else {
        for (std::size_t i = first; i < first + count; ++i) {
            const std::size_t next = i + lead < source.count ? i + lead : i;
            __builtin_prefetch(source.points + offsets.of[next][0]);
            __builtin_prefetch(source.points + offsets.of[next][1]);
            put(i - first, source.points + offsets.of[i][0], source.points + offsets.of[i][1]);
        }
    }
    for (auto& end : ends.at) {
        for (float* row : end) {
            store(row + count, Floats{});
        }
    }
}

/// Appends the part inside the wedge of a side that has an end outside. Ends are (x, y, s, t).
[[gnu::noinline]] void add_clipped(const float (&ends)[2][4], float weight, SideList& out) {
    double share[2] = {0.0, 1.0};
    float wall_of[2] = {side_angle, side_angle};
    for (int wall = -1; wall <= 1; wall += 2) {
        const double a = double{side_angle} * ends[0][0] - wall * double{ends[0][1]};
        const double b = double{side_angle} * ends[1][0] - wall * double{ends[1][1]};
        if (a < 0.0 && b < 0.0) {
            return;
        }
        const int end = a < 0.0 ? 0 : 1;
        if ((a < 0.0 || b < 0.0) && (a / (a - b) >= share[end]) == (end == 0)) {
            share[end] = a / (a - b);
            wall_of[end] = static_cast<float>(wall) * side_angle;
        }
    }
    if (share[0] > share[1]) {
        return;
    }
    float at[2][3];
    for (int end = 0; end < 2; ++end) {
        const float* own = ends[end];
        const bool inside = own[0] > least_x && __builtin_fabsf(own[1]) <= side_angle * own[0];
        float point[4];
        for (int k = 0; k < 4; ++k) {
            point[k] = inside ? own[k]
                              : static_cast<float>(ends[0][k] +
                                                   share[end] * (double{ends[1][k]} - ends[0][k]));
        }
        const float inverse = 1.0F / (point[0] > least_x ? point[0] : least_x);
        at[end][0] = inside ? point[1] * inverse : wall_of[end];
        at[end][1] = point[2] * inverse;
        at[end][2] = point[3] * inverse;
    }
    const int low = at[1][0] < at[0][0] ? 1 : 0;
    for (std::size_t k = 0; k < 3; ++k) {
        out.field[2 * k][out.count] = at[low][k];
        out.field[2 * k + 1][out.count] = at[1 - low][k];
    }
    out.field[SideList::weight][out.count++] = low == 0 ? weight : -weight;
}

void add_sides(const Wedge& wedge, const Ends& ends, std::size_t first, std::uint32_t present,
               Floats weight, SideList& out) {
    Floats form[2][4];
    Floats at[2][3];
    Ints inside = all(-1);
    for (int end = 0; end < 2; ++end) {
        Floats point[3];
        for (int axis = 0; axis < 3; ++axis) {
            point[axis] = load(ends.at[end][axis] + first) - wedge.anchor[axis];
        }
        for (int k = 0; k < 4; ++k) {
            const float* row = wedge.from_anchor[k];
            form[end][k] = (point[0] * row[0] + point[1] * row[1]) + (point[2] * row[2] + row[3]);
        }
        inside &= (form[end][0] > least_x) & (abs(form[end][1]) <= side_angle * form[end][0]);
        const Floats inverse = 1.0F / form[end][0];
        for (int k = 0; k < 3; ++k) {
            at[end][k] = form[end][k + 1] * inverse;
        }
    }
    const std::uint32_t whole = bits(inside) & present;
    const Ints falls = at[1][0] < at[0][0];
    const std::size_t next = out.count;
    for (std::size_t k = 0; k < 3; ++k) {
        store(out.field[2 * k] + next, packed(whole, falls ? at[1][k] : at[0][k]));
        store(out.field[2 * k + 1] + next, packed(whole, falls ? at[0][k] : at[1][k]));
    }
    store(out.field[SideList::weight] + next, packed(whole, falls ? -weight : weight));
    out.count = next + count(whole);

    if (whole != present) {
        const auto beyond = [&](float wall) {
            return (wall * form[0][1] > side_angle * form[0][0]) &
                   (wall * form[1][1] > side_angle * form[1][0]);
        };
        for (std::uint32_t cut = present & ~whole & ~bits(beyond(-1.0F) | beyond(1.0F));
             cut != 0;) {
            const std::uint32_t i = pop(cut);
            add_clipped({{form[0][0][i], form[0][1][i], form[0][2][i], form[0][3][i]},
                         {form[1][0][i], form[1][1][i], form[1][2][i], form[1][3][i]}},
                        weight[i], out);
        }
    }
}

[[gnu::flatten]] void project_sides(const Wedge& given, const SideSource& given_source,
                                    SideList& out) {
    const Wedge wedge = given;
    const SideSource source = given_source;
    out.count = 0;
    Offsets offsets;
    if (source.edges != nullptr) {
        find_ends(source, offsets);
    }
    Ends ends;
    for (std::size_t done = 0; done < source.count; done += batch) {
        const std::size_t sides = source.count - done < batch ? source.count - done : batch;
        gather_ends(source, offsets, done, sides, ends);
        for (std::size_t i = 0; i < sides; i += width) {
            const Ints number = lane_numbers() + static_cast<std::int32_t>(source.first + done + i);
            const Floats weight = number < static_cast<std::int32_t>(source.first_doubled)
                                      ? all(wedge.sign)
                                      : all(2.0F * wedge.sign);
            add_sides(wedge, ends, i, (1U << (sides - i < width ? sides - i : width)) - 1, weight,
                      out);
        }
    }
    for (float* field : out.field) {
        store(field + out.count, all(__builtin_nanf("")));
    }
    for (std::size_t k = 0; k < 3; ++k) {
        Floats low = all(__builtin_inff());
        Floats high = -low;
        for (std::size_t i = 0; i < out.count; i += width) {
            const Floats a = load(out.field[2 * k] + i);
            const Floats b = load(out.field[2 * k + 1] + i);
            low = min(min(a, b), low);
            high = max(max(a, b), high);
        }
        out.box.low[k] = lowest(low);
        out.box.high[k] = highest(high);
    }
}

/// A counting sort by `from`, into bins of a few sides.
[[gnu::flatten]] void order_sides(SideList& list) {
    constexpr std::size_t bins = 128;
    const std::size_t total = list.count;
    const float low = list.box.low[0];
    const float scale = float{bins} / (list.box.high[0] - low + least_angle_range);
    alignas(64) std::int32_t place[SideList::capacity];
    for (std::size_t i = 0; i < total; i += width) {
        const Floats bin = (load(list.field[SideList::from] + i) - low) * scale;
        store(place + i, to_ints(min(max(bin, Floats{}), all(float{bins - 1}))));
    }
    std::int32_t cursors[bins] = {};
    for (std::size_t i = 0; i < total; ++i) {
        ++cursors[place[i]];
    }
    std::int32_t next = 0;
    for (std::int32_t& cursor : cursors) {
        next += cursor;
        cursor = next - cursor;
    }
    for (std::size_t i = 0; i < total; ++i) {
        place[i] = cursors[place[i]]++;
    }
    for (float* field : list.field) {
        float before[SideList::capacity];
        __builtin_memcpy(before, field, total * sizeof(float));
#pragma GCC unroll 4
        for (std::size_t i = 0; i < total; ++i) {
            field[place[i]] = before[i];
        }
    }
}

} // namespace

const SideKernels SHADOWVOL_KERNELS(side_kernels){project_sides, order_sides};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
