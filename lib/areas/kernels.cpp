#include "areas/kernels.hpp"

#include "areas/tracing.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::areas {
namespace {

struct BoxLanes {
    Floats rows[list_rows];
};

BoxLanes shadows_at(const EdgeBoxes& list, std::size_t first) {
    BoxLanes shadows;
    for (std::size_t row = 0; row < list_rows; ++row) {
        shadows.rows[row] = wide::load(list.rows + row * list.stride + first);
    }
    return shadows;
}

/// Positive where a shadow misses a box.
Floats gap_from(const BoxLanes& shadows, const Extent& box) {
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

void cull(const EdgeBoxes& given, const Extent& given_box, EdgeBoxes& kept) {
    // Copies, which the stores cannot alias.
    const EdgeBoxes from = given;
    const EdgeBoxes to = kept;
    const Extent box = given_box;
    std::size_t count = 0;
    for (std::size_t i = 0; i < from.count; i += wide::width) {
        const BoxLanes shadows = shadows_at(from, i);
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

std::size_t pick(const EdgeBoxes& from, const Extent* boxes, std::size_t count,
                 std::uint32_t* numbers) {
    std::size_t picked = 0;
    for (std::size_t i = 0; i < from.count; i += wide::width) {
        const BoxLanes shadows = shadows_at(from, i);
        Floats gap = wide::all(1.0F);
        for (std::size_t box = 0; box < count; ++box) {
            // A NaN counts as no gap, as it does in cull().
            const Floats next = gap_from(shadows, boxes[box]);
            gap = next > 0.0F ? gap : Floats{};
        }
        const std::uint32_t keep = ~wide::below(Floats{}, gap) & wide::first_flags(from.count - i);
        pack_numbers(keep, from.numbers + i, numbers + picked);
        picked += wide::count(keep);
    }
    return picked;
}

/// A register of faces under the light. It rounds as BarycentricMap does.
struct FaceLanes {
    Doubles origin[3];
    Doubles up[3]; ///< The normal, on the light's side.
    Doubles along_x[3];
    Doubles along_y[3];
    Doubles side;
    HomogeneousOf<Doubles> shear;
};

Doubles dot(const Doubles* a, const Doubles* b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

FaceLanes face_lanes_of(const FaceGroup& group, std::size_t first) {
    FaceLanes faces;
    const double w = group.light[3];
    Doubles toward[3];
    for (std::size_t i = 0; i < 3; ++i) {
        faces.origin[i] = load(group.origin[i] + first);
        faces.up[i] = load(group.normal[i] + first);
        faces.along_x[i] = load(group.along_x[i] + first);
        faces.along_y[i] = load(group.along_y[i] + first);
        toward[i] = group.light[i] - w * faces.origin[i];
    }
    faces.side = dot(faces.up, toward) > 0.0 ? all(1.0) : all(-1.0);
    for (Doubles& up : faces.up) {
        up *= faces.side;
    }
    const Doubles rate = 1.0 / dot(faces.up, toward);
    faces.shear = {(dot(faces.along_x, toward) - rim_x * w) * rate,
                   (dot(faces.along_y, toward) - rim_y * w) * rate, w * rate};
    return faces;
}

[[gnu::always_inline]] inline FacePointOf<Doubles> locate(const FaceLanes& faces,
                                                          const double* point, double offset) {
    const Doubles d[3] = {point[0] - faces.origin[0], point[1] - faces.origin[1],
                          point[2] - faces.origin[2]};
    return {dot(faces.along_x, d) - rim_x, dot(faces.along_y, d) - rim_y,
            dot(faces.up, d) - offset};
}

/// The shadows of edges on faces, packed so that every lane has one.
struct ProjectedEdges {
    static constexpr std::size_t batch = 32;
    static constexpr std::size_t room = (batch + 1) * wide::double_width;

    double ends[2][3][room];
    double weight[room];
    double face[room]; ///< Its lane in the group.
};

/// An edge over a register of faces.
struct EdgeOverFaces {
    FacePointOf<Doubles> from;
    FacePointOf<Doubles> to;
    int weight;
};

/// As cast(). Knowing that w is 1 spares the compiler much of what follows.
template <bool parallel>
HomogeneousOf<Doubles> cast_on(const FaceLanes& faces, const FacePointOf<Doubles>& point) {
    const HomogeneousOf<Doubles> shadow = cast(point, faces.shear);
    return {shadow.x, shadow.y, parallel ? all(1.0) : shadow.w};
}

template <bool parallel>
[[gnu::always_inline]] inline void cast_edge(const FaceLanes& faces, const EdgeOverFaces& edge,
                                             Doubles numbers, std::uint32_t used,
                                             ProjectedEdges& out, std::size_t& count) {
    const auto& [from, to, weight] = edge;
    const FacePointOf<Doubles> cut =
        plane_crossing(either(from.height, to, from), either(from.height, from, to));
    const HomogeneousOf<Doubles> a = cast_on<parallel>(faces, either(from.height, from, cut));
    const HomogeneousOf<Doubles> b = cast_on<parallel>(faces, either(to.height, to, cut));
    const std::uint32_t lanes =
        used & positive(lesser(lesser(overlap(a, b), overlap(thick_line_through(a, b))),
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
    append(out.weight, faces.side * static_cast<double>(weight));
    append(out.face, numbers);
    count += wide::count(lanes);
}

template <bool parallel>
[[gnu::always_inline]] inline void add_shadows(const FaceGroup& group,
                                               const ProjectedEdges& shadows, std::size_t first,
                                               std::size_t count, GroupSegments& projected) {
    const auto end = [&](std::size_t i) {
        return HomogeneousOf<Doubles>{load(shadows.ends[i][0] + first),
                                      load(shadows.ends[i][1] + first),
                                      parallel ? all(1.0) : load(shadows.ends[i][2] + first)};
    };
    const auto face_of = [&](std::size_t lane) {
        return static_cast<std::uint32_t>(static_cast<int>(shadows.face[first + lane]));
    };
    HomogeneousOf<Doubles> a = end(0);
    HomogeneousOf<Doubles> b = end(1);
    const std::uint32_t used = wide::first_flags(2 * (count - first));

    // Few shadows pass near any place where an edge sample may be.
    const ThickLine<Doubles> thick = thick_line_through(a, b);
    Doubles nearest = all(-1.0);
    for (const double place : sample_places) {
        for (std::size_t sample = 0; sample < 3; ++sample) {
            const Point2 at = edge_sample_at(sample, place);
            nearest = greater(overlap(thick, all(at.x), all(at.y)), nearest);
        }
    }
    for (std::uint32_t near = used & positive(nearest); near != 0;) {
        const std::size_t i = wide::pop(near) / 2;
        const Homogeneous from{a.x[i], a.y[i], a.w[i]};
        const Homogeneous to{b.x[i], b.y[i], b.w[i]};
        for (std::uint32_t sample = 0; sample < 3; ++sample) {
            const Point2 at = edge_sample_at(sample, group.samples[sample][face_of(i)]);
            projected.spoiled[face_of(i)] |= spoils(from, to, at) ? 1U << sample : 0;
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
        projected.segments[face * projected.stride + projected.counts[face]++] = {
            {ends[0][i], ends[1][i]},
            {ends[2][i], ends[3][i]},
            static_cast<int>(shadows.weight[first + i])};
    }
}

template <bool parallel>
void project_under(const FaceGroup& group, const SilhouetteEdge* edges,
                   const std::uint32_t* numbers, std::size_t count, GroupSegments& projected) {
    constexpr std::size_t batch = ProjectedEdges::batch;
    for (std::size_t first = 0; first < group.faces; first += wide::double_width) {
        const FaceLanes faces = face_lanes_of(group, first);
        const std::uint32_t used = wide::first_flags(2 * (group.faces - first));
        // Most edges miss, and no predictor could tell which. So they are dropped without a branch.
        for (std::size_t start = 0; start < count; start += batch) {
            EdgeOverFaces near[batch];
            std::size_t kept = 0;
            for (std::size_t i = start; i < lesser(count, start + batch); ++i) {
                const SilhouetteEdge& edge = edges[numbers[i]];
                const FacePointOf<Doubles> a = locate(faces, edge.a, edge.offset);
                const FacePointOf<Doubles> b = locate(faces, edge.b, edge.offset);
                const Doubles over =
                    overlap(cast_on<parallel>(faces, a), cast_on<parallel>(faces, b));
                near[kept] = {a, b, edge.weight};
                kept += (positive(lesser(over, greater(a.height, b.height))) & used) != 0 ? 1 : 0;
            }
            ProjectedEdges shadows;
            std::size_t falling = 0;
            for (std::size_t i = 0; i < kept; ++i) {
                cast_edge<parallel>(faces, near[i], numbered_from(first), used, shadows, falling);
            }
            // Lanes past the last hold no number that would be slow to divide.
            for (std::size_t row = 0; row < 6; ++row) {
                store(shadows.ends[row / 3][row % 3] + falling, all(1.0));
            }
            for (std::size_t i = 0; i < falling; i += wide::double_width) {
                add_shadows<parallel>(group, shadows, i, falling, projected);
            }
        }
    }
}

void project(const FaceGroup& group, const SilhouetteEdge* edges, const std::uint32_t* numbers,
             std::size_t count, GroupSegments& projected) {
    (group.light[3] == 0.0 ? project_under<true> : project_under<false>)(group, edges, numbers,
                                                                         count, projected);
}

} // namespace

const AreaKernels SHADOWVOL_KERNELS(area_kernels){cull, pick, project, count_at_samples, trace};

} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
