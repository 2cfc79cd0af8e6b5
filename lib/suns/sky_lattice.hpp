#pragma once

// A view factor is found by quasi-Monte Carlo integration, over the sky and over a triangle. The
// samples are an extensible rank-1 lattice (Hickernell and others, "Extensible Lattice Sequences
// for Quasi-Monte Carlo Quadrature", 2000). Its first 2^m points are a lattice, and so is each
// aligned block of them. So doubling wastes nothing, and the blocks' spread estimates the error.

#include "rays/cast_kernels.hpp"
#include "support/lazy_cache.hpp"

#include <shadowvol/sun_query.hpp>

#include <array>

namespace shadowvol::detail::suns {

/// The samples of one packet, whose directions are neighbours.
struct Fan {
    using Floats = Eigen::Array<float, RayPacket::most, 1>;

    std::array<Floats, 3> directions; ///< Of unit length, by axis.
    std::array<Floats, 2> starts;     ///< On a triangle, as shares of two of its edges.
    /// Which of BlockSums::blocks each is in, among the samples of its round and of those before.
    std::array<std::uint8_t, RayPacket::most> blocks;
    Eigen::Vector3f centre; ///< Of a ball that holds the directions.
    float radius;
};

/// Sums of cosines, over each of sixteen equal blocks of the samples that have been taken.
struct BlockSums {
    static constexpr std::size_t blocks = 16;

    /// Frees the second half of the blocks, for as many samples again.
    void halve();

    /// Those of the rays that reach the sky, and then those of the rest.
    std::array<std::array<double, blocks>, 2> sums{};
};

/// A view factor, and a bound that its error is very unlikely to pass.
struct Estimate {
    double view;
    double error;
};

/// Samples spread evenly over a sky's cone. Any number of threads may use it at once.
class SkyLattice {
public:
    /// Each round doubles the samples. After the last, even pure noise is within the tolerance.
    static constexpr std::size_t rounds = 10;

    /// Throws Error on a value out of range.
    explicit SkyLattice(const Sky& sky);

    [[nodiscard]] const Sky& sky() const { return sky_; }
    /// The samples that a round adds. They are made on first use.
    [[nodiscard]] std::span<const Fan> fans(std::size_t round) const;

    /// The view factor with nothing in the way, for a unit normal.
    [[nodiscard]] double open_view(const Eigen::Vector3d& normal) const;
    /// From the sums after a round. It is open_view() times the share that was seen, so a surface
    /// that nothing shades has no error.
    [[nodiscard]] Estimate estimate(const Eigen::Vector3d& normal, const BlockSums& found,
                                    std::size_t round) const;

private:
    struct Round {
        Once made;
        std::vector<Fan> fans;
    };

    [[nodiscard]] Eigen::Vector3f direction(std::uint32_t number) const;
    [[nodiscard]] std::vector<Fan> make_fans(std::size_t round) const;

    Sky sky_;
    Eigen::Matrix3d axes_;    ///< One to a row. The last is the cone's.
    double depth_;            ///< One minus the cosine of its half angle.
    std::size_t first_count_; ///< The first round's samples: a power of two.
    mutable std::array<Round, rounds> rounds_;
};

} // namespace shadowvol::detail::suns
