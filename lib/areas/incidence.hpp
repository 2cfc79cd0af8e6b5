#pragma once

// Sums over the lit parts of a face.

#include "areas/stage.hpp"

namespace shadowvol::detail::areas {

/// An integral over part of a face, and its first moments. The whole face has a `sum` of 1.
struct Moments {
    void add(const Moments& other, double weight) {
        sum += weight * other.sum;
        x += weight * other.x;
        y += weight * other.y;
    }

    double sum = 0.0;
    double x = 0.0;
    double y = 0.0;
};

struct Exposure {
    void add(const Exposure& other, double weight) {
        lit.add(other.lit, weight);
        projected.add(other.projected, weight);
    }

    Moments lit;
    Moments projected; ///< Weighted by the cosine of incidence.
};

/// A triangle like a face, within it: its point p is the face's origin + scale p.
struct Window {
    [[nodiscard]] Point operator()(const Point& p) const {
        return {origin.x + scale * p.x, origin.y + scale * p.y};
    }

    /// Its four quarters.
    [[nodiscard]] std::array<Window, 4> quarters() const {
        const double half = 0.5 * scale;
        return {{{origin, half},
                 {(*this)({0.5, 0.0}), half},
                 {(*this)({0.0, 0.5}), half},
                 {(*this)({0.5, 0.5}), -half}}};
    }

    Point origin{0.0, 0.0};
    double scale = 1.0;
};

/// A face's unit normal, taken to the world. A pose multiplies areas by its length times the
/// determinant, and divides heights by its length.
inline Vec3 world_normal(const Body& body, std::uint32_t face) {
    const Vec3& normal = body.surface().planes[face].normal;
    return {dot(body.inverse.col(0), normal), dot(body.inverse.col(1), normal),
            dot(body.inverse.col(2), normal)};
}

/// Sums the `lit` parts of a window, less what is outside the light's range and cone. They are lit
/// from the point of the light that is `offset` from its centre, in the world.
Exposure expose(const Setting& setting, std::uint32_t face, const Window& window,
                const Vec3& offset, std::span<const Trapezoid> lit);

} // namespace shadowvol::detail::areas
