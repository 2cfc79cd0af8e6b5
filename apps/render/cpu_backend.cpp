// Draws with a Sensor, which needs no GL.

#include "render/backend.hpp"

#include <shadowvol/sensor.hpp>

namespace render {
namespace {

demo::Image picture_of(const sv::Frame& frame, sv::ViewId view, sv::SensorConfig config) {
    config.colour = config.srgb = true;
    config.samples = 4;
    sv::Sensor sensor(config);
    sensor.render(frame, view);
    return {config.width, config.height, 3, {sensor.colour().begin(), sensor.colour().end()}};
}

demo::Image first_mask(const sv::Sensor& sensor, const Options& options) {
    const std::span<const std::uint32_t> occluders = sensor.occluders();
    demo::Image mask{options.width, options.height, 1, std::vector<std::uint8_t>(occluders.size())};
    const std::span<const std::uint32_t> bits = sensor.mask(); // The first light's slot is 0.
    for (std::size_t i = 0; i < occluders.size(); ++i) {
        mask.pixels[i] = occluders[i] == sv::Sensor::no_surface || (bits[i] & 1U) != 0 ? 255 : 0;
    }
    return mask;
}

} // namespace

Shot draw_on_cpu(const Options& options, const Stage& stage, sv::Service& service) {
    const sv::SensorConfig config{
        .width = options.width, .height = options.height, .max_threads = options.threads};
    const sv::ViewId view = service.add_view(stage.view(sv::DepthConvention::one_to_zero));

    Shot shot;
    const auto start = std::chrono::steady_clock::now();
    service.wait(service.submit());
    const sv::Frame frame = service.frames().acquire();
    shot.picture = picture_of(frame, view, config);
    if (!options.mask.empty()) {
        // As the stencil does, the mask shows hard shadows, and not where the light ends.
        service.set_light(frame.lights().front().id, {.position = frame.lights().front().position});
        service.wait(service.submit());
        sv::Sensor sensor(config);
        sensor.render(service.frames().acquire(), view);
        shot.mask = first_mask(sensor, options);
    }
    shot.time = std::chrono::steady_clock::now() - start;
    shot.stats = frame.stats();
    shot.backend = "cpu";
    return shot;
}

} // namespace render
