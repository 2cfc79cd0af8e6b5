#include "points/beam.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::points {
namespace {

using namespace wide;

constexpr std::uint32_t all_lanes = (1U << width) - 1;

Floats dot(const float* row, const Floats (&vector)[3]) {
    return vector[0] * row[0] + vector[1] * row[1] + vector[2] * row[2];
}

std::uint32_t lanes_of(std::uint64_t set, std::size_t first) {
    return static_cast<std::uint32_t>(set >> first) & all_lanes;
}

[[gnu::flatten]] void classify(const PlaneBlock* planes, std::size_t blocks, const DiscLight& given,
                               std::uint8_t* out) {
    using Bytes = std::uint8_t __attribute__((vector_size(width)));
    const DiscLight light = given;
    for (std::size_t i = 0; i < blocks * lanes; i += width) {
        const auto row = [&](int r) { return load(planes[i / lanes].row[r] + i % lanes); };
        const Floats normal[3] = {row(0), row(1), row(2)};
        Floats centre = row(3) * light.centre[3];
        Floats size = abs(centre);
        Floats rim{};
        for (int axis = 0; axis < 3; ++axis) {
            const Floats term = normal[axis] * light.centre[axis];
            centre += term;
            size += abs(term);
            const Floats across = dot(light.rim[axis], normal);
            rim += across * across;
        }
        const Floats clear = max(abs(centre) - 0x1p-17F * size, Floats{});
        const Ints side = centre > 0.0F ? all(toward) : all(away);
        const Bytes facing =
            __builtin_convertvector(clear * clear > rim ? side : all(unsure), Bytes);
        __builtin_memcpy(out + i, &facing, width);
    }
}

[[gnu::flatten]] void place(const BatchPoints& points, std::uint64_t active,
                            const float (&map)[4][4], BatchPoints& out, float (&box)[2][3]) {
    const Floats most = all(__builtin_inff());
    Floats low[3] = {most, most, most};
    Floats high[3] = {-most, -most, -most};
    for (std::size_t i = 0; i < batch_size; i += width) {
        const Ints used = mask_of(lanes_of(active, i));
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

template <bool parallel>
std::uint32_t meets(const Beam& beam, const BoxNode& node) {
    std::uint32_t found = 0;
    for (std::size_t lane = 0; lane < lanes; lane += width) {
        Floats centre[3];
        enter<parallel>(beam, node.centre, lane, centre);
        const Floats given[3] = {load(node.half[0] + lane), load(node.half[1] + lane),
                                 load(node.half[2] + lane)};
        Floats half[3];
        for (int axis = 0; axis < 3; ++axis) {
            const float* row = beam.axes[axis];
            const float size[3] = {__builtin_fabsf(row[0]), __builtin_fabsf(row[1]),
                                   __builtin_fabsf(row[2])};
            half[axis] = (parallel ? given[axis] : dot(size, given)) + (beam.half[axis] + beam.pad);
        }
        const Floats top = centre[2] + half[2];
        const Floats outside = max(abs(centre[0]) - half[0], abs(centre[1]) - half[1]);
        Ints hit = (top >= 0.0F) & (outside <= top * beam.spread);
        if (!parallel) {
            hit &= centre[2] - half[2] <= beam.length;
        }
        found |= bits(hit) << lane;
    }
    return found;
}

template <bool parallel>
std::size_t walk_in(const BoxLevels& tree, const Beam& beam, std::uint32_t* out) {
    std::size_t found = 0;
    std::uint32_t pending[max_box_levels];
    std::uint32_t level = 0;
    std::uint32_t node = 0;
    pending[0] = meets<parallel>(beam, tree.level[0][0]);
    while (pending[level] != 0 || level > 0) {
        if (pending[level] == 0) {
            --level;
            node /= lanes;
            continue;
        }
        const std::uint32_t child = node * lanes + pop(pending[level]);
        if (level + 1 == tree.levels) {
            out[found++] = child;
        } else {
            node = child;
            ++level;
            pending[level] = meets<parallel>(beam, tree.level[level][node]);
        }
    }
    return found;
}

[[gnu::flatten]] std::size_t walk(const BoxLevels& tree, const Beam& beam, std::uint32_t* out) {
    if (tree.levels == 0) {
        return 0;
    }
    return beam.parallel ? walk_in<true>(tree, beam, out) : walk_in<false>(tree, beam, out);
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

/// The points through whose own cones an edge, from `a` along `step`, may pass.
template <bool parallel>
std::uint64_t shaded_by(const Beam& beam, const BeamPoints& points, const float (&a)[3],
                        const float (&step)[3]) {
    const float rise = (step[2] > 0.0F ? step[2] : 0.0F) + beam.pad;
    std::uint64_t found = 0;
    for (std::size_t i = 0; i < batch_size && (points.active >> i) != 0; i += width) {
        Floats x = a[0] - load(points.points->position[0] + i);
        Floats y = a[1] - load(points.points->position[1] + i);
        const Floats z = a[2] - load(points.points->position[2] + i);
        Floats dx = all(step[0]);
        Floats dy = all(step[1]);
        if (!parallel) {
            const Floats slope_x = load(points.slopes->position[0] + i);
            const Floats slope_y = load(points.slopes->position[1] + i);
            x -= slope_x * z;
            y -= slope_y * z;
            dx -= slope_x * step[2];
            dy -= slope_y * step[2];
        }
        const Floats top = z + rise;
        const Floats reach = top * beam.spread + beam.pad;
        const Floats outside = max(abs(x + 0.5F * dx) - 0.5F * abs(dx), //
                                   abs(y + 0.5F * dy) - 0.5F * abs(dy));
        // This is never less than the edge's length, and at most a twelfth more.
        const Floats length = max(abs(dx), abs(dy)) + 0.415F * min(abs(dx), abs(dy));
        const Ints hit =
            (top >= 0.0F) & (outside <= reach) & (abs(x * dy - y * dx) <= reach * length);
        found |= std::uint64_t{bits(hit)} << i;
    }
    return found & points.active;
}

template <bool parallel>
void gather_block(const Run& run, std::uint32_t number, const EdgeBlock& block, const Beam& beam,
                  const BeamPoints& points, CandidateList& list) {
    for (std::size_t first = 0; first < lanes; first += width) {
        Floats ends[2][3];
        enter<parallel>(beam, block.end[0], first, ends[0]);
        enter<parallel>(beam, block.end[1], first, ends[1]);
        std::uint32_t found = crossing(beam, ends[0], ends[1]);
        if (found == 0) {
            continue;
        }
        float starts[3][width];
        float steps[3][width];
        for (int axis = 0; axis < 3; ++axis) {
            store(starts[axis], ends[0][axis] + points.centre[axis]);
            store(steps[axis], ends[1][axis] - ends[0][axis]);
        }
        while (found != 0) {
            const std::uint32_t i = pop(found);
            const std::uint64_t shaded =
                shaded_by<parallel>(beam, points, {starts[0][i], starts[1][i], starts[2][i]},
                                    {steps[0][i], steps[1][i], steps[2][i]});
            const std::size_t lane = first + i;
            Candidate& candidate = list.candidates[list.count];
            for (int axis = 0; axis < 3; ++axis) {
                candidate.end[0][axis] = block.end[0][axis][lane];
                candidate.end[1][axis] = block.end[1][axis][lane];
            }
            candidate.layers = block.layers[lane];
            candidate.run = number;
            candidate.faces = block.faces[lane] == 0 ? nullptr : run.faces + block.faces[lane] - 1;
            list.points[0][list.count] = static_cast<std::int32_t>(shaded);
            list.points[1][list.count] = static_cast<std::int32_t>(shaded >> 32U);
            list.count += shaded != 0 ? 1 : 0;
            list.shaded |= shaded;
        }
    }
}

[[gnu::flatten]] void gather(const Run& run, std::uint32_t number, const std::uint32_t* blocks,
                             std::size_t count, const Beam& given, const BeamPoints& given_points,
                             CandidateList& list) {
    const Beam beam = given;
    const BeamPoints points = given_points;
    for (std::size_t i = 0; i < count; ++i) {
        if (beam.parallel) {
            gather_block<true>(run, number, run.blocks[blocks[i]], beam, points, list);
        } else {
            gather_block<false>(run, number, run.blocks[blocks[i]], beam, points, list);
        }
    }
    store(list.points[0] + list.count, Ints{});
    store(list.points[1] + list.count, Ints{});
}

/// How many more layers lie to the left of an edge than to its right, as seen from `eye`.
float layers_from(const Candidate& candidate, const float (&eye)[3]) {
    float layers = candidate.layers;
    for (int face = 0; face < 2 && candidate.faces != nullptr; ++face) {
        const float* normal = candidate.faces->normal[face];
        const float* corner = candidate.faces->corner[face];
        const float side = normal[0] * (corner[0] - eye[0]) + normal[1] * (corner[1] - eye[1]) +
                           normal[2] * (corner[2] - eye[2]);
        layers += static_cast<float>(static_cast<int>(side > 0.0F) - static_cast<int>(side < 0.0F));
    }
    return layers;
}

[[gnu::flatten]] void collect(const CandidateList& list, const Run* runs, std::uint32_t number,
                              const float* position, const float* up, SeenEdges& out) {
    const auto bit = static_cast<std::int32_t>(1U << (number % 32));
    const std::size_t stride = out.stride;
    std::size_t count = out.count;
    std::uint32_t run = ~0U;
    float eye[3] = {};
    for (std::size_t first = 0; first < list.count; first += 64) {
        std::uint64_t found = 0;
        for (std::size_t i = 0; i < 64 && first + i < list.count; i += width) {
            found |= std::uint64_t{bits((load(list.points[number / 32] + first + i) & bit) != 0)}
                     << i;
        }
        for (; found != 0; found &= found - 1) {
            const Candidate& candidate = list.candidates[first + __builtin_ctzll(found)];
            if (candidate.run != run) {
                run = candidate.run;
                for (int axis = 0; axis < 3; ++axis) {
                    eye[axis] = position[axis] + up[axis] * runs[run].lift + runs[run].offset[axis];
                }
            }
            const float layers = layers_from(candidate, eye);
            const std::size_t start = layers < 0.0F ? 1 : 0;
            float* column = out.rows + count;
            for (std::size_t axis = 0; axis < 3; ++axis) {
                column[axis * stride] = candidate.end[start][axis] - eye[axis];
                column[(3 + axis) * stride] = candidate.end[1 - start][axis] - eye[axis];
            }
            column[6 * stride] = __builtin_fabsf(layers);
            count += layers != 0.0F ? 1 : 0;
        }
    }
    out.count = count;
}

} // namespace

const BeamKernels SHADOWVOL_KERNELS(beam_kernels){classify, place, walk, gather, collect};

} // namespace shadowvol::detail::points
// NOLINTEND(modernize-avoid-c-arrays)
