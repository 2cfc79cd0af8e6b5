#pragma once

#include "gl/count/eye_count.hpp"

namespace shadowvol::gl::detail {

/// Upper bounds on what one volume can add to a counter.
///
/// Layers change only across a side. So they are at most those along one ray from the light, plus
/// the sides that a fan of rays crosses on its way from that one.
class LayerBounds {
public:
    /// From the numbers of sides and triangles alone.
    static std::size_t loose(const Frame& frame, const FrameVolume& volume);
    /// From a pass over the sides, which is remembered while they stay the same.
    std::size_t tight(const Frame& frame, std::size_t index);

private:
    struct Known {
        std::uint64_t sides_key = 0;
        std::uint32_t two_sided_triangles = 0;
        std::size_t layers = 0;
    };

    std::size_t measure(const Frame& frame, const FrameVolume& volume);

    std::vector<Known> known_; ///< In the order of the frame's volumes.
    std::vector<std::int32_t> steps_;
};

} // namespace shadowvol::gl::detail
