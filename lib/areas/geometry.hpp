#pragma once

// The small types of the area query. Products are written out, so that they round alike on every
// machine.

#include "areas/lines.hpp"
#include "simd/wide.hpp"

#include <shadowvol/math.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

namespace shadowvol::detail::areas {

using Vec3 = Eigen::Vector3d;
using Mat3 = Eigen::Matrix3d;

constexpr std::uint32_t none = 0xffffffff;

inline double dot(const Vec3& a, const Vec3& b) {
    return a.x() * b.x() + a.y() * b.y() + a.z() * b.z();
}

inline double length(const Vec3& v) {
    return std::sqrt(dot(v, v));
}

inline Vec3 times(const Mat3& m, const Vec3& v) {
    return {m(0, 0) * v.x() + m(0, 1) * v.y() + m(0, 2) * v.z(),
            m(1, 0) * v.x() + m(1, 1) * v.y() + m(1, 2) * v.z(),
            m(2, 0) * v.x() + m(2, 1) * v.y() + m(2, 2) * v.z()};
}

/// A bound on what a matrix multiplies any length by.
inline double most_stretch(const Mat3& m) {
    double most = 0.0;
    for (int i = 0; i < 3; ++i) {
        most =
            std::max(most, std::abs(dot(m.col(i), m.col(0))) + std::abs(dot(m.col(i), m.col(1))) +
                               std::abs(dot(m.col(i), m.col(2))));
    }
    return std::sqrt(most);
}

struct AffineMap {
    Mat3 linear = Mat3::Identity();
    Vec3 shift = Vec3::Zero();

    [[nodiscard]] Vec3 operator()(const Vec3& point) const { return times(linear, point) + shift; }

    /// A box around the image of `box`.
    [[nodiscard]] Eigen::AlignedBox3d operator()(const Eigen::AlignedBox3d& box) const {
        const Vec3 centre = (*this)(Vec3(box.center()));
        const Vec3 half = times(linear.cwiseAbs(), 0.5 * box.sizes());
        return {centre - half, centre + half};
    }
};

/// A light in some mesh's space: a position if `w` is 1, and the direction toward it if 0.
struct LocalLight {
    Vec3 xyz = Vec3::Zero();
    double w = 0.0;

    [[nodiscard]] Vec3 seen_from(const Vec3& point) const { return xyz - w * point; }
};

using wide::Float4;

constexpr float endless = std::numeric_limits<float>::infinity();

inline Float4 splat(float value) {
    return Float4{value, value, value, value};
}

/// A box in the four dimensions of a CullSpace. It starts empty.
struct CullBox {
    Float4 low = splat(endless);
    Float4 high = splat(-endless);

    void extend(const CullBox& other) {
        low = lesser(low, other.low);
        high = greater(high, other.high);
    }

    [[nodiscard]] bool meets(const CullBox& other) const {
        return wide::bits4((low > other.high) | (other.low > high)) == 0;
    }

    [[nodiscard]] bool holds(const CullBox& other) const {
        return wide::bits4((low > other.low) | (other.high > high)) == 0;
    }
};

inline Eigen::AlignedBox3d widened(const Eigen::AlignedBox3d& box, double margin) {
    return {Vec3(box.min().array() - margin), Vec3(box.max().array() + margin)};
}

} // namespace shadowvol::detail::areas
