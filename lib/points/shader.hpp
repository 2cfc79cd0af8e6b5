#pragma once

#include "points/gatherer.hpp"

namespace shadowvol::detail::points {

/// Rejects a config's disc_tolerance, which `field` names, if it is out of range.
void check_tolerance(const char* field, double tolerance);

/// One worker's scratch space for finding shares of a light.
class Shader {
public:
    Shader(InstructionSet set, double tolerance);

    /// The share that one point in light space sees.
    [[nodiscard]] float share(const Casters& casters, const Eigen::Vector3d& point,
                              const Surface& surface);

    /// Softens the hard shadows on a batch of pixels, whose surfaces are like `common`. share_of(i)
    /// refers to a point's share, which is 1 or 0 by its central ray, and stays so unless an edge
    /// crosses its disc. normal_at(i) is a point's normal, or zero if that is not known.
    template <class ShareOf, class NormalAt>
    void shade(const Casters& casters, const Batch& batch, const Surface& common,
               const ShareOf& share_of, const NormalAt& normal_at) {
        const bool together = gather(casters, batch, common);
        for (std::uint64_t left = together ? found_.list.shaded : batch.active; left != 0;
             left &= left - 1) {
            const auto i = static_cast<std::uint32_t>(std::countr_zero(left));
            const Eigen::Vector3f at(batch.points.position[0][i], batch.points.position[1][i],
                                     batch.points.position[2][i]);
            float& result = share_of(i);
            Surface surface = common;
            if (const Eigen::Vector3f normal = normal_at(i); !normal.isZero(0.0F)) {
                surface.up = normal;
                surface.is_normal = true;
            }
            surface.centre = result > 0.0F ? Centre::lit : Centre::dark;
            result = together ? share_in_batch(i, at, surface)
                              : share(casters, batch.origin + at.cast<double>(), surface);
        }
    }

    [[nodiscard]] Gatherer& gatherer() { return gatherer_; }

    /// Gives every shader as much room as the largest has. Which worker meets the hardest batch is
    /// chance, so without this a steady scene could allocate at any time.
    static void share_room(std::span<Shader> shaders);

private:
    /// The point in hand.
    struct Spot {
        /// The sine of the light's height over its horizon.
        [[nodiscard]] double elevation() const {
            return surface.is_normal ? surface.up.cast<double>().dot(sight.axis) : 1.0;
        }
        /// Whether a pixel is within rounding of its highest footing.
        [[nodiscard]] bool is_on_top() const {
            return top != nullptr && std::abs(top->height) <= deepest_surface * surface.slack;
        }

        std::uint32_t number; ///< In its batch.
        Eigen::Vector3d point;
        Surface surface;
        Sight sight{};
        std::optional<Eigen::Vector3d>
            line{}; ///< The way up from its footings, once they are found.
        const Footing* top = nullptr;
    };

    bool gather(const Casters& casters, const Batch& batch, const Surface& surface);
    [[nodiscard]] float share_in_batch(std::uint32_t number, const Eigen::Vector3f& position,
                                       const Surface& surface);
    /// Lists the edges over a point's disc. `up` is how it is lifted, unless it must be settled.
    [[nodiscard]] SeenEdges look(Spot& spot, const Eigen::Vector3f& position,
                                 const Eigen::Vector3d& up);
    /// Finds a point's footing on each occluder, and its normal if the caller gave none.
    void stand(Spot& spot);
    /// Has each occluder see a point just over its footing, and not lifted. Returns false for a
    /// pixel whose surface was not found.
    bool settle(Spot& spot);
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
    Eigen::Vector3d origin_;
    float slack_ = 0.0F;
    Gathered found_;
    std::size_t blocker_ = 0; ///< Among those met.

    Batch single_{};
    std::vector<float> seen_;
    std::vector<float> cover_;
};

} // namespace shadowvol::detail::points
