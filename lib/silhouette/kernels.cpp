// Compiled once per instruction set, each time with Eigen's namespace renamed. It uses no standard
// container: the linker could keep a wide copy of any template shared with the other objects.

#include "silhouette/kernels.hpp"

#include "silhouette/masks.hpp"

#include <Eigen/Core>

#include <cfloat>

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace {

using Lanes = Eigen::Array<float, lanes, 1>;
using Row = Eigen::Map<const Lanes, Eigen::Aligned64>;

/// Greater than this means at least zero.
constexpr float just_below_zero = -FLT_TRUE_MIN;

constexpr std::uint32_t lane_numbers[lanes] = {0, 1, 2,  3,  4,  5,  6,  7,
                                               8, 9, 10, 11, 12, 13, 14, 15};

static_assert(side_triangle_shift == 3);
constexpr std::uint32_t lane_sides[lanes] = {0,  8,  16, 24, 32, 40,  48,  56,
                                             64, 72, 80, 88, 96, 104, 112, 120};

Mask dot_above(const float* a, const float* b, const float* c, const float* d,
               const KernelLight& light, float floor) {
    const Lanes dot = (Row(a) * light.x + Row(b) * light.y) + (Row(c) * light.z + Row(d) * light.w);
    return above(dot.data(), floor);
}

Mask lit(const PlaneBlock& block, const KernelLight& light, float floor = 0.0F) {
    return dot_above(block.row[0], block.row[1], block.row[2], block.row[3], light, floor);
}

[[gnu::flatten]] void facing(const PlaneBlock* planes, std::size_t words, const KernelLight& given,
                             std::uint32_t* out) {
    const KernelLight light = given;
    for (std::size_t i = 0; i < words; ++i) {
        out[i] = bits(lit(planes[2 * i], light)) | bits(lit(planes[2 * i + 1], light)) << lanes;
    }
}

[[gnu::flatten]] std::uint32_t* borders(const PlaneBlock* planes, std::uint32_t first,
                                        std::uint32_t count, std::uint32_t corner,
                                        const KernelLight& given, std::uint32_t* out) {
    const KernelLight light = given;
    for (std::uint32_t done = 0; done < count; done += lanes) {
        const std::uint32_t triangle = first + done;
        store(out + done, lane_sides, triangle << side_triangle_shift | corner << side_corner_shift,
              lit(planes[triangle / lanes], light));
    }
    return out + count;
}

/// Lists the children of the listed nodes whose boxes straddle the light's hyperplane.
///
/// Rounding is monotonic, so the planes' own formula, applied to a box's extreme corners, bounds
/// their rounded results exactly. The boxes need no padding for the search to equal a full scan.
std::uint32_t* descend(const Node* nodes, const std::uint32_t* begin, const std::uint32_t* end,
                       const KernelLight& light, std::uint32_t* out) {
    const int x = light.x < 0.0F ? 1 : 0;
    const int y = light.y < 0.0F ? 1 : 0;
    const int z = light.z < 0.0F ? 1 : 0;
    for (const std::uint32_t* index = begin; index != end; ++index) {
        const PlaneBlock* box = nodes[*index].bound;
        const Mask all_lit =
            dot_above(box[x].row[0], box[y].row[1], box[z].row[2], box[0].row[3], light, 0.0F);
        const Mask any_lit = dot_above(box[1 - x].row[0], box[1 - y].row[1], box[1 - z].row[2],
                                       box[1].row[3], light, just_below_zero);
        out = append(out, differ(all_lit, any_lit), lane_numbers, *index * lanes, Mask{});
    }
    return out;
}

/// Walks a level at a time, so that no branch depends on a test's result.
[[gnu::flatten]] std::uint32_t* search(const Tree& tree, bool twisted, const KernelLight& given,
                                       std::uint32_t* out) {
    const KernelLight light = given;
    std::uint32_t lists[2][max_tree_leaves + side_slack];
    const std::uint32_t* begin = lane_numbers;
    const std::uint32_t* end = begin + tree.roots;
    for (std::uint32_t level = 0; level < tree.levels; ++level) {
        end = descend(tree.level[level], begin, end, light, lists[level % 2]);
        begin = lists[level % 2];
    }

    // A twisted edge's second plane is stored negated, which moves its tie to the other side.
    const float second_floor = twisted ? just_below_zero : 0.0F;
    const Leaf* leaves = tree.leaves;
    for (const std::uint32_t* index = begin; index != end; ++index) {
        const Leaf& leaf = leaves[*index];
        const Mask first = lit(leaf.first, light);
        out = append(out, differ(first, lit(leaf.second, light, second_floor)), leaf.side, 0, first);
    }
    return out;
}

std::uint32_t* scan(const Link* links, std::uint32_t count, bool twisted,
                    const std::uint32_t* facing_bits, std::uint32_t* out) {
    const auto is_lit = [&](std::uint32_t t) { return facing_bits[t / 32] >> (t % 32) & 1U; };
    const std::uint32_t twist = twisted ? 1 : 0;
    for (std::uint32_t i = 0; i < count; ++i) {
        const std::uint32_t first = is_lit(links[i].side >> side_triangle_shift);
        const std::uint32_t second = is_lit(links[i].other);
        *out = links[i].side | first;
        out += first ^ second ^ twist;
    }
    return out;
}

[[gnu::flatten]] void planes(const PlaneSource& source, std::size_t first, std::size_t count,
                             PlaneBlock* out) {
    for (std::size_t done = 0; done < count; done += lanes) {
        alignas(64) float corner[3][3][lanes];
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const std::size_t triangle = first + (done + lane < count ? done + lane : done);
            for (std::size_t c = 0; c < 3; ++c) {
                const float* point = source.points + 3 * std::size_t{source.triangles[3 * triangle + c]};
                corner[c][0][lane] = point[0];
                corner[c][1][lane] = point[1];
                corner[c][2][lane] = point[2];
            }
        }
        const auto edge = [&](int to, int axis) -> Lanes {
            return (Row(corner[to][axis]) - Row(corner[0][axis])) * source.scale;
        };
        const Lanes x = edge(1, 1) * edge(2, 2) - edge(1, 2) * edge(2, 1);
        const Lanes y = edge(1, 2) * edge(2, 0) - edge(1, 0) * edge(2, 2);
        const Lanes z = edge(1, 0) * edge(2, 1) - edge(1, 1) * edge(2, 0);
        PlaneBlock& block = out[(first + done) / lanes];
        Lanes::MapAligned(block.row[0]) = x;
        Lanes::MapAligned(block.row[1]) = y;
        Lanes::MapAligned(block.row[2]) = z;
        Lanes::MapAligned(block.row[3]) = x * (source.centre_x - Row(corner[0][0])) +
                                          y * (source.centre_y - Row(corner[0][1])) +
                                          z * (source.centre_z - Row(corner[0][2]));
    }
}

} // namespace

#if defined(SHADOWVOL_AVX512)
const Kernels avx512_kernels{facing, borders, search, scan, planes, InstructionSet::avx512};
#elif defined(SHADOWVOL_AVX2)
const Kernels avx2_kernels{facing, borders, search, scan, planes, InstructionSet::avx2};
#else
const Kernels baseline_kernels{facing, borders, search, scan, planes, InstructionSet::baseline};
#endif

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
