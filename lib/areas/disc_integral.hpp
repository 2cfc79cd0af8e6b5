#pragma once

#include "areas/projector.hpp"

namespace shadowvol::detail::areas {

/// Measures faces under a light with a disc: the mean, over a lattice of the disc's points, of the
/// exact areas that each lights. A face gets as many points as its own penumbras need.
class DiscIntegral {
public:
    /// `edges` index the Receiver's. `tolerance` is a share of the face.
    Exposure measure(const Receiver& receiver, const ShadedFace& target,
                     std::span<const std::uint32_t> edges, double tolerance);

private:
    struct DiscView;

    [[nodiscard]] DiscView disc_over(const Subtriangle& part) const;
    [[nodiscard]] double travel(const SilhouetteEdge& edge, const Subtriangle& part,
                                const DiscView& disc, int side) const;
    [[nodiscard]] bool is_wide(const Subtriangle& part, const DiscView& disc) const;
    Exposure over_window(const Subtriangle& part, std::size_t first, std::size_t end);
    Exposure over_disc(const Subtriangle& part, const DiscView& disc, double count,
                       std::size_t first);
    double over_slice(const Subtriangle& part, const DiscView& disc, std::array<double, 2> angles,
                      double count, std::size_t first, Exposure& sum);
    Exposure from_point(const Subtriangle& part, const Vec3& shift, std::size_t first);

    const Receiver* receiver_ = nullptr;
    const ShadedFace* target_ = nullptr;
    double tolerance_ = 0.0;
    bool back_is_dark_ = false;
    /// A stack of lists: those that may shade the face, then each smaller subtriangle.
    std::vector<std::uint32_t> edges_;
    std::vector<Segment> segments_;
    PlaneSweep sweep_;
};

} // namespace shadowvol::detail::areas
