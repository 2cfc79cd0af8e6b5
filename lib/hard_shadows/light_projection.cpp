#include "hard_shadows/light_projection.hpp"

#include "bvh/basis.hpp"

namespace shadowvol::detail::sensing {
namespace {

/// The bounds may reach this share of the way from their centre to the light. Any nearer, and the
/// division by w would magnify rounding more than tenfold.
constexpr double most_nearness = 0.9;
/// Rounding of a surface's z in the light's space: 32 of a float's on its offset,
constexpr double offset_error = 0x1p-19;
/// and 64 on the mesh's radius, which is its unit.
constexpr double corner_error = 0x1p-18;

} // namespace

std::optional<LightProjection> light_projection(const Camera& camera,
                                                const ScreenPlacement& placement,
                                                const Eigen::Vector4d& light) {
    const Eigen::Vector3d centre = placement.bounds.center();
    const Eigen::Vector3d half = 0.5 * placement.bounds.sizes();
    const Eigen::Vector3d away = centre * light.w() - light.head<3>();
    const Eigen::Vector3d axis = away.normalized();
    const Eigen::Vector3d spread = axis * (light.w() / away.norm());
    if (!(spread.cwiseAbs().dot(half) < most_nearness)) {
        return std::nullopt;
    }
    // w is 1 at the centre and 0 at the light. a and b are 0 at the anchor, where floats are
    // finest.
    Eigen::Matrix4d from_anchor = Eigen::Matrix4d::Zero();
    from_anchor.row(3) << spread.transpose(), 1.0 - spread.dot(centre);
    from_anchor.topLeftCorner<3, 3>() = basis_about(axis);
    from_anchor.topLeftCorner<2, 3>() +=
        from_anchor.topLeftCorner<2, 3>() * centre * spread.transpose() / from_anchor(3, 3);
    from_anchor.topRows<3>() /= half.norm();

    LightProjection space{};
    copy_rows(placement.anchor, space.mesh.anchor);
    copy_rows(light, space.light);
    copy_rows(from_anchor, space.mesh.rows[0]);
    copy_rows(placement.anchor_from_screen, space.anchor_from_screen[0]);
    space.pixels = static_cast<float>(camera.surface_error);

    Eigen::AlignedBox3d outline;
    for (int i = 0; i < 8; ++i) {
        const Eigen::Vector4d corner =
            from_anchor *
            placement.bounds.corner(static_cast<Eigen::AlignedBox3d::CornerType>(i)).homogeneous();
        outline.extend(Eigen::Vector3d(corner[0] / corner[3], corner[1] / corner[3], corner[2]));
    }
    copy_rows(outline.min(), space.low);
    copy_rows(outline.max().head<2>(), space.high);

    // A surface gets the greatest z that rounding allows, so that no triangle over it is culled.
    Eigen::Matrix4d from_screen = from_anchor * placement.anchor_from_screen;
    from_screen(2, 3) += camera.surface_error * from_screen.row(2).head<2>().lpNorm<1>() +
                         offset_error * std::abs(from_screen(2, 3));
    from_screen.row(2) += corner_error * placement.anchor_from_screen.row(3);
    copy_rows(from_screen, space.from_screen[0]);
    copy_rows(placement.anchor_from_screen.row(3), space.from_screen[4]);
    return space;
}

} // namespace shadowvol::detail::sensing
