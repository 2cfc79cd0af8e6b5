#pragma once

#include "penumbra/casters.hpp"

namespace shadowvol::detail::penumbra {

/// A caller's point in light space.
struct Sample {
    Sample() = default;
    Sample(const Casters& casters, const Eigen::Vector3d& world, const Eigen::Vector3d& normal)
        : point(casters.from_world(world)) {
        if (const double longest = normal.cwiseAbs().maxCoeff(); longest > 0.0) {
            const bool plain = longest > 1e-100 && longest < 1e100; // Its square is in range.
            const Eigen::Vector3d up =
                casters.axes() * (plain ? normal : Eigen::Vector3d(normal / longest));
            surface.up = (up * (1.0 / up.norm())).cast<float>();
            surface.is_normal = true;
        }
    }

    Eigen::Vector3d point;
    Surface surface;
};

/// A run of a caller's arrays.
struct Samples {
    [[nodiscard]] Eigen::Vector3d point(std::size_t i) const {
        return Eigen::Vector3d(points + 3 * i);
    }
    [[nodiscard]] Eigen::Vector3d normal(std::size_t i) const {
        return normals == nullptr ? Eigen::Vector3d::Zero() : Eigen::Vector3d(normals + 3 * i);
    }

    const double* points;
    const double* normals; ///< Null if there are none.
    std::span<float> shares;
};

} // namespace shadowvol::detail::penumbra
