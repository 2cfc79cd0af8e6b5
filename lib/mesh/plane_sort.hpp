#pragma once

#include <Eigen/Geometry>

#include <array>
#include <cstdint>
#include <span>

namespace shadowvol::detail {

/// An edge or a triangle, as the quantised 4D box around its planes.
struct PlaneKey {
    std::array<std::int16_t, 8> box; ///< The low corner, then the high one.
    std::uint32_t number;
};

/// Makes the keys for one mesh.
class PlaneKeyMaker {
public:
    /// Weighs offsets against normals as a light one diagonal away does.
    explicit PlaneKeyMaker(const Eigen::AlignedBox3f& bounds)
        : scale_(
              unit, unit, unit,
              static_cast<float>(std::min(unit / bounds.diagonal().cast<double>().norm(), 1e30))) {}

    /// The planes have unit normals.
    PlaneKey operator()(const Eigen::Vector4f& first, const Eigen::Vector4f& second,
                        std::uint32_t number) const {
        const Eigen::Array4f low = (first.cwiseMin(second).array() * scale_).max(-unit).min(unit);
        const Eigen::Array4f high = (first.cwiseMax(second).array() * scale_).max(-unit).min(unit);
        PlaneKey key{.box = {}, .number = number};
        for (int d = 0; d < 4; ++d) {
            key.box[d] = static_cast<std::int16_t>(low[d]);
            key.box[d + 4] = static_cast<std::int16_t>(high[d]);
        }
        return key;
    }

private:
    static constexpr float unit = 32'000.0F;
    Eigen::Array4f scale_;
};

/// Orders the keys so that every aligned run of `run`, 16 `run`, 256 `run`... has a small box.
void sort_by_planes(std::span<PlaneKey> keys, std::size_t run);

} // namespace shadowvol::detail
