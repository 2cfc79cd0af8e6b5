#pragma once

#include "rays/ray_caster.hpp"
#include "rays/surface_finder.hpp"
#include "suns/covers.hpp"
#include "suns/sky_lattice.hpp"

namespace shadowvol::detail::suns {

/// Finds view factors in one frame by casting rays. Any number of threads may use it at once.
class SkyRays {
public:
    /// The frame and the lattice must outlive it.
    SkyRays(const Frame& frame, const SkyLattice& lattice, const QueryConfig& config);

    /// From a caller's point, which may be a little off its surface. `normal` has unit length.
    [[nodiscard]] double view_at(const Eigen::Vector3d& point, const Eigen::Vector3d& normal) const;
    /// The means over each side of a triangle.
    [[nodiscard]] SkyView view_from(const WorldTriangle& face) const;

private:
    /// Takes round after round of the lattice, until the error is small enough.
    /// cast(fan, rays) flags those of a fan's rays that are hidden.
    template <class Cast>
    double converge(const Eigen::Vector3d& normal, const Cast& cast) const;
    [[nodiscard]] double view_from_side(const WorldTriangle& face, const Covers& covers,
                                        const Eigen::Vector3d& normal) const;

    const SkyLattice* lattice_;
    const Instances* instances_;
    SurfaceFinder surfaces_;
    RayCaster caster_;
};

} // namespace shadowvol::detail::suns
