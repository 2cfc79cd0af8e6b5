#include "sensor/pipeline.hpp"

#include "shading/barycentrics.hpp"
#include "support/fail.hpp"
#include "support/large_arrays.hpp"

namespace shadowvol::detail::sensing {
namespace {

constexpr std::size_t most_mask_words = std::size_t{1} << 30U;

SensorConfig checked(const SensorConfig& config) {
    for (const auto& [field, size] :
         {std::pair("width", config.width), {"height", config.height}}) {
        if (size < 1 || size > max_sensor_size) {
            fail(size < 1 ? ErrorCode::invalid_argument : ErrorCode::limit_exceeded,
                 "SensorConfig.", field, " is ", size, ": give 1 to ", max_sensor_size);
        }
    }
    if (!(config.depth_bias >= 0.0F && config.depth_bias <= 65'536.0F)) {
        reject("SensorConfig.depth_bias is ", config.depth_bias, ": give 0 to 65536");
    }
    if (config.samples != 1 && config.samples != 4 && config.samples != 9 && config.samples != 16) {
        reject("SensorConfig.samples is ", config.samples, ": give 1, 4, 9 or 16");
    }
    penumbra::check_tolerance("SensorConfig.disc_tolerance", config.disc_tolerance);
    return config;
}

std::size_t mask_words(const Frame& frame, std::size_t pixels) {
    std::size_t layers = 1;
    for (const FrameLight& light : frame.lights()) {
        layers = std::max(layers, light.id.slot / LitPixels::lights_per_layer + 1);
    }
    if (layers * pixels > most_mask_words) {
        fail(ErrorCode::limit_exceeded, "the mask needs ", layers, " layers of ", pixels,
             " pixels, over the limit of ", most_mask_words, " words: use fewer lights or pixels");
    }
    return layers * pixels;
}

bool casts_shadows(const Light& light) {
    return light.layers != 0;
}

template <class T>
void copy_image(const std::vector<T>& image, std::size_t columns, bool turn_over, std::span<T> to) {
    for (std::size_t first = 0; first < to.size(); first += columns) {
        std::copy_n(&image[first], columns, &to[turn_over ? to.size() - columns - first : first]);
    }
}

} // namespace

Pipeline::Pipeline(const SensorConfig& given)
    : config(checked(given)), team("SensorConfig.max_threads", config.max_threads, config.executor),
      surfaces(config.width, config.height,
               SHADOWVOL_SELECT_KERNELS(config.instruction_set, image_kernels)),
      rasteriser(SHADOWVOL_SELECT_KERNELS(config.instruction_set, raster_kernels), team),
      shares(config, team, surfaces), counter_(config.instruction_set, team, surfaces),
      colours_(config, team, surfaces, rasteriser) {}

void Pipeline::check(const Frame& frame) const {
    mask_words(frame, surfaces.pixels());
    shares.check(frame);
}

void Pipeline::forget() {
    shares.begin();
    mask.clear();
    drew_surfaces_ = false;
}

void Pipeline::find_light(const Frame& frame, const Camera& camera, bool own_surfaces) {
    shares.begin();
    resize_large(mask, mask_words(frame, surfaces.pixels()));
    counter_.count(frame, camera, mask);
    shares.render(frame, camera, mask,
                  own_surfaces ? rasteriser.images().normals : std::span<const Vector3f>());
}

bool Pipeline::paint(const Frame& frame, const FrameView& view, const shading::Picture& picture,
                     bool light_wanted) {
    const std::span lights = frame.lights();
    const bool shadowed = light_wanted || std::ranges::any_of(lights, casts_shadows);
    for (int exposure = 0; exposure < config.samples; ++exposure) {
        const FrameView shifted = colours_.shifted(view, exposure);
        Camera camera(shifted, config.width, config.height, false);
        camera.materials = &frame;
        rasteriser.draw(frame, camera, config.depth_bias, surfaces);
        if (shadowed) {
            find_light(frame, camera, true);
        }
        light_images_.assign(lights.size(), {});
        for (std::size_t i = 0; i < lights.size(); ++i) {
            const LightId id = lights[i].id;
            if (casts_shadows(lights[i]) && has_disc(lights[i])) {
                light_images_[i].shares = shares.of(id, mask).data();
            } else if (casts_shadows(lights[i])) {
                light_images_[i].mask =
                    &mask[id.slot / LitPixels::lights_per_layer * surfaces.pixels()];
            }
        }
        colours_.expose(frame, camera, light_images_, exposure, picture);
    }
    return config.samples == 1 && rasteriser.translucent_count() == 0;
}

void Pipeline::render(const Frame& frame, const FrameView& view) {
    const DefaultFloatMode float_mode;
    const Camera camera(view, config.width, config.height, false);
    check(frame);
    try {
        refit_large_meshes(frame, team);
        resize_large(colour, config.colour ? 3 * surfaces.pixels() : 0);
        if (!config.colour || !paint(frame, view, {colour.data(), false}, true)) {
            rasteriser.draw(frame, camera, config.depth_bias, surfaces);
            find_light(frame, camera, true);
        }
        if (config.barycentrics) {
            resize_large(barycentrics, 2 * surfaces.pixels());
            shading::find_barycentrics(frame, camera, rasteriser.images(), team, barycentrics);
        }
        drew_surfaces_ = true;
    } catch (...) {
        forget(); // Half an image must not pass for a result.
        throw;
    }
}

void Pipeline::render(const Frame& frame, const FrameView& view, std::span<const float> depth,
                      DepthEncoding encoding) {
    const DefaultFloatMode float_mode;
    const Camera camera(view, config.width, config.height, true);
    check(frame);
    refit_large_meshes(frame, team);
    surfaces.load(depth, encoding, camera, config.depth_bias, team);
    drew_surfaces_ = false;
    try {
        find_light(frame, camera, false);
    } catch (...) {
        forget();
        throw;
    }
}

void Pipeline::render_into(const Frame& frame, const FrameView& view, const BatchImages& images) {
    const DefaultFloatMode float_mode;
    refit_large_meshes(frame, team);
    const bool drawn = !images.colour.empty() &&
                       paint(frame, view, {images.colour.data(), images.top_row_first}, false);
    if (!drawn && !(images.depth.empty() && images.occluders.empty())) {
        rasteriser.draw(frame, Camera(view, config.width, config.height, false), config.depth_bias,
                        surfaces);
    }
    copy_image(rasteriser.images().depth, config.width, images.top_row_first, images.depth);
    copy_image(rasteriser.images().occluders, config.width, images.top_row_first, images.occluders);
}

} // namespace shadowvol::detail::sensing
