#pragma once

#include "penumbra/batch.hpp"

namespace shadowvol::detail::penumbra {

/// Rejects a config's disc_tolerance, which `field` names, if it is out of range.
void check_tolerance(const char* field, double tolerance);

/// Turns the edges over a point's disc into the share of the disc that it sees. It is one worker's
/// scratch space.
class DiscIntegrator {
public:
    DiscIntegrator(InstructionSet set, double tolerance);

    /// An empty list with room for all the edges that one of a batch's points can see. It lasts
    /// until the next call.
    [[nodiscard]] SeenEdges room_for_edges(const Gathered& gathered);
    /// `seen` holds the edges from the casters' silhouettes. This adds the point's horizon, and the
    /// triangles that cut the light.
    [[nodiscard]] float share(const ShadingPoint& point, SeenEdges& seen, Gathered& gathered);

    /// Reserves as much as the other has.
    void match(const DiscIntegrator& other);

private:
    [[nodiscard]] float integrate(const ShadingPoint& point, const SeenEdges& seen,
                                  Gathered& gathered);
    /// Whether nothing is on the way to a place on the disc. `way` goes one unit along the axis.
    [[nodiscard]] bool is_clear(const ShadingPoint& point, const Eigen::Vector3d& way,
                                Gathered& gathered) const;

    const CoverKernels* cover_kernels_;
    const RayKernels* ray_kernels_;
    std::size_t rows_;
    float least_share_;
    double flat_tangent_; ///< A disc that is wider must be measured on the sphere.
    std::vector<float> seen_;
    std::vector<float> cover_;
};

} // namespace shadowvol::detail::penumbra
