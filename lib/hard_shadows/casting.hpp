#pragma once

#include "hard_shadows/cast_volume.hpp"
#include "hard_shadows/light_projection.hpp"
#include "hard_shadows/lit_pixels.hpp"
#include "hard_shadows/pixel_rays.hpp"

namespace shadowvol::detail::sensing {

/// One occluder's shadow from one light, ready to be cast on any tiles. Each pixel gets the first
/// of these that can decide it: `counted`, `projection`, `rays`.
struct Casting {
    /// One wedge of a volume.
    struct Counted {
        CastVolume volume;
        Wedge wedge;
        std::span<SideList> lists{}; ///< Its sides, once they are projected.
        EpipolarBox shadow{};        ///< Set by fit_to_sides().
    };

    /// Once the sides are projected, they bound the shadow more closely than the mesh's box does.
    void fit_to_sides();

    std::size_t light; ///< As LitPixels numbers them.
    Hull hull;         ///< No surface outside it is dark.
    PixelRays rays;
    std::optional<LightProjection> projection{};
    std::optional<Counted> counted{};
};

/// One worker's space for casting a shadow on up to CountJob::most_tiles.
struct CastingScratch {
    struct Place {
        std::size_t block;
        std::size_t tile;
    };

    CountScratch counts;
    SurfaceScratch grid;
    std::array<CountTile, CountJob::most_tiles> tiles;
    std::array<Place, CountJob::most_tiles> places;
};

/// The kernels of one instruction set.
struct ShadowKernels {
    explicit ShadowKernels(InstructionSet set);

    const SideKernels* sides;
    const CountKernels* counts;
    const TriangleKernels* triangles;
    const BatchKernels* rays;
};

/// Clears the bits of the pixels that shadows cover. Any number of threads may call it.
class ShadowCaster {
public:
    /// All must outlive it.
    ShadowCaster(const ShadowKernels& kernels, const Camera& camera, const Surfaces& surfaces,
                 LitPixels& lit)
        : kernels_(&kernels), surfaces_(&surfaces), lit_(&lit),
          error_in_pixels_(static_cast<float>(camera.surface_error)) {}

    /// How many rays some tiles would need for the shadow in a hull, or any number over `enough`.
    [[nodiscard]] std::size_t count_rays(const Hull& hull, std::span<const BlockTiles> blocks,
                                         std::size_t enough) const;
    /// For one job's rays.
    [[nodiscard]] RayQueue ray_queue() const { return {*kernels_->rays, *surfaces_, *lit_}; }
    /// `one_cell` says that sides are too dense for culling them against parts of the tiles to pay.
    void cast(const Casting& casting, std::span<const BlockTiles> blocks, bool one_cell,
              CastingScratch& scratch, RayQueue& rays) const;

private:
    void cast_rays(const Casting& casting, std::span<const BlockTiles> blocks,
                   RayQueue& rays) const;

    const ShadowKernels* kernels_;
    const Surfaces* surfaces_;
    LitPixels* lit_;
    float error_in_pixels_;
};

} // namespace shadowvol::detail::sensing
