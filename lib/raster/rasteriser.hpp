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

    /// How many occluders in view the last draw() left out, because its camera blends them.
    [[nodiscard]] std::size_t translucent_count() const { return translucent_.size(); }
    /// Draws one of those alone, in one block. They are numbered from far to near. The images are a
    /// block wide, and last until the worker's next call. They are null if it covers nothing.
    const SurfaceImages* draw_translucent(std::size_t number, const Surfaces& surfaces,
                                          std::size_t block, std::size_t worker);

private:
    /// An occluder, and the columns and rows of the blocks that it may cover.
    struct Placed {
        RasterItem item;
        const FrameMesh* mesh; ///< Null if it is not seen.
        Eigen::AlignedBox2i blocks;
        bool translucent;
        double distance; ///< From the eye to its middle, if it is translucent.
    };

    /// Where a worker draws a translucent occluder.
    struct Overlay {
        Block block;
        SurfaceImages images;
    };

    static void place(const Frame& frame, const Camera& camera, const FrameOccluder& occluder,
                      Placed& placed);
    void list_by_block(const Surfaces& surfaces);
    void list_translucent();

    const RasterKernels* kernels_;
    Team* team_;
    SurfaceImages images_;
    std::vector<RasterScratch> scratch_;
    std::vector<Placed> placed_;
    std::vector<const RasterItem*> listed_;
    std::vector<std::size_t> list_ends_; ///< By block.
    RasterView view_{};
    std::vector<const Placed*> translucent_;
    std::vector<Overlay> overlays_;
};

} // namespace shadowvol::detail::sensing
