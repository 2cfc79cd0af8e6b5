#pragma once

#include "bvh/rays.hpp"
#include "raster/surfaces.hpp"

namespace shadowvol::detail::sensing {

/// Casts shadow rays from the surfaces that pixels see, through one occluder to one light.
class PixelRays {
public:
    /// `light` is measured from the anchor.
    PixelRays(const RayKernels& kernels, const Camera& camera, const FrameOccluder& occluder,
              const ScreenPlacement& placement, const Eigen::Vector4d& light, const MeshBvh& tree);

    /// A surface within this many pixels of a triangle's plane may be on it, and is then taken to
    /// be on the eye's side.
    static double error_in_pixels(const Camera& camera) { return 4.0 * camera.edge_pixels; }

    [[nodiscard]] const MeshBvh& tree() const { return *tree_; }
    /// Those of some pixels of a tile whose rays are blocked.
    [[nodiscard]] std::uint64_t blocked(const Surfaces& surfaces, std::size_t block,
                                        std::size_t tile, std::uint64_t pixels) const;

private:
    /// Whether a face of the occluder, whose unit normal in the world is on the eye's side, plainly
    /// has the light behind it. A point on it then needs no ray.
    [[nodiscard]] bool is_turned_away(const Vector3f& normal, const RayStart& point) const;

    const RayKernels* kernels_;
    const FrameOccluder* occluder_;
    const MeshBvh* tree_;
    Eigen::Matrix4d anchor_from_screen_;
    RaySource source_{};
};

} // namespace shadowvol::detail::sensing
