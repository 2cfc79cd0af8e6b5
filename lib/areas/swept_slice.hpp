#pragma once

#include "areas/disc_kernels.hpp"
#include "areas/disc_view.hpp"
#include "areas/shaded_face.hpp"

namespace shadowvol::detail::areas {

/// One side of a subtriangle, and the slice of the light's disc that shines on it.
struct LitSlice {
    /// A point with weight `w`, from the receiver's space to the subtriangle's coordinates.
    [[nodiscard]] FacePoint locate(const LocalLight& point) const {
        const FacePoint p = receiver.receiving->maps[target.face].locate(point, slice.side);
        return part.scale == 1.0
                   ? p
                   : FacePoint{(p.x - part.origin.x * point.w) / part.scale,
                               (p.y - part.origin.y * point.w) / part.scale, p.height};
    }

    /// The same for the point of the light that is `shift` from its centre.
    [[nodiscard]] FacePoint locate_light(const Vec3& shift) const {
        return locate(receiver.instance->light_at(shift));
    }

    const Receiver& receiver;
    const ShadedFace& target;
    Subtriangle part;
    const DiscView& disc;
    DiscSlice slice;
};

/// The edges that pass between the two. It is one worker's scratch space.
class SweptSlice {
public:
    /// Finds them anew among `edges`, which index the Receiver's.
    void rebuild(const LitSlice& lit, std::span<const std::uint32_t> edges);

    [[nodiscard]] std::span<const SweptEdge> edges() const { return {swept_.data(), count_}; }
    /// The point of the slice that SweptEdge::falls is for, from the light's centre.
    [[nodiscard]] const Vec3& pole() const { return pole_; }
    /// Those of edges() that show anywhere but at the slice's very horizon.
    std::span<const SweptEdge> over_horizon(const LitSlice& lit);

private:
    std::size_t sweep(const LitSlice& lit, const LitSide& side,
                      std::span<const std::uint32_t> edges, std::vector<SweptEdge>& found);

    LitSide side_{};
    Vec3 pole_ = Vec3::Zero();
    std::vector<SweptEdge> swept_;
    std::size_t count_ = 0;
    std::vector<SweptEdge> higher_;
    std::vector<std::uint32_t> numbers_;
    std::vector<double> offsets_;
};

} // namespace shadowvol::detail::areas
