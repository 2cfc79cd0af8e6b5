#pragma once

#include "areas/geometry.hpp"

#include <span>
#include <vector>

namespace shadowvol::detail::areas {

/// A four-wide tree over the first three dimensions of some boxes. Searches give places in order().
class BoxTree {
public:
    void build(std::span<const CullBox> boxes);

    /// The boxes' numbers, with neighbours together.
    [[nodiscard]] std::span<const std::uint32_t> order() const { return order_; }

    /// Calls visit(place) for every box that meets `box`, and for some others.
    template <class Visit>
    void near_box(const CullBox& box, const Visit& visit) const {
        search(visit, [&](const Node& node) {
            Int4 hit = ~Int4{};
            for (std::size_t i = 0; i < 3; ++i) {
                hit &= (node.bounds[i] <= box.high[i]) & (node.bounds[3 + i] >= box.low[i]);
            }
            return hit;
        });
    }

    /// The same for a ray. No coordinate of a box may be larger than `reach`.
    template <class Visit>
    void near_ray(const Vec3& start, const Vec3& toward, double reach, const Visit& visit) const {
        // The margin covers the rounding of the ray to floats.
        const double margin = 1e-6 * (start.cwiseAbs().maxCoeff() + reach);
        const double longest = toward.cwiseAbs().maxCoeff();
        std::array<std::size_t, 6> row{};
        std::array<Float4, 6> from{};
        std::array<Float4, 3> rate{};
        for (int i = 0; i < 3; ++i) {
            const bool back = toward[i] < 0.0;
            const double sign = back ? -1.0 : 1.0;
            row[i] = back ? 3 + i : i;
            row[3 + i] = back ? i : 3 + i;
            from[i] = splat(static_cast<float>(start[i] + sign * margin));
            from[3 + i] = splat(static_cast<float>(start[i] - sign * margin));
            rate[i] = splat(
                static_cast<float>(sign * longest / std::max(std::abs(toward[i]), 1e-9 * longest)));
        }
        search(visit, [&](const Node& node) {
            Float4 enter = splat(0.0F);
            Float4 leave = splat(endless);
            for (std::size_t i = 0; i < 3; ++i) {
                enter = greater(enter, (node.bounds[row[i]] - from[i]) * rate[i]);
                leave = lesser(leave, (node.bounds[row[3 + i]] - from[3 + i]) * rate[i]);
            }
            return enter <= leave;
        });
    }

private:
    /// A node's number, or a run of places.
    struct Child {
        std::uint32_t first;
        std::uint32_t count;
    };

    struct Node {
        std::array<Float4, 6> bounds; ///< Low x, y and z, then high. Unused lanes are empty.
        std::array<Child, 4> children;
        unsigned inner; ///< A bit for each child that is a node.
    };

    struct Item {
        CullBox box;
        std::uint32_t number;
    };

    /// Below this depth, boxes are split in equal halves, which bounds a search's stack.
    static constexpr int deepest_free_split = 24;

    template <class Visit, class Test>
    void search(const Visit& visit, const Test& test) const {
        // Leaves wait in a list of their own, so that no branch depends on one box.
        std::array<std::uint32_t, 3 * (deepest_free_split + 32) + 4> stack;
        std::array<Child, 64> leaves;
        stack[0] = 0;
        for (std::size_t size = nodes_.empty() ? 0 : 1; size > 0;) {
            std::size_t found = 0;
            while (size > 0 && found + 4 <= leaves.size()) {
                const Node& node = nodes_[stack[--size]];
                const unsigned hit = wide::bits4(test(node));
                for (unsigned lane = 0; lane < 4; ++lane) {
                    stack[size] = node.children[lane].first;
                    size += (hit & node.inner) >> lane & 1U;
                    leaves[found] = node.children[lane];
                    found += (hit & ~node.inner) >> lane & 1U;
                }
            }
            for (const Child& leaf : std::span(leaves).first(found)) {
                for (std::uint32_t i = 0; i < leaf.count; ++i) {
                    visit(leaf.first + i);
                }
            }
        }
    }

    static std::size_t split(std::span<Item> items, bool evenly);
    std::uint32_t add_node(Child whole, int depth);

    std::vector<Node> nodes_;
    std::vector<std::uint32_t> order_;
    std::vector<Item> items_;
};

} // namespace shadowvol::detail::areas
