#pragma once

// Builds BVHs by the binned surface area heuristic (Wald, "On fast Construction of SAH-based
// Bounding Volume Hierarchies", 2007). Items are halved until sixteen or fewer are left in a group,
// and the binary tree over the groups is then collapsed into 16-wide nodes.

#include "bvh/bvh.hpp"

#include <array>

namespace shadowvol::detail {

/// Scratch space for building. A tree depends on nothing but the boxes.
class SahBuilder {
public:
    /// Makes a tree whose leaf i is boxes[i].
    void build(Bvh::Boxes boxes, Bvh& tree);
    /// Makes a tree whose leaves are groups of boxes. `places` gets sixteen entries for each leaf:
    /// the numbers of its boxes, and then no_item.
    void build_grouped(Bvh::Boxes boxes, Bvh& tree, std::vector<std::uint32_t>& places);

private:
    /// A box's corners, with a fourth lane that fills a register.
    struct alignas(32) Item {
        std::array<float, 3> low;
        std::uint32_t number; ///< Plus `number_bias`.
        std::array<float, 4> high;
    };

    /// A node of the binary tree: a run of items.
    struct Run {
        std::uint32_t first;
        std::uint32_t count;
        std::uint32_t groups;                ///< At or below it. If this is 1, it has no halves.
        std::array<std::uint32_t, 2> halves; ///< A group has its own number here instead.
        Eigen::AlignedBox3f box;
    };

    /// Sorts the boxes into groups, and makes the binary tree. Its root is the first run.
    void sort(Bvh::Boxes boxes);
    std::uint32_t add_run(std::uint32_t first, std::uint32_t count, std::uint32_t depth);
    /// Reorders items into two halves, and returns the size of the first.
    static std::size_t split(std::span<Item> items, bool evenly);
    /// Adds the wide node for a run, and those below it. Returns its number.
    std::int32_t collapse(std::uint32_t root, bool grouped, Bvh& tree) const;
    std::int32_t add_items(const Run& group, Bvh& tree) const;

    std::vector<Item> items_;
    std::vector<Run> runs_;
    std::uint32_t groups_ = 0;
};

} // namespace shadowvol::detail
