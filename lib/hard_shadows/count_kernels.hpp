#pragma once

// Counts a shadow volume's sides along the eye's rays (Crow, "Shadow Algorithms for Computer
// Graphics", 1977). A surface's *count* starts from the eye's own, and each side that the ray
// crosses on its way adds its sign. The surface is in shadow if the sum is positive.
//
// No side is rasterised. The test is made in *epipolar space*, whose first coordinate picks one of
// the planes that hold both the eye and the light.
//
// Take linear forms x and y that vanish at both the eye and the light, s that vanishes at the eye
// and t that vanishes at the light. Where x > 0, a point has the coordinates
//
//     angle = y / x    which plane through the eye and the light it lies in
//     u = s / x        which of the eye's rays in that plane: it grows toward the light
//     v = t / x        which of the light's rays: it grows away from the eye
//
// An edge is a straight segment there, and extruding it only lowers u. So the ray to a surface
// crosses a side exactly when the surface's angle is in the edge's range, and at that angle its u
// is below the edge's and its v above. docs/sensor.md has the rest.

#include "raster/layout.hpp"
#include "simd/dispatch.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {

/// The `angle` is a tangent, so it cannot go all the way round. A *wedge* is the sector in which it
/// is within this of zero: a little over 60 degrees each way, so that three wedges cover every
/// plane.
constexpr float wedge_angle = 1.74F;
/// Sides are clipped here, well outside any pixel of their wedge.
constexpr float side_angle = 2.0F;
/// A range of angles is taken to be at least this wide, so that dividing by it stays finite.
constexpr float least_angle_range = 1e-20F;

/// The maps into one wedge, from a mesh and from the screen. Their rows are x, y, s and t.
struct Wedge {
    float anchor[3];
    float from_anchor[4][4];
    float from_screen[4][4];
    float sign;       ///< What a side adds if its angle rises from its first end to its second.
    float edge_angle; ///< A ray this close to an edge might be on either side of it.
    std::int32_t eye_count; ///< The count that every ray starts from.
};

/// A box over angle, u and v.
struct EpipolarBox {
    float low[3];
    float high[3];
};

/// Some of a volume's sides, in either layout.
struct SideSource {
    const std::uint32_t* edges; ///< Null in the homogeneous layout.
    const std::uint32_t* triangles;
    const float* points; ///< The mesh's, or else the homogeneous sides' vertices.
    std::size_t floats_per_side;
    std::size_t first;
    std::size_t count;
    std::size_t first_doubled;
};

/// Sides in epipolar space. Each is turned so that its angle rises, and its weight has the sign.
template <std::size_t most>
struct alignas(64) Sides {
    enum Field { from, to, u_from, u_to, v_from, v_to, weight, fields };
    static constexpr std::size_t capacity = most;

    float field[fields][capacity + 16]; ///< After the last side, `from` has a register of NaN.
    std::size_t count;
    EpipolarBox box;
};

using SideList = Sides<1024>;
using NearbySides = Sides<8192>;

/// One tile of surfaces, and what is found for it. Each set of pixels has a bit for each.
struct CountTile {
    const float* q;
    float x, y;
    float least_q, most_q;
    bool ends_cell; ///< A *cell* is a run of nearby tiles, which sides are culled against together.
    std::uint64_t asked; ///< The pixels to count for. Counting overwrites it.
    std::uint64_t dark;
    std::uint64_t unsure; ///< Pixels whose rays graze an edge, and whose `dark` means nothing.
};

struct CountJob {
    static constexpr std::size_t most_tiles = 256;

    const Wedge* wedge;
    EpipolarBox shadow; ///< No surface outside it is dark.
    const SideList* lists;
    std::size_t list_count;
    CountTile* tiles;
    std::size_t tile_count;
};

/// One worker's space.
struct alignas(64) CountScratch {
    static constexpr std::size_t capacity = CountJob::most_tiles * (parts + 16) + 16;

    struct Pixels {
        float at[3][capacity];
        std::int32_t number[capacity]; ///< The job's tile times 64, plus the pixel.
    };

    struct PixelCell {
        std::size_t first_tile, end_tile;
        std::size_t first, end; ///< Its pixels.
        EpipolarBox box;
        std::int32_t base;    ///< The part of the count that all its pixels share.
        const Pixels* pixels; ///< Null until some side treats its pixels differently.
        float bins_per_angle;
        float last_bin;
    };

    struct TileBoxes {
        float low[3][CountJob::most_tiles + 16];
        float high[3][CountJob::most_tiles + 16];
    };

    float within_tile[4][parts]; ///< What each pixel adds to the wedge's forms at its tile's first.
    TileBoxes tile_boxes;
    Pixels found;
    Pixels sorted;
    std::int32_t counts[capacity];
    std::int32_t steps[capacity]; ///< At each register of pixels, what it and all later ones add.
    std::int32_t bin_starts[capacity];
    std::int32_t spare[capacity];
    NearbySides near_job;
    NearbySides near_tiles;
    NearbySides near_cell;
    PixelCell cells[CountJob::most_tiles];
};

struct SideKernels {
    /// Takes at most SideList::capacity sides to epipolar space.
    void (*project)(const Wedge& wedge, const SideSource& source, SideList& out);
    /// Sorts them roughly by angle, so that a job skips whole registers of those beside it.
    void (*order)(SideList& list);
};

struct CountKernels {
    void (*count)(const CountJob& job, CountScratch& scratch);
    /// Which of a sheet's `asked` blocks are wholly outside the volume. `sides` must be all of it.
    std::uint64_t (*lit_blocks)(const Wedge& wedge, const EpipolarBox& shadow,
                                const SideList& sides, const Nearness& range, float x, float y,
                                std::uint64_t asked);
};

SHADOWVOL_DECLARE_KERNELS(SideKernels, side_kernels);
SHADOWVOL_DECLARE_KERNELS(CountKernels, count_kernels);

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
