#include "hard_shadows/pixel_rays.hpp"

namespace shadowvol::detail::sensing {

PixelRays::PixelRays(const Camera& camera, const FrameOccluder& given,
                     const ScreenPlacement& placement, const Eigen::Vector4d& light,
                     const MeshBvh& given_tree)
    : occluder(&given), tree(&given_tree), anchor_from_screen(placement.anchor_from_screen) {
    constexpr double depth_error = 0x1p-21; // Eight roundings of a float, as a share of the depth.
    copy_rows(placement.anchor, source.anchor);
    copy_rows(light, source.light);
    const Eigen::Vector4d eye = anchor_from_screen.col(2);
    copy_rows(eye / eye.cwiseAbs().maxCoeff(), source.eye);
    // A surface may be misplaced along the screen's two axes, and along its pixel's ray.
    const Eigen::Matrix<double, 3, 4> steps = anchor_from_screen.topRows<3>();
    copy_rows(camera.surface_error * steps.col(0), source.spread[0]);
    copy_rows(camera.surface_error * steps.col(1), source.spread[1]);
    const double depth = std::abs(placement.screen_from_anchor(2, 3));
    const Eigen::Vector3d along =
        camera.perspective ? steps.col(3) : Eigen::Vector3d(depth * steps.col(2));
    copy_rows(depth_error * along, source.spread[2]);
}

bool PixelRays::is_turned_away(const Vector3f& normal, const RayStart& start) const {
    // Floats tilt the normal of a sliver 300,000 times longer than wide by this much.
    constexpr double least_cosine = 0.02;
    const auto along_axis = [&](int axis) {
        return occluder->pose.linear().col(axis) *
               double{source.light[axis] - start.point[axis] * source.light[3]};
    };
    const Eigen::Vector3d to_light = along_axis(0) + along_axis(1) + along_axis(2);
    const double along = to_light.dot(normal.cast<double>());
    return along * std::abs(along) < -least_cosine * least_cosine * to_light.squaredNorm();
}

void RayQueue::add(const PixelRays& rays, std::size_t light, std::size_t block, std::size_t tile,
                   std::uint64_t pixels) {
    if (rays.tree != batch_.tree) {
        flush();
        batch_.tree = rays.tree;
    }
    const SurfaceImages* images = surfaces_->images();
    const Window window = surfaces_->window(block);
    const Block& depths = surfaces_->blocks()[block];
    std::uint64_t turned_away = 0;
    while (pixels != 0) {
        SHADOWVOL_ASSERT(run_count_ <= batch_.count && batch_.count < RayBatch::most);
        Run& run = runs_[run_count_] = {rays.source, light, block, tile, 0};
        std::size_t count = batch_.count;
        for (; pixels != 0 && count < RayBatch::most; pixels &= pixels - 1) {
            const auto pixel = static_cast<std::size_t>(std::countr_zero(pixels));
            const Eigen::Vector4d point = rays.anchor_from_screen * surface_at(depths, tile, pixel);
            const double scale = 1.0 / point.w(); // Under a perspective, the depth.
            RayStart& start = batch_.starts[count];
            copy_rows(point.head<3>() * scale, start.point);
            start.error = static_cast<float>(scale);
            batch_.sources[count] = &run.source;
            const std::size_t index = index_in(window, tile, pixel);
            const auto dark = static_cast<std::uint64_t>(
                images != nullptr && images->occluders[index] == rays.occluder->id.slot &&
                rays.is_turned_away(images->normals[index], start));
            turned_away |= dark << pixel;
            run.pixels |= (1 - dark) << pixel;
            count += 1 - dark;
        }
        batch_.count = count;
        run_count_ += run.pixels != 0 ? 1 : 0;
        if (count == RayBatch::most) {
            flush();
        }
    }
    lit_->darken(light, block, tile, turned_away);
}

void RayQueue::flush() {
    if (batch_.count == 0) {
        return;
    }
    check_cancelled();
    std::uint64_t blocked = kernels_->blocked(batch_);
    for (const Run& run : std::span(runs_).first(run_count_)) {
        std::uint64_t dark = 0;
        for_each_bit(run.pixels, [&](std::size_t pixel) {
            dark |= (blocked & 1U) << pixel;
            blocked >>= 1U;
        });
        lit_->darken(run.light, run.block, run.tile, dark);
    }
    batch_.count = run_count_ = 0;
}

} // namespace shadowvol::detail::sensing
