#pragma once

#include "bvh/mesh_bvh.hpp"
#include "raster/raster_kernels.hpp"
#include "raster/surfaces.hpp"

namespace shadowvol::detail::sensing {

/// What a sensor tells of the surfaces that it found itself.
struct SurfaceImages {
    std::vector<float> depth;
    std::vector<Vector3f> normals;
    std::vector<std::uint32_t> occluders;
    std::vector<std::uint32_t> triangles;
};

/// Finds the surfaces that a view sees. Each block is one job, which draws its occluders in the
/// frame's order, so no two threads share a pixel and no result depends on their number.
class Rasteriser {
public:
    Rasteriser(const RasterKernels& kernels, Team& team) : kernels_(&kernels), team_(&team) {}

    void draw(const Frame& frame, const Camera& camera, float bias, Surfaces& surfaces);

    [[nodiscard]] const SurfaceImages& images() const { return images_; }

private:
    /// An occluder, and the columns and rows of the blocks that it may cover.
    struct Placed {
        RasterItem item;
        const FrameMesh* mesh; ///< Null if it is not seen.
        Eigen::AlignedBox2i blocks;
    };

    static void place(const Frame& frame, const Camera& camera, const FrameOccluder& occluder,
                      Placed& placed);
    void list_by_block(const Surfaces& surfaces);

    const RasterKernels* kernels_;
    Team* team_;
    SurfaceImages images_;
    std::vector<RasterScratch> scratch_;
    std::vector<Placed> placed_;
    std::vector<const RasterItem*> listed_;
    std::vector<std::size_t> list_ends_; ///< By block.
};

} // namespace shadowvol::detail::sensing
