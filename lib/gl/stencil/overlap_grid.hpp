#pragma once

#include "gl/count/light_plan.hpp"

namespace shadowvol::gl::detail {

/// Sums the layers of volumes over a grid of the light's rays. Two volumes that share no cell
/// cannot both cover a point. Its lines part the occluders evenly, however they are spread.
class OverlapGrid {
public:
    /// Lays an empty grid over the members, of which there must be one.
    void lay_out(const Frame& frame, std::span<const LightPlan::Member> members);
    /// Adds a member's layers, unless a cell would then hold over `most`, which is below 256.
    bool try_add(std::size_t member, std::size_t layers, std::size_t most);
    void clear();

private:
    std::vector<Eigen::AlignedBox2d> boxes_;
    std::array<std::vector<double>, 2> lines_;
    std::vector<std::uint8_t> cells_;
    std::size_t size_ = 0;
};

} // namespace shadowvol::gl::detail
