#pragma once

#include "areas/area_mesh.hpp"

#include <optional>

namespace shadowvol::detail::areas {

/// The full shadow of one large face, in the receiver's space.
class Screen {
public:
    /// No point of the light is further than `blur` from `light`, nor any of the receiver further
    /// than `reach` from zero. There is no screen if the face is a sliver, or edge on.
    static std::optional<Screen> make(const std::array<Vec3, 3>& corners, const LocalLight& light,
                                      double blur, double reach);

    [[nodiscard]] bool hides(const AreaMesh& mesh, std::uint32_t face) const {
        Eigen::Array4d least = Eigen::Array4d::Ones();
        for (std::size_t i = 0; i < 3; ++i) {
            const Vec3& p = mesh.corner(face, i);
            least = least.min(walls_.col(0) * p.x() + walls_.col(1) * p.y() +
                              walls_.col(2) * p.z() - walls_.col(3));
        }
        return least.minCoeff() > 0.0;
    }

    CullBox box;       ///< Like Blocker::box.
    double size = 0.0; ///< In proportion to its area as the light sees it.

private:
    Eigen::Array44d walls_; ///< A row for each: its inward normal, and its offset.
};

} // namespace shadowvol::detail::areas
