#pragma once

// Include this only in kernel_sources: it has internal linkage, so that no wide copy is shared.

#include "clusters/layout.hpp"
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

/// Calls stop_at(item), in ascending order, for the items whose boxes pass, until it returns true.
/// meets(node) gives a bit for each of a node's boxes that passes. Returns whether it stopped.
template <class Meets, class StopAt>
static bool descend(const BoxLevels& tree, const Meets& meets, const StopAt& stop_at) {
    if (tree.levels == 0) {
        return false;
    }
    std::uint32_t pending[max_box_levels]; // NOLINT(modernize-avoid-c-arrays)
    std::uint32_t level = 0;
    std::uint32_t node = 0;
    pending[0] = meets(tree.level[0][0]);
    while (pending[level] != 0 || level > 0) {
        if (pending[level] == 0) {
            --level;
            node /= lanes;
            continue;
        }
        const std::uint32_t child = node * lanes + wide::pop(pending[level]);
        if (level + 1 < tree.levels) {
            node = child;
            ++level;
            pending[level] = meets(tree.level[level][node]);
        } else if (stop_at(child)) {
            return true;
        }
    }
    return false;
}

} // namespace shadowvol::detail
