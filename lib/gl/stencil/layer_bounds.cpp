#include "gl/stencil/layer_bounds.hpp"

#include "gl/count/sides.hpp"

#include <numeric>

namespace shadowvol::gl::detail {
namespace {

/// Too few to be worth a pass over the sides.
constexpr std::size_t few_layers = 8;
/// Two directions with a smaller cross product are too near parallel to define an axis.
constexpr double least_sine = 1e-6;
/// Keeps a divisor from being zero, and a quotient of counts finite.
constexpr double least_divisor = 1e-300;

/// Then the ray directly away from the mesh has no layers.
bool lit_from_outside(const FrameMesh& mesh, const FrameVolume& volume) {
    return volume.local_light.w() == 0.0F || !mesh.bounds.contains(volume.local_light.head<3>());
}

/// Numbers the half-planes around an axis through the light. Each holds one fan of rays.
class Fans {
public:
    Fans(const FrameMesh& mesh, const FrameVolume& volume)
        : parallel_(volume.local_light.w() == 0.0F) {
        const Eigen::AlignedBox3d bounds = mesh.bounds.cast<double>();
        const Eigen::Vector3d light = volume.local_light.head<3>().cast<double>();
        origin_ = parallel_ ? bounds.center() : light;
        // From outside, all of the mesh is ahead, so the axis misses it.
        const Eigen::Vector3d nearest = light.cwiseMax(bounds.min()).cwiseMin(bounds.max());
        ahead_ = parallel_ ? Eigen::Vector3d(-light) : Eigen::Vector3d(nearest - light);
        ahead_ = ahead_.isZero(0.0) ? Eigen::Vector3d(0.48, 0.6, 0.64) : ahead_.normalized();
        // Across the mesh where it is widest, so that each fan meets little of it. A little askew,
        // so that no fan holds a whole row of a regular mesh's corners.
        Eigen::Index widest = 0;
        (bounds.sizes().array().square() * (1.0 - ahead_.array().square())).maxCoeff(&widest);
        axis = ahead_.cross(Eigen::Vector3d::Unit(widest) + Eigen::Vector3d(0.03, 0.05, 0.07));
        axis = axis.norm() > least_sine ? axis.normalized() : ahead_.unitOrthogonal();
        across_ = axis.cross(ahead_);
    }

    /// It grows with the angle, from -2 to 2; or under parallel light, with the distance across.
    [[nodiscard]] double of(const Eigen::Vector3d& point) const {
        const double x = across_.dot(point - origin_);
        if (parallel_) {
            return x;
        }
        const double y = ahead_.dot(point - origin_);
        const double share = x / (std::abs(x) + std::abs(y) + least_divisor);
        return y >= 0.0 ? share : std::copysign(2.0, x) - share;
    }

    Eigen::Vector3d axis;

private:
    bool parallel_;
    Eigen::Vector3d origin_;
    Eigen::Vector3d ahead_;
    Eigen::Vector3d across_;
};

} // namespace

std::size_t LayerBounds::loose(const Frame& frame, const FrameVolume& volume) {
    const FrameMesh& mesh = mesh_of(frame, volume);
    const std::size_t triangles = mesh.edge_set.triangles().size() / 3;
    return lit_from_outside(mesh, volume)
               ? std::min(triangles, (side_count(volume) + volume.doubled_sides) / 2)
               : triangles;
}

std::size_t LayerBounds::tight(const Frame& frame, std::size_t index) {
    const FrameVolume& volume = frame.volumes()[index];
    const std::size_t most = loose(frame, volume);
    if (most <= few_layers) {
        return most;
    }
    known_.resize(frame.volumes().size());
    Known& known = known_[index];
    if (volume.sides_key == 0 || known.sides_key != volume.sides_key ||
        known.two_sided_triangles != volume.two_sided_triangles) {
        known = {volume.sides_key, volume.two_sided_triangles,
                 std::min(most, measure(frame, volume))};
    }
    return known.layers;
}

std::size_t LayerBounds::measure(const Frame& frame, const FrameVolume& volume) {
    const FrameMesh& mesh = mesh_of(frame, volume);
    const Fans fans(mesh, volume);
    const bool outside = lit_from_outside(mesh, volume);
    double low = outside ? HUGE_VAL : -2.0;
    double high = -low;
    for (int i = 0; i < 8 && outside; ++i) {
        const double fan = fans.of(
            mesh.bounds.corner(static_cast<Eigen::AlignedBox3f::CornerType>(i)).cast<double>());
        low = std::min(low, fan);
        high = std::max(high, fan);
    }

    // Each side is added to every bin of fans that it touches, as a step up and a step down.
    const std::size_t bins = std::clamp<std::size_t>(2 * side_count(volume), 16, 65'536);
    const double scale = static_cast<double>(bins) / std::max(high - low, least_divisor);
    const auto bin_of = [&](const Eigen::Vector3d& point) {
        return static_cast<std::size_t>(
            std::clamp((fans.of(point) - low) * scale, 0.0, static_cast<double>(bins - 1)));
    };
    steps_.assign(bins + 1, 0);
    for_each_side(mesh, volume,
                  [&](const Eigen::Vector3d& a, const Eigen::Vector3d& b, int layers) {
                      const std::size_t from = bin_of(a);
                      const std::size_t to = bin_of(b);
                      const std::size_t first = std::min(from, to);
                      const std::size_t last = std::max(from, to);
                      // Around a light inside, a side takes the shorter way. Near half a turn, it
                      // gets both.
                      if (outside || last - first <= bins / 2 + 1) {
                          steps_[first] += layers;
                          steps_[last + 1] -= layers;
                      }
                      if (!outside && last - first + 1 >= bins / 2) {
                          steps_[0] += layers;
                          steps_[first + 1] -= layers;
                          steps_[last] += layers;
                      }
                  });
    std::partial_sum(steps_.begin(), steps_.end(), steps_.begin());
    const auto crossed = static_cast<std::size_t>(*std::max_element(steps_.begin(), steps_.end()));
    if (outside) {
        return crossed / 2; // A fan that starts and ends lit leaves as many layers as it enters.
    }
    const std::optional<std::int32_t> along_axis = count_toward(frame, volume, fans.axis);
    return along_axis ? crossed + static_cast<std::size_t>(*along_axis) : loose(frame, volume);
}

} // namespace shadowvol::gl::detail
