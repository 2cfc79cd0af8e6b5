#pragma once

// The walks over a BVH. What a walk is for, be it the first hit, the nearest hit or a count, is up
// to its visitor. Everything has internal linkage, so that no wide copy is shared.

#include "bvh/layout.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {

/// Starts fetching an object of whole cache lines. GCC drops the calls to a function that only
/// prefetches, unless it is inlined.
template <class T>
[[gnu::always_inline]] static inline void fetch_lines(const T& object) {
#pragma GCC unroll 16
    for (std::size_t offset = 0; offset < sizeof object; offset += 64) {
        __builtin_prefetch(reinterpret_cast<const char*>(&object) + offset);
    }
}

/// Walks a BVH for up to 2^tag_bits searches. meets(search, node) gives a bit for each of a node's
/// boxes that passes. Calls stop_at(search, leaf) for the leaves whose boxes pass, until it returns
/// true. Returns whether it stopped. The order of the leaves does not depend on a register's width.
///
/// It tests several nodes of one depth before it goes down, so that none waits for the last's
/// result, nor for its cache misses.
template <std::uint32_t tag_bits, class Meets, class StopAt>
static bool traverse_all(const BvhView& tree, std::uint32_t searches, const Meets& meets,
                         const StopAt& stop_at, std::int32_t start = 0) {
    constexpr std::int32_t tags = 1 << tag_bits;
    constexpr std::size_t enough = 2 * lanes > tags ? 2 * lanes : tags;
    struct Queue {
        std::int32_t words[enough + lanes]; ///< Each is a child times `tags`, plus its search.
        std::size_t next, end;
    };
    Queue queues[max_bvh_depth + 2];
    for (std::uint32_t search = 0; search < searches; ++search) {
        queues[0].words[search] = start * tags + static_cast<std::int32_t>(search);
    }
    queues[0].next = 0;
    queues[0].end = searches;
    // `open` has a bit for each depth that has children left.
    for (std::uint64_t open = tree.node_count > 0 ? 1 : 0; open != 0;) {
        const int depth = 63 - __builtin_clzll(open);
        Queue& from = queues[depth];
        Queue& to = queues[depth + 1];
        std::size_t next = from.next;
        std::size_t size = 0;
        for (const std::size_t end = from.end; next < end && size < enough; ++next) {
            const std::int32_t child = from.words[next] >> tag_bits;
            const std::int32_t search = from.words[next] & (tags - 1);
            if (child < 0) {
                if (stop_at(static_cast<std::uint32_t>(search),
                            static_cast<std::uint32_t>(~child))) {
                    return true;
                }
                continue;
            }
            const BvhNode& node = tree.nodes[child];
            const std::uint32_t found = meets(static_cast<std::uint32_t>(search), node);
            for (std::size_t lane = 0; lane < lanes; lane += wide::width) {
                const std::uint32_t keep = wide::flags_from(found, lane);
                wide::store(to.words + size,
                            wide::packed(keep, wide::load(node.child + lane) * tags + search));
                size += wide::count(keep);
            }
        }
        from.next = next;
        to.next = 0;
        to.end = size;
        open ^= (static_cast<std::uint64_t>(next == from.end) | static_cast<std::uint64_t>(size > 0)
                                                                    << 1U)
                << depth;
    }
    return false;
}

/// The same for one search, which neither function is told.
template <class Meets, class StopAt>
static bool traverse(const BvhView& tree, const Meets& meets, const StopAt& stop_at) {
    return traverse_all<0>(
        tree, 1, [&](std::uint32_t, const BvhNode& node) { return meets(node); },
        [&](std::uint32_t, std::uint32_t leaf) { return stop_at(leaf); });
}

/// Calls visit(leaf) for each leaf whose box meets the one from `low` to `high`.
template <class Visit>
static void for_each_overlap(const BvhView& tree, const float* low, const float* high,
                             const Visit& visit) {
    const auto overlaps = [&](const BvhNode& node) {
        std::uint32_t found = 0;
        for (std::size_t lane = 0; lane < lanes; lane += wide::width) {
            wide::Ints inside = wide::all(-1);
            for (int axis = 0; axis < 3; ++axis) {
                const wide::Floats centre = wide::load(node.centre[axis] + lane);
                const wide::Floats half = wide::load(node.half[axis] + lane);
                inside &= (centre - half <= high[axis]) & (centre + half >= low[axis]);
            }
            found |= wide::bits(inside) << lane;
        }
        return found;
    };
    traverse(tree, overlaps, [&](std::uint32_t leaf) {
        visit(leaf);
        return false;
    });
}

/// Starts fetching a child, unless it is a leaf that the tree does not hold.
template <class Tree>
[[gnu::always_inline]] static inline void fetch_child(const Tree& tree, std::int32_t child) {
    if (child >= 0) {
        fetch_lines(tree.nodes[child]);
    } else if constexpr (requires { tree.blocks; }) {
        fetch_lines(tree.blocks[~child]);
    }
}

/// Walks what is below a node depth first, for each of `searches`, until stop_at(search, leaf) ends
/// that one. They take turns, so that none waits for its own last step, nor for its cache misses.
template <class Tree, class Meets, class StopAt>
static void traverse_in_turns(const Tree& tree, std::int32_t start, std::uint32_t searches,
                              const Meets& meets, const StopAt& stop_at) {
    constexpr std::size_t room = 5 * std::size_t{lanes};
    std::int32_t stacks[32][room];
    std::int32_t* tops[32];
    for (std::uint32_t left = searches; left != 0;) {
        const std::uint32_t search = wide::pop(left);
        stacks[search][0] = 0; // No node's child, so it marks the bottom.
        *(tops[search] = stacks[search] + 1) = start;
    }
    std::uint32_t at_nodes = searches;
    std::uint32_t at_leaves = 0;
    const auto queue = [&](std::uint32_t search, std::int32_t* top) {
        tops[search] = top;
        at_nodes |= static_cast<std::uint32_t>(*top > 0) << search;
        at_leaves |= static_cast<std::uint32_t>(*top < 0) << search;
    };
    const auto take = [](std::uint32_t& waiting) {
        const std::uint32_t all = waiting;
        waiting = 0;
        return all;
    };
    while ((at_nodes | at_leaves) != 0) {
        for (std::uint32_t left = take(at_nodes); left != 0;) {
            const std::uint32_t search = wide::pop(left);
            std::int32_t* top = tops[search];
            if (top + lanes > stacks[search] + room) [[unlikely]] {
                const bool stopped = traverse_all<0>(
                    tree, 1,
                    [&](std::uint32_t, const BvhNode& node) { return meets(search, node); },
                    [&](std::uint32_t, std::uint32_t leaf) { return stop_at(search, leaf); }, *top);
                queue(search, stopped ? stacks[search] : top - 1);
                continue;
            }
            const BvhNode& node = tree.nodes[*top];
            const std::uint32_t found = meets(search, node);
            for (std::size_t lane = 0; lane < lanes; lane += wide::width) {
                const std::uint32_t keep = wide::flags_from(found, lane);
                wide::store(top, wide::packed(keep, wide::load(node.child + lane)));
                top += wide::count(keep);
            }
            queue(search, top - 1);
        }
        for (std::uint32_t left = at_leaves; left != 0;) {
            fetch_child(tree, *tops[wide::pop(left)]);
        }
        for (std::uint32_t left = take(at_leaves); left != 0;) {
            const std::uint32_t search = wide::pop(left);
            const bool stopped = stop_at(search, static_cast<std::uint32_t>(~*tops[search]));
            queue(search, stopped ? stacks[search] : tops[search] - 1);
        }
    }
}

/// Walks what is below a node from near to far, for one ray. test(node, lane, distances) tests one
/// register of boxes, and returns its flags. Calls visit(leaf) while reaches(its distance).
template <class Test, class Reaches, class Visit>
static void traverse_nearest(const BvhView& tree, std::int32_t child, const Test& test,
                             const Reaches& reaches, const Visit& visit) {
    struct Entry {
        float distance;
        std::int32_t child;
    };
    Entry stack[std::size_t{max_bvh_depth} * lanes];
    for (std::size_t size = 0;;) {
        if (child < 0) {
            visit(static_cast<std::uint32_t>(~child));
        } else {
            const BvhNode& node = tree.nodes[child];
            alignas(64) float distances[lanes];
            std::uint32_t found = 0;
            for (std::size_t lane = 0; lane < lanes; lane += wide::width) {
                wide::Floats some{};
                found |= test(node, lane, some) << lane;
                wide::store(distances + lane, some);
            }
            if (found != 0) {
                // The nearest is kept in hand, and the rest are sorted as they are stacked.
                std::uint32_t nearest = wide::pop(found);
                for (const std::size_t first = size; found != 0;) {
                    const std::uint32_t next = wide::pop(found);
                    const bool nearer = distances[next] < distances[nearest];
                    const std::uint32_t further = nearer ? nearest : next;
                    nearest = nearer ? next : nearest;
                    std::size_t place = size++;
                    for (; place > first && stack[place - 1].distance < distances[further];
                         --place) {
                        stack[place] = stack[place - 1];
                    }
                    stack[place] = {distances[further], node.child[further]};
                }
                child = node.child[nearest];
                continue;
            }
        }
        do {
            if (size == 0) {
                return;
            }
        } while (!reaches(stack[--size].distance));
        child = stack[size].child;
    }
}

/// Walks a BVH from near to far, for a visitor whose results let it skip what is behind them.
///
///     Visitor::Boxes                       what it keeps of one node's boxes
///     test(node, lane, boxes, distances)   tests one register of them, and returns its flags
///     enters(boxes, i)                     whether inner child i still matters, in its turn
///     visit(boxes, i, leaf)                likewise for a leaf, which it then handles
template <class Tree, class Visitor>
[[gnu::noinline]] static void traverse_near_first(const Tree& tree, Visitor& visitor,
                                                  std::int32_t number = 0) {
    const BvhNode& node = tree.nodes[number];
    typename Visitor::Boxes boxes; // NOLINT(*-member-init)
    // A key is a distance's bits with the lane in the lowest four, so that no two are equal.
    alignas(64) std::int32_t keys[lanes];
    std::uint32_t found = 0;
    for (std::size_t lane = 0; lane < lanes; lane += wide::width) {
        wide::Floats distances{};
        const std::uint32_t met = visitor.test(node, lane, boxes, distances);
        const wide::Ints key = (wide::as_ints(wide::max(distances, wide::Floats{})) & -16) |
                               (wide::lane_numbers() + static_cast<std::int32_t>(lane));
        wide::store(keys + lane, wide::mask_of(met) ? key : wide::all(0x7fffffff));
        found |= met << lane;
    }
    std::uint32_t order[lanes];
    for (std::uint32_t rest = found; rest != 0;) {
        const std::uint32_t i = wide::pop(rest);
        std::uint32_t nearer = 0;
        for (std::size_t lane = 0; lane < lanes; lane += wide::width) {
            nearer |= wide::bits(wide::load(keys + lane) < keys[i]) << lane;
        }
        order[wide::count(nearer)] = i;
    }
    const std::size_t total = wide::count(found);
    for (std::size_t rank = 0, fetched = 0; rank < total; ++rank) {
        // The CPU cannot guess this order, and a large mesh is far from its cache.
        for (; fetched < total && fetched <= rank + Visitor::fetch_ahead; ++fetched) {
            fetch_child(tree, node.child[order[fetched]]);
        }
        const std::size_t i = order[rank];
        if (const std::int32_t child = node.child[i]; child < 0) {
            visitor.visit(boxes, i, static_cast<std::uint32_t>(~child));
        } else if (visitor.enters(boxes, i)) {
            traverse_near_first(tree, visitor, child);
        }
    }
}

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
