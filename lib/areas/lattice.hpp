#pragma once

// A rank-1 lattice in the unit square whose size is any power of two, each holding the last
// (Hickernell, Hong, L'Ecuyer and Lemieux, "Extensible lattice sequences for quasi-Monte Carlo
// quadrature", 2000). Point k of n is at (k / n, k z / n), modulo 1.

#include "areas/incidence.hpp"
#include "support/assert.hpp"
#include "support/cancel.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

namespace shadowvol::detail::areas {

/// z. The continued fraction of z / n has only small terms, for each n up to `largest_lattice`.
constexpr std::uint64_t lattice_generator = 3747419;
constexpr std::size_t smallest_lattice = 8;
constexpr std::size_t largest_lattice = std::size_t{1} << 24U;

/// A point of the lattice, moved by `shift`.
inline Point2 lattice_point(std::size_t k, std::size_t n, const Point2& shift) {
    const double x = static_cast<double>(k) / static_cast<double>(n) + shift.x;
    const double y =
        static_cast<double>(k * lattice_generator & (n - 1)) / static_cast<double>(n) + shift.y;
    return {x < 1.0 ? x : x - 1.0, y < 1.0 ? y : y - 1.0};
}

/// A shift for the lattice of a subtriangle, or of its piece with this number, that has nothing in
/// common with its neighbours'.
inline Point2 scrambled_shift(const Subtriangle& part, std::size_t piece = 0) {
    const auto scrambled = [&](double seed) {
        const double value =
            4096.0 * (seed * part.origin.x + seed * seed * part.origin.y) * (1.0 + part.origin.x) +
            (part.scale * 1000.0 + static_cast<double>(piece)) * seed;
        return value - std::floor(value);
    };
    return {scrambled(std::numbers::sqrt3), scrambled(std::numbers::e)};
}

/// Makes `samples` those of a lattice of n points, by sample(k) for each that is new. They must be
/// none, or those of half as many.
template <class Value, class Sample>
void refine_lattice(std::vector<Value>& samples, std::size_t n, const Sample& sample) {
    SHADOWVOL_ASSERT(samples.empty() || 2 * samples.size() == n);
    const std::size_t step = samples.empty() ? 1 : 2;
    samples.resize(n);
    for (std::size_t k = n / 2; step == 2 && k-- > 0;) {
        samples[2 * k] = samples[k];
    }
    for (std::size_t k = step - 1; k < n; k += step) {
        if (k % 8 == 7) {
            check_cancelled();
        }
        samples[k] = sample(k);
    }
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

/// The variance of the sum of a lattice's `terms`, from their roughness along one of its steps.
/// Where the terms step by h, the step's place between two points leaves a variance of h^2 / 12,
/// and the fourth differences across it have a sum of squares of 20 h^2. Smoother terms are
/// overestimated.
inline double roughness_along(std::span<const double> terms, std::size_t step) {
    const std::size_t n = terms.size();
    SHADOWVOL_ASSERT(std::has_single_bit(n));
    double sum = 0.0;
    for (std::size_t k = 0; k < n; ++k) {
        const auto pair = [&](std::size_t apart) {
            return terms[(k + apart) & (n - 1)] + terms[(k - apart) & (n - 1)];
        };
        const double difference = pair(2 * step) - 4.0 * pair(step) + 6.0 * terms[k];
        sum += difference * difference;
    }
    return sum / 240.0;
}

} // namespace shadowvol::detail::areas
