#pragma once

#include "penumbra/batch.hpp"

namespace shadowvol::detail::penumbra {

/// The occluders whose shadows are wanted: those of a light's that have one of some layers.
struct Shadowing {
    const Casters* casters;
    std::uint32_t layers;
};

/// One worker's scratch space for finding the occluders and edges between points and a light.
class EdgeGatherer {
public:
    explicit EdgeGatherer(InstructionSet set);

    /// Fills a batch's points and box from the active ones of `points`, through a projective map.
    void place(const BatchPoints& points, const Eigen::Matrix4f& map, Batch& batch) const;

    /// Returns false if the batch is too large for its distance from the light, which a single
    /// point never is. `surface` is what holds for all its points. `out` lasts until the next call.
    bool gather(const Shadowing& shadowing, const Batch& batch, const PointSurface& surface,
                Gathered& out);

    /// False only if no edge crosses the disc from any pixel in a batch's box. `error` is theirs.
    bool may_soften(const Shadowing& shadowing, const Batch& batch, float error);

    /// Reserves as much as the other has.
    void match(const EdgeGatherer& other);

private:
    /// Sets the beam for a batch, and lists the casters in it. Returns false as gather() does.
    bool aim(const Shadowing& shadowing, const Batch& batch, float error);
    bool aim_at_ball(const LightSpace& space, const Batch& batch);
    void list_casters(const Shadowing& shadowing, const Eigen::Vector3d& half);
    /// The beam, measured from a caster's centre.
    [[nodiscard]] Beam beam_for(const Caster& caster) const;
    /// The active points that are in an umbra of a listed caster.
    std::uint64_t eclipsed(const LightSpace& space);
    void gather_edges(const Eigen::Vector3d& origin, float error, Gathered& out);

    const BeamKernels* kernels_;
    const RayKernels* ray_kernels_;
    const UmbraKernels* umbra_kernels_;
    DiscSilhouetteBuilder builder_;

    // Of the last batch.
    Eigen::Vector3d middle_;
    Beam beam_{};
    BeamPoints points_{};
    Batch turned_{};
    BatchPoints slopes_{};
    std::vector<Casters::Entry*> listed_;
    std::vector<std::uint32_t> blocks_;
    std::vector<Candidates> candidates_;
};

} // namespace shadowvol::detail::penumbra
