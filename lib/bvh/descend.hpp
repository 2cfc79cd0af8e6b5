#pragma once

// Include this only in kernel_sources: it has internal linkage, so that no wide copy is shared.

#include "bvh/layout.hpp"
#include "simd/wide.hpp"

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

/// Starts fetching the node or the cluster that one of a level's boxes holds.
[[gnu::always_inline]] static inline void fetch_box(const ClusterTree& tree, std::uint32_t level,
                                                    std::size_t box) {
    if (level + 1 < tree.levels) {
        fetch_lines(tree.level[level + 1][box]);
    } else {
        fetch_lines(tree.clusters[box]);
    }
}

/// Walks a tree for up to 2^tag_bits searches. meets(search, node) gives a bit for each of a node's
/// boxes that passes. Calls stop_at(search, item), in ascending order, for the items whose boxes
/// pass, until it returns true. Returns whether it stopped.
///
/// It tests several nodes of a level before it goes down, so that none waits for the last's result.
template <std::uint32_t tag_bits, class Meets, class StopAt>
static bool descend_all(const BoxLevels& tree, std::uint32_t searches, const Meets& meets,
                        const StopAt& stop_at) {
    constexpr std::uint32_t tags = 1U << tag_bits;
    constexpr std::size_t enough = 2 * lanes > tags ? 2 * lanes : tags;
    struct Queue {
        /// Each is a node's or an item's number, times `tags`, plus its search.
        std::int32_t words[enough + lanes]; // NOLINT(modernize-avoid-c-arrays)
        std::size_t next, end;
    };
    Queue queues[max_box_levels + 1]; // NOLINT(modernize-avoid-c-arrays)
    for (std::uint32_t search = 0; search < searches; ++search) {
        queues[0].words[search] = static_cast<std::int32_t>(search);
    }
    queues[0].next = 0;
    queues[0].end = searches;
    const std::uint32_t levels = tree.levels;
    // `open` has a bit for each level that has nodes left.
    for (std::uint32_t level = 0, open = levels > 0 ? 1 : 0; open != 0;) {
        Queue& from = queues[level];
        Queue& to = queues[level + 1];
        std::size_t next = from.next;
        std::size_t size = 0;
        for (const std::size_t end = from.end; next < end && size < enough; ++next) {
            const auto word = static_cast<std::uint32_t>(from.words[next]);
            const std::uint32_t found = meets(word % tags, tree.level[level][word / tags]);
            for (std::uint32_t lane = 0; lane < lanes; lane += wide::width) {
                const std::uint32_t keep = found >> lane & ((1U << wide::width) - 1);
                const auto first =
                    static_cast<std::int32_t>((word / tags * lanes + lane) * tags + word % tags);
                wide::store(to.words + size,
                            wide::packed(keep, (wide::lane_numbers() << tag_bits) + first));
                size += wide::count(keep);
            }
        }
        from.next = next;
        open ^= static_cast<std::uint32_t>(next == from.end) << level;
        if (level + 1 == levels) {
            for (std::size_t i = 0; i < size; ++i) {
                if (const auto word = static_cast<std::uint32_t>(to.words[i]);
                    stop_at(word % tags, word / tags)) {
                    return true;
                }
            }
        } else if (size > 0) {
            to.next = 0;
            to.end = size;
            open |= 2U << level;
        }
        level = 31 - __builtin_clz(open | 1U);
    }
    return false;
}

/// The same for one search, which neither function is told.
template <class Meets, class StopAt>
static bool descend(const BoxLevels& tree, const Meets& meets, const StopAt& stop_at) {
    return descend_all<0>(
        tree, 1, [&](std::uint32_t, const BoxNode& node) { return meets(node); },
        [&](std::uint32_t, std::uint32_t item) { return stop_at(item); });
}

} // namespace shadowvol::detail
