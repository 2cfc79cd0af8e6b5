#include "shading/colour_pass.hpp"

#include "frame/frame_data.hpp"
#include "support/large_arrays.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::shading {
namespace {

using sensing::copy_rows;

constexpr std::size_t items_per_job = 512;

const MipmapView* mipmap_of(const Frame& frame, TextureId texture) {
    return texture ? FrameAccess::data(frame).scene.textures.at(texture).mipmap.get() : nullptr;
}

ColourItem item_of(const Frame& frame, const FrameOccluder& occluder, const Eigen::Vector3d& eye) {
    const Material& material = frame.material(occluder.material);
    const FrameMesh& mesh = frame.mesh(occluder.mesh);
    const MeshData& data = Access::data(mesh.edge_set);
    const Shape& shape = Access::shape(mesh.edge_set);
    ColourItem item{};
    copy_rows(material.colour, item.colour);
    item.emission = static_cast<float>(material.emission);
    item.specular = static_cast<float>(material.specular);
    item.shininess = static_cast<float>(material.shininess);
    item.texture = mipmap_of(frame, material.texture);
    const bool repeats = item.texture != nullptr && !item.texture->cube;
    item.texcoords = repeats && !data.texcoords.empty() ? data.texcoords.data() : nullptr;
    item.colours = data.colours.empty() ? nullptr : data.colours.data();
    item.smooth = shape.smooth;
    item.front_only = occluder.front_only;
    const bool interpolates = item.smooth || item.texcoords != nullptr || item.colours != nullptr;
    if (item.texture == nullptr && !interpolates) {
        return item;
    }

    Pose to_mesh = Pose::Identity();
    to_mesh.linear() = occluder.pose.linear().inverse();
    to_mesh.translation() = to_mesh.linear() * (eye - occluder.pose.translation());
    if (item.texture != nullptr) {
        Pose to_texture =
            item.texcoords != nullptr ? material.texture_matrix : material.texture_matrix * to_mesh;
        if (repeats) { // Whole repeats would only cost floats their precision.
            to_texture.translation().array() -= to_texture.translation().array().floor();
        }
        copy_rows(to_texture.affine(), item.texture_matrix[0]);
    }
    if (interpolates && !shape.vertices.empty()) {
        static_assert(sizeof(ShadedVertex) == 8 * sizeof(float));
        item.corners = data.source_corners.data();
        item.vertices = reinterpret_cast<const float*>(shape.vertices.data());
        to_mesh.translation() -= mesh.edge_set.origin();
        copy_rows(to_mesh.affine(), item.to_mesh[0]);
        const Eigen::Matrix3d normals = to_mesh.linear().transpose();
        copy_rows(normals / normals.cwiseAbs().maxCoeff(), item.normal_matrix[0]);
        item.edge_scale = static_cast<float>(std::min(1e4 / mesh.bounds.sizes().maxCoeff(), 1e38));
    }
    return item;
}

ColourLight light_of(const FrameLight& light, const LightImage& image, const Eigen::Vector3d& eye) {
    ColourLight result{};
    copy_rows(light.position.head<3>() - eye * light.position.w(), result.position);
    copy_rows(light.axis, result.axis);
    result.cone_cos = light.half_angle < std::numbers::pi
                          ? static_cast<float>(std::cos(light.half_angle))
                          : -2.0F;
    result.spot_exponent = static_cast<float>(light.spot_exponent);
    result.inverse_range = static_cast<float>(std::min(1.0 / light.range, 1e30));
    copy_rows(light.attenuation, result.attenuation);
    copy_rows(light.colour, result.colour);
    copy_rows(light.specular, result.specular);
    copy_rows(light.ambient, result.ambient);
    result.directional = light.position.w() == 0.0;
    result.fades = std::isfinite(light.range) || light.attenuation != Vector3d::UnitX();
    result.shares = image.shares;
    result.mask = image.mask;
    result.bit = 1U << light.id.slot % 32;
    return result;
}

ColourView view_of(const Frame& frame, const sensing::Camera& camera) {
    const Environment& environment = camera.view->environment;
    ColourView view{};
    Eigen::Matrix<double, 3, 4> steps =
        camera.view->pose.linear() * camera.eye_from_screen.topRows<3>();
    if (!camera.perspective) {
        steps /= camera.eye_from_screen(3, 3);
    }
    Eigen::Matrix3d rays;
    rays << steps.col(0), steps.col(1), steps.col(3);
    copy_rows(rays, view.ray[0]);
    copy_rows(-steps.col(2), view.forward);
    view.perspective = camera.perspective;
    copy_rows(environment.ambient, view.ambient);
    copy_rows(environment.sky_colour, view.sky_colour);
    view.sky = mipmap_of(frame, environment.sky);
    copy_rows(environment.sky_matrix, view.sky_matrix[0]);
    view.sky_distance = environment.sky_distance < 1e18
                            ? static_cast<float>(environment.sky_distance)
                            : std::numeric_limits<float>::infinity();
    return view;
}

BlockSurfaces surfaces_in(const sensing::SurfaceImages& images, const Window& window,
                          const sensing::Block& block) {
    return {images.depth.data(),
            images.normals.data()->data(),
            images.occluders.data(),
            images.triangles.data(),
            images.depth.size(),
            window,
            block.x,
            block.y};
}

} // namespace

ColourPass::ColourPass(const SensorConfig& config, Team& team, const sensing::Surfaces& surfaces,
                       sensing::Rasteriser& rasteriser)
    : kernels_(&SHADOWVOL_SELECT_KERNELS(config.instruction_set, colour_kernels)), team_(&team),
      surfaces_(&surfaces), rasteriser_(&rasteriser), width_(config.width), height_(config.height),
      samples_(config.samples), srgb_(config.srgb) {}

FrameView ColourPass::shifted(FrameView view, int exposure) const {
    // A rotated grid: no two samples share a row or a column. Four are where OpenGL has them.
    const auto side = static_cast<int>(std::lround(std::sqrt(samples_)));
    const int column = exposure % side * side + side - 1 - exposure / side;
    const auto offset = [&](int place) { return (2.0 * place + 1.0) / samples_ - 1.0; };
    view.projection.row(0) -= offset(column) / width_ * view.projection.row(3);
    view.projection.row(1) -= offset(exposure) / height_ * view.projection.row(3);
    return view;
}

void ColourPass::prepare_items(const Frame& frame, const Eigen::Vector3d& eye) {
    const std::span occluders = frame.occluders();
    resize_spare(items_, FrameAccess::data(frame).scene.occluders.slot_count());
    team_->run(divide_up(occluders.size(), items_per_job), [&](std::size_t job, std::size_t) {
        const std::size_t end = std::min((job + 1) * items_per_job, occluders.size());
        for (std::size_t i = job * items_per_job; i < end; ++i) {
            items_[occluders[i].id.slot] = item_of(frame, occluders[i], eye);
        }
    });
}

void ColourPass::expose_block(const ColourView& view, std::size_t index, std::size_t worker,
                              ColourBlock& colours) {
    const sensing::Block& block = surfaces_->blocks()[index];
    const Window window = surfaces_->window(index);
    const BlockSurfaces opaque = surfaces_in(rasteriser_->images(), window, block);
    kernels_->shade(view, opaque, colours);
    const Window alone{0, block_size, window.columns, window.rows, false};
    for (std::size_t i = 0; i < rasteriser_->translucent_count(); ++i) {
        if (const auto* images = rasteriser_->draw_translucent(i, *surfaces_, index, worker)) {
            kernels_->blend(view, surfaces_in(*images, alone, block), opaque, colours);
            check_cancelled();
        }
    }
}

void ColourPass::expose(const Frame& frame, const sensing::Camera& camera,
                        std::span<const LightImage> lights, int exposure, const Picture& picture) {
    const Eigen::Vector3d eye = camera.view->pose * (camera.eye.head<3>() * camera.eye.w()).eval();
    if (exposure == 0) {
        scratch_.resize(team_->size());
        resize_large(sums_, samples_ > 1 ? surfaces_->blocks().size() : 0);
        prepare_items(frame, eye);
    }
    resize_spare(lights_, lights.size());
    for (std::size_t i = 0; i < lights.size(); ++i) {
        lights_[i] = light_of(frame.lights()[i], lights[i], eye);
    }
    ColourView view = view_of(frame, camera);
    view.items = items_.data();
    view.lights = lights_.data();
    view.light_count = lights_.size();

    team_->run_apart(surfaces_->blocks().size(), [&](std::size_t index, std::size_t worker) {
        ColourBlock& sum = samples_ > 1 ? sums_[index] : scratch_[worker];
        expose_block(view, index, worker, exposure == 0 ? sum : scratch_[worker]);
        if (exposure > 0) {
            kernels_->add(scratch_[worker], sum);
        }
        if (exposure + 1 == samples_) {
            const Window window = surfaces_->window(index);
            const std::size_t from_bottom = window.first / window.stride;
            const std::size_t row = picture.top_row_first ? height_ - 1 - from_bottom : from_bottom;
            kernels_->develop(
                sum, window,
                {picture.bytes + 3 * (row * window.stride + window.first % window.stride),
                 std::ptrdiff_t{picture.top_row_first ? -3 : 3} * width_,
                 1.0F / static_cast<float>(samples_), srgb_});
        }
    });
}

} // namespace shadowvol::detail::shading
