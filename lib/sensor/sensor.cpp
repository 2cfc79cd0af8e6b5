#include "sensor/batch_renderer.hpp"
#include "support/fail.hpp"

namespace shadowvol {

struct Sensor::State : detail::sensing::Pipeline {
    using Pipeline::Pipeline;

    detail::sensing::BatchRenderer batches{*this};
};

Sensor::Sensor(const SensorConfig& config)
    : state_(
          detail::allocating("making a sensor", [&] { return std::make_unique<State>(config); })) {}

Sensor::Sensor(Sensor&& other) noexcept = default;
Sensor& Sensor::operator=(Sensor&& other) noexcept = default;
Sensor::~Sensor() = default;

void Sensor::render(const Frame& frame, ViewId view) {
    State& state = detail::state_of("Sensor", state_);
    detail::allocating("rendering a sensor's images",
                       [&] { state.render(frame, frame.view(view)); });
}

void Sensor::render(const Frame& frame, ViewId view, std::span<const float> depth,
                    DepthEncoding encoding) {
    State& state = detail::state_of("Sensor", state_);
    detail::allocating("rendering a sensor's images",
                       [&] { state.render(frame, frame.view(view), depth, encoding); });
}

void Sensor::render_batch(const Frame& frame, const Batch& batch, const BatchImages& images) {
    State& state = detail::state_of("Sensor", state_);
    detail::allocating("rendering a batch", [&] { state.batches.render(frame, batch, images); });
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

std::span<const std::uint8_t> Sensor::colour() const {
    State& state = detail::state_of("Sensor", state_);
    return state.if_drawn(state.colour);
}

std::span<const float> Sensor::barycentrics() const {
    State& state = detail::state_of("Sensor", state_);
    return state.if_drawn(state.barycentrics);
}

} // namespace shadowvol
