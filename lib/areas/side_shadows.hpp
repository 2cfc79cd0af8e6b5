#pragma once

#include "areas/shaded_face.hpp"

namespace shadowvol::detail::areas {

/// All the lines that may fall on one side of a subtriangle, from any point of a light's disc. They
/// are found once, and then projected from point after point.
class SideShadows {
public:
    /// The corners of a rectangle round the part of the disc that will be used, and then its
    /// middle. Each is from the light's centre, in the world.
    using LightRectangle = std::array<Vec3, 5>;

    /// Finds them anew, in the same memory. `edges` index the Receiver's. The receiver and the
    /// target must last while it is used.
    void rebuild(const Receiver& receiver, const ShadedFace& target, const Subtriangle& part,
                 int side, const LightRectangle& bounds, std::span<const std::uint32_t> edges);

    /// What the point of the light that is `shift` from its centre reaches of this side.
    Exposure under(const Vec3& shift, CellScratch& cells);

    /// How many of the subtriangle's areas the shadows sweep as the light crosses its disc: all of
    /// them together, and the one that sweeps most.
    [[nodiscard]] double travel() const { return travel_; }
    [[nodiscard]] double most_travel() const { return most_travel_; }
    /// The edges that the whole subtriangle may pass behind.
    [[nodiscard]] std::span<const std::uint32_t> far_edges() const { return far_edges_; }
    /// Whether any shadow moves.
    [[nodiscard]] bool moves() const { return moves_; }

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
    void find_steps(const Vec3& first_light);
    [[nodiscard]] int count_under(const Vec3& shift, const Homogeneous& shear);

    const Receiver* receiver_ = nullptr;
    const ShadedFace* target_ = nullptr;
    Subtriangle part_;
    int side_ = 1;
    double travel_ = 0.0;
    double most_travel_ = 0.0;
    bool moves_ = false;
    std::vector<ShadowLine> lines_;
    std::vector<std::uint32_t> far_edges_;
    std::optional<int> first_count_; ///< Under a directional light, from the first point asked for.
    std::vector<CountStep> steps_;
    std::vector<Segment> segments_;
};

} // namespace shadowvol::detail::areas
