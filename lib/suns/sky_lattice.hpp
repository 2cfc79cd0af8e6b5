#pragma once

// A view factor is found by randomised quasi-Monte Carlo integration. The directions are an
// extensible rank-1 lattice (Hickernell and others, "Extensible Lattice Sequences for Quasi-Monte
// Carlo Quadrature", 2000). Its first 2^m points are a lattice, and so is each aligned block of
// them. So doubling wastes nothing, and the spread of the blocks' results estimates the error.

#include <shadowvol/sun_query.hpp>

#include <array>

namespace shadowvol::detail::suns {

/// Directions spread evenly over a sky's cone.
class SkyLattice {
public:
    /// No result takes more. Even pure noise is then within the least tolerance.
    static constexpr std::size_t most_directions = std::size_t{1} << 22U;

    /// Throws Error on a value out of range.
    explicit SkyLattice(const Sky& sky);

    [[nodiscard]] const Sky& sky() const { return sky_; }
    /// Of unit length.
    [[nodiscard]] Eigen::Vector3d direction(std::size_t number) const;
    /// A power of two. With fewer directions, something as large as the tolerance could be missed.
    [[nodiscard]] std::size_t least_directions() const;

    /// The view factor with nothing in the way, for a unit normal.
    [[nodiscard]] double open_view(const Eigen::Vector3d& normal) const;
    /// What a mean of cosines over the directions is multiplied by, to give a view factor.
    [[nodiscard]] double view_per_cosine() const { return 2.0 * depth_; }

private:
    Sky sky_;
    Eigen::Matrix3d axes_; ///< One to a row. The last is the cone's.
    double depth_;         ///< One minus the cosine of its half angle.
};

/// One point of that lattice in the unit square.
Eigen::Vector2d lattice_point(std::size_t number);

/// A view factor, and a bound that its error is very unlikely to pass.
struct Estimate {
    double view;
    double error;
};

/// Sums of cosines, over each of sixteen equal blocks of the directions that have been taken.
struct BlockSums {
    static constexpr std::size_t blocks = 16;

    /// Frees the second half of the blocks, for as many directions again.
    void halve();

    std::array<double, blocks> sums{};
};

/// `seen` is over the directions that are not blocked, and `open` over all `count` of them. The
/// result is the exact open view times their ratio, so a surface that nothing shades has no error.
Estimate estimate(const SkyLattice& lattice, const Eigen::Vector3d& normal, const BlockSums& seen,
                  const BlockSums& open, std::size_t count);

} // namespace shadowvol::detail::suns
