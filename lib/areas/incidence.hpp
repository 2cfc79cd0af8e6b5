#pragma once

// Sums over the lit parts of a face.

#include "areas/stage.hpp"

namespace shadowvol::detail::areas {

constexpr Moments whole_face{1.0, 1.0 / 3.0, 1.0 / 3.0};

inline void add_to(Moments& sum, const Moments& other, double weight) {
    sum = {sum.sum + weight * other.sum, sum.x + weight * other.x, sum.y + weight * other.y};
}

struct Exposure {
    void add(const Exposure& other, double weight) {
        add_to(lit, other.lit, weight);
        add_to(projected, other.projected, weight);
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

/// The length of world_normal().
inline double normal_stretch(const Body& body, std::uint32_t face) {
    return body.even_stretch > 0.0 ? body.even_stretch : length(world_normal(body, face));
}

/// The exposure of a face's lit part to a directional light.
inline Exposure under_sun(const Body& body, std::uint32_t face, const Source& light,
                          const Moments& lit) {
    const double cosine =
        std::abs(body.surface().planes[face].height(light)) / normal_stretch(body, face);
    return {lit, {cosine * lit.sum, cosine * lit.x, cosine * lit.y}};
}

/// Sums the part of a window that has no layers, less what is outside the light's range and cone.
/// It is lit from the point of the light that is `offset` from its centre, in the world. `base` is
/// the constant that layers_at() leaves out, and no stroke is near `known`.
Exposure expose(const Setting& setting, std::uint32_t face, const Window& window,
                const Vec3& offset, std::span<const Stroke> strokes, const Point& known, int base,
                Sweep& sweep);

} // namespace shadowvol::detail::areas
