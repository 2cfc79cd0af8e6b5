#pragma once

// Lit areas by Clipper, which subtracts from a triangle the shadow of every other. That shares no
// code and no method with the library.

#include <shadowvol/frame.hpp>

#include <array>
#include <vector>

namespace clipping {

namespace sv = shadowvol;

using Real = long double;

struct Exact {
    Real x, y, z;

    Exact operator+(const Exact& o) const { return {x + o.x, y + o.y, z + o.z}; }
    Exact operator-(const Exact& o) const { return {x - o.x, y - o.y, z - o.z}; }
    Exact operator*(Real s) const { return {x * s, y * s, z * s}; }
    [[nodiscard]] Real dot(const Exact& o) const { return x * o.x + y * o.y + z * o.z; }
    [[nodiscard]] Real norm() const { return std::sqrt(dot(*this)); }
    [[nodiscard]] Exact cross(const Exact& o) const {
        return {y * o.z - z * o.y, z * o.x - x * o.z, x * o.y - y * o.x};
    }
};

template <class Vector>
Exact exact(const Vector& v) {
    return {v[0], v[1], v[2]};
}

struct Facet {
    std::array<Exact, 3> corners;
    std::pair<std::size_t, std::uint32_t> rank; ///< Its occluder, and its source triangle.
};

struct Verdict {
    Real area = 0;
    Real share = 0;
    Exact moment{}; ///< The share, times the centroid's offset from the first corner.
    Real cosine = 0;
};

/// Every triangle of a frame, in the world.
std::vector<Facet> facets_of(const sv::Frame& frame);

/// How much of one of them a light reaches. Faces closer than `gap` coincide.
Verdict clip(const Facet& facet, std::span<const Facet> all, const sv::Vector4d& light, Real gap);

} // namespace clipping
