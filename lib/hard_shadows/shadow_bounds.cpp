#include "hard_shadows/shadow_bounds.hpp"

namespace shadowvol::detail::sensing {

// NOLINTNEXTLINE(*-member-init): the hull's planes are written as they are added.
ShadowBounds::ShadowBounds(const Camera& camera, const ScreenPlacement& placement,
                           const Vector4f& local_light)
    : light(local_light.cast<double>()) {
    light.head<3>() -= placement.anchor.cast<double>() * light.w();
    // The six faces of the bounds, as planes in screen space that are positive inside.
    std::array<Eigen::RowVector4d, 6> faces;
    std::array<double, 6> at_light{};
    const Eigen::RowVector4d weight = placement.anchor_from_screen.row(3);
    for (int axis = 0; axis < 3; ++axis) {
        const double low = placement.bounds.min()[axis];
        const double high = placement.bounds.max()[axis];
        faces[axis] = placement.anchor_from_screen.row(axis) - low * weight;
        faces[axis + 3] = high * weight - placement.anchor_from_screen.row(axis);
        at_light[axis] = light[axis] - low * light.w();
        at_light[axis + 3] = high * light.w() - light[axis];
    }
    // The shadow lies behind each lit face, and within the plane through the light and each edge
    // between a lit face and a dark one.
    hull.count = 0;
    for (int lit = 0; lit < 6; ++lit) {
        if (at_light[lit] >= 0.0) {
            continue;
        }
        for (int dark = 0; dark < 6; ++dark) {
            if (dark % 3 != lit % 3 && at_light[dark] >= 0.0) {
                camera.add_plane(at_light[dark] * faces[lit] - at_light[lit] * faces[dark], hull);
            }
        }
        camera.add_plane(faces[lit], hull);
    }
}

// NOLINTNEXTLINE(*-member-init): the list is written as it grows.
TouchedTiles::TouchedTiles(const Surfaces& surfaces, const Hull& hull, std::size_t enough) {
    surfaces.for_each_block(hull, [&](std::size_t block) {
        if (are_few() || count_ <= enough) {
            const std::uint64_t tiles = surfaces.tiles_in(hull, block);
            count_ += static_cast<std::size_t>(std::popcount(tiles));
            if (tiles != 0 && are_few()) {
                blocks_[block_count_++] = {block, tiles};
            }
        }
    });
}

} // namespace shadowvol::detail::sensing
