#include "suns/sky_lattice.hpp"

#include "bvh/basis.hpp"
#include "support/cancel.hpp"
#include "support/fail.hpp"

#include <bit>
#include <numeric>

namespace shadowvol::detail::suns {
namespace {

/// The lattice's generating vector: two for the direction, and two for the start. Over each power
/// of two up to 2^22, the second's continued fraction has no term above 12, so no wide lanes lie
/// between directions. The others were then chosen in turn, for a low P2 from 2^8 to 2^20 points.
constexpr std::array<std::uint32_t, 4> lattice_generator{1, 3'749'737, 713'133, 831'545};
/// These keep every point off the cube's faces.
constexpr std::array<std::uint32_t, 4> lattice_shift{0x55555555, 0x9e3779b9, 0x6a09e667,
                                                     0xbb67ae85};
/// Whatever hides as much as the tolerance meets half this many of the first round's rays, or more.
constexpr double samples_per_tolerance = 8.0;
/// However narrow the cone, a block has enough samples for the blocks' spread to mean something.
constexpr double least_samples = 32 * BlockSums::blocks;
/// The error bound, in standard errors of the blocks' mean. The blocks fill each other's gaps, so
/// along the edges of ordinary things this is five or six true standard deviations.
constexpr double standard_errors = 3.0;

std::uint32_t bit_reversed(std::uint32_t number) {
    std::uint32_t reversed = 0;
    for (std::uint32_t bit = 1U << 31U; number != 0; number >>= 1U, bit >>= 1U) {
        reversed |= (number & 1U) != 0 ? bit : 0;
    }
    return reversed;
}

/// One coordinate of one point, from 0 to 1. The sum wraps round, as a lattice does.
double lattice_coordinate(std::uint32_t number, std::size_t axis) {
    return 0x1p-32 * (bit_reversed(number) * lattice_generator[axis] + lattice_shift[axis]);
}

struct SkySample {
    Eigen::Vector3f direction;
    std::uint32_t number;
};

/// Halves a power of two of samples along their widest axis, again and again. A packet that is too
/// wide is cast in halves, and its rays are tested in registers, so this goes on within each fan.
void sort_into_fans(std::span<SkySample> samples) {
    constexpr std::size_t least_run = 8;
    if (samples.size() <= least_run) {
        // Sums follow this order, so it must not depend on the standard library.
        std::ranges::sort(samples, {}, &SkySample::number);
        return;
    }
    check_cancelled();
    Eigen::AlignedBox3f box;
    for (const SkySample& sample : samples) {
        box.extend(sample.direction);
    }
    Eigen::Index axis = 0;
    box.sizes().maxCoeff(&axis);
    const std::size_t half = samples.size() / 2;
    std::ranges::nth_element(
        samples, samples.begin() + static_cast<std::ptrdiff_t>(half), {},
        [&](const SkySample& sample) { return std::pair(sample.direction[axis], sample.number); });
    sort_into_fans(samples.first(half));
    sort_into_fans(samples.subspan(half));
}

void enclose(std::span<const SkySample> samples, Fan& fan) {
    Eigen::AlignedBox3f box;
    for (const SkySample& sample : samples) {
        box.extend(sample.direction);
    }
    fan.centre = box.center();
    fan.radius = 0.0F;
    for (const SkySample& sample : samples) {
        fan.radius = std::max(fan.radius, (sample.direction - fan.centre).norm());
    }
}

Sky checked_sky(const Sky& sky) {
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

void BlockSums::halve() {
    for (std::array<double, blocks>& row : sums) {
        for (std::size_t i = 0; i < blocks; ++i) {
            row[i] = i < blocks / 2 ? row[2 * i] + row[2 * i + 1] : 0.0;
        }
    }
}

SkyLattice::SkyLattice(const Sky& sky)
    : sky_(checked_sky(sky)),
      axes_(basis_about((sky.axis / sky.axis.cwiseAbs().maxCoeff()).normalized())) {
    sky_.half_angle = std::min(sky.half_angle, std::numbers::pi / 2);
    const double sine = std::sin(0.5 * sky_.half_angle);
    depth_ = 2.0 * sine * sine;
    first_count_ = std::bit_ceil(static_cast<std::size_t>(
        std::max(least_samples, samples_per_tolerance * depth_ / sky_.tolerance)));
}

Eigen::Vector3f SkyLattice::direction(std::uint32_t number) const {
    const double drop = depth_ * lattice_coordinate(number, 0);
    const double across = std::sqrt(drop * (2.0 - drop));
    const double azimuth = 2.0 * std::numbers::pi * lattice_coordinate(number, 1);
    const Eigen::Vector3d way(across * std::cos(azimuth), across * std::sin(azimuth), 1.0 - drop);
    return (axes_.transpose() * way).cast<float>();
}

std::vector<Fan> SkyLattice::make_fans(std::size_t round) const {
    const std::size_t end = first_count_ << round;
    std::vector<SkySample> samples;
    for (auto number = static_cast<std::uint32_t>(round == 0 ? 0 : end / 2); number < end;
         ++number) {
        check_cancelled_at(number);
        samples.push_back({direction(number), number});
    }
    sort_into_fans(samples);
    std::vector<Fan> made(samples.size() / RayPacket::most);
    for (std::size_t i = 0; i < samples.size(); ++i) {
        Fan& fan = made[i / RayPacket::most];
        const auto lane = static_cast<Eigen::Index>(i % RayPacket::most);
        const auto& [way, number] = samples[i];
        for (int axis = 0; axis < 3; ++axis) {
            fan.directions[axis][lane] = way[axis];
        }
        // This takes the square onto the triangle, keeping areas and cutting it nowhere (Heitz, "A
        // Low-Distortion Map Between Triangle and Square", 2019).
        const Eigen::Array2d at(lattice_coordinate(number, 2), lattice_coordinate(number, 3));
        for (int edge = 0; edge < 2; ++edge) {
            fan.starts[edge][lane] = static_cast<float>(at[edge] - 0.5 * at.minCoeff());
        }
        fan.blocks[lane] = static_cast<std::uint8_t>(number / (end / BlockSums::blocks));
    }
    for (std::size_t i = 0; i < made.size(); ++i) {
        enclose(std::span(samples).subspan(i * RayPacket::most, RayPacket::most), made[i]);
    }
    return made;
}

std::span<const Fan> SkyLattice::fans(std::size_t round) const {
    rounds_[round].made([&] { rounds_[round].fans = make_fans(round); });
    return rounds_[round].fans;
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

Estimate SkyLattice::estimate(const Eigen::Vector3d& normal, const BlockSums& found,
                              std::size_t round) const {
    const auto& [seen, hidden] = found.sums;
    const double all_seen = std::accumulate(seen.begin(), seen.end(), 0.0);
    const double whole = all_seen + std::accumulate(hidden.begin(), hidden.end(), 0.0);
    if (!(whole > 0.0)) {
        return {0.0, 0.0};
    }
    const double share = all_seen / whole;
    double squares = 0.0;
    for (std::size_t i = 0; i < BlockSums::blocks; ++i) {
        const double residual = seen[i] - share * (seen[i] + hidden[i]);
        squares += residual * residual;
    }
    constexpr double unbiased = BlockSums::blocks / (BlockSums::blocks - 1.0);
    const double view_per_cosine = 2.0 * depth_ / static_cast<double>(first_count_ << round);
    return {share * open_view(normal),
            standard_errors * std::sqrt(unbiased * squares) * view_per_cosine};
}

} // namespace shadowvol::detail::suns
