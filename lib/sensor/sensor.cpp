#include "hard_shadows/shadow_counter.hpp"
#include "raster/rasteriser.hpp"
#include "sensor/share_images.hpp"
#include "support/fail.hpp"
#include "support/large_arrays.hpp"

namespace shadowvol {
namespace detail::sensing {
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

} // namespace

/// All that a Sensor holds.
struct Pipeline {
    explicit Pipeline(const SensorConfig& given)
        : config(checked(given)),
          team("SensorConfig.max_threads", config.max_threads, config.executor),
          surfaces(config.width, config.height,
                   SHADOWVOL_SELECT_KERNELS(config.instruction_set, image_kernels)),
          rasteriser(SHADOWVOL_SELECT_KERNELS(config.instruction_set, raster_kernels), team),
          counter(config.instruction_set, team, surfaces), shares(config, team, surfaces) {}

    /// find_surfaces(camera) draws them, or else loads the host's.
    template <class FindSurfaces>
    void render(const Frame& frame, ViewId view, bool drawing, const FindSurfaces& find_surfaces) {
        const DefaultFloatMode float_mode;
        const Camera camera(frame.view(view), config.width, config.height, !drawing);
        const std::size_t words = mask_words(frame, surfaces.pixels());
        shares.check(frame);
        allocating("rendering a sensor's images", [&] {
            reserve_large(mask, words);
            refit_large_meshes(frame, team);
            find_surfaces(camera);
            drew_surfaces = drawing;
            shares.begin();
            mask.resize(words);
            try {
                counter.count(frame, camera, mask);
                shares.render(frame, camera, mask, if_drawn(rasteriser.images().normals));
            } catch (...) {
                shares.begin(); // Half an image must not pass for a result.
                mask.clear();
                throw;
            }
        });
    }

    template <class T>
    [[nodiscard]] std::span<const T> if_drawn(const std::vector<T>& image) const {
        return drew_surfaces ? image : std::span<const T>();
    }

    SensorConfig config;
    Team team;
    Surfaces surfaces;
    Rasteriser rasteriser;
    ShadowCounter counter;
    ShareImages shares;
    std::vector<std::uint32_t> mask;
    bool drew_surfaces = false;
};

} // namespace detail::sensing

struct Sensor::State : detail::sensing::Pipeline {
    using Pipeline::Pipeline;
};

Sensor::Sensor(const SensorConfig& config)
    : state_(
          detail::allocating("making a sensor", [&] { return std::make_unique<State>(config); })) {}

Sensor::Sensor(Sensor&& other) noexcept = default;
Sensor& Sensor::operator=(Sensor&& other) noexcept = default;
Sensor::~Sensor() = default;

void Sensor::render(const Frame& frame, ViewId view) {
    State& state = detail::state_of("Sensor", state_);
    state.render(frame, view, true, [&](const detail::sensing::Camera& camera) {
        state.rasteriser.draw(frame, camera, state.config.depth_bias, state.surfaces);
    });
}

void Sensor::render(const Frame& frame, ViewId view, std::span<const float> depth,
                    DepthEncoding encoding) {
    State& state = detail::state_of("Sensor", state_);
    state.render(frame, view, false, [&](const detail::sensing::Camera& camera) {
        state.surfaces.load(depth, encoding, camera, state.config.depth_bias, state.team);
    });
}

std::span<const std::uint32_t> Sensor::mask() const {
    State& state = detail::state_of("Sensor", state_);
    return state.mask;
}

std::span<const float> Sensor::shares(LightId light) const {
    State& state = detail::state_of("Sensor", state_);
    return detail::allocating("making a light's image",
                              [&] { return state.shares.of(light, state.mask); });
}

std::span<const std::uint8_t> Sensor::lit(LightId light) const {
    State& state = detail::state_of("Sensor", state_);
    return detail::allocating("making a light's image",
                              [&] { return state.shares.lit(light, state.mask); });
}

std::span<const float> Sensor::depth() const {
    State& state = detail::state_of("Sensor", state_);
    return state.if_drawn(state.rasteriser.images().depth);
}

std::span<const Vector3f> Sensor::normals() const {
    State& state = detail::state_of("Sensor", state_);
    return state.if_drawn(state.rasteriser.images().normals);
}

std::span<const std::uint32_t> Sensor::occluders() const {
    State& state = detail::state_of("Sensor", state_);
    return state.if_drawn(state.rasteriser.images().occluders);
}

std::span<const std::uint32_t> Sensor::triangles() const {
    State& state = detail::state_of("Sensor", state_);
    return state.if_drawn(state.rasteriser.images().triangles);
}

} // namespace shadowvol
