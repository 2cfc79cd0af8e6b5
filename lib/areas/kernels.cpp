#include "areas/kernels.hpp"

#include "areas/tracing.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::areas {
namespace {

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

/// Positive where a shadow misses a box.
Floats gap_from(const Shadows& shadows, const Extent& box) {
    Floats gap = box.low[3] - shadows.rows[6];
    for (std::size_t i = 0; i < 3; ++i) {
        gap =
            greater(gap, greater(shadows.rows[i] - box.high[i], box.low[i] - shadows.rows[3 + i]));
    }
    return gap;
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
        const std::uint32_t keep =
            ~wide::below(Floats{}, gap_from(shadows, box)) & wide::first_flags(from.count - i);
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
        Floats gap = wide::all(1.0F);
        for (std::size_t box = 0; box < count; ++box) {
            // A NaN counts as no gap, as it does in sift().
            const Floats next = gap_from(shadows, boxes[box]);
            gap = next > 0.0F ? gap : Floats{};
        }
        const std::uint32_t keep = ~wide::below(Floats{}, gap) & wide::first_flags(from.count - i);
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
    return easel;
}

[[gnu::always_inline]] inline RaisedOf<Doubles> raise(const Easel& easel, const double* point,
                                                      double lift) {
    const Doubles d[3] = {point[0] - easel.origin[0], point[1] - easel.origin[1],
                          point[2] - easel.origin[2]};
    return {dot(easel.along_x, d) - rim_x, dot(easel.along_y, d) - rim_y, dot(easel.up, d) - lift};
}

/// The shadows of edges on faces, packed so that every lane has one.
struct Falling {
    static constexpr std::size_t batch = 32;
    static constexpr std::size_t room = (batch + 1) * wide::double_width;

    double ends[2][3][room];
    double weight[room];
    double face[room]; ///< Its lane in the group.
};

/// An edge over a register of faces.
struct Overhead {
    RaisedOf<Doubles> from;
    RaisedOf<Doubles> to;
    int weight;
};

/// As cast(). Knowing that w is 1 spares the compiler much of what follows.
template <bool parallel>
CastOf<Doubles> cast_on(const Easel& easel, const RaisedOf<Doubles>& point) {
    const CastOf<Doubles> shadow = cast(point, easel.lean);
    return {shadow.x, shadow.y, parallel ? all(1.0) : shadow.w};
}

template <bool parallel>
[[gnu::always_inline]] inline void cast_edge(const Easel& easel, const Overhead& edge,
                                             Doubles faces, std::uint32_t used, Falling& out,
                                             std::size_t& count) {
    const auto& [from, to, weight] = edge;
    const auto either = [](Doubles above, const RaisedOf<Doubles>& p, const RaisedOf<Doubles>& q) {
        return RaisedOf<Doubles>{above > 0.0 ? p.x : q.x, above > 0.0 ? p.y : q.y,
                                 above > 0.0 ? p.height : q.height};
    };
    const RaisedOf<Doubles> cut =
        surfacing(either(from.height, to, from), either(from.height, from, to));
    const CastOf<Doubles> a = cast_on<parallel>(easel, either(from.height, from, cut));
    const CastOf<Doubles> b = cast_on<parallel>(easel, either(to.height, to, cut));
    const std::uint32_t lanes =
        used & positive(lesser(lesser(overlap(a, b), overlap(ribbon_through(a, b))),
                               greater(from.height, to.height)));
    const auto append = [&](double* row, Doubles values) {
        store(row + count,
              __builtin_bit_cast(Doubles,
                                 wide::packed(3 * lanes, __builtin_bit_cast(Floats, values))));
    };
    append(out.ends[0][0], a.x);
    append(out.ends[0][1], a.y);
    append(out.ends[1][0], b.x);
    append(out.ends[1][1], b.y);
    if (!parallel) {
        append(out.ends[0][2], a.w);
        append(out.ends[1][2], b.w);
    }
    append(out.weight, easel.side * static_cast<double>(weight));
    append(out.face, faces);
    count += wide::count(lanes);
}

template <bool parallel>
[[gnu::always_inline]] inline void add_shadows(const FaceGroup& group, const Falling& shadows,
                                               std::size_t first, std::size_t count,
                                               GroupStrokes& drawn) {
    const auto end = [&](std::size_t i) {
        return CastOf<Doubles>{load(shadows.ends[i][0] + first), load(shadows.ends[i][1] + first),
                               parallel ? all(1.0) : load(shadows.ends[i][2] + first)};
    };
    const auto face_of = [&](std::size_t lane) {
        return static_cast<std::uint32_t>(static_cast<int>(shadows.face[first + lane]));
    };
    CastOf<Doubles> a = end(0);
    CastOf<Doubles> b = end(1);
    const std::uint32_t used = wide::first_flags(2 * (count - first));

    // Few shadows pass near any place where a gate may be.
    const Ribbon<Doubles> ribbon = ribbon_through(a, b);
    Doubles nearest = all(-1.0);
    for (const double place : gate_places) {
        for (std::size_t gate = 0; gate < 3; ++gate) {
            const Point at = gate_at(gate, place);
            nearest = greater(overlap(ribbon, all(at.x), all(at.y)), nearest);
        }
    }
    for (std::uint32_t near = used & positive(nearest); near != 0;) {
        const std::size_t i = wide::pop(near) / 2;
        const Cast from{a.x[i], a.y[i], a.w[i]};
        const Cast to{b.x[i], b.y[i], b.w[i]};
        for (std::uint32_t gate = 0; gate < 3; ++gate) {
            const Point at = gate_at(gate, group.gates[gate][face_of(i)]);
            drawn.shut[face_of(i)] |= shuts(from, to, at) ? 1U << gate : 0;
        }
    }

    std::uint32_t lanes = used & positive(trim(a, b));
    double ends[4][wide::double_width];
    store(ends[0], a.x / a.w);
    store(ends[1], a.y / a.w);
    store(ends[2], b.x / b.w);
    store(ends[3], b.y / b.w);
    while (lanes != 0) {
        const std::size_t i = wide::pop(lanes) / 2;
        const std::uint32_t face = face_of(i);
        drawn.strokes[face * drawn.stride + drawn.counts[face]++] = {
            {ends[0][i], ends[1][i]},
            {ends[2][i], ends[3][i]},
            static_cast<int>(shadows.weight[first + i])};
    }
}

template <bool parallel>
void draw_under(const FaceGroup& group, const Shader* shaders, const std::uint32_t* numbers,
                std::size_t count, GroupStrokes& drawn) {
    constexpr std::size_t batch = Falling::batch;
    for (std::size_t first = 0; first < group.faces; first += wide::double_width) {
        const Easel easel = easel_of(group, first);
        const std::uint32_t used = wide::first_flags(2 * (group.faces - first));
        // Most edges miss, and no predictor could tell which. So they are dropped without a branch.
        for (std::size_t start = 0; start < count; start += batch) {
            Overhead near[batch];
            std::size_t kept = 0;
            for (std::size_t i = start; i < lesser(count, start + batch); ++i) {
                const Shader& shader = shaders[numbers[i]];
                const RaisedOf<Doubles> a = raise(easel, shader.a, shader.lift);
                const RaisedOf<Doubles> b = raise(easel, shader.b, shader.lift);
                const Doubles over =
                    overlap(cast_on<parallel>(easel, a), cast_on<parallel>(easel, b));
                near[kept] = {a, b, shader.weight};
                kept += (positive(lesser(over, greater(a.height, b.height))) & used) != 0 ? 1 : 0;
            }
            Falling shadows;
            std::size_t falling = 0;
            for (std::size_t i = 0; i < kept; ++i) {
                cast_edge<parallel>(easel, near[i], numbered_from(first), used, shadows, falling);
            }
            // Lanes past the last hold no number that would be slow to divide.
            for (std::size_t row = 0; row < 6; ++row) {
                store(shadows.ends[row / 3][row % 3] + falling, all(1.0));
            }
            for (std::size_t i = 0; i < falling; i += wide::double_width) {
                add_shadows<parallel>(group, shadows, i, falling, drawn);
            }
        }
    }
}

void draw(const FaceGroup& group, const Shader* shaders, const std::uint32_t* numbers,
          std::size_t count, GroupStrokes& drawn) {
    (group.light[3] == 0.0 ? draw_under<true> : draw_under<false>)(group, shaders, numbers, count,
                                                                   drawn);
}

} // namespace

const AreaKernels SHADOWVOL_KERNELS(area_kernels){sift, pick, draw, sound, trace};

} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
