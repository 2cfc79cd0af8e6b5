#pragma once

#include "areas/fan_kernels.hpp"
#include "areas/side_shadows.hpp"

namespace shadowvol::detail::areas {

/// What a point sees of a slice, as shares of it: plain, and weighted by the cosine of incidence.
struct SeenShare {
    std::array<double, 2> share;
    /// How much more the first would be by every other spoke alone. It shows their error.
    double unevenness;
};

/// Finds the shares of a slice of the light's disc that points of a subtriangle see. It is one
/// worker's scratch space.
class DiscShares {
public:
    /// Whether it can: a lamp must be in front of the whole subtriangle, and no disc too small.
    static bool suits(const LitSlice& lit);

    /// Starts again, in the same memory. It uses `shadows` until it returns.
    void rebuild(const LitSlice& lit, const SweptSlice& swept, SideShadows& shadows);

    /// `spokes` and `turn` are as in FanEye.
    SeenShare seen_from(const Point2& point, std::size_t spokes, double turn);

    /// How many edges a fan meets, in whole blocks.
    [[nodiscard]] std::size_t edge_count() const { return fan_.block_count * FanEdges::size; }
    /// How many shares it has ever found.
    [[nodiscard]] std::size_t evaluations() const { return evaluations_; }

private:
    void aim(const LitSlice& lit, const Vec3& pole);
    void add_edges(std::span<const SweptEdge> edges, std::span<const Wedge> wedges, bool at_lamp);
    void add_lamp_cut(const LitSlice& lit);

    const FanKernels* kernels_ = nullptr;
    Fan fan_{};
    FanMap map_{};
    std::vector<FanEdges> blocks_;
    std::vector<std::int32_t> crossings_;
    std::vector<SweptEdge> chosen_;
    std::vector<Wedge> wedges_;
    /// The hard shadow that the pole casts, and the constant that count_at() leaves out.
    std::vector<Segment> pole_shadow_;
    int pole_base_ = 0;
    std::size_t evaluations_ = 0;
};

} // namespace shadowvol::detail::areas
