#pragma once

// Lit areas by Clipper, which subtracts from a triangle the shadow of every other. That shares no
// code and no method with the library.

#include <shadowvol/frame.hpp>

#include <array>
#include <functional>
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
    std::size_t occluder;
    std::uint32_t source;   ///< Its number in the MeshSource,
    std::uint32_t triangle; ///< and in the EdgeSet.
    /// Rounding may have moved a corner by each of these, either way,
    std::array<Exact, 3> point_error{};
    Exact pose_error{}; ///< and its occluder by this much along each axis.
    std::function<bool(const Facet& other)> is_above{}; ///< Of two that coincide.
};

struct Verdict {
    Real area = 0;
    Real share = 0;
    Exact moment{}; ///< The share, times the centroid's offset from the first corner.
    Real cosine = 0;
    bool may_be_edge_on = false; ///< To within the rounding of the input. It may then be unlit.
};

/// Every triangle of a frame, in the world.
std::vector<Facet> facets_of(const sv::Frame& frame);

/// How much of one of them a light reaches.
Verdict clip(const Facet& facet, std::span<const Facet> all, const sv::Vector4d& light);

} // namespace clipping
