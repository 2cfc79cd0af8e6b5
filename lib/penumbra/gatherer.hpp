#pragma once

#include "penumbra/close_up.hpp"

#include <optional>

namespace shadowvol::detail::penumbra {

/// How far behind a pixel its triangle is looked for, in Surface::slack.
constexpr double deepest_surface = 16.0;

/// Points that lie close together, in light space.
struct Batch {
    [[nodiscard]] Eigen::Vector3f at(std::size_t i) const {
        return {points.position[0][i], points.position[1][i], points.position[2][i]};
    }

    BatchPoints points; ///< Measured from `origin`.
    Eigen::Vector3d origin;
    std::uint64_t active;
    Eigen::AlignedBox3f box; ///< Around the active points.
};

/// An occluder that a batch's beam meets.
struct Met {
    /// Where it sees a point, among its mesh's points.
    [[nodiscard]] Eigen::Vector3d eye_at(const Eigen::Vector3d& point) const {
        return caster->in_mesh(point) + caster->to_mesh * step;
    }

    const Caster* caster;
    const Outline* outline; ///< Null for a light with no disc.
    double lift;
    std::uint32_t hint = 0; ///< For RayKernels::blocked().

    /// From the point in hand to where this sees it.
    Eigen::Vector3d step = Eigen::Vector3d::Zero();
};

/// What may shade a batch.
struct Gathered {
    std::vector<Met> met;
    CandidateList list{};
    std::uint64_t eclipsed = 0; ///< Points that are surely dark. Nothing is gathered for them.
    std::size_t touching = 0;   ///< The triangles in all their Outline::touching.
    float most_lift = 0.0F;     ///< Of those that have a candidate.
};

/// One worker's scratch space for finding the occluders and edges between points and a light.
class Gatherer {
public:
    explicit Gatherer(InstructionSet set);

    /// Fills a batch's points and box from the active ones of `points`, through a projective map.
    void place(const BatchPoints& points, const Eigen::Matrix4f& map, Batch& batch) const;

    /// Returns false if the batch is too large for its distance from the light, which a single
    /// point never is. `surface` is what holds for all its points. `out` lasts until the next call.
    bool gather(const Casters& casters, const Batch& batch, const Surface& surface, Gathered& out);

    /// False only if no edge crosses the disc from any pixel in a batch's box. `slack` is theirs.
    bool may_soften(const Casters& casters, const Batch& batch, float slack);

    /// Reserves as much as the other has.
    void match(const Gatherer& other);

private:
    /// Sets the beam for a batch, and returns the numbers of the casters in it.
    std::optional<std::span<const std::uint32_t>> aim(const Casters& casters, const Batch& batch,
                                                      float slack);
    bool aim_at_ball(const Casters& casters, const Batch& batch);
    /// The beam, measured from a caster's centre.
    [[nodiscard]] Beam beam_for(const Caster& caster) const;
    /// The active points that are in an umbra of one of some casters.
    std::uint64_t eclipsed(const Casters& casters, std::span<const std::uint32_t> numbers);
    void gather_edges(const Eigen::Vector3d& origin, float slack, Gathered& out);

    const BeamKernels* kernels_;
    const UmbraKernels* umbra_kernels_;
    OutlineBuilder builder_;

    // Of the last batch.
    Eigen::Vector3d middle_;
    Beam beam_{};
    BeamPoints points_{};
    Batch turned_{};
    BatchPoints slopes_{};
    std::vector<std::uint32_t> numbers_;
    std::vector<std::uint32_t> blocks_;
    std::vector<Candidates> candidates_;
};

} // namespace shadowvol::detail::penumbra
