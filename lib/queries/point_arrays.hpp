#pragma once

#include "bvh/morton_order.hpp"
#include "rays/hard_points.hpp"

namespace shadowvol::detail {

/// A run of a caller's arrays.
struct PointArrays {
    [[nodiscard]] Eigen::Vector3d position(std::size_t i) const {
        return Eigen::Vector3d(points + 3 * i);
    }
    [[nodiscard]] PointArrays run(std::size_t first, std::size_t most) const {
        return {points + 3 * first, normals == nullptr ? nullptr : normals + 3 * first,
                shares.subspan(first, std::min(most, shares.size() - first))};
    }
    /// Whether most points are far nearer to the next than to one from elsewhere, in a sample.
    [[nodiscard]] bool are_in_order() const {
        constexpr std::size_t samples = 63;
        const std::size_t step = shares.size() / (2 * samples + 1);
        std::size_t near = 0;
        for (std::size_t i = 0; i < samples * step; i += step) {
            const auto apart = [&](std::size_t j) { return (position(j) - position(i)).norm(); };
            near += 8.0 * apart(i + 1) <= apart(i + samples * step) ? 1 : 0;
        }
        return 2 * near > samples;
    }
    [[nodiscard]] SurfacePoint operator[](std::size_t i) const {
        return {position(i), normals == nullptr ? PointSurface()
                                                : PointSurface(Eigen::Vector3d(normals + 3 * i))};
    }

    const double* points;
    const double* normals; ///< Null if there are none.
    std::span<float> shares;
};

/// Puts neighbours together. They meet the same boxes and triangles, which are then in cache.
class PointSorter {
public:
    void sort(const LightSpace& space, const PointArrays& arrays) {
        resize_spare(positions_, arrays.shares.size());
        Eigen::Array4f low = Eigen::Array4f::Constant(std::numeric_limits<float>::max());
        Eigen::Array4f high = -low;
        for (std::size_t i = 0; i < positions_.size(); ++i) {
            const Eigen::Array4f position =
                padded(space.from_world(arrays.position(i)).cast<float>());
            positions_[i] = position;
            low = low.min(position);
            high = high.max(position);
        }
        order_.sort(positions_.size(), {low.head<3>().matrix(), high.head<3>().matrix()}, 1.0F,
                    [&](std::size_t i) { return positions_[i]; });
    }

    [[nodiscard]] const MortonOrder& order() const { return order_; }

private:
    std::vector<Eigen::Array4f> positions_;
    MortonOrder order_;
};

} // namespace shadowvol::detail
