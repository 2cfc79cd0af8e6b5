#include "suns/sky_lattice.hpp"

#include "bvh/basis.hpp"
#include "support/fail.hpp"

#include <bit>
#include <numeric>

namespace shadowvol::detail::suns {
namespace {

/// Over each power of two from 2^7 to 2^22, its continued fraction has no term above 12. So none of
/// the lattices has wide lanes between its points.
constexpr std::uint32_t lattice_generator = 3'749'737;
/// An object as large as the tolerance covers at least half this many directions.
constexpr double directions_per_tolerance = 4.0;
/// The error bound, in standard errors of the blocks' mean. The blocks fill each other's gaps, so
/// along the edges of ordinary things this is five or six true standard deviations.
#define standard_errors (getenv("SE")?atof(getenv("SE")):3.0)

std::uint32_t bit_reversed(std::uint32_t number) {
    std::uint32_t reversed = 0;
    for (std::uint32_t bit = 1U << 31U; number != 0; number >>= 1U, bit >>= 1U) {
        reversed |= (number & 1U) != 0 ? bit : 0;
    }
    return reversed;
}

const Sky& checked_sky(const Sky& sky) {
    require_finite("Sky.axis", sky.axis);
    if (sky.axis.isZero(0.0)) {
        reject("Sky.axis is (0, 0, 0): give the direction that is up, or that toward the planet");
    }
    // A right angle that has been through a float is a little more.
    if (!(sky.half_angle > 0.0 && sky.half_angle <= double{std::numbers::pi_v<float> / 2})) {
        reject("Sky.half_angle is ", sky.half_angle, ": give radians above 0, up to pi / 2");
    }
    if (!(sky.tolerance >= 0.001 && sky.tolerance <= 0.1)) {
        reject("Sky.tolerance is ", sky.tolerance, ": give 0.001 to 0.1");
    }
    return sky;
}

} // namespace

Eigen::Vector2d lattice_point(std::size_t number) {
    // The shifts keep every point off the square's edges. Sums wrap round, as a lattice does.
    const std::uint32_t step = bit_reversed(static_cast<std::uint32_t>(number));
    return {0x1p-32 * (step + 0x55555555U), 0x1p-32 * (step * lattice_generator + 0x9e3779b9U)};
}

SkyLattice::SkyLattice(const Sky& sky)
    : sky_(checked_sky(sky)),
      axes_(basis_about((sky.axis / sky.axis.cwiseAbs().maxCoeff()).normalized())) {
    sky_.half_angle = std::min(sky.half_angle, std::numbers::pi / 2);
    const double sine = std::sin(0.5 * sky_.half_angle);
    depth_ = 2.0 * sine * sine;
}

Eigen::Vector3d SkyLattice::direction(std::size_t number) const {
    const Eigen::Vector2d point = lattice_point(number);
    const double drop = depth_ * point.x();
    const double across = std::sqrt(drop * (2.0 - drop));
    const double azimuth = 2.0 * std::numbers::pi * point.y();
    return axes_.transpose() *
           Eigen::Vector3d(across * std::cos(azimuth), across * std::sin(azimuth), 1.0 - drop);
}

std::size_t SkyLattice::least_directions() const {
    constexpr double fewest = 16 * BlockSums::blocks;
    return std::bit_ceil(static_cast<std::size_t>(
        std::max(fewest, directions_per_tolerance * depth_ / sky_.tolerance)));
}

double SkyLattice::open_view(const Eigen::Vector3d& normal) const {
    // Lambert's contour integral, round the cone's rim and along the horizon where that cuts it.
    const double facing = axes_.row(2).dot(normal);
    const double cosine = std::max(1.0 - depth_, 0.0);
    const double square_sine = depth_ * (2.0 - depth_);
    const double chord = std::sqrt(std::max(square_sine - facing * facing, 0.0));
    const double sum = facing * square_sine * std::atan2(chord, -cosine * facing) +
                       std::atan2(chord, cosine) - cosine * chord;
    return std::clamp(sum / std::numbers::pi, 0.0, 1.0);
}

void BlockSums::halve() {
    for (std::size_t i = 0; i < blocks; ++i) {
        sums[i] = i < blocks / 2 ? sums[2 * i] + sums[2 * i + 1] : 0.0;
    }
}

Estimate estimate(const SkyLattice& lattice, const Eigen::Vector3d& normal, const BlockSums& seen,
                  const BlockSums& open, std::size_t count) {
    const double whole = std::accumulate(open.sums.begin(), open.sums.end(), 0.0);
    if (!(whole > 0.0)) {
        return {0.0, 0.0};
    }
    const double share = std::accumulate(seen.sums.begin(), seen.sums.end(), 0.0) / whole;
    double squares = 0.0;
    for (std::size_t i = 0; i < BlockSums::blocks; ++i) {
        const double residual = seen.sums[i] - share * open.sums[i];
        squares += residual * residual;
    }
    constexpr double unbiased = BlockSums::blocks / (BlockSums::blocks - 1.0);
    return {std::min(share, 1.0) * lattice.open_view(normal),
            standard_errors * std::sqrt(unbiased * squares) * lattice.view_per_cosine() /
                static_cast<double>(count)};
}

} // namespace shadowvol::detail::suns
