#pragma once

#include "bvh/instances.hpp"
#include "rays/cast_kernels.hpp"
#include "rays/tile_order.hpp"

#include <shadowvol/ray_query.hpp>

namespace shadowvol::detail {

/// A caller's rays, whose numbers have been checked.
struct CastRays {
    const double* origins;
    std::size_t origin_stride; ///< 3, or 0 if all share one.
    const double* vectors;     ///< Directions for first_hits(), and ends for any_hits().
    std::size_t count;
    double min_distance, max_distance; ///< Any hits run from 0 to 1.
    std::uint32_t layers;
    TileOrder order{};
    std::size_t first = 0; ///< The `count` rays from this place in that order are cast.
};

/// Casts rays through one frame. It owns nothing, and any number of threads may use it at once.
class RayCaster {
public:
    /// Enough rays for one job.
    static constexpr std::size_t most_rays = 256;

    /// A ray's end lies on a surface that is within `reach`, or within rounding.
    RayCaster(const Frame& frame, const CastKernels& kernels, double reach);

    /// A good order for some rays, whose vectors are ends or directions.
    [[nodiscard]] TileOrder order_for(const CastRays& rays, bool to_ends) const;
    /// Each writes a ray's result at its number.
    void first_hits(const CastRays& rays, RayHit* out) const;
    void any_hits(const CastRays& rays, std::uint8_t* out) const;
    /// For a packet that the caller has filled.
    void first_hits(const CastTerms& terms, RayPacket& packet) const;
    void any_hits(const CastTerms& terms, RayPacket& packet) const;

private:
    class Scene;

    const Scene* scene_;
    const CastKernels* kernels_;
    double reach_;
};

} // namespace shadowvol::detail
