#include "hard_shadows/pixel_rays.hpp"

namespace shadowvol::detail::sensing {

PixelRays::PixelRays(const RayKernels& kernels, const Camera& camera, const FrameOccluder& occluder,
                     const ScreenPlacement& placement, const Eigen::Vector4d& light,
                     const MeshBvh& tree)
    : kernels_(&kernels), occluder_(&occluder), tree_(&tree),
      anchor_from_screen_(placement.anchor_from_screen) {
    constexpr double depth_error = 0x1p-21; // Eight roundings of a float, as a share of the depth.
    copy_rows(placement.anchor, source_.anchor);
    copy_rows(light, source_.light);
    const Eigen::Vector4d eye = anchor_from_screen_.col(2);
    copy_rows(eye / eye.cwiseAbs().maxCoeff(), source_.eye);
    // A surface may be misplaced along the screen's two axes, and along its pixel's ray.
    const Eigen::Matrix<double, 3, 4> steps = anchor_from_screen_.topRows<3>();
    copy_rows(error_in_pixels(camera) * steps.col(0), source_.spread[0]);
    copy_rows(error_in_pixels(camera) * steps.col(1), source_.spread[1]);
    const double depth = std::abs(placement.screen_from_anchor(2, 3));
    const Eigen::Vector3d along =
        camera.perspective ? steps.col(3) : Eigen::Vector3d(depth * steps.col(2));
    copy_rows(depth_error * along, source_.spread[2]);
}

bool PixelRays::is_turned_away(const Vector3f& normal, const RayStart& point) const {
    // The normal was found in floats, which tilt a sliver 300,000 times longer than wide by this
    // much.
    constexpr double least_cosine = 0.02;
    const Eigen::Vector3f in_mesh =
        Eigen::Vector3f::Map(source_.light) - Eigen::Vector3f::Map(point.point) * source_.light[3];
    const Eigen::Vector3d to_light = occluder_->pose.linear() * in_mesh.cast<double>();
    const double along = to_light.dot(normal.cast<double>());
    return along * std::abs(along) < -least_cosine * least_cosine * to_light.squaredNorm();
}

std::uint64_t PixelRays::blocked(const Surfaces& surfaces, std::size_t block, std::size_t tile,
                                 std::uint64_t pixels) const {
    const SurfaceImages* images = surfaces.images();
    const Window window = surfaces.window(block);
    std::uint64_t found = 0;
    std::uint32_t hint = 0;
    for_each_bit(pixels, [&](std::size_t pixel) {
        const Eigen::Vector4d point =
            anchor_from_screen_ * surface_at(surfaces.blocks()[block], tile, pixel);
        const double scale = 1.0 / point.w(); // Under a perspective, the depth.
        RayStart start{};
        copy_rows(point.head<3>() * scale, start.point);
        start.error = static_cast<float>(scale);
        const std::size_t index = index_in(window, tile, pixel);
        const bool on_itself = images != nullptr && images->occluders[index] == occluder_->id.slot;
        const bool dark = (on_itself && is_turned_away(images->normals[index], start)) ||
                          kernels_->blocked(*tree_, source_, start, hint);
        found |= static_cast<std::uint64_t>(dark) << pixel;
    });
    return found;
}

} // namespace shadowvol::detail::sensing
