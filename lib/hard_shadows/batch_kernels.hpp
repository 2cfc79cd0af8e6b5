#pragma once

#include "bvh/rays.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {

/// Shadow rays through one mesh. They may belong to several occluders and lights.
struct RayBatch {
    static constexpr std::size_t most = 32;

    const MeshBvh* tree;
    std::size_t count;
    RayStart starts[most];
    const RaySource* sources[most];
};

struct BatchKernels {
    /// RayKernels::blocked() for each ray, as a bit. There must be some.
    std::uint32_t (*blocked)(const RayBatch& batch);
};

SHADOWVOL_DECLARE_KERNELS(BatchKernels, batch_kernels);

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
