#pragma once

// A rank-1 lattice in the unit square whose size is any power of two, each holding the last
// (Hickernell, Hong, L'Ecuyer and Lemieux, "Extensible lattice sequences for quasi-Monte Carlo
// quadrature", 2000). Point k of n is at (k / n, k z / n), modulo 1.

#include "areas/lines.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

namespace shadowvol::detail::areas {

/// z. The continued fraction of z / n has only small terms, for each n up to `largest_lattice`.
constexpr std::uint64_t lattice_generator = 3747419;
constexpr std::size_t largest_lattice = std::size_t{1} << 24U;

/// A tolerance is this many times the standard error that is aimed for.
constexpr double standard_errors = 4.0;

/// A point of the lattice, moved by `shift`.
inline Point2 lattice_point(std::size_t k, std::size_t n, const Point2& shift) {
    const double x = static_cast<double>(k) / static_cast<double>(n) + shift.x;
    const double y =
        static_cast<double>(k * lattice_generator & (n - 1)) / static_cast<double>(n) + shift.y;
    return {x < 1.0 ? x : x - 1.0, y < 1.0 ? y : y - 1.0};
}

/// What to add to a point's number, modulo n, to reach its nearest neighbours in two directions.
/// At least one is odd. They are the shortest basis, by Lagrange's reduction.
inline std::array<std::size_t, 2> lattice_steps(std::size_t n) {
    using Pair64 = std::array<std::int64_t, 2>;
    const auto dot = [](const Pair64& p, const Pair64& q) { return p[0] * q[0] + p[1] * q[1]; };
    Pair64 longer{0, static_cast<std::int64_t>(n)};
    Pair64 shorter{1, static_cast<std::int64_t>(lattice_generator & (n - 1))};
    while (true) {
        const std::int64_t times = std::llround(static_cast<double>(dot(longer, shorter)) /
                                                static_cast<double>(dot(shorter, shorter)));
        longer = {longer[0] - times * shorter[0], longer[1] - times * shorter[1]};
        if (dot(longer, longer) >= dot(shorter, shorter)) {
            return {static_cast<std::size_t>(shorter[0]) & (n - 1),
                    static_cast<std::size_t>(longer[0]) & (n - 1)};
        }
        std::swap(longer, shorter);
    }
}

} // namespace shadowvol::detail::areas
