#pragma once

#include "bvh/layout.hpp"
#include "simd/dispatch.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {

/// The space of one BVH, as rays from the world enter it.
struct CastSpace {
    double to_tree[3][3]; ///< By row.
    double centre[3];     ///< Of its bounds, in the world.
    double tree_centre[3];
    double radius; ///< Of a ball round its bounds, in the tree's units.
};

struct CastInstance {
    CastSpace space;
    /// No plane's distance in the world is in doubt by more than this, from a ray's end.
    double tolerance;
    double stretch; ///< No less than the most that `to_tree` lengthens anything.
    std::uint32_t layers;
    const MeshBvh* tree; ///< Null until a ray needs it. Any thread may set it, atomically.
};

/// A triangle that a ray goes through.
struct CastHit {
    static constexpr std::uint32_t none = ~0U;

    double distance;
    double normal[3]; ///< In the mesh, of any length.
    double rate;      ///< The size of its dot product with the ray's direction there.
    /// No less than how far the ray goes while its plane comes a unit of the world nearer.
    double slant;
    float weights[2]; ///< Of the second and third corners.
    std::uint32_t instance;
    std::uint32_t place; ///< In the MeshBvh.
};

/// A frame's instances, and the judge of the few cases that need more than they hold.
struct CastScene {
    CastSpace space;
    BvhView tree;
    CastInstance* instances;

    const void* context;
    const MeshBvh* (*tree_of)(const void* context, std::uint32_t instance);
    /// Whether the point `steps` further along a ray than a hit lies on the hit's plane.
    bool (*is_on_plane)(const void* context, const CastHit& hit, double steps);
    /// Whether the first of two hits that are close together is the one that is seen.
    bool (*is_before)(const void* context, const CastHit& a, const CastHit& b);
};

struct CastRays {
    const double* origins;
    std::size_t origin_stride; ///< 3, or 0 if all share one.
    const double* vectors;     ///< Directions for first_hits(), and ends for any_hits().
    std::size_t count;
    double min_distance, max_distance; ///< Any hits run from 0 to 1.
    std::uint32_t layers;
};

/// Each writes a CastHit for every ray. A miss has only its `instance`, which is none.
struct CastKernels {
    void (*first_hits)(const CastScene& scene, const CastRays& rays, CastHit* out);
    void (*any_hits)(const CastScene& scene, const CastRays& rays, CastHit* out);
};

SHADOWVOL_DECLARE_KERNELS(CastKernels, cast_kernels);

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
