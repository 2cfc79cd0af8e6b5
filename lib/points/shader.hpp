#pragma once

#include "points/close_up.hpp"

namespace shadowvol::detail::points {

/// Points that lie close together, in light space.
struct Batch {
    BatchPoints points; ///< Measured from `origin`.
    Eigen::Vector3d origin;
    std::uint64_t active;
    Eigen::AlignedBox3f box; ///< Around the active points.
};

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
        for (std::uint64_t left = together ? list_.shaded : batch.active; left != 0;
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

    /// Fills a batch's points and box from the active ones of `points`, through a projective map.
    void place(const BatchPoints& points, const Eigen::Matrix4f& map, Batch& batch) const;

    /// Gives every shader as much room as the largest has. Which worker meets the hardest batch is
    /// chance, so without this a steady scene could allocate at any time.
    static void share_room(std::span<Shader> shaders);

private:
    /// How the light looks from one point.
    struct Sight {
        Eigen::Vector3d axis;
        double sine;    ///< Of its angular radius: zero if it has none, or holds the point.
        double tangent; ///< Likewise.
        double depth;   ///< Along the axis, to the disc.
    };

    /// An occluder that a batch's beam meets.
    struct Met {
        const Caster* caster;
        const Outline* outline; ///< Null for a light with no disc.
        double lift;

        // For the point in hand.
        std::optional<Footing> footing{};
        Eigen::Vector3d step = Eigen::Vector3d::Zero(); ///< From it to where this sees it.
        float slack = 0.0F;                             ///< As Surface::slack, for that place.
    };

    [[nodiscard]] Sight sight_from(const Eigen::Vector3d& point) const;
    /// Finds what may shade a batch. Returns false if it is too large for its distance from the
    /// light, which a single point never is. `surface` is what holds for all its points.
    bool gather(const Casters& casters, const Batch& batch, const Surface& surface);
    bool aim_at_ball(const Batch& batch, Beam& beam, BeamPoints& points);
    void gather_edges(std::uint32_t number, Beam beam, const BeamPoints& points,
                      const Eigen::Vector3d& middle, float slack);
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
                                const Eigen::Vector3d& way, double length) const;
    void match(const Shader& other);

    const BeamKernels* beam_kernels_;
    const CoverKernels* cover_kernels_;
    const RayKernels* ray_kernels_;
    std::size_t rows_;
    float least_share_;
    double most_shift_;   ///< An edge that may be off by more, in radii of the disc, is looked at
                          ///< closely.
    double flat_tangent_; ///< A disc that is wider must be measured on the sphere.
    OutlineBuilder builder_;

    // Of the last batch.
    const Casters* casters_ = nullptr;
    Eigen::Vector3d origin_;
    float most_lift_ = 0.0F;
    std::size_t touching_ = 0;
    std::vector<Met> met_;
    CandidateList list_{};

    Batch single_{};
    Batch turned_{};
    BatchPoints slopes_{};
    std::vector<std::uint32_t> met_numbers_;
    std::vector<std::uint32_t> blocks_;
    std::vector<Candidates> candidates_;
    std::vector<float> seen_;
    std::vector<float> cover_;
};

} // namespace shadowvol::detail::points
