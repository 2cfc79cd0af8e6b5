#pragma once

// Include this only in kernel_sources: it has internal linkage, so that no wide copy is shared.

#include "clusters/layout.hpp"
#include "simd/wide.hpp"

namespace shadowvol::detail {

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
