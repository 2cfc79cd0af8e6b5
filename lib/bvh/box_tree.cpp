#include "bvh/box_tree.hpp"

#include "support/sizes.hpp"

#include <algorithm>
#include <array>

namespace shadowvol::detail {

void BoxTree::begin(std::size_t count) {
    std::array<std::size_t, max_box_levels> sizes{};
    std::uint32_t levels = 0;
    std::size_t total = 0;
    for (std::size_t size = count; size > (levels == 0 ? 0 : 1); total += size) {
        size = sizes[levels++] = divide_up(size, lanes);
    }
    BoxNode empty{};
    Eigen::Array<float, 3, lanes>::Map(empty.centre[0]).fill(std::nanf(""));
    levels_.levels = 0;
    // A mesh's tree keeps its size, so only one that has had to grow gets room to spare.
    if (!nodes_.empty()) {
        reserve_spare(nodes_, total);
    }
    nodes_.assign(total, empty);
    count_ = count;
    const BoxNode* next = nodes_.data();
    for (; levels_.levels < levels; ++levels_.levels) {
        levels_.level[levels_.levels] = next;
        next += sizes[levels - 1 - levels_.levels];
    }
}

void BoxTree::set_box(std::uint32_t level, std::size_t child, const Eigen::AlignedBox3f& box) {
    BoxNode& node = nodes_[levels_.level[level] - nodes_.data() + child / lanes];
    for (int axis = 0; axis < 3; ++axis) {
        // Halved first, and kept finite, so that an occluder beyond floats hides no other.
        const float low = 0.5F * std::clamp(box.min()[axis], -1e38F, 1e38F);
        const float high = 0.5F * std::clamp(box.max()[axis], -1e38F, 1e38F);
        node.centre[axis][child % lanes] = low + high;
        node.half[axis][child % lanes] = high - low + 0x1p-19F * std::max(-low, high);
    }
}

void BoxTree::finish() {
    std::size_t count = count_;
    for (std::uint32_t level = levels_.levels; level-- > 1; count = divide_up(count, lanes)) {
        for (std::size_t first = 0; first < count; first += lanes) {
            const BoxNode& node = levels_.level[level][first / lanes];
            Eigen::AlignedBox3f box;
            for (std::size_t i = 0; i < std::min<std::size_t>(lanes, count - first); ++i) {
                const Eigen::Vector3f centre(node.centre[0][i], node.centre[1][i],
                                             node.centre[2][i]);
                const Eigen::Vector3f half(node.half[0][i], node.half[1][i], node.half[2][i]);
                box.extend(centre - half).extend(centre + half);
            }
            set_box(level - 1, first / lanes, box);
        }
    }
}

} // namespace shadowvol::detail
