#pragma once

// For kernels: walks a mesh's BVH away from a light, past the boxes that hide no receiver that is
// still lit. Once its outer triangles have darkened what they cover, little of a mesh's inside is
// visited. This is an irregular z-buffer (Johnson and others, 2005).
//
// Boxes err toward hiding, and a judge has the last word on each triangle and receiver. So no
// result depends on the grid, the order or the width of a register.

#include "bvh/traversal.hpp"
#include "rays/grid_layout.hpp"
#include "rays/receiver_grid.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

/// A leaf's triangles in a grid's space.
struct alignas(64) ProjectedBlock {
    float corner[3][2][lanes]; ///< By corner, then a and b.
    Footprints footprints;
};

/// Registers that pair the triangles from `triangle` on with one receiver.
struct ManyTriangles {
    [[nodiscard]] wide::Floats of_triangles(const float* row) const {
        return wide::load(row + triangle);
    }
    [[nodiscard]] wide::Floats of_receivers(const float* row) const {
        return wide::all(row[receiver]);
    }

    std::size_t triangle, receiver;
};

/// Registers that pair one triangle with the receivers from `receiver` on.
struct ManyReceivers {
    [[nodiscard]] wide::Floats of_triangles(const float* row) const {
        return wide::all(row[triangle]);
    }
    [[nodiscard]] wide::Floats of_receivers(const float* row) const {
        return wide::load(row + receiver);
    }

    std::size_t triangle, receiver;
};

/// A receiver's barycentric coordinates in a triangle, each times twice its area. Edges are
/// measured from the receiver, which gives two neighbours exactly opposite values.
struct Barycentrics {
    template <class Pairs>
    Barycentrics(const ProjectedBlock& block, const Pairs& pairs, wide::Floats a, wide::Floats b) {
        wide::Floats da[3]; // From the receiver to each corner.
        wide::Floats db[3];
        for (int c = 0; c < 3; ++c) {
            da[c] = pairs.of_triangles(block.corner[c][0]) - a;
            db[c] = pairs.of_triangles(block.corner[c][1]) - b;
        }
        for (int c = 0; c < 3; ++c) {
            weight[c] = da[(c + 1) % 3] * db[(c + 2) % 3] - db[(c + 1) % 3] * da[(c + 2) % 3];
        }
    }

    [[nodiscard]] wide::Floats least() const {
        return wide::min(wide::min(weight[0], weight[1]), weight[2]);
    }
    [[nodiscard]] wide::Floats most() const {
        return wide::max(wide::max(weight[0], weight[1]), weight[2]);
    }

    wide::Floats weight[3];
};

/// A visitor for traverse_near_first(). A Judge has these:
///
///     begin(leaf)                  comes before the pairs of that leaf's triangles
///     shades(block, pairs, near)   which of the `near` pairs of triangle and receiver are dark
template <class Grid, class Judge>
class TrianglePass {
public:
    static constexpr std::size_t fetch_ahead = 1;
    using Boxes = Footprints;

    TrianglePass(const GridProjection& projection, const MeshBvh& tree, Grid& grid, Judge& judge)
        : projection_(projection), tree_(tree), grid_(grid), judge_(judge) {}

    /// Finds the boxes that meet the grid.
    [[gnu::flatten]] std::uint32_t test(const BvhNode& node, std::size_t lane, Footprints& boxes,
                                        wide::Floats& distance) const {
        using namespace wide;
        Floats centre[3];
        Floats half[3];
        for (int axis = 0; axis < 3; ++axis) {
            centre[axis] = load(node.centre[axis] + lane) - projection_.anchor[axis];
            half[axis] = load(node.half[axis] + lane);
            half[axis] += sum_rounding * (half[axis] + abs(centre[axis]));
        }
        Floats low[4];
        Floats high[4];
        for (int k = 0; k < 4; ++k) {
            const float* row = projection_.rows[k];
            Floats reach = all(sum_rounding * __builtin_fabsf(row[3]));
            for (int axis = 0; axis < 3; ++axis) {
                reach += half[axis] * __builtin_fabsf(row[axis]);
            }
            low[k] = times(row, centre) - reach;
            high[k] = times(row, centre) + reach;
        }
        const Floats scale[2] = {1.0F / low[3], 1.0F / high[3]};
        for (int k = 0; k < 2; ++k) {
            store(boxes.low[k] + lane, min(low[k] * scale[0], low[k] * scale[1]));
            store(boxes.high[k] + lane, max(high[k] * scale[0], high[k] * scale[1]));
        }
        store(boxes.low[2] + lane, low[2]);
        distance = low[2] - nearest_;
        return grid_.place(boxes, lane);
    }

    [[nodiscard]] bool enters(const Footprints& boxes, std::size_t i) const {
        return grid_.search(boxes, i,
                            [](std::size_t, wide::Ints hidden) { return wide::bits(hidden) != 0; });
    }

    /// With few receivers under a leaf's box, each is tested on all its triangles at once. With
    /// more, each triangle is tested on the receivers near it.
    [[gnu::noinline, gnu::flatten]] void visit(const Footprints& boxes, std::size_t i,
                                               std::size_t leaf) {
        using namespace wide;
        constexpr std::size_t few = 3 * width;
        std::int32_t receivers[few + width];
        std::size_t found = 0;
        const bool many = grid_.search(boxes, i, [&](std::size_t first, Ints hidden) {
            store(receivers + found,
                  packed(bits(hidden), lane_numbers() + static_cast<std::int32_t>(first)));
            found += count(bits(hidden));
            return found > few;
        });
        if (found == 0) {
            return;
        }
        judge_.begin(leaf);
        std::uint32_t near_grid = 0;
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            project(tree_.blocks[leaf], lane);
            near_grid |= many ? grid_.place(block_.footprints, lane) << lane : 0;
        }
        cast_triangles(near_grid);
        for (std::size_t k = 0; k < found && !many; ++k) {
            cast_on_receiver(static_cast<std::size_t>(receivers[k]));
        }
    }

private:
    /// A box grows by this share of its coordinates: more than a corner's own sums can round.
    static constexpr float sum_rounding = 0x1p-19F;
    /// A leaf of small triangles seldom lists more. Large ones are judged in several turns.
    static constexpr std::size_t most_listed = 64;

    static wide::Floats times(const float* row, const wide::Floats (&point)[3]) {
        return (point[0] * row[0] + point[1] * row[1]) + (point[2] * row[2] + row[3]);
    }

    /// No part of the mesh has a smaller z.
    [[nodiscard]] float nearest_z() const {
        const BvhNode& root = tree_.nodes[0];
        const float* row = projection_.rows[2];
        wide::Floats least = wide::all(__builtin_inff());
        for (std::size_t lane = 0; lane < lanes; lane += wide::width) {
            wide::Floats z = wide::all(row[3]);
            for (int axis = 0; axis < 3; ++axis) {
                z += (wide::load(root.centre[axis] + lane) - projection_.anchor[axis]) * row[axis] -
                     wide::load(root.half[axis] + lane) * __builtin_fabsf(row[axis]);
            }
            least = wide::min(z, least);
        }
        return wide::lowest(least);
    }

    void project(const TriangleBlock& block, std::size_t lane) {
        using namespace wide;
        Floats at[3][3];
        for (int c = 0; c < 3; ++c) {
            Floats point[3];
            for (int axis = 0; axis < 3; ++axis) {
                point[axis] = load(block.corner[c][axis] + lane) - projection_.anchor[axis];
            }
            const Floats inverse = 1.0F / times(projection_.rows[3], point);
            for (int k = 0; k < 2; ++k) {
                at[k][c] = times(projection_.rows[k], point) * inverse;
                store(block_.corner[c][k] + lane, at[k][c]);
            }
            at[2][c] = times(projection_.rows[2], point);
        }
        Footprints& boxes = block_.footprints;
        for (int k = 0; k < 3; ++k) {
            store(boxes.low[k] + lane, min(min(at[k][0], at[k][1]), at[k][2]));
        }
        for (int k = 0; k < 2; ++k) {
            store(boxes.high[k] + lane, max(max(at[k][0], at[k][1]), at[k][2]));
        }
    }

    void cast_on_receiver(std::size_t receiver) {
        using namespace wide;
        const auto own = [&](int k) { return all(grid_.field(k)[receiver]); };
        for (std::size_t lane = 0; lane < lanes; lane += width) {
            const auto read = [&](const float* values) { return load(values + lane); };
            const Ints near = Footprint(block_.footprints, read).hides(own(0), own(1), own(2));
            if (judge_.shades(block_, ManyTriangles{lane, receiver}, near) != 0) {
                grid_.field(2)[receiver] = Grid::dark_z;
                return;
            }
        }
    }

    /// Lists the registers of receivers that each triangle may shade, and only then judges them.
    /// The CPU would guess wrong about many, but listing them takes no branch.
    void cast_triangles(std::uint32_t triangles) {
        std::size_t size = 0;
        while (triangles != 0) {
            const std::size_t i = wide::pop(triangles);
            grid_.search(block_.footprints, i, [&](std::size_t first, wide::Ints near) {
                listed_[size] = {i, first};
                size += wide::bits(near) != 0 ? 1 : 0;
                if (size == most_listed) [[unlikely]] {
                    cast_listed(size);
                    size = 0;
                }
                return false;
            });
        }
        cast_listed(size);
    }

    [[gnu::noinline, gnu::flatten]] void cast_listed(std::size_t size) {
        using namespace wide;
        for (std::size_t k = 0; k < size; ++k) {
            const ManyReceivers pairs = listed_[k];
            const auto own = [&](int field) { return pairs.of_receivers(grid_.field(field)); };
            const auto read = [&](const float* values) { return pairs.of_triangles(values); };
            const Ints near = Footprint(block_.footprints, read).hides(own(0), own(1), own(2));
            const std::uint32_t dark = judge_.shades(block_, pairs, near);
            if (dark != 0) {
                store(grid_.field(2) + pairs.receiver, mask_of(dark) ? all(Grid::dark_z) : own(2));
            }
        }
    }

    const GridProjection projection_;
    const MeshBvh& tree_;
    Grid& grid_;
    Judge& judge_;
    float nearest_ = nearest_z();
    ProjectedBlock block_; ///< Of the current leaf.
    ManyReceivers listed_[most_listed];
};

} // namespace
} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
