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
    /// A point is known only to within these three vectors, each times the point's `slack`.
    float spread[3][3];
    /// A point that may be on a triangle's plane is taken to be on the side where this homogeneous
    /// point is. If it is all zeros, such a triangle blocks nothing.
    float eye[4];
};

struct RayStart {
    float point[3];
    float slack;
};

/// Short lines, each through one point. Heights are measured from it, in units of its `up`.
struct Plumbs {
    static constexpr std::uint32_t most = 64;
    double points[most][3];
    double up[most][3];
    std::uint32_t count;
    double low, high; ///< Where each ends.
};

/// The highest triangle on one of them.
struct Landing {
    static constexpr std::uint32_t none = ~0U;
    double height;
    std::uint32_t place; ///< Among the lanes of the tree's clusters.
};

struct RayKernels {
    /// Whether a triangle lies between a point and the light. No ray slips between two that share
    /// an edge, and one that holds the light blocks nothing.
    /// `hint` starts as zero. Neighbouring rays may share it, to try first what blocked the last.
    bool (*blocked)(const ClusterTree& tree, const RaySource& source, const RayStart& start,
                    std::uint32_t& hint);
    /// Writes a Landing for each line.
    void (*plumb)(const ClusterTree& tree, const Plumbs& lines, Landing* out);
    /// As blocked(), for the one triangle that has these three corners among `points`.
    bool (*meets)(const float* points, const std::uint32_t* corners, const RaySource& source,
                  const RayStart& start);
};

SHADOWVOL_DECLARE_KERNELS(RayKernels, ray_kernels);

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
