#include "frame/frame_builder.hpp"
#include "jobs/team.hpp"
#include "scene/validate.hpp"
#include "support/keys.hpp"
#include "support/profiled.hpp"
#include "volume/deform.hpp"

#include <cstring>

namespace shadowvol {

using namespace detail;

namespace {

std::uint32_t new_service_number() {
    static std::atomic<std::uint32_t> count{0};
    return count.fetch_add(1, std::memory_order_relaxed) + 1; // Relaxed: only needs to be unique.
}

const ServiceConfig& checked(const ServiceConfig& config) {
    validate(config);
    return config;
}

// Setting what is already there must not count as a change, or the cache would be searched again.

bool same(const Occluder& a, const Occluder& b) {
    return a.mesh == b.mesh && a.pose.matrix() == b.pose.matrix() && a.layers == b.layers &&
           a.in_depth_buffer == b.in_depth_buffer && a.user_data == b.user_data;
}

bool same(const Light& a, const Light& b) {
    return a.position == b.position && a.range == b.range && a.axis == b.axis &&
           a.half_angle == b.half_angle && a.layers == b.layers && a.user_data == b.user_data &&
           a.radius == b.radius && a.angular_radius == b.angular_radius;
}

bool same(const View& a, const View& b) {
    return a.pose.matrix() == b.pose.matrix() && a.projection == b.projection &&
           a.receivers.min() == b.receivers.min() && a.receivers.max() == b.receivers.max() &&
           a.depth == b.depth && a.layers == b.layers && a.method == b.method &&
           a.keep_caps == b.keep_caps && a.user_data == b.user_data;
}

template <class Item, class Value>
void replace(Table<Item>& table, Handle<Value> id, const Value& value) {
    if (!same(table.at(id), value)) {
        static_cast<Value&>(table.edit(id)) = value;
    }
}

} // namespace

struct Service::State {
    /// What the service keeps about a mesh, and frames do not need.
    struct MeshUse {
        std::size_t occluders = 0;
        /// Deformations, recycled once no frame has them.
        std::vector<std::shared_ptr<Shape>> shapes;
    };

    explicit State(const ServiceConfig& given)
        : config(checked(given)), number(new_service_number()), scene(number),
          runner(
              make_runner("JobConfig.max_threads", config.jobs.max_threads, config.jobs.executor)),
          exchange(std::make_shared<FrameExchange>(config, number, runner)),
          builder(config, *exchange, runner->threads()) {}

    State(const State&) = delete;
    State& operator=(const State&) = delete;

    // NOLINTNEXTLINE(bugprone-exception-escape): the runner catches what its jobs throw.
    ~State() {
        runner->shut_down();
        exchange->close();
    }

    void move(OccluderId id, const Pose& pose) {
        if (scene.occluders.at(id).pose.matrix() != pose.matrix()) {
            scene.occluders.edit(id).pose = pose;
        }
    }

    void check(const Occluder& occluder) const {
        static_cast<void>(scene.meshes.index_of(occluder.mesh));
        validate("Occluder.pose", occluder.pose);
    }

    ServiceConfig config;
    std::uint32_t number;
    Scene scene;
    std::vector<MeshUse> mesh_uses; ///< By slot.
    std::shared_ptr<JobRunner> runner;
    std::shared_ptr<FrameExchange> exchange;
    std::vector<std::uint64_t> readable_frames;
    std::uint64_t submitted = 0;
    FrameBuilder builder;
};

Service::Service(const ServiceConfig& config)
    : state_(allocating("starting a service", [&] { return std::make_unique<State>(config); })) {}

Service::Service(Service&& other) noexcept = default;
Service& Service::operator=(Service&& other) noexcept = default;
Service::~Service() = default;

MeshId Service::add_mesh(const EdgeSet& edge_set) {
    Scene& scene = state_->scene;
    allocating("adding a mesh", [&] {
        resize_spare(state_->mesh_uses, scene.meshes.slot_count() + 1);
        resize_spare(scene.deformations, scene.meshes.slot_count() + 1);
    });
    const MeshData& mesh = Access::data(edge_set);
    EdgeSet at_rest = edge_set; // It may be a copy from a frame in which it was deformed.
    Access::set_origin(at_rest, mesh.origin);
    return scene.meshes.add({.edge_set = at_rest,
                             .points = mesh.rest.points,
                             .bounds = mesh.rest.bounds,
                             .points_key = mesh.rest.key,
                             .triangles_key = mesh.key});
}

void Service::deform(MeshId mesh, const Positions& positions) {
    Scene& scene = state_->scene;
    const MeshData& data = Access::data(scene.meshes.at(mesh).edge_set);
    allocating("deforming a mesh", [&] {
        auto& shapes = state_->mesh_uses[mesh.slot].shapes;
        auto idle = std::find_if(shapes.begin(), shapes.end(),
                                 [](const auto& shape) { return shape.use_count() == 1; });
        if (idle == shapes.end()) {
            idle = shapes.insert(idle, std::make_shared<Shape>());
        }
        read_deformation(data, positions, **idle);
        scene.deformations[mesh.slot] = *idle;
        FrameMesh& item = scene.meshes.edit(mesh);
        item.points = std::span((*idle)->points).first(data.rest.points.size());
        item.bounds = (*idle)->bounds;
        item.points_key = (*idle)->key;
    });
}

void Service::remove(MeshId mesh) {
    static_cast<void>(state_->scene.meshes.index_of(mesh));
    State::MeshUse& use = state_->mesh_uses[mesh.slot];
    if (use.occluders > 0) {
        fail(ErrorCode::in_use, "the mesh in slot ", mesh.slot, " is still used by ", use.occluders,
             " occluder(s): remove them first");
    }
    state_->scene.meshes.remove(mesh);
    state_->scene.deformations[mesh.slot].reset();
    use = {};
}

OccluderId Service::add_occluder(const Occluder& occluder) {
    state_->check(occluder);
    const OccluderId id = state_->scene.occluders.add({occluder});
    ++state_->mesh_uses[occluder.mesh.slot].occluders;
    return id;
}

void Service::set_occluder(OccluderId id, const Occluder& occluder) {
    state_->check(occluder);
    --state_->mesh_uses[state_->scene.occluders.at(id).mesh.slot].occluders;
    ++state_->mesh_uses[occluder.mesh.slot].occluders;
    replace(state_->scene.occluders, id, occluder);
}

void Service::set_pose(OccluderId id, const Pose& pose) {
    validate("pose", pose);
    state_->move(id, pose);
}

void Service::set_poses(std::span<const OccluderId> ids, std::span<const Pose> poses) {
    set_matrices(ids, poses.data(), poses.size());
}

void Service::set_matrices(std::span<const OccluderId> ids, const void* matrices,
                           std::size_t count) {
    const auto pose_at = [&](std::size_t i) {
        Pose pose;
        std::memcpy(pose.data(), static_cast<const std::byte*>(matrices) + i * sizeof pose,
                    sizeof pose);
        return pose;
    };
    if (ids.size() != count) {
        reject("poses holds ", count, " but ids holds ", ids.size(), ": give one for each");
    }
    for (std::size_t i = 0; i < ids.size(); ++i) {
        try {
            static_cast<void>(state_->scene.occluders.index_of(ids[i]));
            validate("the pose", pose_at(i));
        } catch (const Error& error) {
            fail(error.code(), "at index ", i, ", ", error.what());
        }
    }
    for (std::size_t i = 0; i < ids.size(); ++i) {
        state_->move(ids[i], pose_at(i));
    }
}

void Service::remove(OccluderId occluder) {
    --state_->mesh_uses[state_->scene.occluders.at(occluder).mesh.slot].occluders;
    state_->scene.occluders.remove(occluder);
}

Occluder Service::occluder(OccluderId id) const {
    return state_->scene.occluders.at(id);
}

LightId Service::add_light(const Light& light) {
    return state_->scene.lights.add({validated(light)});
}

void Service::set_light(LightId id, const Light& light) {
    replace(state_->scene.lights, id, validated(light));
}

void Service::remove(LightId light) {
    state_->scene.lights.remove(light);
}

Light Service::light(LightId id) const {
    return state_->scene.lights.at(id);
}

ViewId Service::add_view(const View& view) {
    validate(view);
    return state_->scene.views.add({view});
}

void Service::set_view(ViewId id, const View& view) {
    validate(view);
    replace(state_->scene.views, id, view);
}

void Service::remove(ViewId view) {
    state_->scene.views.remove(view);
}

View Service::view(ViewId id) const {
    return state_->scene.views.at(id);
}

std::uint64_t Service::submit(std::any payload) {
    State& state = *state_;
    state.runner->finish();
    if (const std::exception_ptr failure = state.exchange->take_failure()) {
        std::rethrow_exception(failure);
    }

    const std::uint64_t number = state.submitted + 1;
    allocating("taking a snapshot", [&] {
        FrameData& frame = state.exchange->reserve(number, state.readable_frames);
        const auto started = FrameBuilder::Clock::now();
        try {
            profiled(state.config.profiler, Stage::snapshot, number,
                     [&] { frame.scene.catch_up(state.scene); });
        } catch (...) {
            state.exchange->release(frame);
            throw;
        }
        frame.key = new_keys();
        frame.payload = std::move(payload);
        state.builder.begin(frame, state.readable_frames, started);
    });
    state.submitted = number;
    state.runner->start(state.builder);
    state.exchange->announce(number);
    return number;
}

void Service::wait(std::uint64_t frame) {
    State& state = *state_;
    if (frame == 0 || frame > state.submitted) {
        reject("frame is ", frame, " but ", state.submitted,
               " were submitted: give a number that submit() returned");
    }
    if (frame == state.submitted) {
        state.runner->finish();
        if (state.builder.error()) {
            state.exchange->take_failure();
            std::rethrow_exception(state.builder.error());
        }
    }
}

FrameQueue Service::frames() const {
    return FrameQueue(state_->exchange);
}

} // namespace shadowvol
