#pragma once

#include "bvh/layout.hpp"

#include <Eigen/Geometry>

#include <span>
#include <vector>

namespace shadowvol::detail {

/// Owns the nodes of a 16-wide BVH. It starts empty, and keeps its memory when it is built again.
/// SahBuilder makes good trees, and pack() quick ones.
class Bvh {
public:
    using Boxes = std::span<const Eigen::AlignedBox3f>;

    /// Makes a tree over leaves that are in a good order already. A walk meets them in that order.
    void pack(Boxes leaves);
    /// Takes the shape of another tree, around other boxes for the same leaves.
    void refit(const Bvh& shape, Boxes leaves);

    [[nodiscard]] BvhView view() const {
        return {nodes_.data(), static_cast<std::uint32_t>(nodes_.size())};
    }
    /// After pack(), leaf i is in lane i % 16 of element i / 16 from here.
    [[nodiscard]] const BvhNode* packed_leaves() const { return nodes_.data() + first_bottom_; }
    /// How many boxes a line through the root's box meets, on average.
    [[nodiscard]] double cost() const;
    /// Whether each of `leaves` is in the tree once, and within all the boxes above it.
    [[nodiscard]] bool is_valid(Boxes leaves) const;
    [[nodiscard]] std::size_t bytes() const { return nodes_.capacity() * sizeof(BvhNode); }

private:
    friend class SahBuilder;

    /// Marks an unused lane of BvhNode::child. The root is no node's child.
    static constexpr std::int32_t no_child = 0;

    /// Sets every box, once the children are known.
    void fit(Boxes leaves);

    std::vector<BvhNode> nodes_;
    std::size_t first_bottom_ = 0;
};

} // namespace shadowvol::detail
