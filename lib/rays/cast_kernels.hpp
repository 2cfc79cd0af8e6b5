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
    double extent; ///< No point of it is further from the tree's zero.
};

struct CastInstance {
    CastSpace space;
    /// How far a point at the mesh's zero may be from where it was meant, on each of its axes.
    double error[3];
    /// The same for any of its points, as three vectors in the world.
    double world_errors[3][3];
    double stretch; ///< No less than the most that `to_tree` lengthens anything.
    std::uint32_t layers;
    const MeshBvh* tree; ///< Null until a ray needs it. Any thread may set it, atomically.
};

constexpr std::size_t rays_per_packet = 32;

/// Where a ray goes through a triangle.
struct CastHit {
    double distance; ///< In lengths of its direction.
    std::uint32_t instance;
    std::uint32_t place; ///< In the MeshBvh.
};

/// The same for a packet.
struct alignas(64) CastHits {
    double distances[rays_per_packet];
    double doubts[rays_per_packet];     ///< How far the corners' rounding may have moved each.
    double weights[2][rays_per_packet]; ///< Of the second and third corners.
    struct Face {
        std::uint32_t instance, place;
    } faces[rays_per_packet];
};

/// A frame's instances, and the calls for what they do not hold.
struct CastScene {
    CastSpace space;
    BvhView tree;
    CastInstance* instances;
    std::size_t instance_count;

    const void* context;
    const MeshBvh* (*tree_of)(const void* context, std::uint32_t instance);
    /// Whether the first of two hits that are within each other's doubt is the one that is seen.
    bool (*is_before)(const void* context, const CastHit& a, const CastHit& b);
};

/// What holds for all the rays of a call.
struct CastTerms {
    std::uint32_t layers;
    double min_distance = 0.0;
    /// A ray's end lies on a plane that is this near, in the world, as it does within rounding.
    double reach = 0.0;
    /// If this is not zero, rays have RayPacket::ups, and any_hits() tells apart the blockers that
    /// are this near their starts.
    double nearby = 0.0;
};

/// Rays in the world, and their results. Those that run close together travel together.
struct alignas(64) RayPacket {
    static constexpr std::size_t most = rays_per_packet;

    double origins[3][most];
    double directions[3][most];
    double lengths[most]; ///< In those of the directions. They may be infinite.
    /// The unit normal of the surface that a ray starts on, or zero. Each instance sees the ray
    /// start as far along it as clears that instance's rounding.
    double ups[3][most];
    /// A bit for each ray to cast. The other lanes may hold any numbers, but not none.
    std::uint32_t rays;

    std::uint32_t hit;        ///< A bit for each ray that hit something,
    std::uint32_t hit_nearby; ///< or something nearby, which does not count in `hit`.
    /// Whether every lane has the same direction, and no end. It changes no result.
    bool parallel = false;
    CastHits hits; ///< Only first_hits() writes these.
};

/// A plane that holds a ray's start does not stop it. For any_hits(), nor does one that holds its
/// end.
struct CastKernels {
    using Cast = void (*)(const CastScene& scene, const CastTerms& terms, RayPacket& packet);
    Cast first_hits;
    Cast any_hits;
};

SHADOWVOL_DECLARE_KERNELS(CastKernels, cast_kernels);

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
