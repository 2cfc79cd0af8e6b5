#include "areas/wide_disc.hpp"

#include "areas/disc_view.hpp"
#include "areas/lattice.hpp"
#include "bvh/basis.hpp"

namespace shadowvol::detail::areas {
namespace {

/// Face by face, the cost grows with the edges that may shade a face, and with the tangent of the
/// disc's radius while that is in this range. Passes pay once the two have this product.
constexpr std::array costly_slopes{0.03, 4.0};
constexpr double least_crowding = 250.0;
/// That is judged on this many faces. Fewer would have too little work to share.
constexpr std::size_t judged_faces = 32;

/// The lit share behind a face, the same in front, and whether the light is in front.
using PassValues = Eigen::Array3d;

/// What the passes have found of one face.
///
/// Its exposure steps where the light crosses its plane, and the share of the disc on each side of
/// that is known. So that share is a control variate, which takes the step out of the error.
struct FaceMean {
    void add(const Exposure& exposure, bool in_front, bool follows_two) {
        const PassValues now(exposure.lit_behind, exposure.lit.sum - exposure.lit_behind,
                             in_front ? 1.0 : 0.0);
        if (exposure.lit.sum > 0.0) {
            sum.add(exposure, 1.0);
        }
        fronts += now[2];
        if (const PassValues bend = now - 2.0 * last[0] + last[1]; follows_two) {
            squares += bend * bend;
            products += bend * bend[2];
        }
        last = {now, last[0]};
    }

    /// How much each side's lit share steps at the plane.
    [[nodiscard]] PassValues steps() const { return products / std::max(squares[2], 1.0); }
    /// Of the sum. A step of h leaves a variance of h^2 / 12, and
    /// second differences whose squares sum to 2 h^2.
    [[nodiscard]] double variance() const { return (squares - steps() * products).sum() / 24.0; }

    Exposure sum;
    double fronts = 0.0;
    std::array<PassValues, 2> last{PassValues::Zero(), PassValues::Zero()};
    PassValues squares = PassValues::Zero();
    PassValues products = PassValues::Zero();
};

Exposure mean_of(const FaceMean& face, double passes, double front_share) {
    Exposure mean;
    mean.add(face.sum, 1.0 / passes);
    if (mean.lit.sum > 0.0) {
        const PassValues change = face.steps() * (front_share - face.fronts / passes);
        const double front = std::max(mean.lit.sum - mean.lit_behind + change[1], 0.0);
        mean.lit_behind = std::max(mean.lit_behind + change[0], 0.0);
        const double scale = (front + mean.lit_behind) / mean.lit.sum;
        mean.lit = {front + mean.lit_behind, scale * mean.lit.x, scale * mean.lit.y};
    }
    return mean;
}

/// Maps the unit square to a disc round z, keeping areas and with no seam.
Vec3 in_disc(const Point2& at, double radius) {
    const double fall = 2.0 * std::pow(std::sin(0.5 * radius), 2) * std::abs(2.0 * at.x - 1.0);
    const double sine = std::sqrt(fall * (2.0 - fall));
    const double turn = 2.0 * std::numbers::pi * at.y;
    return {sine * std::cos(turn), sine * std::sin(turn), 1.0 - fall};
}

} // namespace

bool suits_passes(const Receiver& receiver) {
    const CullSpace& space = receiver.lighting->space;
    const double slope = std::min(space.slope(), costly_slopes[1]);
    const std::size_t faces = receiver.facing.size();
    if (!space.directional() || slope < costly_slopes[0] || faces < judged_faces) {
        return false;
    }
    std::vector<std::uint32_t> numbers(receiver.edges.size() + list_slack);
    std::size_t edges = 0;
    for (std::size_t i = 0; i < judged_faces; ++i) {
        if (const std::size_t face = i * faces / judged_faces; receiver.facing[face] != 0) {
            const auto box = std::bit_cast<Extent>(receiver.face_boxes[face]);
            edges += receiver.kernels.areas->pick(receiver.shadows.list, &box, 1, numbers.data());
        }
    }
    return slope * static_cast<double>(edges) >= least_crowding * judged_faces;
}

std::vector<Exposure> measure_by_passes(const Receiver& receiver, double tolerance,
                                        const HardPass& pass) {
    const LitInstance& instance = *receiver.instance;
    const double radius = receiver.lighting->light.angular_radius;
    const Vec3& centre = receiver.lighting->space.toward();
    const Mat3 axes = basis_about(centre).transpose();
    std::vector<Exposure> exposures(receiver.mesh->faces.size());
    std::vector<FaceMean> means(exposures.size());
    std::vector<std::uint8_t> wanted(exposures.size());
    std::vector<std::uint32_t> open;
    for (std::uint32_t face = 0; face < exposures.size(); ++face) {
        if (receiver.facing[face] != 0 && receiver.mesh->faces[face].area > 0.0) {
            wanted[face] = 1;
            open.push_back(face);
        }
    }
    const RecordExposure record = [&](std::uint32_t face, const Exposure& exposure) {
        exposures[face] = exposure;
    };

    // With fewer directions, all might miss a gap that is as large as the tolerance.
    const std::size_t first =
        std::bit_ceil(static_cast<std::size_t>(std::max(1.0 / tolerance, 64.0)));
    for (std::size_t n = first; !open.empty(); n *= 2) {
        // The lattice's new points, in a path from neighbour to neighbour.
        const std::size_t count = n == first ? n : n / 2;
        const auto [shorter, longer] = lattice_steps(count);
        const std::size_t step = (shorter % 2 == 1 ? shorter : longer) * (n / count);
        for (std::size_t i = 0, k = n / count - 1; i < count; ++i, k = (k + step) & (n - 1)) {
            const Vec3 toward = times(axes, in_disc(lattice_point(k, n, inner_sample), radius));
            pass(toward, wanted, record);
            const LocalLight light{times(instance.inverse(), toward), 0.0};
            for (const std::uint32_t face : open) {
                means[face].add(std::exchange(exposures[face], {}),
                                receiver.mesh->planes[face].facing(light) > 0, i >= 2);
            }
        }
        std::erase_if(open, [&](std::uint32_t face) {
            const FaceMean& mean = means[face];
            const auto passes = static_cast<double>(n);
            if (standard_errors * std::sqrt(std::max(mean.variance(), 0.0)) > tolerance * passes &&
                n < largest_lattice) {
                return false;
            }
            const double rise =
                std::clamp(dot(world_normal(instance, face).normalized(), centre), -1.0, 1.0);
            exposures[face] = mean_of(mean, passes, share_before(std::asin(rise), radius));
            wanted[face] = 0;
            return true;
        });
    }
    return exposures;
}

} // namespace shadowvol::detail::areas
