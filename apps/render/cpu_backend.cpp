// Shades what a Sensor sees, by the formulas of common/painter.frag.glsl.

#include "common/colour.hpp"
#include "render/backend.hpp"
#include "render/film.hpp"

#include <shadowvol/sensor.hpp>

namespace render {
namespace {

using Rgb = Eigen::Array3f;

Rgb rgb(std::uint64_t packed) {
    return Rgb(demo::unpacked(packed).data());
}

/// A light in eye space, and what the sensor found it to reach.
struct Lamp {
    Lamp(const sv::FrameLight& light, const sv::Matrix4d& to_eye, const sv::Sensor& sensor)
        : position((to_eye * light.position).cast<float>()),
          axis((to_eye.topLeftCorner<3, 3>() * light.axis).cast<float>()),
          cone(light.half_angle < std::numbers::pi ? static_cast<float>(std::cos(light.half_angle))
                                                   : -2.0F),
          inverse_range(static_cast<float>(1.0 / light.range)), colour(rgb(light.user_data)),
          shares(sensor.shares(light.id)) {}

    [[nodiscard]] Rgb reflected(const Eigen::Vector3f& point, const Eigen::Vector3f& normal,
                                const Rgb& albedo) const {
        const Eigen::Vector3f offset = position.head<3>() - point * position.w();
        const Eigen::Vector3f toward = offset.normalized();
        const float reach = std::min(offset.norm() * inverse_range, 1.0F);
        const float edge = std::clamp((-toward.dot(axis) - cone) / 0.03F, 0.0F, 1.0F);
        const float falloff =
            (1.0F - reach * reach) * (1.0F - reach * reach) * edge * edge * (3.0F - 2.0F * edge);
        const float halfway = normal.dot((toward - point.normalized()).normalized());
        const float shine = halfway > 0.75F ? std::pow(halfway, 60.0F) : 0.0F;
        return (albedo + 0.25F * shine) * colour * std::max(normal.dot(toward), 0.0F) * falloff;
    }

    Eigen::Vector4f position;
    Eigen::Vector3f axis;
    float cone;
    float inverse_range;
    Rgb colour;
    std::span<const float> shares;
};

void shade(const sv::Frame& frame, const sv::View& view, const sv::Sensor& sensor,
           const Options& options, Film& film) {
    const sv::Matrix4d to_eye = sv::model_view(view, sv::Pose::Identity());
    const Eigen::Matrix3f turn = to_eye.topLeftCorner<3, 3>().cast<float>();
    std::vector<Lamp> lamps;
    for (const sv::FrameLight& light : frame.lights()) {
        lamps.emplace_back(light, to_eye, sensor);
    }
    std::vector<Rgb> albedos(frame.occluders().size());
    for (const sv::FrameOccluder& occluder : frame.occluders()) {
        albedos.at(occluder.id.slot) = rgb(occluder.user_data);
    }
    // A perspective's ray through a pixel, along one axis, at unit depth.
    const auto ray = [&](int axis, int pixel, int pixels) {
        return static_cast<float>(((2.0 * pixel + 1) / pixels - 1 + view.projection(axis, 2)) /
                                  view.projection(axis, axis));
    };
    const std::span<const std::uint32_t> occluders = sensor.occluders();
    const std::span<const sv::Vector3f> normals = sensor.normals();
    const std::span<const float> depths = sensor.depth();
    std::size_t pixel = 0;
    for (int y = 0; y < options.height; ++y) {
        for (int x = 0; x < options.width; ++x, ++pixel) {
            if (occluders[pixel] == sv::Sensor::no_surface) {
                film.expose(pixel, Rgb(demo::sky_colour.data()));
                continue;
            }
            const Rgb& albedo = albedos[occluders[pixel]];
            const Eigen::Vector3f normal = turn * normals[pixel];
            const Eigen::Vector3f point =
                depths[pixel] *
                Eigen::Vector3f(ray(0, x, options.width), ray(1, y, options.height), -1.0F);
            Rgb light = albedo * rgb(demo::ambient_colour) * (0.7F + 0.3F * normals[pixel].y());
            for (const Lamp& lamp : lamps) {
                if (const float share = lamp.shares[pixel]; share > 0.0F) {
                    light += share * lamp.reflected(point, normal, albedo);
                }
            }
            film.expose(pixel, light);
        }
    }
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
    sv::Sensor sensor(
        {.width = options.width, .height = options.height, .max_threads = options.threads});
    Film film(options.width, options.height);
    const sv::View view = stage.view(sv::DepthConvention::one_to_zero);
    const sv::ViewId centres = service.add_view(view);
    std::array<sv::ViewId, Film::exposures> samples;
    for (int exposure = 0; exposure < Film::exposures; ++exposure) {
        samples[exposure] = service.add_view(film.shifted(view, exposure));
    }

    Shot shot;
    const auto start = std::chrono::steady_clock::now();
    service.wait(service.submit());
    const sv::Frame frame = service.frames().acquire();
    for (const sv::ViewId id : samples) {
        sensor.render(frame, id);
        shade(frame, frame.view(id), sensor, options, film);
    }
    shot.picture = film.developed();
    if (!options.mask.empty()) {
        // As the stencil does, the mask shows hard shadows, and not where the light ends.
        service.set_light(frame.lights().front().id, {.position = frame.lights().front().position});
        service.wait(service.submit());
        sensor.render(service.frames().acquire(), centres);
        shot.mask = first_mask(sensor, options);
    }
    shot.time = std::chrono::steady_clock::now() - start;
    shot.stats = frame.stats();
    shot.backend = "cpu";
    return shot;
}

} // namespace render
