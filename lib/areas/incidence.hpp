#pragma once

// Sums over the lit parts of a face.

#include "areas/lit_cells.hpp"
#include "areas/receiver.hpp"

namespace shadowvol::detail::areas {

constexpr std::array<Point2, 3> face_corners{{{0.0, 0.0}, {1.0, 0.0}, {0.0, 1.0}}};
constexpr Point2 face_centre{1.0 / 3.0, 1.0 / 3.0};
constexpr Moments whole_face{1.0, face_centre.x, face_centre.y};

inline void add_to(Moments& sum, const Moments& other, double weight) {
    sum = {sum.sum + weight * other.sum, sum.x + weight * other.x, sum.y + weight * other.y};
}

/// What a light reaches of a face, as shares of it.
struct Exposure {
    void add(const Exposure& other, double weight) {
        add_to(lit, other.lit, weight);
        add_to(projected, other.projected, weight);
        lit_behind += weight * other.lit_behind;
        projected_behind += weight * other.projected_behind;
    }

    /// Multiplies every cosine.
    void dim(double factor) {
        projected = {factor * projected.sum, factor * projected.x, factor * projected.y};
        projected_behind *= factor;
    }

    Moments lit;
    Moments projected; ///< Weighted by the cosine of incidence.
    // The parts of the two sums that fall on the side that the face's normal points away from.
    double lit_behind = 0.0;
    double projected_behind = 0.0;
    bool is_even = false; ///< Whether the cosine is the same all over.
};

/// Takes the exposure of a face. Threads may call it at once, for different faces.
using RecordExposure = std::function<void(std::uint32_t face, const Exposure& exposure)>;

/// A triangle within a face, and similar to it. Its point p is the face's point origin + scale p.
struct Subtriangle {
    [[nodiscard]] Point2 operator()(const Point2& p) const {
        return {origin.x + scale * p.x, origin.y + scale * p.y};
    }

    /// Its four quarters.
    [[nodiscard]] std::array<Subtriangle, 4> quarters() const {
        const double half = 0.5 * scale;
        return {{{origin, half},
                 {(*this)({0.5, 0.0}), half},
                 {(*this)({0.0, 0.5}), half},
                 {(*this)({0.5, 0.5}), -half}}};
    }

    Point2 origin{0.0, 0.0};
    double scale = 1.0;
};

/// A face's unit normal, taken to the world. A pose multiplies areas by its length times the
/// determinant, and divides heights by its length.
inline Vec3 world_normal(const LitInstance& instance, std::uint32_t face) {
    const Vec3& normal = instance.mesh->planes[face].normal;
    return {dot(instance.inverse().col(0), normal), dot(instance.inverse().col(1), normal),
            dot(instance.inverse().col(2), normal)};
}

/// The length of world_normal().
inline double normal_stretch(const LitInstance& instance, std::uint32_t face) {
    return instance.even_stretch > 0.0 ? instance.even_stretch
                                       : length(world_normal(instance, face));
}

/// Below this height over any face's plane, a light is edge on to it by our own rounding.
inline double grazing_height(const LitInstance& instance) {
    constexpr double grazing_angle = 0x1p-32; // A lamp's nudge is well under it.
    return grazing_angle * (length(instance.light.xyz) + instance.light.w * instance.mesh->reach);
}

/// The exposure of a face's lit part to a directional light.
inline Exposure under_sun(const LitInstance& instance, std::uint32_t face, const LocalLight& light,
                          const Moments& lit) {
    const double height = instance.mesh->planes[face].height(light);
    const double cosine = std::abs(height) / normal_stretch(instance, face);
    const double behind = height > 0.0 ? 0.0 : lit.sum;
    return {lit, {cosine * lit.sum, cosine * lit.x, cosine * lit.y}, behind, cosine * behind, true};
}

} // namespace shadowvol::detail::areas
