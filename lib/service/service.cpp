#include "frame/frame_builder.hpp"
#include "frame/snapshot_pool.hpp"
#include "jobs/team.hpp"
#include "mesh/attributes.hpp"
#include "scene/copy.hpp"
#include "scene/mipmap.hpp"
#include "scene/validate.hpp"
#include "service/numbered_as.hpp"
#include "service/uses.hpp"
#include "support/keys.hpp"

#include <cstring>

namespace shadowvol {

using namespace detail;

namespace {

std::uint32_t new_service_number() {
    if (NumberedAs::chosen() != 0) {
        return NumberedAs::chosen();
    }
    static std::atomic<std::uint32_t> count{0};
    return count.fetch_add(1, std::memory_order_relaxed) + 1; // Relaxed: only needs to be unique.
}

ServiceConfig checked(const ServiceConfig& config) {
    validate(config);
    return config;
}

// Setting what is already there must not count as a change, or the cache would be searched again.

bool same(const Occluder& a, const Occluder& b) {
    return a.mesh == b.mesh && a.pose.matrix() == b.pose.matrix() && a.layers == b.layers &&
           a.in_depth_buffer == b.in_depth_buffer && a.user_data == b.user_data &&
           a.material == b.material && a.front_only == b.front_only;
}

bool same(const Light& a, const Light& b) {
    return a.position == b.position && a.range == b.range && a.axis == b.axis &&
           a.half_angle == b.half_angle && a.layers == b.layers && a.user_data == b.user_data &&
           a.radius == b.radius && a.angular_radius == b.angular_radius && a.colour == b.colour &&
           a.specular == b.specular && a.ambient == b.ambient && a.attenuation == b.attenuation &&
           a.spot_exponent == b.spot_exponent;
}

bool same(const Material& a, const Material& b) {
    return a.colour == b.colour && a.emission == b.emission && a.specular == b.specular &&
           a.shininess == b.shininess && a.texture == b.texture &&
           a.texture_matrix.matrix() == b.texture_matrix.matrix();
}

bool same(const Environment& a, const Environment& b) {
    return a.ambient == b.ambient && a.sky_colour == b.sky_colour && a.sky == b.sky &&
           a.sky_matrix == b.sky_matrix && a.sky_distance == b.sky_distance;
}

bool same(const View& a, const View& b) {
    return a.pose.matrix() == b.pose.matrix() && a.projection == b.projection &&
           a.receivers.min() == b.receivers.min() && a.receivers.max() == b.receivers.max() &&
           a.depth == b.depth && a.layers == b.layers && a.method == b.method &&
           a.keep_caps == b.keep_caps && a.user_data == b.user_data &&
           same(a.environment, b.environment);
}

template <class Item, class Value>
void replace(Table<Item>& table, Handle<Value> id, const Value& value) {
    if (!same(table.at(id), value)) {
        static_cast<Value&>(table.edit(id)) = value;
    }
}

/// Makes a mesh's item show one of its shapes.
void show(FrameMesh& item, const Shape& shape, const Vector3d& origin) {
    Access::set_shape(item.edge_set, shape, origin);
    item.points = std::span(shape.points).first(item.edge_set.points().size());
    item.bounds = shape.bounds;
    item.points_key = shape.key;
}

} // namespace

struct Service::State {
    /// What the service keeps about a mesh, and frames do not need.
    struct MeshUse {
        std::size_t occluders = 0;
        /// Each is used again once neither the scene nor a frame has it.
        std::vector<std::shared_ptr<Deformation>> deformations;

        static bool is_idle(const std::shared_ptr<Deformation>& deformation) {
            return deformation.use_count() == 1;
        }

        const std::shared_ptr<Deformation>& idle_deformation() {
            const auto idle = std::ranges::find_if(deformations, is_idle);
            return idle != deformations.end()
                       ? *idle
                       : deformations.emplace_back(std::make_shared<Deformation>());
        }
    };

    explicit State(const ServiceConfig& given)
        : config(checked(given)), number(new_service_number()), scene(number),
          runner(
              make_runner("JobConfig.max_threads", config.jobs.max_threads, config.jobs.executor)),
          exchange(std::make_shared<FrameExchange>(config, number, runner)),
          builder(config, *exchange, runner->threads()),
          snapshots(std::make_shared<SnapshotPool>(config)) {}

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
        if (occluder.material) {
            static_cast<void>(scene.materials.index_of(occluder.material));
        }
    }

    /// Takes a frame buffer, and gets it and the builder ready for the jobs.
    void begin_frame(std::uint64_t frame_number, std::any& payload) {
        Upkeep& upkeep = builder.upkeep();
        const bool shrinking = upkeep.before_frame(scene, readable_frames.size() + 1);
        if (shrinking) {
            scene.occluders.shrink(builder.built_revision());
            scene.meshes.shrink();
            scene.lights.shrink();
        }
        FrameData& frame = exchange->reserve(frame_number, upkeep.era(), readable_frames);
        if (shrinking) {
            // Now that the spare frame buffers have let go of them.
            for (MeshUse& use : mesh_uses) {
                std::erase_if(use.deformations, MeshUse::is_idle);
            }
        }
        const auto started = FrameBuilder::Clock::now();
        try {
            copy_scene(scene, frame.scene, runner.get(), config.profiler, frame_number);
        } catch (...) {
            exchange->release(frame);
            throw;
        }
        frame.cache.expire();
        frame.key = new_keys();
        frame.payload = std::move(payload);
        builder.begin(frame, readable_frames, started);
    }

    ServiceConfig config;
    std::uint32_t number;
    Scene scene;
    BigVector<MeshUse> mesh_uses; ///< By slot.
    Uses<MaterialId> material_uses;
    Uses<TextureId> texture_uses;
    std::shared_ptr<JobRunner> runner;
    std::shared_ptr<FrameExchange> exchange;
    std::vector<std::uint64_t> readable_frames;
    std::uint64_t submitted = 0;
    FrameBuilder builder;
    std::shared_ptr<SnapshotPool> snapshots;
    std::uint64_t occluders_added = 0;
};

Service::Service(const ServiceConfig& config)
    : state_(allocating("starting a service", [&] { return std::make_unique<State>(config); })) {}

Service::Service(Service&& other) noexcept = default;
Service& Service::operator=(Service&& other) noexcept = default;
Service::~Service() = default;

MeshId Service::add_mesh(const EdgeSet& edge_set) {
    Scene& scene = state_->scene;
    allocating("adding a mesh", [&] {
        resize_with_room(state_->mesh_uses, scene.meshes.slot_count() + 1);
        resize_with_room(scene.shapes, scene.meshes.slot_count() + 1);
    });
    const MeshData& mesh = Access::data(edge_set);
    FrameMesh item{.edge_set = edge_set, .triangles_key = mesh.key};
    show(item, mesh.rest, mesh.origin);
    const MeshId id = scene.meshes.add(std::move(item));
    scene.shapes[id.slot] = {nullptr, mesh.rest.key};
    return id;
}

void Service::deform(MeshId mesh, const Positions& positions) {
    deform(mesh, positions, {});
}

void Service::deform(MeshId mesh, const Positions& positions, const Positions& normals) {
    Scene& scene = state_->scene;
    const MeshData& data = Access::data(scene.meshes.at(mesh).edge_set);
    allocating("deforming a mesh", [&] {
        const std::shared_ptr<Deformation>& made = state_->mesh_uses[mesh.slot].idle_deformation();
        made->origin = read_deformation(data, positions, made->shape);
        deform_attributes(data, normals, made->shape);
        made->snapshots_before = state_->snapshots->taken();
        made->settled = nullptr;
        made->searched_frames = 0;
        const bool at_rest = is_at_rest(data, *made) &&
                             (normals.size() == 0 ||
                              std::ranges::equal(made->shape.vertices, data.rest.vertices, {},
                                                 &ShadedVertex::normal, &ShadedVertex::normal));
        scene.shapes[mesh.slot] = {at_rest ? nullptr : made, made->shape.key};
        show(scene.meshes.edit(mesh), at_rest ? data.rest : made->shape, made->origin);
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
    state_->scene.shapes[mesh.slot] = {};
    use = {};
}

TextureId Service::add_texture(const Texture& texture) {
    const auto mipmap =
        allocating("adding a texture", [&] { return std::make_shared<const Mipmap>(texture); });
    state_->texture_uses.make_room(state_->scene.textures);
    return state_->scene.textures.add({{mipmap, &mipmap->view()}});
}

void Service::remove(TextureId texture) {
    state_->texture_uses.remove(state_->scene.textures, texture, "texture",
                                "material(s) or view(s)");
}

MaterialId Service::add_material(const Material& material) {
    validate(material, state_->scene);
    state_->material_uses.make_room(state_->scene.materials);
    const MaterialId id = state_->scene.materials.add({material});
    state_->texture_uses.replace({}, material.texture);
    return id;
}

void Service::set_material(MaterialId id, const Material& material) {
    validate(material, state_->scene);
    state_->texture_uses.replace(state_->scene.materials.at(id).texture, material.texture);
    replace(state_->scene.materials, id, material);
}

void Service::remove(MaterialId material) {
    const TextureId texture = state_->scene.materials.at(material).texture;
    state_->material_uses.remove(state_->scene.materials, material, "material", "occluder(s)");
    state_->texture_uses.replace(texture, {});
}

Material Service::material(MaterialId id) const {
    return state_->scene.materials.at(id);
}

OccluderId Service::add_occluder(const Occluder& occluder) {
    state_->check(occluder);
    const OccluderId id = state_->scene.occluders.add({occluder, {}, state_->occluders_added++});
    ++state_->mesh_uses[occluder.mesh.slot].occluders;
    state_->material_uses.replace({}, occluder.material);
    return id;
}

void Service::set_occluder(OccluderId id, const Occluder& occluder) {
    state_->check(occluder);
    --state_->mesh_uses[state_->scene.occluders.at(id).mesh.slot].occluders;
    ++state_->mesh_uses[occluder.mesh.slot].occluders;
    state_->material_uses.replace(state_->scene.occluders.at(id).material, occluder.material);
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
    state_->material_uses.replace(state_->scene.occluders.at(occluder).material, {});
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
    validate(view, state_->scene);
    const ViewId id = state_->scene.views.add({view});
    state_->texture_uses.replace({}, view.environment.sky);
    return id;
}

void Service::set_view(ViewId id, const View& view) {
    validate(view, state_->scene);
    state_->texture_uses.replace(state_->scene.views.at(id).environment.sky, view.environment.sky);
    replace(state_->scene.views, id, view);
}

void Service::remove(ViewId view) {
    state_->texture_uses.replace(state_->scene.views.at(view).environment.sky, {});
    state_->scene.views.remove(view);
}

View Service::view(ViewId id) const {
    return state_->scene.views.at(id);
}

Frame Service::snapshot() {
    return allocating("taking a snapshot", [&] { return state_->snapshots->take(state_->scene); });
}

std::uint64_t Service::submit(std::any payload) {
    State& state = *state_;
    state.runner->finish();
    const std::uint64_t number = state.submitted + 1;
    try {
        if (const std::exception_ptr failure = state.exchange->take_failure()) {
            std::rethrow_exception(failure);
        }
        allocating("copying the scene", [&] { state.begin_frame(number, payload); });
    } catch (...) {
        state.exchange->refuse(std::current_exception());
        throw;
    }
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
