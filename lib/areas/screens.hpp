#pragma once

// In a building or a machine, most faces lie wholly behind some one large face. Finding that first
// saves drawing all the shadows that fall on them in the dark.

#include "areas/surface.hpp"

#include <optional>

namespace shadowvol::detail::areas {

/// The full shadow of one large face, in the receiver's space.
class Screen {
public:
    /// No point of the light is further than `blur` from `light`, nor any of the receiver further
    /// than `reach` from zero. There is no screen if the face is a sliver, or edge on.
    static std::optional<Screen> make(const std::array<Vec3, 3>& corners, const Source& light,
                                      double blur, double reach);

    [[nodiscard]] bool hides(const Surface& surface, std::uint32_t face) const {
        double least = 1.0;
        for (std::size_t i = 0; i < 3; ++i) {
            const Vec3& point = surface.corner(face, i);
            for (const Plane& wall : walls_) {
                least = std::min(least, dot(wall.normal, point) - wall.offset);
            }
        }
        return least > 0.0;
    }

    Box box;           ///< Like Caster::box.
    double size = 0.0; ///< In proportion to its area as the light sees it.

private:
    std::array<Plane, 4> walls_{}; ///< They face inward.
};

} // namespace shadowvol::detail::areas
