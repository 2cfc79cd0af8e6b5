#pragma once

#include "rays/ray_caster.hpp"
#include "rays/surface_finder.hpp"
#include "suns/receivers.hpp"
#include "suns/sky_lattice.hpp"
#include "support/lazy_cache.hpp"

#include <map>

namespace shadowvol::detail::suns {

/// Finds view factors in one frame by casting rays. Any number of threads may use it at once.
class SkyRays {
public:
    /// The frame and the lattice must outlive it.
    SkyRays(const Frame& frame, const SkyLattice& lattice, const QueryConfig& config);

    /// From a caller's point, which may be a little off its surface. `normal` has unit length.
    [[nodiscard]] double view_at(const Eigen::Vector3d& point, const Eigen::Vector3d& normal) const;
    /// The mean over the side of a triangle that the unit `normal` is on. It is meant for triangles
    /// that are small beside what shades them, and may miss the tolerance on others.
    [[nodiscard]] Estimate view_from(const WorldTriangle& face,
                                     const Eigen::Vector3d& normal) const;

private:
    /// One direction, and its number in the lattice.
    struct Ray {
        Eigen::Vector3f direction;
        std::uint32_t number;
    };

    /// A run of the lattice's directions, sorted into fans of neighbours. It is made on first use.
    [[nodiscard]] std::span<const Ray> fans(std::size_t first, std::size_t count) const;
    /// Adds each ray's cosine to the sums of its block, which has 2^block_bits directions.
    void cast(const Eigen::Vector3d& origin, const Eigen::Vector3d& normal,
              std::span<const Ray> rays, int block_bits, BlockSums& seen, BlockSums& open) const;
    /// Doubles the directions from `count` until the error is small enough, or they reach `most`.
    /// cast_run(first, end, block_bits, seen, open) casts those from `first` to `end`.
    template <class CastRun>
    Estimate converge(const Eigen::Vector3d& normal, std::size_t count, std::size_t most,
                      const CastRun& cast_run) const;

    struct Fans {
        Once sorted;
        std::vector<Ray> rays;
    };

    const SkyLattice* lattice_;
    Eigen::AlignedBox3d bounds_;
    SurfaceFinder surfaces_;
    RayCaster caster_;
    mutable std::mutex mutex_; ///< Guards the map, but not its values.
    mutable std::map<std::pair<std::size_t, std::size_t>, Fans> fans_;
};

} // namespace shadowvol::detail::suns
