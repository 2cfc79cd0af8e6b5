#pragma once

#include "penumbra/gatherer.hpp"
#include "support/bits.hpp"

namespace shadowvol::detail::penumbra {

/// Rejects a config's disc_tolerance, which `field` names, if it is out of range.
void check_tolerance(const char* field, double tolerance);

/// How far a pixel is pulled, in Surface::slack, if its depth is as noisy as the bias allows.
constexpr double most_pull = 8.0;

/// One worker's scratch space for finding shares of a light.
class Shader {
public:
    Shader(InstructionSet set, double tolerance);

    /// The share that one point in light space sees.
    [[nodiscard]] float share(const Casters& casters, const Eigen::Vector3d& point,
                              const Surface& surface);

    /// Softens the hard shadows on a batch of pixels, whose surfaces are like `common`. share_of(i)
    /// refers to a point's share, which is 1 or 0 by its central ray, and stays so unless an edge
    /// crosses its disc. surface_of(i) is its own surface, but for the centre.
    template <class ShareOf, class SurfaceOf>
    void shade(const Casters& casters, const Batch& batch, const Surface& common,
               const ShareOf& share_of, const SurfaceOf& surface_of) {
        const auto describe = [&](std::size_t i, Surface& surface) {
            surface = surface_of(i);
            surface.centre = share_of(i) > 0.0F ? Centre::lit : Centre::dark;
        };
        if (!gather(casters, batch, common)) {
            for_each_bit(batch.active, [&](std::size_t i) {
                Surface surface;
                describe(i, surface);
                share_of(i) = share(casters, batch.origin + batch.at(i).cast<double>(), surface);
            });
            return;
        }
        // On a face that is edge on to the light, the central ray may have had either answer.
        for_each_bit(found_.eclipsed, [&](std::size_t i) { share_of(i) = 0.0F; });
        if (const std::uint64_t shaded = found_.list.shaded; shaded != 0) {
            for_each_bit(shaded, [&](std::size_t i) { describe(i, spots_[i].surface); });
            measure(batch, shaded);
            for_each_bit(shaded, [&](std::size_t i) { share_of(i) = spots_[i].share; });
        }
    }

    [[nodiscard]] Gatherer& gatherer() { return gatherer_; }

    /// Gives every shader as much room as the largest has. Which worker meets the hardest batch is
    /// chance, so without this a steady scene could allocate at any time.
    static void share_room(std::span<Shader> shaders);

private:
    /// One of a batch's points.
    struct Spot {
        /// The sine of the light's height over its horizon.
        [[nodiscard]] double elevation() const {
            return surface.is_normal ? surface.up.cast<double>().dot(sight.axis) : 1.0;
        }
        [[nodiscard]] bool has_set() const { return elevation() <= -sight.sine; }
        /// Whether a pixel's pull may have moved its horizon over a lamp, by more than `most`
        /// radii of the disc.
        [[nodiscard]] bool doubts_horizon(double most) const {
            const double angle = most_pull * surface.slack / sight.depth;
            return sight.sine > 0.0 && angle > most * sight.tangent &&
                   std::abs(elevation()) < sight.sine + angle;
        }
        /// Whether a pixel is within rounding of its highest footing.
        [[nodiscard]] bool is_on_top() const {
            return top != nullptr && std::abs(top->height) <= deepest_surface * surface.slack;
        }

        std::uint32_t number; ///< In its batch.
        Eigen::Vector3f position;
        Eigen::Vector3d point;
        Surface surface;
        Sight sight;
        Eigen::Vector3d moved; ///< From `point` to where `sight` was taken.
        const Footing* top;    ///< Once it has stood.
        Eigen::Vector3d line;  ///< The way up from its footings, likewise.
        double shift;          ///< How far its nearest edge may be off, in radii of the disc.
        float share;
    };

    /// Where a batch's points stand on one occluder.
    struct Ground {
        std::uint64_t landed; ///< Those that have a footing.
        std::array<Footing, batch_size> footings;
    };

    bool gather(const Casters& casters, const Batch& batch, const Surface& surface);
    /// Finds the shares of some of the gathered batch's points, whose surfaces are set.
    void measure(const Batch& batch, std::uint64_t points);
    /// Finds a point's share from where it is lifted to. Returns false if an edge is too near for
    /// that, unless it `must`.
    bool measure_lifted(Spot& spot, bool must);
    void measure_closely(std::uint64_t points);
    /// Room for the edges over a point's disc.
    [[nodiscard]] SeenEdges no_edges();
    /// Finds a point's share, given the edges of the outlines that are over its disc.
    void finish(Spot& spot, SeenEdges& seen);
    /// Finds the points' footings on each occluder, and their normals if the caller gave none.
    void stand(std::uint64_t points);
    /// The same on one occluder, up to `reach` above them.
    void land(const Caster& caster, double reach, std::uint64_t points, Ground& ground);
    /// Has each occluder see a point just over its footing, and not lifted.
    void settle(Spot& spot);
    void add_close_edges(const Spot& spot, SeenEdges& seen) const;
    [[nodiscard]] float disc_share(const Spot& spot, const SeenEdges& seen);
    /// Whether nothing is on the way to a place on the disc. `way` goes one unit along the axis.
    [[nodiscard]] bool is_clear(const Spot& spot, const Eigen::Vector3d& way);
    void match(const Shader& other);

    const BeamKernels* beam_kernels_;
    const CoverKernels* cover_kernels_;
    const RayKernels* ray_kernels_;
    std::size_t rows_;
    float least_share_;
    double most_shift_;   ///< An edge that may be off by more, in radii of the disc, is looked at
                          ///< closely.
    double flat_tangent_; ///< A disc that is wider must be measured on the sphere.
    Gatherer gatherer_;

    // Of the last batch.
    const Casters* casters_ = nullptr;
    float slack_ = 0.0F;
    Gathered found_;
    std::size_t blocker_ = 0; ///< Among those met.
    std::array<Spot, batch_size> spots_{};
    std::uint64_t stood_ = 0;
    std::vector<Ground> grounds_; ///< For each occluder that was met, and lifts.

    Batch single_{};
    std::vector<float> seen_;
    std::vector<float> cover_;
};

} // namespace shadowvol::detail::penumbra
