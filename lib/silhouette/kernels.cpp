// Compiled once per instruction set, each time with Eigen's namespace renamed. It uses no standard
// container: the linker could keep a wide copy of any template shared with the other objects.

#include "silhouette/kernels.hpp"

#include "simd/wide.hpp"

#include <Eigen/Core>

#include <cfloat>

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace {

using wide::Float4;
using wide::Ints;
using wide::width;

/// Sixteen words in registers. Its parts have names, since GCC would keep an array in memory. A
/// wide register needs only some.
struct Words {
    template <class Compute>
    static Words of(const Compute& compute) {
        const auto part = [&](std::size_t lane) { return lane < lanes ? compute(lane) : Ints{}; };
        return {part(0), part(width), part(2 * width), part(3 * width)};
    }

    Ints operator[](std::size_t lane) const {
        return lane < width ? first : lane < 2 * width ? second : lane < 3 * width ? third : fourth;
    }
    Words operator^(const Words& other) const {
        return {first ^ other.first, second ^ other.second, third ^ other.third,
                fourth ^ other.fourth};
    }
    [[nodiscard]] std::uint32_t bits() const {
        std::uint32_t result = 0;
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            result |= wide::bits((*this)[lane]) << lane;
        }
        return result;
    }

    Ints first, second, third, fourth;
};

/// A comparison of sixteen lanes. It is kept as words, because most are added to other lanes.
using Mask = Words;

using Lanes = Eigen::Array<float, lanes, 1>;
using Row = Eigen::Map<const Lanes, Eigen::Aligned64>;

/// Greater than this means at least zero.
constexpr float just_below_zero = -FLT_TRUE_MIN;

constexpr std::ptrdiff_t prefetch_distance = 4;

constexpr std::uint32_t lane_order[lanes] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

constexpr std::uint32_t no_words[lanes] = {};

static_assert(side_triangle_shift == 3);
constexpr std::uint32_t lane_sides[lanes] = {0,  8,  16, 24, 32, 40,  48,  56,
                                             64, 72, 80, 88, 96, 104, 112, 120};

/// words[i] + offset, plus one where `odd` is set, for the register from `lane` on.
Ints words_from(const std::uint32_t* words, std::size_t lane, std::uint32_t offset,
                const Mask& odd) {
    return wide::load(words + lane) + static_cast<std::int32_t>(offset) - odd[lane];
}

/// Writes sixteen such sums.
void store_words(std::uint32_t* out, const std::uint32_t* words, std::uint32_t offset,
                 const Mask& odd) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes; lane += width) {
        wide::store(out + lane, words_from(words, lane, offset, odd));
    }
}

/// Writes the words of one register that are in `keep`, and returns their end.
std::uint32_t* append(std::uint32_t* out, Ints keep, Ints words) {
    const std::uint32_t kept = wide::bits(keep);
    if constexpr (width > 4) {
        wide::store(out, wide::packed(kept, words));
        return out + wide::count(kept);
    } else { // SSE2 can neither pack a register nor count bits, so each half is written alone.
        static constexpr std::uint8_t counts[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
        using Pairs = std::uint64_t __attribute__((vector_size(sizeof(Ints))));
        const Ints seconds{words[1], words[1], words[3], words[3]};
        const auto pairs = __builtin_bit_cast(Pairs, (words & keep) | (seconds & ~keep));
        const std::uint64_t low = pairs[0];
        const std::uint64_t high = pairs[1];
        __builtin_memcpy(out, &low, sizeof low);
        __builtin_memcpy(out + counts[kept & 3U], &high, sizeof high);
        return out + counts[kept];
    }
}

/// Writes only those of sixteen sums that are in `keep`, and returns their end.
std::uint32_t* append(std::uint32_t* out, const Mask& keep, const std::uint32_t* words,
                      std::uint32_t offset, const Mask& odd) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes; lane += width) {
        out = append(out, keep[lane], words_from(words, lane, offset, odd));
    }
    return out;
}

/// The facing bits of the sixteen triangles numbers[i] >> shift. words_at(lane) gives the facing
/// word of each in a register.
template <class WordsAt>
Mask facing_bits_of(const std::uint32_t* numbers, int shift, const WordsAt& words_at) {
    return Mask::of([&](std::size_t lane) {
        const Ints to_sign = ~(wide::load(numbers + lane) >> shift) & 31;
        return (words_at(lane) << to_sign) >> 31;
    });
}

Mask lit_triangles(const std::uint32_t* facing, const std::uint32_t* numbers, int shift) {
    return facing_bits_of(numbers, shift, [&](std::size_t lane) {
        return wide::gather(facing, numbers + lane, shift + 5);
    });
}

/// Sixteen ascending sides nearly always lie on 32 triangles in a row, and then need no gather.
Mask lit_sides(const std::uint32_t* facing, const std::uint32_t* sides) {
    const std::uint32_t first = sides[0] >> side_triangle_shift;
    const std::uint32_t last = sides[lanes - 1] >> side_triangle_shift;
    if (last - first >= 32) {
        return lit_triangles(facing, sides, side_triangle_shift);
    }
    const std::uint32_t from_first = ~0U << (first % 32);
    const auto window = static_cast<std::int32_t>((facing[first / 32] & from_first) |
                                                  (facing[last / 32] & ~from_first));
    return facing_bits_of(sides, side_triangle_shift,
                          [&](std::size_t) { return wide::all(window); });
}

/// `dw` is the offsets times the light's w.
Mask dot_above(const float* a, const float* b, const float* c, const Lanes& dw,
               const KernelLight& light, float floor) {
    const Lanes dot = (Row(a) * light.x + Row(b) * light.y) + (Row(c) * light.z + dw);
    return Mask::of(
        [&](std::size_t lane) -> Ints { return wide::load(dot.data() + lane) > floor; });
}

Mask lit(const PlaneBlock& block, const KernelLight& light) {
    return dot_above(block.row[0], block.row[1], block.row[2], Row(block.row[3]) * light.w, light,
                     0.0F);
}

/// Tests the first or the second planes of a leaf. `dw` is for a positive offset.
Mask lit(const Leaf& leaf, int which, float dw, const KernelLight& light, float floor) {
    const std::uint32_t to_top = 31 - (which == 0 ? first_sign_bit : second_sign_bit);
    Lanes signed_dw;

#pragma GCC unroll 4
    for (int i = 0; i < int{lanes}; ++i) {
        signed_dw[i] = __builtin_bit_cast(float, __builtin_bit_cast(std::uint32_t, dw) ^
                                                     (leaf.side[i] << to_top & 1U << 31U));
    }
    const auto& normal = leaf.normal[which];
    return dot_above(normal[0], normal[1], normal[2], signed_dw, light, floor);
}

/// Which side of the light's hyperplane each box of a node lies on.
struct BoxSides {
    BoxSides(const Node& node, const KernelLight& light) {
        const int x = light.x < 0.0F ? 1 : 0;
        const int y = light.y < 0.0F ? 1 : 0;
        const int z = light.z < 0.0F ? 1 : 0;
        const PlaneBlock* box = node.bound;
        all_lit = dot_above(box[x].row[0], box[y].row[1], box[z].row[2],
                            Row(box[0].row[3]) * light.w, light, 0.0F);
        both = all_lit ^ (dot_above(box[1 - x].row[0], box[1 - y].row[1], box[1 - z].row[2],
                                    Row(box[1].row[3]) * light.w, light, just_below_zero));
    }

    Mask all_lit;
    Mask both;
};

std::uint32_t facing_word(const PlaneBlock* planes, std::size_t word, const KernelLight& light) {
    return lit(planes[2 * word], light).bits() | lit(planes[2 * word + 1], light).bits() << lanes;
}

[[gnu::flatten]] void facing(const PlaneBlock* planes, std::size_t words, const KernelLight& given,
                             std::uint32_t* out) {
    const KernelLight light = given;
    for (std::size_t i = 0; i < words; ++i) {
        out[i] = facing_word(planes, i, light);
    }
}

[[gnu::flatten]] void boxed_facing(const Node* boxes, const PlaneBlock* planes, std::size_t words,
                                   const KernelLight& given, std::uint32_t* out) {
    const KernelLight light = given;
    constexpr std::uint32_t stride = 512;
    std::uint32_t mixed[stride + side_slack];
    std::uint32_t dark[stride];
    for (std::uint32_t first = 0; first < words; first += stride) {
        const std::size_t count = words - first < stride ? words - first : stride;
        std::uint32_t* end = mixed;
        for (std::uint32_t i = 0; i < count; i += lanes) {
            const BoxSides sides(boxes[(first + i) / lanes], light);
            // Adding the flag wraps it to zero.
            store_words(dark + i, no_words, ~0U, sides.all_lit);
            end = append(end, sides.both, lane_order, first + i, Mask{});
        }
        for (std::size_t i = 0; i < count; ++i) {
            out[first + i] = ~dark[i];
        }
        for (const std::uint32_t* word = mixed; word != end; ++word) {
            out[*word] = facing_word(planes, *word, light);
        }
    }
}

[[gnu::flatten]] std::uint32_t* borders(const PlaneBlock* planes, std::uint32_t first,
                                        std::uint32_t count, std::uint32_t corner,
                                        const KernelLight& given, std::uint32_t* out) {
    const KernelLight light = given;
    for (std::uint32_t done = 0; done < count; done += lanes) {
        const std::uint32_t triangle = first + done;
        store_words(out + done, lane_sides,
                    triangle << side_triangle_shift | corner << side_corner_shift,
                    lit(planes[triangle / lanes], light));
    }
    return out + count;
}

/// Lists the children of the listed nodes whose boxes straddle the light's hyperplane.
std::uint32_t* descend(const Node* nodes, const std::uint32_t* begin, const std::uint32_t* end,
                       const KernelLight& light, std::uint32_t* out) {
    Mask last{};
    std::uint32_t last_first = 0;
    for (const std::uint32_t* index = begin; index != end; ++index) {
        const Mask both = BoxSides(nodes[*index], light).both;
        const std::uint32_t first = *index * lanes;
        out = append(out, last, lane_order, last_first, Mask{});
        last = both;
        last_first = first;
    }
    return append(out, last, lane_order, last_first, Mask{});
}

/// The edges of one leaf that are on the silhouette.
struct Hits {
    Hits() = default;
    Hits(const Leaf& leaf, const Mask& first_lit, const Mask& second_lit)
        : found(first_lit ^ second_lit), sides(Words::of([&](std::size_t lane) {
              constexpr std::uint32_t signs = 1U << first_sign_bit | 1U << second_sign_bit;
              return (wide::load(leaf.side + lane) & static_cast<std::int32_t>(~signs)) -
                     first_lit[lane];
          })) {}

    std::uint32_t* write(std::uint32_t* out) const {
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            out = append(out, found[lane], sides[lane]);
        }
        return out;
    }

    Mask found{};
    Words sides{};
};

/// Walks a level at a time, so that no branch depends on a test's result.
[[gnu::flatten]] std::uint32_t* search(const Tree& tree, bool twisted, const KernelLight& given,
                                       std::uint32_t* out) {
    const KernelLight light = given;
    std::uint32_t lists[2][max_tree_leaves + side_slack];
    std::uint32_t* begin = lists[1];
    std::uint32_t* end = begin + tree.roots;
    store_words(begin, lane_order, 0, Mask{});
    for (std::uint32_t level = 0; level < tree.levels; ++level) {
        end = descend(tree.level[level], begin, end, light, lists[level % 2]);
        begin = lists[level % 2];
    }
    store_words(end, no_words, 0, Mask{}); // For prefetching to run into.

    // A twisted edge's second plane is stored negated, which moves its tie to the other side.
    const float second_floor = twisted ? just_below_zero : 0.0F;
    const float dw = tree.offset * light.w;
    const Leaf* leaves = tree.leaves;
    // Each leaf's hits are written after the next is tested, which hides the latency of both.
    Hits last;
    for (const std::uint32_t* index = begin; index != end; ++index) {
        const Leaf& leaf = leaves[*index];
        // The list is known, but its jumps defeat the hardware's own prefetching.
        const auto* ahead = reinterpret_cast<const char*>(&leaves[index[prefetch_distance]]);
        for (std::size_t line = 0; line < sizeof(Leaf); line += alignof(Leaf)) {
            __builtin_prefetch(ahead + line);
        }
        const Hits hits(leaf, lit(leaf, 0, dw, light, 0.0F), lit(leaf, 1, dw, light, second_floor));
        out = last.write(out);
        last = hits;
    }
    return last.write(out);
}

[[gnu::flatten]] std::uint32_t* scan(const std::uint32_t* sides, const std::uint32_t* others,
                                     std::uint32_t count, bool twisted,
                                     const std::uint32_t* facing_bits, std::uint32_t* out) {
    const std::uint32_t twist = twisted ? ~0U : 0U;
    const Mask twists = Mask::of([&](std::size_t) { return wide::all(twisted ? -1 : 0); });
    std::uint32_t i = 0;
    for (; wide::has_gather && i + lanes <= count; i += lanes) {
        const Mask first = lit_sides(facing_bits, sides + i);
        out = append(out, first ^ lit_triangles(facing_bits, others + i, 0) ^ twists, sides + i, 0,
                     first);
    }
    const auto is_lit = [&](std::uint32_t t) { return facing_bits[t / 32] >> (t % 32); };
    for (; i < count; ++i) {
        const std::uint32_t side = sides[i];
        const std::uint32_t first = is_lit(side >> side_triangle_shift) & 1U;
        const std::uint32_t second = is_lit(others[i]);
        *out = side | first;
        out += (first ^ second ^ twist) & 1U;
    }
    return out;
}

/// Transposes one corner of four triangles into rows of x, y and z.
void gather_corners(const float* points, const std::uint32_t* corner, float* x, float* y,
                    float* z) {
    const auto load = [&](std::size_t triangle) {
        return wide::load4(points + 3 * std::size_t{corner[3 * triangle]});
    };
    const Float4 a = load(0);
    const Float4 b = load(1);
    const Float4 c = load(2);
    const Float4 d = load(3);
    const Float4 ab_xy = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    const Float4 cd_xy = __builtin_shufflevector(c, d, 0, 4, 1, 5);
    const Float4 ab_z = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    const Float4 cd_z = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    wide::store4(x, __builtin_shufflevector(ab_xy, cd_xy, 0, 1, 4, 5));
    wide::store4(y, __builtin_shufflevector(ab_xy, cd_xy, 2, 3, 6, 7));
    wide::store4(z, __builtin_shufflevector(ab_z, cd_z, 0, 1, 4, 5));
}

/// The x, y and z of each corner of sixteen triangles.
struct alignas(64) CornerBlock {
    float row[3][3][lanes];
};

void gather_block(const float* points, const std::uint32_t* triangles, CornerBlock& block) {
    for (std::size_t lane = 0; lane < lanes; lane += 4) {
        for (std::size_t c = 0; c < 3; ++c) {
            auto& row = block.row[c];
            gather_corners(points, triangles + 3 * lane + c, row[0] + lane, row[1] + lane,
                           row[2] + lane);
        }
    }
}

void block_planes(const PlaneSource& source, const CornerBlock& corners, PlaneBlock& block) {
    const auto& corner = corners.row;
    const auto edge = [&](int to, int axis) {
        return (Row(corner[to][axis]) - Row(corner[0][axis])) * source.scale;
    };
    const Lanes x = edge(1, 1) * edge(2, 2) - edge(1, 2) * edge(2, 1);
    const Lanes y = edge(1, 2) * edge(2, 0) - edge(1, 0) * edge(2, 2);
    const Lanes z = edge(1, 0) * edge(2, 1) - edge(1, 1) * edge(2, 0);
    Lanes::MapAligned(block.row[0]) = x;
    Lanes::MapAligned(block.row[1]) = y;
    Lanes::MapAligned(block.row[2]) = z;
    Lanes::MapAligned(block.row[3]) = x * (source.centre_x - Row(corner[0][0])) +
                                      y * (source.centre_y - Row(corner[0][1])) +
                                      z * (source.centre_z - Row(corner[0][2]));
}

[[gnu::flatten]] void planes(const PlaneSource& given, std::size_t first, std::size_t count,
                             PlaneBlock* out) {
    const PlaneSource source = given;
    const std::uint32_t* triangles = source.triangles + 3 * first;
    out += first / lanes;
    // Gathering runs a block ahead, so that wide loads do not wait on its narrow stores.
    CornerBlock corners[2];
    const std::size_t whole = count / lanes;
    for (std::size_t i = 0; i <= whole; ++i) {
        if (i < whole) {
            gather_block(source.points, triangles + 3 * i * lanes, corners[i % 2]);
        }
        if (i > 0) {
            block_planes(source, corners[(i - 1) % 2], out[i - 1]);
        }
    }
    if (count % lanes != 0) {
        std::uint32_t rest[3 * lanes] = {};
        for (std::size_t i = 0; i < 3 * (count % lanes); ++i) {
            rest[i] = triangles[3 * whole * lanes + i];
        }
        gather_block(source.points, rest, corners[0]);
        block_planes(source, corners[0], out[whole]);
    }
}

} // namespace

#if defined(SHADOWVOL_AVX512)
const Kernels avx512_kernels{facing, boxed_facing,          borders, search, scan,
                             planes, InstructionSet::avx512};
#elif defined(SHADOWVOL_AVX2)
const Kernels avx2_kernels{facing, boxed_facing,        borders, search, scan,
                           planes, InstructionSet::avx2};
#else
const Kernels baseline_kernels{
    facing, boxed_facing, borders, search, scan, planes, InstructionSet::baseline};
#endif

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
