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

/// An affine map.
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
using wide::Int4;

constexpr float endless = std::numeric_limits<float>::infinity();

inline Float4 splat(float value) {
    return Float4{value, value, value, value};
}

/// A box in four dimensions. It starts empty.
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

/// A box of floats around one of doubles, and `margin` beyond.
inline CullBox box_around(const Eigen::AlignedBox3d& exact, double margin) {
    constexpr double largest = 1e37;
    CullBox box{splat(0.0F), splat(0.0F)};
    for (int i = 0; i < 3; ++i) {
        const double low = exact.min()[i] - margin;
        const double high = exact.max()[i] + margin;
        box.low[i] = static_cast<float>(std::clamp(low - 2e-7 * std::abs(low), -largest, largest));
        box.high[i] =
            static_cast<float>(std::clamp(high + 2e-7 * std::abs(high), -largest, largest));
    }
    return box;
}

} // namespace shadowvol::detail::areas
