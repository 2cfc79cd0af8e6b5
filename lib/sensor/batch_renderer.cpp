#include "sensor/batch_renderer.hpp"

#include "scene/validate.hpp"

namespace shadowvol::detail::sensing {
namespace {

/// For a team of one, which has no task to hand out.
class OwnThread final : public Executor {
public:
    [[nodiscard]] int concurrency() const override { return 1; }
    void spawn(Task task) override { task(); }
};

void require_size(const char* field, std::size_t size, std::size_t states, std::size_t each) {
    if (size != states * each) {
        reject(field, " holds ", size, ": give ", each, " for each of the ", states, " views");
    }
}

/// One state's part of a batch's array.
template <class T>
std::span<T> part_of(std::span<T> all, std::size_t state, std::size_t states) {
    return all.subspan(all.size() / states * state, all.size() / states);
}

void check_state(const Scene& scene, const Batch& batch, std::size_t state) {
    try {
        validate(batch.views[state], scene);
        for (const Pose& pose : part_of(batch.poses, state, batch.views.size())) {
            validate("a pose", pose);
        }
        for (const Light& light : part_of(batch.light_values, state, batch.views.size())) {
            static_cast<void>(validated(light));
        }
    } catch (const Error& error) {
        fail(error.code(), "in state ", state, ", ", error.what());
    }
}

void enter_state(const Batch& batch, std::size_t state, Scene& scene) {
    const std::span poses = part_of(batch.poses, state, batch.views.size());
    for (std::size_t i = 0; i < poses.size(); ++i) {
        scene.occluders.edit(batch.occluders[i]).pose = poses[i];
    }
    const std::span lights = part_of(batch.light_values, state, batch.views.size());
    for (std::size_t i = 0; i < lights.size(); ++i) {
        static_cast<Light&>(scene.lights.edit(batch.lights[i])) = validated(lights[i]);
    }
}

} // namespace

void BatchRenderer::check(const Frame& frame, const Batch& batch, const BatchImages& images) const {
    const std::size_t states = batch.views.size();
    const std::size_t pixels = shared_->surfaces.pixels();
    if (states > max_batch_states || states * pixels > max_batch_pixels) {
        fail(ErrorCode::limit_exceeded, "the batch has ", states, " states of ", pixels,
             " pixels, over the limit of ", max_batch_states, " states or ", max_batch_pixels,
             " pixels in all: split it");
    }
    require_size("Batch.poses", batch.poses.size(), states, batch.occluders.size());
    require_size("Batch.light_values", batch.light_values.size(), states, batch.lights.size());
    for (const auto& [field, size, each] :
         {std::tuple("BatchImages.colour", images.colour.size(), 3 * pixels),
          {"BatchImages.depth", images.depth.size(), pixels},
          {"BatchImages.occluders", images.occluders.size(), pixels}}) {
        if (size != 0) {
            require_size(field, size, states, each);
        }
    }
    const Scene& scene = FrameAccess::data(frame).scene;
    for (const OccluderId id : batch.occluders) {
        static_cast<void>(scene.occluders.index_of(id));
    }
    for (const LightId id : batch.lights) {
        static_cast<void>(scene.lights.index_of(id));
    }
    for (std::size_t state = 0; state < states; ++state) {
        check_cancelled();
        check_state(scene, batch, state);
    }
    shared_->check(frame);
}

void BatchRenderer::copy_scene(const Frame& frame, const Batch& batch, std::size_t copies) {
    if (frame.key() != frame_key_ || !std::ranges::equal(batch.occluders, occluders_) ||
        !std::ranges::equal(batch.lights, lights_)) {
        variants_.clear();
        frame_key_ = frame.key();
        occluders_.assign(batch.occluders.begin(), batch.occluders.end());
        lights_.assign(batch.lights.begin(), batch.lights.end());
    }
    while (variants_.size() < copies) {
        variants_.emplace_back(frame, shared_->config.instruction_set);
    }
}

void BatchRenderer::render(const Frame& frame, const Batch& batch, const BatchImages& images) {
    check(frame, batch, images);
    Team& team = shared_->team;
    const std::size_t states = batch.views.size();
    const bool spread = team.size() > 1 && 2 * states > team.size();
    copy_scene(frame, batch, spread ? team.size() : 1);
    while (spread && pipelines_.size() < team.size()) {
        SensorConfig config = shared_->config;
        config.max_threads = 1;
        config.executor = std::make_shared<OwnThread>();
        pipelines_.emplace_back(config);
    }
    const auto render_state = [&](std::size_t state, FrameVariant& variant, Pipeline& pipeline) {
        enter_state(batch, state, variant.scene());
        pipeline.render_into(variant.frame(), {batch.views[state]},
                             {part_of(images.colour, state, states),
                              part_of(images.depth, state, states),
                              part_of(images.occluders, state, states), images.top_row_first});
    };
    shared_->forget();
    if (spread) {
        team.run(states, [&](std::size_t state, std::size_t worker) {
            render_state(state, variants_[worker], pipelines_[worker]);
        });
        return;
    }
    try {
        for (std::size_t state = 0; state < states; ++state) {
            render_state(state, variants_.front(), *shared_);
        }
    } catch (...) {
        shared_->forget();
        throw;
    }
    shared_->forget();
}

} // namespace shadowvol::detail::sensing
