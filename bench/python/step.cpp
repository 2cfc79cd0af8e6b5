// The C++ side of step.py, which loads it so that both take their turns in one process.

#include <shadowvol/sensor.hpp>
#include <shadowvol/service.hpp>

#include <chrono>
#include <optional>

namespace sv = shadowvol;

namespace {

struct World {
    sv::Service service;
    sv::Sensor sensor{{.width = 640, .height = 480}};
    std::vector<sv::OccluderId> occluders;
    sv::ViewId view;
};

std::optional<World> world;

} // namespace

/// Matrices are column-major.
extern "C" void set_up(const double* vertices, int vertex_count, const std::int64_t* indices,
                       int index_count, int occluders, const double* sun, const double* eye,
                       const double* projection) {
    sv::Service& service = world.emplace().service;
    const sv::MeshId mesh = service.add_mesh(
        sv::EdgeSet::build({.positions = {vertices, static_cast<std::size_t>(vertex_count)},
                            .indices = {indices, static_cast<std::size_t>(index_count)}}));
    for (int i = 0; i < occluders; ++i) {
        world->occluders.push_back(service.add_occluder({.mesh = mesh}));
    }
    service.add_light(sv::Light::directional(sv::Vector3d(sun)));
    world->view = service.add_view(
        {.pose = sv::Pose(sv::Matrix4d(eye)), .projection = sv::Matrix4d(projection)});
}

/// Returns the seconds from set_poses() to the mask. Then copies that, for comparison.
extern "C" double step(const sv::Pose* poses, std::uint32_t* mask) {
    const auto start = std::chrono::steady_clock::now();
    world->service.set_poses(world->occluders, std::span(poses, world->occluders.size()));
    world->sensor.render(world->service.snapshot(), world->view);
    const std::span<const std::uint32_t> words = world->sensor.mask();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::copy(words.begin(), words.end(), mask);
    return taken.count();
}
