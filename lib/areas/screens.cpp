#include "areas/screens.hpp"

namespace shadowvol::detail::areas {

std::optional<Screen> Screen::make(const std::array<Vec3, 3>& corners, const LocalLight& light,
                                   double blur, double reach) {
    const Vec3 first = corners[1] - corners[0];
    const Vec3 second = corners[2] - corners[0];
    const Vec3 across = first.cross(second);
    const double area = length(across);
    const double sides = length(first) + length(second);
    const Vec3 toward = light.seen_from(corners[0]);
    const double height = dot(across, toward) / area;
    const double distance = length(toward) + light.w * sides;
    if (!(area > 1e-4 * sides * sides && std::abs(height) > blur + 1e-3 * distance)) {
        return std::nullopt;
    }

    Screen screen;
    screen.size = area * std::abs(height) / distance;
    // Far more than the rounding of any wall.
    const double margin = 1e-10 * (reach + length(corners[0]) + sides);
    const auto set_wall = [&](Eigen::Index row, const Vec3& normal, const Vec3& point) {
        screen.walls_.row(row) << normal.x(), normal.y(), normal.z(), dot(normal, point) + margin;
    };
    const double side = height > 0.0 ? 1.0 : -1.0;
    const Vec3 down = (-side / area) * across;
    set_wall(3, down, corners[0]);
    for (int i = 0; i < 3; ++i) {
        const Vec3 edge = corners[(i + 1) % 3] - corners[i];
        const Vec3 along = edge * (side / length(edge));
        const Vec3 inward = light.seen_from(corners[i]).cross(along);
        // The wall leans in, until it touches the far side of the light.
        const double away = length(inward);
        const double sine = blur / away;
        const Vec3 normal =
            (std::sqrt(1.0 - sine * sine) * inward + sine * along.cross(inward)) / away;
        set_wall(i, normal, corners[i]);
    }
    return screen;
}

} // namespace shadowvol::detail::areas
