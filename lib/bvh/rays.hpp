#pragma once

#include "bvh/layout.hpp"
#include "simd/dispatch.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {

/// What the shadow rays through one occluder share. All is in the space of its mesh's points, and
/// positions are measured from `anchor`, so that they stay exact in a huge mesh.
struct RaySource {
    float anchor[3];
    float light[4];
    /// A point is known only to within these three vectors, each times the point's `error`.
    float spread[3][3];
    /// A point that may be on a triangle's plane is taken to be on the side where this homogeneous
    /// point is. If it is all zeros, such a triangle blocks nothing.
    float eye[4];
};

struct RayStart {
    float point[3];
    float error;
};

/// Holds all the rays from a box that run within `spread` of a unit direction, for each unit along
/// it.
struct RayCone {
    float origin[3]; ///< The centre of the box.
    float half[3];
    float axis[3];
    float spread;
    float length;
};

/// Short lines, each through one point. Heights are measured from it, in units of its `up`.
struct ProbeRays {
    static constexpr std::uint32_t most = 64;
    double points[most][3];
    double up[most][3];
    std::uint32_t count;
    double low, high; ///< Where each ends.
};

/// The highest triangle on one of them.
struct ProbeHit {
    static constexpr std::uint32_t none = ~0U;
    double height;
    std::uint32_t place; ///< In the MeshBvh.
};

/// Takes numbers, until it returns true.
struct Sink {
    bool (*take)(void* context, std::uint32_t number);
    void* context;
};

struct RayKernels {
    /// Whether a triangle lies between a point and the light. No ray slips between two that share
    /// an edge, and one that holds the light blocks nothing.
    /// `hint` starts as zero. Neighbouring rays may share it, to try first what blocked the last.
    bool (*blocked)(const MeshBvh& tree, const RaySource& source, const RayStart& start,
                    std::uint32_t& hint);
    /// Lists the place of every triangle that the same ray may cross, and a few that it passes
    /// close by.
    void (*list_near)(const MeshBvh& tree, const RaySource& source, const RayStart& start,
                      const Sink& sink);
    /// Lists the leaves whose boxes may meet a cone.
    void (*list_in_cone)(const BvhView& tree, const RayCone& cone, const Sink& sink);
    /// Writes a ProbeHit for each line.
    void (*probe)(const MeshBvh& tree, const ProbeRays& lines, ProbeHit* out);
};

SHADOWVOL_DECLARE_KERNELS(RayKernels, ray_kernels);

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
