// Walks a BVH for many shadow rays in turn. A lone ray spends much of its time waiting, for the
// cache and for its own last test.

#include "hard_shadows/batch_kernels.hpp"

#include "bvh/ray.hpp"
#include "bvh/traversal.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace {

[[gnu::flatten]] std::uint32_t find_blocked(const RayBatch& batch) {
    const MeshBvh tree = *batch.tree;
    Ray rays[RayBatch::most];
    for (std::size_t i = 0; i < batch.count; ++i) {
        rays[i].aim(*batch.sources[i], batch.starts[i]);
    }
    std::uint32_t blocked = 0;
    traverse_in_turns(
        tree, 0, ~0U >> (RayBatch::most - batch.count),
        [&](std::uint32_t i, const BvhNode& node) { return rays[i].meets(node); },
        [&](std::uint32_t i, std::uint32_t leaf) {
            const bool hit = rays[i].hits(tree.blocks[leaf]);
            blocked |= static_cast<std::uint32_t>(hit) << i;
            return hit;
        });
    return blocked;
}

} // namespace

const BatchKernels SHADOWVOL_KERNELS(batch_kernels){find_blocked};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
