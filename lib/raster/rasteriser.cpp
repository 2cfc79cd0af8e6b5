#include "raster/rasteriser.hpp"

#include "raster/fronts.hpp"
#include "scene/placement.hpp"
#include "support/depth_convention.hpp"
#include "support/large_arrays.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::sensing {
namespace {

void resize_images(SurfaceImages& images, std::size_t pixels) {
    resize_large(images.depth, pixels);
    resize_large(images.normals, pixels, Vector3f(0, 0, 0));
    resize_large(images.occluders, pixels);
    resize_large(images.triangles, pixels);
}

void aim_at(SurfaceImages& images, RasterView& view) {
    view.depth = images.depth.data();
    view.normals = images.normals.data()->data();
    view.occluders = images.occluders.data();
    view.triangles = images.triangles.data();
}

} // namespace

void Rasteriser::place(const Frame& frame, const Camera& camera, const FrameOccluder& occluder,
                       Placed& placed) {
    placed.mesh = nullptr;
    const FrameMesh& mesh = frame.mesh(occluder.mesh);
    if (!occluder.in_depth_buffer || (occluder.layers & camera.view->layers) == 0 ||
        mesh.edge_set.triangles().empty() || is_flat(occluder.pose.linear())) {
        return;
    }
    const Placing placing(camera, mesh, occluder.pose);
    const Eigen::Vector2d last_centre = camera.half_size.array() - 0.5;
    const Eigen::AlignedBox2d seen =
        placing.screen_rectangle().intersection({-last_centre, last_centre});
    if (seen.isEmpty() || !placing.anchor_from_screen.allFinite()) {
        return;
    }
    placed.mesh = &mesh;
    placed.blocks = {((seen.min() + camera.half_size) / block_size).cast<int>(),
                     ((seen.max() + camera.half_size) / block_size).cast<int>()};

    RasterItem& item = placed.item;
    copy_rows(placing.screen_from_anchor, item.screen_from_anchor[0]);
    copy_rows(placing.anchor, item.anchor);
    const Eigen::Vector4d eye = placing.anchor_from_screen.col(2);
    copy_rows(eye / eye.cwiseAbs().maxCoeff(), item.eye);
    const Eigen::Matrix3d normals = occluder.pose.linear().inverse().transpose();
    copy_rows(normals / normals.cwiseAbs().maxCoeff(), item.normal_matrix[0]);
    item.edge_scale = static_cast<float>(std::min(1e4 / mesh.bounds.sizes().maxCoeff(), 1e38));
    item.occluder = occluder.id.slot;
    item.tree = &bvh_of(mesh);
    item.fronts = occluder.front_only ? Fronts::of(mesh).by_leaf() : nullptr;
    item.mirrored = occluder.front_only && placing.screen_from_anchor.determinant() < 0.0;

    placed.translucent = camera.blends(occluder);
    if (placed.translucent) {
        const Eigen::Vector4d middle =
            placing.eye_from_points * mesh.bounds.center().cast<double>().homogeneous();
        placed.distance =
            camera.perspective ? (middle - camera.eye).norm() : -middle.dot(camera.eye);
        if (placing.surrounds_eye(camera)) {
            placed.distance = std::numeric_limits<double>::infinity(); // Its far walls are seen.
        }
    }
}

/// A counting sort, which keeps the frame's order within each block.
void Rasteriser::list_by_block(const Surfaces& surfaces) {
    const auto for_each_cover = [&](const auto& visit) {
        for (const Placed& placed : placed_) {
            if (placed.mesh == nullptr || placed.translucent) {
                continue;
            }
            for (int y = placed.blocks.min().y(); y <= placed.blocks.max().y(); ++y) {
                for (int x = placed.blocks.min().x(); x <= placed.blocks.max().x(); ++x) {
                    visit(list_ends_[y * surfaces.block_columns() + x], placed.item);
                }
            }
        }
    };
    list_ends_.assign(surfaces.blocks().size(), 0);
    for_each_cover([](std::size_t& count, const RasterItem&) { ++count; });
    std::size_t total = 0;
    for (std::size_t& end : list_ends_) {
        total += std::exchange(end, total);
    }
    resize_spare(listed_, total);
    for_each_cover([&](std::size_t& end, const RasterItem& item) { listed_[end++] = &item; });
}

void Rasteriser::list_translucent() {
    translucent_.clear();
    for (const Placed& placed : placed_) {
        if (placed.mesh != nullptr && placed.translucent) {
            reserve_spare(translucent_, translucent_.size() + 1);
            translucent_.push_back(&placed);
        }
    }
    std::ranges::sort(translucent_, {},
                      [](const Placed* placed) { return std::pair(-placed->distance, placed); });
    if (!translucent_.empty()) {
        overlays_.resize(team_->size());
        for (Overlay& overlay : overlays_) {
            resize_images(overlay.images, RasterScratch::pixels);
        }
    }
}

const SurfaceImages* Rasteriser::draw_translucent(std::size_t number, const Surfaces& surfaces,
                                                  std::size_t block, std::size_t worker) {
    const Placed& placed = *translucent_[number];
    const std::size_t columns = surfaces.block_columns();
    if (!placed.blocks.contains(Eigen::Vector2i(static_cast<int>(block % columns),
                                                static_cast<int>(block / columns)))) {
        return nullptr;
    }
    Overlay& overlay = overlays_[worker];
    overlay.block.x = surfaces.blocks()[block].x;
    overlay.block.y = surfaces.blocks()[block].y;
    RasterView view = view_;
    aim_at(overlay.images, view);
    const Window whole = surfaces.window(block);
    const Window window{0, block_size, whole.columns, whole.rows, false};
    return kernels_->draw_alone(placed.item, view, window, scratch_[worker], overlay.block)
               ? &overlay.images
               : nullptr;
}

void Rasteriser::draw(const Frame& frame, const Camera& camera, float bias, Surfaces& surfaces) {
    resize_images(images_, surfaces.pixels());
    scratch_.resize(team_->size());

    const std::span<const FrameOccluder> occluders = frame.occluders();
    // Placing one takes no time unless its BVH must be built or refit, as a mesh of its own may.
    const std::size_t occluders_per_job =
        std::clamp<std::size_t>(4 * occluders.size() / (frame.meshes().size() + 1), 8, 64);
    resize_spare(placed_, occluders.size());
    team_->run(divide_up(occluders.size(), occluders_per_job), [&](std::size_t job, std::size_t) {
        const std::size_t end = std::min((job + 1) * occluders_per_job, occluders.size());
        for (std::size_t i = job * occluders_per_job; i < end; ++i) {
            place(frame, camera, occluders[i], placed_[i]);
        }
    });
    list_by_block(surfaces);
    list_translucent();

    RasterView& view = view_;
    copy_rows(camera.nearness_at(near_z(camera.view->depth)), view.near);
    copy_rows(camera.nearness_at(far_z(camera.view->depth)), view.far);
    copy_rows(camera.half_size, view.half_size);
    view.bias = 0x1p-24F * bias;
    surfaces.set_pull(view.bias);
    view.perspective = camera.perspective;
    aim_at(images_, view);
    // Blocks side by side share a cache line in every row of every image.
    team_->run_apart(surfaces.blocks().size(), [&](std::size_t index, std::size_t worker) {
        const std::size_t first = index == 0 ? 0 : list_ends_[index - 1];
        surfaces.fill(index, [&](Block& block) {
            kernels_->draw(listed_.data() + first, list_ends_[index] - first, view,
                           surfaces.window(index), scratch_[worker], block);
        });
    });
}

} // namespace shadowvol::detail::sensing
