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
    bool gather(const Casters& casters, const Batch& batch, const Surface& surface);
    [[nodiscard]] float share_in_batch(std::uint32_t number, const Eigen::Vector3f& position,
                                       Surface surface);
    /// Finds a point's footing on each occluder, and returns the highest, or null.
    const Footing* stand(const Eigen::Vector3d& point, const Eigen::Vector3d& up, double scale,
                         float slack);
    /// Replaces `seen` by what a point sees from just above its footings, which lie along `up`.
    void look_closely(std::uint32_t number, const Eigen::Vector3d& point, const Eigen::Vector3d& up,
                      double height, const Sight& sight, SeenEdges& seen);
    [[nodiscard]] float disc_share(const Eigen::Vector3d& point, const Sight& sight,
                                   const Surface& surface, const SeenEdges& seen);
    void add_touching(const Eigen::Vector3d& point, const Sight& sight, SeenEdges& seen) const;
    /// Whether nothing is within `length` times `way` of a point.
    [[nodiscard]] bool is_clear(const Eigen::Vector3d& point, Surface surface,
                                const Eigen::Vector3d& way, double length);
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
    Gathered found_;

    Batch single_{};
    std::vector<float> seen_;
    std::vector<float> cover_;
};

} // namespace shadowvol::detail::points
