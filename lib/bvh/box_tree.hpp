#pragma once

#include "bvh/layout.hpp"

#include <Eigen/Geometry>

#include <span>
#include <vector>

namespace shadowvol::detail {

/// Owns a tree over boxes that are in a good order already.
class BoxTree {
public:
    /// Makes room for `count` items. Set the box of each, from any threads, and then finish.
    void begin(std::size_t count);
    void set(std::size_t item, const Eigen::AlignedBox3f& box) {
        set_box(levels_.levels - 1, item, box);
    }
    void finish();

    [[nodiscard]] const BoxLevels& levels() const { return levels_; }
    [[nodiscard]] std::size_t bytes() const { return std::span(nodes_).size_bytes(); }

private:
    void set_box(std::uint32_t level, std::size_t child, const Eigen::AlignedBox3f& box);

    std::vector<BoxNode> nodes_;
    BoxLevels levels_{};
    std::size_t count_ = 0;
};

} // namespace shadowvol::detail
