#pragma once

#include "hard_shadows/batch_kernels.hpp"
#include "hard_shadows/lit_pixels.hpp"

namespace shadowvol::detail::sensing {

/// What the shadow rays share that run from the surfaces that pixels see, through one occluder to
/// one light.
struct PixelRays {
    /// `light` is measured from the anchor.
    PixelRays(const Camera& camera, const FrameOccluder& given, const ScreenPlacement& placement,
              const Eigen::Vector4d& light, const MeshBvh& given_tree);

    /// Whether a face of the occluder, whose unit normal in the world is on the eye's side, plainly
    /// has the light behind it. A point on it then needs no ray.
    [[nodiscard]] bool is_turned_away(const Vector3f& normal, const RayStart& start) const;

    const FrameOccluder* occluder;
    const MeshBvh* tree;
    Eigen::Matrix4d anchor_from_screen;
    RaySource source{};
};

/// Gathers one job's shadow rays into batches, and darkens the pixels of those that are blocked. A
/// small shadow has too few rays to fill a batch, so it shares one with the next of its mesh.
class RayQueue {
public:
    /// All must outlive it.
    // NOLINTNEXTLINE(*-member-init): the arrays are written as they fill.
    RayQueue(const BatchKernels& kernels, const Surfaces& surfaces, LitPixels& lit)
        : kernels_(&kernels), surfaces_(&surfaces), lit_(&lit) {
        batch_.tree = nullptr;
        batch_.count = 0;
    }

    /// Adds the rays of some pixels of a tile. `light` is as LitPixels numbers them.
    void add(const PixelRays& rays, std::size_t light, std::size_t block, std::size_t tile,
             std::uint64_t pixels);
    /// Casts the rays that are waiting. A job must end with this.
    void flush();

private:
    /// Rays that follow each other, from one tile to one light.
    struct Run {
        RaySource source;
        std::size_t light, block, tile;
        std::uint64_t pixels;
    };

    const BatchKernels* kernels_;
    const Surfaces* surfaces_;
    LitPixels* lit_;
    RayBatch batch_;
    std::array<Run, RayBatch::most> runs_;
    std::size_t run_count_ = 0;
};

} // namespace shadowvol::detail::sensing
