#pragma once

#include "penumbra/disc_integrator.hpp"
#include "penumbra/edge_gatherer.hpp"
#include "support/bits.hpp"

namespace shadowvol::detail::penumbra {

/// Finds the share of a light's disc that points see: it gathers the edges over a batch, and has
/// each point's integrated. It is one worker's scratch space.
class Visibility {
public:
    Visibility(InstructionSet set, double tolerance);

    /// The share that one point in the light's space sees.
    [[nodiscard]] float share(const Shadowing& shadowing, const Eigen::Vector3d& point,
                              const ShadedSurface& surface);

    /// Softens the hard shadows on a batch of pixels, whose surfaces are like `common`. share_of(i)
    /// refers to a point's share, which is 1 or 0 by its central ray, and stays so unless an edge
    /// crosses its disc. surface_of(i) is its own surface, but for the centre.
    template <class ShareOf, class SurfaceOf>
    void shade(const Shadowing& shadowing, const Batch& batch, const PointSurface& common,
               const ShareOf& share_of, const SurfaceOf& surface_of) {
        const auto describe = [&](std::size_t i, ShadedSurface& surface) {
            surface = surface_of(i);
            surface.centre = share_of(i) > 0.0F ? CentreRay::lit : CentreRay::dark;
        };
        if (!gatherer_.gather(shadowing, batch, common, gathered_)) {
            for_each_bit(batch.active, [&](std::size_t i) {
                ShadedSurface surface;
                describe(i, surface);
                share_of(i) = share(shadowing, batch.origin + batch.at(i).cast<double>(), surface);
            });
            return;
        }
        // On a face that is edge on to the light, the central ray may have had either answer.
        for_each_bit(gathered_.eclipsed, [&](std::size_t i) { share_of(i) = 0.0F; });
        if (const std::uint64_t shaded = gathered_.list.shaded; shaded != 0) {
            for_each_bit(shaded, [&](std::size_t i) { describe(i, points_[i].surface); });
            measure(batch, shaded);
            for_each_bit(shaded, [&](std::size_t i) { share_of(i) = points_[i].share; });
        }
    }

    [[nodiscard]] EdgeGatherer& gatherer() { return gatherer_; }

    /// Gives every worker as much room as the largest has. Which of them meets the hardest batch is
    /// chance, so without this a steady scene could allocate at any time.
    static void share_room(std::span<Visibility> workers);

private:
    /// Finds the shares of some of the gathered batch's points, whose surfaces are set.
    void measure(const Batch& batch, std::uint64_t some);
    /// Finds a point's share from the start of its offset rays. Returns false if an edge is too
    /// near for that, unless it `must`.
    bool measure_offset(ShadingPoint& point, bool must);
    /// Finds the shares of points with such an edge, from their surfaces and in doubles.
    void measure_exactly(std::uint64_t some);
    void match(const Visibility& other);

    const BeamKernels* beam_kernels_;
    const RayKernels* ray_kernels_;
    /// An edge that may be off by more than this, in radii of the disc, is taken again in doubles.
    double most_shift_;
    EdgeGatherer gatherer_;
    DiscIntegrator integrator_;
    Gathered gathered_;
    ShadingPoints points_{};
    Batch single_{};
};

} // namespace shadowvol::detail::penumbra
