#include "bvh/traversal.hpp"
#include "penumbra/beam.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::penumbra {
namespace {

using namespace wide;

/// How far a box of these half sizes reaches along a row.
Floats absolute_dot(const float* row, const Floats (&half)[3]) {
    const float size[3] = {__builtin_fabsf(row[0]), __builtin_fabsf(row[1]),
                           __builtin_fabsf(row[2])};
    return dot(size, half);
}

[[gnu::flatten]] void place(const BatchPoints& points, std::uint64_t active,
                            const float (&map)[4][4], BatchPoints& out, float (&box)[2][3]) {
    const Floats most = all(__builtin_inff());
    Floats low[3] = {most, most, most};
    Floats high[3] = {-most, -most, -most};
    for (std::size_t i = 0; i < batch_size; i += width) {
        const Ints used = mask_of(flags_from(active, i));
        const Floats point[3] = {load(points.position[0] + i), load(points.position[1] + i),
                                 load(points.position[2] + i)};
        const Floats scale = 1.0F / (dot(map[3], point) + map[3][3]);
        for (int axis = 0; axis < 3; ++axis) {
            const Floats value = (dot(map[axis], point) + map[axis][3]) * scale;
            store(out.position[axis] + i, value);
            low[axis] = used ? min(value, low[axis]) : low[axis];
            high[axis] = used ? max(value, high[axis]) : high[axis];
        }
    }
    for (int axis = 0; axis < 3; ++axis) {
        box[0][axis] = lowest(low[axis]);
        box[1][axis] = highest(high[axis]);
    }
}

/// Takes a register of positions into a beam's space.
template <bool parallel>
void enter(const Beam& beam, const float (&rows)[3][lanes], std::size_t lane, Floats (&out)[3]) {
    Floats from[3];
    for (int axis = 0; axis < 3; ++axis) {
        from[axis] = load(rows[axis] + lane) - beam.origin[axis];
    }
    for (int axis = 0; axis < 3; ++axis) {
        out[axis] = parallel ? from[axis] : dot(beam.axes[axis], from);
    }
}

/// Whether boxes may meet a beam. Their centres are in its space, and their sizes on the light's
/// axes.
template <bool parallel>
Ints meets(const Beam& beam, const Floats (&centre)[3], const Floats (&sizes)[3]) {
    Floats half[3];
    for (int axis = 0; axis < 3; ++axis) {
        half[axis] = (parallel ? sizes[axis] : absolute_dot(beam.axes[axis], sizes)) +
                     (beam.half[axis] + beam.pad);
    }
    const Floats top = centre[2] + half[2];
    const Floats outside = max(abs(centre[0]) - half[0], abs(centre[1]) - half[1]);
    const Ints hit = (top >= 0.0F) & (outside <= top * beam.spread);
    return parallel ? hit : hit & (centre[2] - half[2] <= beam.length);
}

template <bool parallel>
std::uint32_t meets(const Beam& beam, const BvhNode& node) {
    std::uint32_t found = 0;
    for (std::size_t lane = 0; lane < lanes; lane += width) {
        Floats centre[3];
        enter<parallel>(beam, node.centre, lane, centre);
        const Floats sizes[3] = {load(node.half[0] + lane), load(node.half[1] + lane),
                                 load(node.half[2] + lane)};
        found |= bits(meets<parallel>(beam, centre, sizes)) << lane;
    }
    return found;
}

[[gnu::flatten]] bool meets_box(const Beam& beam, const float* half) {
    const Floats from[3] = {all(-beam.origin[0]), all(-beam.origin[1]), all(-beam.origin[2])};
    const Floats sizes[3] = {all(half[0]), all(half[1]), all(half[2])};
    if (beam.parallel) {
        return meets<true>(beam, from, sizes)[0] != 0;
    }
    return meets<false>(beam,
                        {dot(beam.axes[0], from), dot(beam.axes[1], from), dot(beam.axes[2], from)},
                        sizes)[0] != 0;
}

[[gnu::flatten]] std::size_t walk(const BvhView& tree, const Beam& beam, std::uint32_t* out) {
    std::size_t found = 0;
    traverse(
        tree,
        [&](const BvhNode& node) {
            return beam.parallel ? meets<true>(beam, node) : meets<false>(beam, node);
        },
        [&](std::uint32_t item) {
            out[found++] = item;
            return false;
        });
    return found;
}

/// Which edges, in a beam's space, may pass through it.
std::uint32_t crossing(const Beam& beam, const Floats (&a)[3], const Floats (&b)[3]) {
    const Floats top = max(a[2], b[2]) + (beam.half[2] + beam.pad);
    const Floats reach_x = top * beam.spread + (beam.half[0] + beam.pad);
    const Floats reach_y = top * beam.spread + (beam.half[1] + beam.pad);
    const Floats dx = b[0] - a[0];
    const Floats dy = b[1] - a[1];
    return bits((top >= 0.0F) & (max(min(a[0], b[0]), -max(a[0], b[0])) <= reach_x) &
                (max(min(a[1], b[1]), -max(a[1], b[1])) <= reach_y) &
                (abs(a[0] * dy - a[1] * dx) <= abs(dx) * reach_y + abs(dy) * reach_x));
}

template <bool parallel>
bool any_crossing(const BvhView& tree, const EdgeBlock* blocks, const Beam& beam) {
    return traverse(
        tree, [&](const BvhNode& node) { return meets<parallel>(beam, node); },
        [&](std::uint32_t block) {
            std::uint32_t found = 0;
            for (std::size_t first = 0; first < lanes; first += width) {
                Floats ends[2][3];
                enter<parallel>(beam, blocks[block].end[0], first, ends[0]);
                enter<parallel>(beam, blocks[block].end[1], first, ends[1]);
                found |= crossing(beam, ends[0], ends[1]);
            }
            return found != 0;
        });
}

[[gnu::flatten]] bool crossed(const BvhView& tree, const EdgeBlock* blocks, const Beam& beam) {
    return beam.parallel ? any_crossing<true>(tree, blocks, beam)
                         : any_crossing<false>(tree, blocks, beam);
}

/// Points in a beam's space. Either these or the edges that they meet are the same in every lane.
struct PointLanes {
    Floats at[3];
    Floats slope[2];
};

struct EdgeLanes {
    Floats middle[3];
    Floats half[3]; ///< From the middle to the end.
};

/// read(row) makes a register from a row of numbers, one for each point.
template <bool parallel, class Read>
PointLanes read_points(const BeamPoints& points, const Read& read) {
    const auto& at = points.points->position;
    PointLanes lanes{{read(at[0]), read(at[1]), read(at[2])}, {}};
    if (!parallel) {
        lanes.slope[0] = read(points.slopes->position[0]);
        lanes.slope[1] = read(points.slopes->position[1]);
    }
    return lanes;
}

/// Whether an edge may pass through a point's own cone. If `is_box`, it stands for its whole box.
template <bool parallel, bool is_box = false>
Ints may_shade(const Beam& beam, const EdgeLanes& edge, const PointLanes& point) {
    Floats x = edge.middle[0] - point.at[0];
    Floats y = edge.middle[1] - point.at[1];
    Floats dx = edge.half[0];
    Floats dy = edge.half[1];
    if (!parallel) {
        const Floats z = edge.middle[2] - point.at[2];
        x -= point.slope[0] * z;
        y -= point.slope[1] * z;
        dx -= (is_box ? -abs(point.slope[0]) : point.slope[0]) * edge.half[2];
        dy -= (is_box ? -abs(point.slope[1]) : point.slope[1]) * edge.half[2];
    }
    const Floats top = (edge.middle[2] + abs(edge.half[2]) + beam.pad) - point.at[2];
    const Floats reach = top * beam.spread + beam.pad;
    const Ints near = (top >= 0.0F) & (max(abs(x) - abs(dx), abs(y) - abs(dy)) <= reach);
    // This is never less than the half's length, and at most a twelfth more.
    const Floats length = max(abs(dx), abs(dy)) + 0.415F * min(abs(dx), abs(dy));
    return is_box ? near : near & (abs(x * dy - y * dx) <= reach * length);
}

/// The active points that one edge, or box, may shade.
template <bool parallel, bool is_box = false>
std::uint64_t shaded_by(const Beam& beam, const BeamPoints& points, const EdgeLanes& edge) {
    std::uint64_t found = 0;
    for (std::size_t i = 0; i < batch_size && (points.active >> i) != 0; i += width) {
        const PointLanes point =
            read_points<parallel>(points, [&](const float* row) { return load(row + i); });
        found |= std::uint64_t{bits(may_shade<parallel, is_box>(beam, edge, point))} << i;
    }
    return found & points.active;
}

/// The active points that anything in a block may shade from a ball.
std::uint64_t under_block(const CasterEdges& run, std::uint32_t block, const Beam& beam,
                          const BeamPoints& points) {
    const BvhNode& node = run.boxes[block / lanes];
    Floats centre[3];
    Floats half[3];
    for (int axis = 0; axis < 3; ++axis) {
        centre[axis] = all(node.centre[axis][block % lanes] - beam.origin[axis]);
        half[axis] = all(node.half[axis][block % lanes]);
    }
    EdgeLanes box;
    for (int axis = 0; axis < 3; ++axis) {
        box.middle[axis] = dot(beam.axes[axis], centre) + points.centre[axis];
        box.half[axis] = absolute_dot(beam.axes[axis], half);
    }
    return shaded_by<false, true>(beam, points, box);
}

/// For each of a register of edges, the low and the high half of the set of points it may shade.
struct Shaded {
    std::int32_t half[2][width];
};

template <bool parallel>
Shaded edge_by_edge(const Beam& beam, const BeamPoints& points, const EdgeLanes& edges,
                    std::uint32_t wanted) {
    Shaded shaded{};
    while (wanted != 0) {
        const std::uint32_t i = pop(wanted);
        EdgeLanes edge;
        for (int axis = 0; axis < 3; ++axis) {
            edge.middle[axis] = all(edges.middle[axis][i]);
            edge.half[axis] = all(edges.half[axis][i]);
        }
        const std::uint64_t found = shaded_by<parallel>(beam, points, edge);
        shaded.half[0][i] = static_cast<std::int32_t>(found);
        shaded.half[1][i] = static_cast<std::int32_t>(found >> 32U);
    }
    return shaded;
}

/// The same bits, sooner if there are many edges and few points.
template <bool parallel>
Shaded point_by_point(const Beam& beam, const BeamPoints& points, const EdgeLanes& edges) {
    Shaded shaded;
    for (std::size_t half = 0; half < 2; ++half) {
        Ints found{};
        for (auto left = static_cast<std::uint32_t>(points.active >> (32 * half)); left != 0;) {
            const auto bit = static_cast<std::int32_t>(left & (0U - left));
            const std::size_t i = 32 * half + pop(left);
            const PointLanes point =
                read_points<parallel>(points, [&](const float* row) { return all(row[i]); });
            found |= may_shade<parallel>(beam, edges, point) & bit;
        }
        store(shaded.half[half], found);
    }
    return shaded;
}

void add_candidate(const CasterEdges& run, const EdgeBlock& block, std::size_t lane,
                   const Shaded& shaded, CandidateList& list) {
    static constexpr FacePair sure{};
    const std::uint32_t pair = block.marks[lane] / mark_faces;
    const FacePair& faces = pair == 0 ? sure : run.faces[pair - 1];
    Candidates& out = list.blocks[list.count / lanes];
    const std::size_t place = list.count++ % lanes;
    if (place == 0) {
        __builtin_memset(out.points, 0, sizeof out.points);
    }
    for (std::size_t i = 0; i < 2; ++i) {
        for (int axis = 0; axis < 3; ++axis) {
            out.end[i][axis][place] = block.end[i][axis][lane];
            out.normal[i][axis][place] = faces.normal[i][axis];
            out.corner[i][axis][place] = faces.corner[i][axis];
            out.offset[axis][place] = run.offset[axis];
        }
        const std::int32_t set = out.points[i][place] = shaded.half[i][lane % width];
        list.shaded |= std::uint64_t{static_cast<std::uint32_t>(set)} << (32 * i);
    }
    out.layers[place] = static_cast<float>(block.marks[lane] % mark_faces) - mark_layers;
    out.ray_offset[place] = run.ray_offset;
    out.per_shift[place] = run.per_shift;
    out.run[place] = run.number;
    out.edge[place] = static_cast<std::uint32_t>((&block - run.blocks) * lanes + lane);
}

template <bool parallel>
void gather_block(const CasterEdges& run, const EdgeBlock& block, const Beam& beam,
                  const BeamPoints& points, CandidateList& list) {
    const auto point_count = static_cast<std::size_t>(__builtin_popcountll(points.active));
    for (std::size_t first = 0; first < lanes; first += width) {
        Floats ends[2][3];
        enter<parallel>(beam, block.end[0], first, ends[0]);
        enter<parallel>(beam, block.end[1], first, ends[1]);
        std::uint32_t found = crossing(beam, ends[0], ends[1]);
        if (found == 0) {
            continue;
        }
        const Ints marks = load(reinterpret_cast<const std::int32_t*>(block.marks) + first);
        for (std::uint32_t paired = found & bits((marks & -std::int32_t{mark_faces}) != 0);
             paired != 0;) {
            __builtin_prefetch(run.faces + (block.marks[first + pop(paired)] / mark_faces - 1));
        }
        EdgeLanes edges;
        for (int axis = 0; axis < 3; ++axis) {
            edges.half[axis] = 0.5F * (ends[1][axis] - ends[0][axis]);
            edges.middle[axis] = ends[0][axis] + edges.half[axis] + points.centre[axis];
        }
        const Shaded shaded = point_count < count(found) * (batch_size / width + 4)
                                  ? point_by_point<parallel>(beam, points, edges)
                                  : edge_by_edge<parallel>(beam, points, edges, found);
        found &= bits((load(shaded.half[0]) | load(shaded.half[1])) != 0);
        while (found != 0) {
            add_candidate(run, block, first + pop(found), shaded, list);
        }
    }
}

/// Under a directional light, each point's cone is taken down to z = 0 once. A box then needs only
/// comparisons.
class ParallelCones {
public:
    ParallelCones(const Beam& beam, const BeamPoints& points) : beam_(beam), points_(points) {
        const auto& at = points.points->position;
        for (std::size_t i = 0; i < registers; ++i) {
            z_[i] = load(at[2] + i * width);
            for (int axis = 0; axis < 2; ++axis) {
                low_[axis][i] = load(at[axis] + i * width) + z_[i] * beam.spread;
                high_[axis][i] = load(at[axis] + i * width) - z_[i] * beam.spread;
            }
        }
    }

    /// As under_block(). Blocks come in order, so a node's boxes are widened all at once.
    [[nodiscard]] std::uint64_t under(const CasterEdges& run, std::uint32_t block) {
        if (const BvhNode* node = run.boxes + block / lanes; node != node_) {
            widen(*node);
        }
        const auto bound = [&](std::size_t row) { return bounds_[row][block % lanes]; };
        std::uint64_t found = 0;
        for (std::size_t i = 0; i < registers; ++i) {
            const Floats across = max(max(low_[0][i] - bound(0), bound(1) - high_[0][i]),
                                      max(low_[1][i] - bound(2), bound(3) - high_[1][i]));
            found |= std::uint64_t{at_most(max(across, z_[i] - bound(4)), Floats{})} << (i * width);
        }
        return found & points_.active;
    }

private:
    static constexpr std::size_t registers = batch_size / width;

    void widen(const BvhNode& node) {
        node_ = &node;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            const auto middle = [&](std::size_t axis) {
                return load(node.centre[axis] + lane) - beam_.origin[axis] + points_.centre[axis];
            };
            const Floats top = middle(2) + load(node.half[2] + lane) + beam_.pad;
            const Floats reach = top * beam_.spread + beam_.pad;
            for (std::size_t axis = 0; axis < 2; ++axis) {
                const Floats half = load(node.half[axis] + lane) + reach;
                store(bounds_[2 * axis] + lane, middle(axis) + half);
                store(bounds_[2 * axis + 1] + lane, middle(axis) - half);
            }
            store(bounds_[4] + lane, top);
        }
    }

    Floats z_[registers];
    Floats low_[2][registers];
    Floats high_[2][registers];
    /// Of `node_`: high and low x, the same for y, and high z.
    alignas(64) float bounds_[5][lanes];
    const BvhNode* node_ = nullptr;
    const Beam& beam_;
    const BeamPoints& points_;
};

template <bool parallel, class Under>
void gather_blocks(const CasterEdges& run, const std::uint32_t* blocks, std::size_t count,
                   const Beam& beam, const BeamPoints& points, const Under& points_under,
                   CandidateList& list) {
    // Far from the eye, most blocks pass between the points. They are dropped without a branch.
    constexpr std::size_t round = 32;
    for (std::size_t first = 0; first < count; first += round) {
        std::uint64_t under[round];
        std::uint32_t kept = 0;
        for (std::size_t i = 0; i < round && first + i < count; ++i) {
            under[i] = points_under(blocks[first + i]);
            kept |= static_cast<std::uint32_t>(under[i] != 0) << i;
        }
        for (std::uint32_t left = kept; left != 0;) {
            const EdgeBlock& block = run.blocks[blocks[first + pop(left)]];
            for (std::size_t row = 0; row < 6; ++row) {
                __builtin_prefetch(block.end[row / 3][row % 3]);
            }
            __builtin_prefetch(block.marks);
        }
        for (BeamPoints some = points; kept != 0;) {
            const std::uint32_t i = pop(kept);
            some.active = under[i];
            gather_block<parallel>(run, run.blocks[blocks[first + i]], beam, some, list);
        }
    }
}

[[gnu::flatten]] void gather(const CasterEdges& run, const std::uint32_t* blocks, std::size_t count,
                             const Beam& given, const BeamPoints& points, CandidateList& list) {
    const Beam beam = given;
    if (beam.parallel && (points.active == 1 || count <= 2)) { // Cones would spare too little.
        for (std::size_t i = 0; i < count; ++i) {
            gather_block<true>(run, run.blocks[blocks[i]], beam, points, list);
        }
    } else if (beam.parallel) {
        ParallelCones cones(beam, points);
        gather_blocks<true>(
            run, blocks, count, beam, points,
            [&](std::uint32_t block) { return cones.under(run, block); }, list);
    } else {
        gather_blocks<false>(
            run, blocks, count, beam, points,
            [&](std::uint32_t block) { return under_block(run, block, beam, points); }, list);
    }
}

/// How many more layers lie to the left of each edge than to its right, as seen from `eye`.
Floats layers_from(const Candidates& edges, std::size_t lane, const Floats (&eye)[3]) {
    Floats layers = load(edges.layers + lane);
    for (int face = 0; face < 2; ++face) {
        const auto term = [&](int axis) {
            return load(edges.normal[face][axis] + lane) *
                   (load(edges.corner[face][axis] + lane) - eye[axis]);
        };
        const Floats side = term(0) + term(1) + term(2);
        layers += to_floats((side < 0.0F) - (side > 0.0F));
    }
    return layers;
}

/// The squared distance to the edges from `a` to `b`, once they are scaled.
Floats squared_distance(const Floats (&a)[3], const Floats (&b)[3], Floats scale) {
    Floats from[3];
    Floats along[3];
    for (int axis = 0; axis < 3; ++axis) {
        from[axis] = a[axis] * scale;
        along[axis] = (b[axis] - a[axis]) * scale;
    }
    const auto product = [](const auto& u, const auto& v) {
        return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
    };
    // In this order, they make zero of a NaN.
    const Floats part =
        min(max(-product(from, along) / product(along, along), Floats{}), all(1.0F));
    for (int axis = 0; axis < 3; ++axis) {
        from[axis] += part * along[axis];
    }
    return product(from, from);
}

[[gnu::flatten]] float collect(const CandidateList& list, std::uint32_t number,
                               const float* position, const float* up, SeenEdges& out) {
    const auto bit = static_cast<std::int32_t>(1U << (number % 32));
    const std::size_t stride = out.stride;
    float* column = out.rows + out.count;
    Floats nearest = all(__builtin_inff());
    for (std::size_t first = 0; first < list.count; first += width) {
        const Candidates& edges = list.blocks[first / lanes];
        const std::size_t lane = first % lanes;
        const Ints wanted = (load(edges.points[number / 32] + lane) & bit) != 0;
        std::uint32_t keep = bits(wanted);
        if (keep == 0) {
            continue;
        }
        Floats eye[3];
        Floats a[3];
        Floats b[3];
        for (int axis = 0; axis < 3; ++axis) {
            eye[axis] = position[axis] + up[axis] * load(edges.ray_offset + lane) +
                        load(edges.offset[axis] + lane);
            a[axis] = load(edges.end[0][axis] + lane) - eye[axis];
            b[axis] = load(edges.end[1][axis] + lane) - eye[axis];
        }
        nearest =
            wanted ? min(squared_distance(a, b, load(edges.per_shift + lane)), nearest) : nearest;
        const Floats layers = layers_from(edges, lane, eye);
        keep &= bits(layers != 0.0F);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            store(column + axis * stride, packed(keep, layers < 0.0F ? b[axis] : a[axis]));
            store(column + (3 + axis) * stride, packed(keep, layers < 0.0F ? a[axis] : b[axis]));
        }
        store(column + 6 * stride, packed(keep, abs(layers)));
        column += count(keep);
    }
    out.count = static_cast<std::size_t>(column - out.rows);
    return lowest(nearest);
}

} // namespace

const BeamKernels SHADOWVOL_KERNELS(beam_kernels){place, meets_box, walk, crossed, gather, collect};

} // namespace shadowvol::detail::penumbra
// NOLINTEND(modernize-avoid-c-arrays)
