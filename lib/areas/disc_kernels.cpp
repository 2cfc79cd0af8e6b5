#include "areas/disc_kernels.hpp"

#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::areas {
namespace {

using wide::all;
using wide::Doubles;
using wide::positive;
using PointLanes = FacePointOf<Doubles>;

/// A register of chosen edges. Lanes past the last repeat it.
struct EdgeLanes {
    /// place(i) is the place of the i-th among them.
    template <class Place>
    EdgeLanes(const ChosenEdges& chosen, std::size_t first, std::size_t end, const Place& place)
        : used(wide::first_flags(2 * (end - first))) {
        for (std::size_t lane = 0; lane < wide::double_width; ++lane) {
            places[lane] = place(lesser(first + lane, end - 1));
            numbers[lane] = chosen.numbers[places[lane]];
        }
        const auto edge = [&](std::size_t lane) { return chosen.edges + numbers[lane]; };
        for (std::size_t i = 0; i < 3; ++i) {
            a[i] = wide::doubles_of([&](std::size_t lane) { return edge(lane)->a[i]; });
            b[i] = wide::doubles_of([&](std::size_t lane) { return edge(lane)->b[i]; });
        }
        offset = chosen.offsets != nullptr
                     ? wide::doubles_of([&](std::size_t i) { return chosen.offsets[places[i]]; })
                     : wide::doubles_of([&](std::size_t i) { return edge(i)->offset; });
    }

    /// It rounds as BarycentricMap does.
    [[nodiscard]] PointLanes locate(const LitSide& side, const Doubles (&point)[3]) const {
        const Doubles d[3] = {point[0] - side.origin[0], point[1] - side.origin[1],
                              point[2] - side.origin[2]};
        return {wide::dot(side.along_x, d) - rim_x, wide::dot(side.along_y, d) - rim_y,
                wide::dot(side.up, d) - offset};
    }

    std::uint32_t used;
    std::size_t places[wide::double_width];
    std::uint32_t numbers[wide::double_width];
    Doubles a[3];
    Doubles b[3];
    Doubles offset;
};

/// The lanes that rise above the face, and whose weight is not zero from all of the subtriangle.
[[gnu::always_inline]] inline std::uint32_t on_silhouette(const LitSide& side, const Wedge* wedges,
                                                          const EdgeLanes& edges) {
    Doubles least[2];
    Doubles most[2];
    for (std::size_t face = 0; face < 2; ++face) {
        const auto part = [&](std::size_t i) {
            return wide::doubles_of(
                [&](std::size_t lane) { return wedges[edges.numbers[lane]].planes[face][i]; });
        };
        const Doubles normal[3] = {part(0), part(1), part(2)};
        const Doubles level = part(3) + edges.offset * wide::dot(side.up, normal);
        const auto at = [&](std::size_t corner) { return wide::dot(side.points[corner], normal); };
        least[face] = level + lesser(lesser(at(0), at(1)), at(2));
        most[face] = level + greater(greater(at(0), at(1)), at(2));
    }
    return edges.used &
           positive(
               greater(edges.locate(side, edges.a).height, edges.locate(side, edges.b).height)) &
           ~positive(greater(lesser(least[0], -most[1]), lesser(-most[0], least[1])));
}

/// How shadows cross the subtriangle as the light crosses its rectangle.
struct SweepLanes {
    Doubles gap; ///< Positive if they never meet it.
    Doubles span_squared;
    Doubles distance;
    Doubles sideways;
};

/// Each test is linear in the light, so the rectangle's corners decide.
SweepLanes sweep_over(const LitSide& side, const PointLanes& a, const PointLanes& b) {
    const double w = side.light_w;
    const PointLanes way{b.x - a.x, b.y - a.y, b.height - a.height};
    HomogeneousOf<Doubles> ends[2];
    Doubles inside[3] = {all(-1.0), all(-1.0), all(-1.0)};
    Doubles sides[5][3]; // Of the shadow's plane, at each corner of the subtriangle.
    for (std::size_t i = 0; i < 5; ++i) {
        const FacePoint& light = side.lights[i];
        for (std::size_t end = 0; end < 2; ++end) {
            const PointLanes& p = end == 0 ? a : b;
            const HomogeneousOf<Doubles>& c =
                ends[end] = {p.x * light.height - p.height * light.x,
                             p.y * light.height - p.height * light.y, light.height - p.height * w};
            inside[0] = greater(inside[0], c.x);
            inside[1] = greater(inside[1], c.y);
            inside[2] = greater(inside[2], c.w - c.x - c.y);
        }
        const PointLanes toward{light.x - w * a.x, light.y - w * a.y, light.height - w * a.height};
        const PointLanes normal{way.y * toward.height - way.height * toward.y,
                                way.height * toward.x - way.x * toward.height,
                                way.x * toward.y - way.y * toward.x};
        const Doubles level = -(normal.x * a.x + normal.y * a.y + normal.height * a.height);
        sides[i][0] = level;
        sides[i][1] = level + normal.x;
        sides[i][2] = level + normal.y;
    }
    const auto lowest = [](const Doubles* v) { return lesser(lesser(v[0], v[1]), v[2]); };
    const auto highest = [](const Doubles* v) { return greater(greater(v[0], v[1]), v[2]); };
    Doubles least = lowest(sides[4]);
    Doubles most = highest(sides[4]);
    Doubles width{};
    Doubles moved{};
    Doubles aside{};
    for (std::size_t i = 0; i < 4; ++i) {
        least = lesser(least, lowest(sides[i]));
        most = greater(most, highest(sides[i]));
        width += 0.25 * (highest(sides[i]) - lowest(sides[i]));
        for (std::size_t corner = 0; corner < 3; ++corner) {
            moved = greater(moved, wide::abs(sides[i][corner] - sides[4][corner]));
            aside = greater(aside, 0.5 * (sides[i][corner] - sides[i ^ 1U][corner]));
        }
    }
    const Doubles scale = 1.0 / (ends[0].w * ends[1].w);
    const Doubles x = (ends[0].x * ends[1].w - ends[1].x * ends[0].w) * scale;
    const Doubles y = (ends[0].y * ends[1].w - ends[1].y * ends[0].w) * scale;
    const Doubles rate =
        moved > 0.0 ? 1.0 / greater(width, moved * (1.0 / endless_travel)) : Doubles{};
    return {greater(-lowest(inside), greater(least, -most)),
            lesser(ends[0].w, ends[1].w) > 0.0 ? lesser(x * x + y * y, all(1.0)) : all(1.0),
            moved * rate, aside * rate};
}

/// SweptEdge::penumbra and SweptEdge::falls.
struct PenumbraLanes {
    Doubles width;
    Doubles falls;
};

PenumbraLanes penumbra_of(const LitSide& side, const PointLanes& from, const PointLanes& to) {
    // A shadow counts if it comes within this many penumbras.
    constexpr double reach = 2.0;
    const HomogeneousOf<Doubles> shear{all(side.shear.x), all(side.shear.y), all(side.shear.w)};
    const HomogeneousOf<Doubles> a = cast(from, shear);
    const HomogeneousOf<Doubles> b = cast(to, shear);
    const ThickLine<Doubles> thick = thick_line_through(a, b);
    const auto spread_along = [&](auto x, auto y) {
        return magnitude(x * side.spread[0].x + y * side.spread[0].y) +
               magnitude(x * side.spread[1].x + y * side.spread[1].y);
    };
    // Only part of the edge may be near enough.
    Doubles first{};
    Doubles last = all(1.0);
    const auto keep_near = [&](double x, double y, Doubles at_a, Doubles at_b) {
        const double rate = reach * spread_along(x, y);
        at_a += rate * from.height;
        at_b += rate * to.height;
        const Doubles t = at_a / (at_a - at_b);
        first = at_a < 0.0 ? greater(first, at_b < 0.0 ? all(2.0) : t) : first;
        last = at_b < 0.0 ? lesser(last, t) : last;
    };
    keep_near(1.0, 0.0, a.x, b.x);
    keep_near(0.0, 1.0, a.y, b.y);
    keep_near(1.0, 1.0, a.w - a.x - a.y, b.w - b.x - b.y);
    const Doubles rise = to.height - from.height;
    const Doubles lowest = from.height + lesser(first * rise, last * rise);
    const Doubles highest = from.height + greater(first * rise, last * rise);

    const HomogeneousOf<Doubles>& line = thick.line;
    const Doubles rate = spread_along(line.x, line.y);
    const Doubles depth = 1.0 - lowest * shear.w;
    const Doubles extent =
        greater(greater(line.x, line.y), Doubles{}) - lesser(lesser(line.x, line.y), Doubles{});
    const Doubles counts = lesser(lesser(last - first, depth),
                                  overlap(thick) * greater(1.0 - highest * shear.w, Doubles{}) +
                                      reach * rate * highest);
    return {counts > 0.0 ? lesser(lowest * rate / (extent * depth), all(endless_travel))
                         : all(endless_travel),
            lesser(overlap(a, b), overlap(thick))};
}

/// Appends those of a register of edges whose shadows may fall on the side.
void add_swept(const LitSide& side, const EdgeLanes& edges, SweptEdge* swept, std::size_t& count) {
    const PointLanes from = edges.locate(side, edges.a);
    const PointLanes to = edges.locate(side, edges.b);
    const PointLanes cut =
        plane_crossing(either(from.height, to, from), either(from.height, from, to));
    const auto in_part = [&](const PointLanes& end) {
        const PointLanes p = either(end.height, end, cut);
        return PointLanes{(p.x - side.corner.x) * side.zoom, (p.y - side.corner.y) * side.zoom,
                          p.height};
    };
    const PointLanes a = in_part(from);
    const PointLanes b = in_part(to);
    const SweepLanes sweep = sweep_over(side, a, b);
    const std::uint32_t kept = edges.used & ~positive(sweep.gap);
    if (kept == 0) {
        return;
    }
    const PenumbraLanes penumbra = penumbra_of(side, a, b);
    const Doubles span = wide::sqrt(sweep.span_squared);
    for (std::size_t i = 0; i < wide::double_width; ++i) {
        swept[count] = {{{a.x[i], a.y[i], a.height[i]}, {b.x[i], b.y[i], b.height[i]}},
                        span[i],
                        sweep.distance[i],
                        sweep.sideways[i],
                        penumbra.width[i],
                        edges.numbers[i],
                        penumbra.falls[i] > 0.0};
        count += kept >> (2 * i) & 1U;
    }
}

std::size_t sweep(const LitSide& side, const ChosenEdges& chosen, SweptEdge* swept) {
    constexpr std::size_t batch = 256;
    std::size_t count = 0;
    for (std::size_t start = 0; start < chosen.count; start += batch) {
        const std::size_t end = lesser(chosen.count, start + batch);
        std::size_t places[batch + 1];
        std::size_t kept = 0;
        for (std::size_t i = start; i < end; i += wide::double_width) {
            const EdgeLanes edges(chosen, i, end, [](std::size_t place) { return place; });
            const std::uint32_t lanes = on_silhouette(side, chosen.wedges, edges);
            for (std::size_t lane = 0; lane < wide::double_width; ++lane) {
                places[kept] = i + lane;
                kept += lanes >> (2 * lane) & 1U;
            }
        }
        for (std::size_t i = 0; i < kept; i += wide::double_width) {
            add_swept(side, EdgeLanes(chosen, i, kept, [&](std::size_t j) { return places[j]; }),
                      swept, count);
        }
    }
    return count;
}

} // namespace

const DiscKernels SHADOWVOL_KERNELS(disc_kernels){sweep};

} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
