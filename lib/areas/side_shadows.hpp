#pragma once

#include "areas/beam_tracer.hpp"
#include "areas/swept_slice.hpp"

namespace shadowvol::detail::areas {

/// The lines that may fall on one side of a subtriangle, from any point of a slice of the light's
/// disc. They are found once, and then projected from point after point. A point is given by its
/// shift from the light's centre.
class SideShadows {
public:
    /// Starts again, in the same memory, with some edges and the face's contacts. `lit` must last
    /// while it is used.
    void rebuild(const LitSlice& lit, std::span<const SweptEdge> edges);

    /// What a point of the light reaches of this side.
    Exposure under(const Vec3& shift, CellScratch& cells);
    /// The segments that it casts. They last until the next call.
    std::span<const Segment> project(const Vec3& shift);

    /// How many areas it has ever found by counting.
    [[nodiscard]] std::size_t evaluations() const { return evaluations_; }

private:
    /// An edge or a contact, in the subtriangle's coordinates.
    struct ShadowLine {
        std::array<FacePoint, 2> ends;
        int weight;             ///< Of its segment, if `blocker` is null.
        int sign;               ///< As in Edge.
        const Blocker* blocker; ///< Set if the weight depends on the point of the light.
        std::array<std::uint32_t, 2> faces;
    };

    /// How the count at the inner sample changes when the light passes behind an edge. Each vector
    /// is the normal of a plane through the sample.
    struct CountStep {
        Vec3 edge;                ///< Through the edge, pointing away from the first light.
        std::array<Vec3, 2> ends; ///< Through each end and the first light.
        int change;
    };

    [[nodiscard]] ShadowLine line_of(const Blocker& blocker,
                                     const std::array<std::uint32_t, 2>& faces, int sign,
                                     const LightRectangle& bounds) const;
    template <class Facing>
    [[nodiscard]] int weight(const ShadowLine& line, const Facing& facing) const;
    [[nodiscard]] bool is_before_lamp(const SilhouetteEdge& edge) const;
    void project(const Vec3& shift, const Homogeneous& shear);
    void find_steps(const Vec3& first_light);
    [[nodiscard]] int count_under(const Vec3& shift, const Homogeneous& shear);

    const LitSlice* lit_ = nullptr;
    std::size_t evaluations_ = 0;
    std::vector<ShadowLine> lines_;
    /// Whether the count changes only where the light passes behind one of the lines. It does not
    /// if a surface cuts a lamp's ball, or an edge is as far off as the ball.
    bool counts_by_steps_ = false;
    std::optional<int> first_count_; ///< If so, from the first point asked for.
    std::vector<CountStep> steps_;
    std::vector<Segment> segments_;
    BeamTracer beams_;
    std::size_t beam_budget_ = 0; ///< Zero if no beam is to be tried.
};

} // namespace shadowvol::detail::areas
