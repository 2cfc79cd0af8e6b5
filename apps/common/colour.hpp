#pragma once

#include <array>
#include <cstdint>

namespace demo {

/// Packs a linear colour, up to 16 in each channel, for an occluder's or a light's user_data.
constexpr std::uint64_t colour(double red, double green, double blue) {
    const auto channel = [](double value) { return static_cast<std::uint64_t>(value * 4096); };
    return channel(red) | channel(green) << 16U | channel(blue) << 32U;
}

constexpr std::array<float, 3> unpacked(std::uint64_t packed) {
    const auto channel = [&](unsigned shift) {
        return static_cast<float>(packed >> shift & 0xffffU) / 4096.0F;
    };
    return {channel(0), channel(16), channel(32)};
}

/// What shows where there is no surface.
inline constexpr std::array<float, 3> sky_colour{0.025F, 0.03F, 0.045F};
/// The light that reaches every surface, most of all from +Y.
inline constexpr std::uint64_t ambient_colour = colour(0.05, 0.06, 0.09);

} // namespace demo
