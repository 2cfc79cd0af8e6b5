#pragma once

#include "bvh/frame_trees.hpp"
#include "hard_shadows/cast_volume.hpp"
#include "hard_shadows/lit_pixels.hpp"

namespace shadowvol::detail::sensing {

/// Finds which lights reach each surface, from a frame's volumes.
///
/// A small volume is one job from start to end. A large one, in pixels or in sides, is put off:
/// its sides are then projected in parallel, and counted by one job for each region of the image.
class ShadowCounter {
public:
    ShadowCounter(InstructionSet set, Team& team, FrameTrees& trees, const Surfaces& surfaces);

    /// Fills the mask: a layer of one word a pixel for every 32 light slots.
    void count(const Frame& frame, const Camera& camera, std::span<std::uint32_t> mask);

private:
    /// A volume, and its light's index in the current layer.
    struct Draw {
        const FrameMesh* mesh;
        const FrameVolume* volume;
        std::size_t light;
    };

    /// One wedge of a volume, on its way to the pixels.
    struct Casting {
        CastVolume volume;
        std::size_t light;
        Wedge wedge;
        Hull hull;
        WedgeBox shadow{};
        std::span<SideList> lists{};
    };

    struct Place {
        std::size_t block;
        std::size_t tile;
    };

    struct alignas(64) Worker {
        CountScratch scratch;
        GridScratch grid;
        std::array<SideList, 16> lists;
        std::array<CountTile, CountJob::most_tiles> tiles;
        std::array<Place, CountJob::most_tiles> places;
    };

    /// A job on a large casting: one of its lists, or one region.
    struct Share {
        std::size_t casting;
        std::size_t number;
    };

    void count_layer(const Frame& frame, const Camera& camera);
    void start(const Frame& frame, const Camera& camera, const Draw& draw, Worker& worker);
    void finish_large(std::span<Casting> castings);
    static void narrow(Casting& casting);
    void darken(const Casting& casting, std::span<const std::size_t> blocks, bool one_cell,
                Worker& worker);
    void cast_rays(const Casting& casting, Place place, std::uint64_t pixels);

    const SideKernels* side_kernels_;
    const CountKernels* count_kernels_;
    const TriangleKernels* triangle_kernels_;
    const RayKernels* ray_kernels_;
    Team* team_;
    FrameTrees* trees_;
    const Surfaces* surfaces_;
    LitPixels lit_;
    std::unique_ptr<Worker[]> workers_; // NOLINT(*-c-arrays): left uninitialised.
    std::vector<const FrameLight*> lights_;
    std::vector<Draw> draws_;

    std::mutex large_mutex_;
    std::vector<Casting> large_;
    std::vector<SideList> large_lists_;
    std::vector<Share> shares_;
};

} // namespace shadowvol::detail::sensing
