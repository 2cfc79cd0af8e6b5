#pragma once

#include "hard_shadows/cast_volume.hpp"
#include "hard_shadows/lit_pixels.hpp"
#include "hard_shadows/view_volumes.hpp"

namespace shadowvol::detail::sensing {

/// Finds which lights reach each surface, from a frame's volumes.
///
/// A small volume is one job from start to end. A large one, in pixels or in sides, is put off:
/// its sides are then projected in parallel, and counted by one job for each region of the image.
class ShadowCounter {
public:
    ShadowCounter(InstructionSet set, Team& team, const Surfaces& surfaces);

    /// Fills the mask: a layer of one word a pixel for every 32 light slots.
    void count(const Frame& frame, const Camera& camera, std::span<std::uint32_t> mask);

private:
    /// One wedge of a volume, on its way to the pixels.
    struct Casting {
        CastVolume volume;
        std::size_t light;
        Wedge wedge;
        Hull hull;
        EpipolarBox shadow{};
        std::span<SideList> lists{};
    };

    struct Place {
        std::size_t block;
        std::size_t tile;
    };

    struct alignas(64) CounterScratch {
        SilhouetteCache::Scratch silhouette;
        CountScratch scratch;
        SurfaceScratch grid;
        std::array<SideList, 16> lists;
        std::array<CountTile, CountJob::most_tiles> tiles;
        std::array<Place, CountJob::most_tiles> places;
    };

    /// A job on a large casting: one of its lists, or one region.
    struct CastingJob {
        std::size_t casting;
        std::size_t number;
    };

    void count_layer(const Frame& frame, const Camera& camera, std::span<const ViewVolume> volumes);
    /// Has the team find the silhouettes that are too large for one job, if their shadows can show.
    void find_large_silhouettes(const Frame& frame, const Camera& camera,
                                std::span<const ViewVolume> volumes);
    [[nodiscard]] bool touches_surfaces(const Hull& hull) const;
    void start(const Frame& frame, const Camera& camera, const ViewVolume& draw,
               CounterScratch& worker);
    void finish_large(std::span<Casting> castings);
    static void narrow(Casting& casting);
    void darken(const Casting& casting, std::span<const std::size_t> blocks, bool one_cell,
                CounterScratch& worker);
    void cast_rays(const Casting& casting, Place place, std::uint64_t pixels);

    const SideKernels* side_kernels_;
    const CountKernels* count_kernels_;
    const TriangleKernels* triangle_kernels_;
    const RayKernels* ray_kernels_;
    Team* team_;
    const Surfaces* surfaces_;
    LitPixels lit_;
    std::unique_ptr<CounterScratch[]> workers_; // NOLINT(*-c-arrays): left uninitialised.
    std::vector<const FrameLight*> lights_;
    ViewVolumes volumes_;
    std::vector<std::uint32_t> large_silhouette_; ///< Scratch space.

    std::mutex large_mutex_;
    std::vector<Casting> large_;
    std::vector<SideList> large_lists_;
    std::vector<CastingJob> jobs_;
};

} // namespace shadowvol::detail::sensing
