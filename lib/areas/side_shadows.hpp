#pragma once

#include "areas/disc_view.hpp"
#include "areas/shaded_face.hpp"

namespace shadowvol::detail::areas {

/// How far shadows move over a face as the light crosses its disc, in areas of the face. Or how far
/// edges move over the disc as the eye crosses the face, in areas of the disc.
struct Travel {
    /// `length` is how much of the other of the two an edge spans. One that is `marginal` shows
    /// only at the end of a slice, where a lattice's points crowd.
    void add(double travel, double length, bool marginal = false) {
        total += travel;
        most = std::max(most, marginal ? 0.0 : travel);
        outline += travel > 1.0 ? length : 0.0;
    }

    double total = 0.0;
    double most = 0.0;    ///< Of any one edge that is not marginal.
    double outline = 1.0; ///< One more than the length of those that sweep it all.
};

/// All the lines that may fall on one side of a subtriangle, from any point of a slice of the
/// light's disc. They are found once, and then projected from point after point.
class SideShadows {
public:
    /// Finds them anew, in the same memory. `edges` index the Receiver's. All that it is given by
    /// reference must last while it is used.
    void rebuild(const Receiver& receiver, const ShadedFace& target, const Subtriangle& part,
                 const DiscView& disc, const DiscSlice& slice,
                 std::span<const std::uint32_t> edges);

    /// What the point of the light that is `shift` from its centre reaches of this side.
    Exposure under(const Vec3& shift, CellScratch& cells);
    /// The subtriangle's exposure to the slice, if all of it saw what one of its points does.
    Exposure seen_from(const Point2& point, CellScratch& cells);

    [[nodiscard]] const Travel& over_face() const { return over_face_; }
    [[nodiscard]] const Travel& over_disc() const { return over_disc_; }
    /// How many areas and shares it has ever found.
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
    [[nodiscard]] int weight_from(const ShadowLine& line, const Vec3& eye) const;
    [[nodiscard]] bool is_before_lamp(const SilhouetteEdge& edge) const;
    [[nodiscard]] double diameters(const SilhouetteEdge& edge) const;
    void project_onto_disc(const Point2& point);
    void find_steps(const Vec3& first_light);
    [[nodiscard]] int count_under(const Vec3& shift, const Homogeneous& shear);

    const Receiver* receiver_ = nullptr;
    const ShadedFace* target_ = nullptr;
    Subtriangle part_;
    const DiscView* disc_ = nullptr;
    DiscSlice slice_{};
    Travel over_face_;
    Travel over_disc_;
    std::size_t evaluations_ = 0;
    std::vector<ShadowLine> lines_;
    /// Whether the count changes only where the light passes behind one of the lines. It does not
    /// if a surface cuts a lamp's ball, or an edge is as far off as the ball.
    bool counts_by_steps_ = false;
    std::optional<int> first_count_; ///< If so, from the first point asked for.
    std::vector<CountStep> steps_;
    std::vector<Segment> segments_;
};

} // namespace shadowvol::detail::areas
