#pragma once

#include "areas/shading.hpp"

namespace shadowvol::detail::areas {

/// Measures faces under a light with a disc: the mean, over a lattice of the disc's points, of the
/// exact areas that each lights. A face gets as many points as its own penumbras need.
class DiscIntegral {
public:
    /// `shaders` index the Setting's. `tolerance` is a share of the face.
    Exposure measure(const Setting& setting, const Target& target,
                     std::span<const std::uint32_t> shaders, double tolerance);

private:
    struct Disc;

    [[nodiscard]] Disc disc_over(const Window& window) const;
    [[nodiscard]] double unrest(const Shader& shader, const Window& window, const Disc& disc,
                                int side) const;
    [[nodiscard]] bool is_wide(const Window& window, const Disc& disc) const;
    Exposure over_window(const Window& window, std::size_t first, std::size_t end);
    Exposure over_disc(const Window& window, const Disc& disc, double count, std::size_t first);
    double over_slice(const Window& window, const Disc& disc, std::array<double, 2> angles,
                      double count, std::size_t first, Exposure& sum);
    Exposure from_point(const Window& window, const Vec3& offset, std::size_t first);

    const Setting* setting_ = nullptr;
    const Target* target_ = nullptr;
    double tolerance_ = 0.0;
    bool back_is_dark_ = false;
    /// A stack of lists: those that may shade the face, then each smaller window.
    std::vector<std::uint32_t> shaders_;
    std::vector<Stroke> strokes_;
    Sweep sweep_;
};

} // namespace shadowvol::detail::areas
