#pragma once

#include "bvh/mesh_bvh.hpp"
#include "raster/raster_kernels.hpp"
#include "raster/scratch_pool.hpp"
#include "raster/surfaces.hpp"

namespace shadowvol::detail::sensing {

struct RasterLists;

/// Finds the surfaces that a view sees. The image is cut into square *bins*. Each is one job, which
/// draws its occluders in the frame's order, so no two threads share a pixel and no result depends
/// on their number.
class Rasteriser {
public:
    /// The team must outlive it.
    Rasteriser(const RasterKernels& kernels, Team& team);

    /// Fills the surfaces, and images(). `bias` is SensorConfig::depth_bias.
    void draw(const Frame& frame, const Camera& camera, float bias, Surfaces& surfaces);
    /// Fills only the surfaces.
    void draw_depth(const Frame& frame, const Camera& camera, float bias, Surfaces& surfaces);

    [[nodiscard]] const SurfaceImages& images() const { return images_; }

    /// How many occluders in view the last draw() left out, because its camera blends them.
    [[nodiscard]] std::size_t translucent_count() const { return translucent_.size(); }
    /// Draws one of those alone, in one block. They are numbered from far to near. The images are a
    /// block wide, and last until the worker's next call. They are null if it covers nothing.
    const SurfaceImages* draw_translucent(std::size_t number, const Surfaces& surfaces,
                                          std::size_t block, std::size_t worker);

private:
    /// An occluder that is left out of the surfaces, to be blended over them.
    struct Translucent {
        RasterItem item;
        Eigen::AlignedBox2i blocks; ///< The columns and rows of those that it may cover.
        TieMargin ties;
        double distance; ///< From the eye to its middle.
    };

    /// Where a worker draws one.
    struct Overlay {
        RasterScratch scratch;
        Block block;
        SurfaceImages images;
    };

    void list_translucent(const Camera& camera, const RasterLists& lists, int bins_a_side);
    void draw_bins(const Frame& frame, const Camera& camera, const RasterView& view,
                   Surfaces& surfaces);

    const RasterKernels* kernels_;
    Team* team_;
    SurfaceImages images_;
    std::shared_ptr<ScratchPool<RasterLists>> pool_;
    RasterView view_{}; ///< Of the last draw().
    std::vector<Translucent> translucent_;
    std::vector<Overlay> overlays_;
};

} // namespace shadowvol::detail::sensing
