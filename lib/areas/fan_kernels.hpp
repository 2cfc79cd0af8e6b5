#pragma once

// The share of a disc that a point sees past any number of edges. A *fan* of *spokes* runs out from
// one direction, its *pole*, and each is measured exactly between the edges that cross it (Gribel,
// Barringer and Akenine-Moller, "High-quality spatio-temporal rendering using semi-analytical
// visibility", 2011).
//
// The fan's space has the pole along z, and the subtriangle's centre at zero. Its x and y are
// divided by Fan::scale, so that a thin slice of the disc is about round. A lamp's circle is at
// infinity there, so a point has a fourth coordinate, w.

#include "areas/disc_kernels.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::areas {

struct FanEdges;

/// What a fan covers: a cone, less what is beyond a plane. Vectors are on the fan's axes, unscaled.
struct Fan {
    float scale[2];
    float axis[3];  ///< The cone's, with x and y divided by `room`.
    float cosine;   ///< Of its half angle.
    float per_room; ///< One over the room: that angle's sine squared, less that of the pole's.
    float plane[2]; ///< Its normal, divided by z. Both are zero if there is no plane.
    bool has_plane;
    float normal[3]; ///< The face's, on the side that is lit.

    const FanEdges* blocks;
    std::size_t block_count;
};

/// From a subtriangle's coordinates, measured from its centre.
struct FanMap {
    double to_fan[4][3];  ///< A row for each of x, y, z and w - 1.
    double on_face[3][3]; ///< To the receiver's space: the centre, and a step along x and along y.
    double side;
};

/// A block of edges in the fan's space, with a lane for each. What varies with the eye has three
/// rows: its value at the subtriangle's centre, and its two slopes.
struct alignas(64) FanEdges {
    static constexpr std::size_t size = 16;

    float ends[2][3][size];   ///< x, y and w.
    float normal[3][3][size]; ///< x, y and z, of its plane through the eye.
    float facing[2][3][size]; ///< The eye's height over each plane of its Wedge.
};

/// One fan's place and spokes.
struct FanEye {
    float at[2];        ///< On the subtriangle, from its centre.
    float in_fan[2];    ///< Its x and y, divided by w.
    int count;          ///< Of the surfaces between it and the pole.
    std::size_t spokes; ///< A power of two, from `fewest_spokes` to `most_spokes`.
    float turn;         ///< Of them all, as a share of their spacing.
};

constexpr std::size_t fewest_spokes = 16;
constexpr std::size_t most_spokes = 256;

/// Room for the edges that cross each spoke: `depth` rows of FanEye::spokes.
struct Crossings {
    std::int32_t* rows;
    std::size_t depth;
};

/// Solid angles, in a unit of the fan's own. Element i sums every `fewest_spokes`-th from spoke i.
struct FanSums {
    float lit[2][fewest_spokes];   ///< Plain, and weighted by the cosine of incidence.
    float whole[2][fewest_spokes]; ///< The same, if nothing were hidden.
};

struct FanKernels {
    /// Fills whole blocks. `at_lamp` says that the edges lie in a lamp's circle.
    void (*place_edges)(const FanMap& map, const SweptEdge* swept, std::size_t count,
                        const Wedge* wedges, bool at_lamp, FanEdges* blocks);
    /// Returns the Crossings::depth that it needs. If it was given less, its sums are void.
    std::size_t (*cast_fan)(const Fan& fan, const FanEye& eye, const Crossings& crossings,
                            FanSums& sums);
};

SHADOWVOL_DECLARE_KERNELS(FanKernels, fan_kernels);

} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
