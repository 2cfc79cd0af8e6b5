#include "bvh/bvh.hpp"

#include "support/assert.hpp"
#include "support/sizes.hpp"

#include <algorithm>

namespace shadowvol::detail {
namespace {

/// A box grows by this share of its coordinates: 32 roundings, more than any test of it makes.
constexpr float box_padding = 0x1p-19F;
/// Boxes are kept finite, so that an occluder beyond the range of floats hides no other.
constexpr float largest_bound = 1e38F;

Eigen::AlignedBox3f box_in_lane(const BvhNode& node, std::size_t lane) {
    const Eigen::Vector3f centre(node.centre[0][lane], node.centre[1][lane], node.centre[2][lane]);
    const Eigen::Vector3f half(node.half[0][lane], node.half[1][lane], node.half[2][lane]);
    return {centre - half, centre + half};
}

std::size_t child_count(const BvhNode& node) {
    return std::ranges::find(node.child, 0) - std::begin(node.child);
}

Eigen::AlignedBox3f box_of_node(const BvhNode& node) {
    Eigen::AlignedBox3f box;
    for (std::size_t lane = 0, count = child_count(node); lane < count; ++lane) {
        box.extend(box_in_lane(node, lane));
    }
    return box;
}

double half_area(const Eigen::AlignedBox3f& box) {
    const Eigen::Vector3d size = box.sizes().cast<double>();
    return size.x() * size.y() + size.y() * size.z() + size.z() * size.x();
}

} // namespace

void Bvh::pack(Boxes leaves) {
    // From the bottom up, the number of nodes at each depth.
    std::array<std::size_t, 8> sizes{};
    std::size_t depths = 0;
    std::size_t total = 0;
    for (std::size_t size = leaves.size(); size > (depths == 0 ? 0 : 1); total += size) {
        size = sizes[depths++] = divide_up(size, lanes);
    }
    resize_spare(nodes_, total);
    for (std::size_t first = 0; depths-- > 0; first += sizes[depths]) {
        const std::size_t children = depths == 0 ? leaves.size() : sizes[depths - 1];
        for (std::size_t i = 0; i < sizes[depths] * lanes; ++i) {
            const auto child =
                static_cast<std::int32_t>(depths == 0 ? ~i : first + sizes[depths] + i);
            nodes_[first + i / lanes].child[i % lanes] = i < children ? child : no_child;
        }
        first_bottom_ = first;
    }
    fit(leaves);
}

void Bvh::refit(const Bvh& shape, Boxes leaves) {
    nodes_ = shape.nodes_;
    fit(leaves);
}

void Bvh::fit(Boxes leaves) {
    for (std::size_t number = nodes_.size(); number-- > 0;) {
        BvhNode& node = nodes_[number];
        const std::size_t count = child_count(node);
        for (std::size_t lane = 0; lane < count; ++lane) {
            const std::int32_t child = node.child[lane];
            const Eigen::AlignedBox3f box = child < 0 ? leaves[~child] : box_of_node(nodes_[child]);
            for (int axis = 0; axis < 3; ++axis) {
                // Halved first, so that their sum cannot overflow.
                const float low = 0.5F * std::clamp(box.min()[axis], -largest_bound, largest_bound);
                const float high =
                    0.5F * std::clamp(box.max()[axis], -largest_bound, largest_bound);
                node.centre[axis][lane] = low + high;
                node.half[axis][lane] = high - low + box_padding * std::max(-low, high);
            }
        }
        for (int axis = 0; axis < 3; ++axis) {
            std::fill(node.centre[axis] + count, node.centre[axis] + lanes, std::nanf(""));
            std::fill(node.half[axis] + count, node.half[axis] + lanes, 0.0F);
        }
    }
    SHADOWVOL_ASSERT(is_valid(leaves));
}

double Bvh::cost() const {
    double sum = 0.0;
    for (const BvhNode& node : nodes_) {
        for (std::size_t lane = 0, count = child_count(node); lane < count; ++lane) {
            sum += half_area(box_in_lane(node, lane));
        }
    }
    return sum > 0.0 ? sum / half_area(box_of_node(nodes_.front())) : 0.0;
}

bool Bvh::is_valid(Boxes leaves) const {
    const Eigen::AlignedBox3f finite(Eigen::Vector3f::Constant(-largest_bound),
                                     Eigen::Vector3f::Constant(largest_bound));
    // Sums stand in for sets, so that checking allocates nothing.
    std::size_t seen = 0;
    std::size_t sum = 0;
    for (std::size_t number = 0; number < nodes_.size(); ++number) {
        const BvhNode& node = nodes_[number];
        for (std::size_t lane = 0, count = child_count(node); lane < count; ++lane) {
            const std::int32_t child = node.child[lane];
            const auto index = static_cast<std::size_t>(child < 0 ? ~child : child);
            if (child < 0 ? index >= leaves.size() : index <= number || index >= nodes_.size()) {
                return false;
            }
            const Eigen::AlignedBox3f inner =
                child < 0 ? leaves[index] : box_of_node(nodes_[index]);
            if (finite.contains(inner) && !box_in_lane(node, lane).contains(inner)) {
                return false;
            }
            seen += child < 0 ? 1 : 0;
            sum += child < 0 ? index + 1 : 0;
        }
    }
    return seen == leaves.size() && 2 * sum == seen * (seen + 1);
}

} // namespace shadowvol::detail
