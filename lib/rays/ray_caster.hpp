#pragma once

#include "bvh/instances.hpp"
#include "rays/cast_kernels.hpp"

#include <shadowvol/ray_query.hpp>

namespace shadowvol::detail {

/// Casts rays through one frame. Any number of threads may use it at once.
class RayCaster {
public:
    /// Rays are best given this many at a time, and may not be more.
    static constexpr std::size_t most_rays = 256;

    /// A ray's end lies on a surface that is within `reach`, or within rounding.
    RayCaster(const Frame& frame, const CastKernels& kernels, double reach) {
        reset(frame, kernels, reach);
    }
    RayCaster(const RayCaster&) = delete;
    RayCaster& operator=(const RayCaster&) = delete;
    /// The same, in the memory that it has.
    void reset(const Frame& frame, const CastKernels& kernels, double reach);

    /// Each writes a result for every ray. Their numbers must have been checked.
    void first_hits(const CastRays& rays, RayHit* out) const;
    void any_hits(const CastRays& rays, std::uint8_t* out) const;

private:
    [[nodiscard]] const Instance& instance_of(const CastHit& hit) const {
        return instances_[hit.instance];
    }
    [[nodiscard]] const MeshBvh& tree_of(const CastHit& hit) const {
        return *__atomic_load_n(&cast_instances_[hit.instance].tree, __ATOMIC_ACQUIRE);
    }
    /// In the world, of any length.
    [[nodiscard]] Eigen::Vector3d normal_of(const CastHit& hit) const {
        return instance_of(hit).to_mesh.transpose() * Eigen::Vector3d(hit.normal);
    }
    [[nodiscard]] double tolerance_of(const CastHit& hit) const;
    [[nodiscard]] bool is_on_plane(const CastHit& hit, double steps) const;
    [[nodiscard]] bool is_before(const CastHit& a, const CastHit& b) const;
    [[nodiscard]] RayHit describe(const CastHit& hit) const;

    const CastKernels* kernels_ = nullptr;
    double reach_ = 0.0;
    std::span<const Instance> instances_;
    std::vector<CastInstance> cast_instances_;
    CastScene scene_{};
};

} // namespace shadowvol::detail
