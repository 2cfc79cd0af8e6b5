#pragma once

#include "support/helpers.hpp"

#include <map>

namespace test {

/// A config on plain threads.
inline sv::ServiceConfig on_threads(int threads, sv::ServiceConfig config = {}) {
    config.jobs.executor = thread_executor(threads);
    return config;
}

/// A service with one cube, one lamp and a view of both.
struct SmallWorld {
    explicit SmallWorld(const sv::ServiceConfig& config = on_threads(2))
        : service(config), mesh(service.add_mesh(demo::cube().build())),
          occluder(service.add_occluder({.mesh = mesh})),
          light(service.add_light(sv::Light::point({0, 5, 0}))),
          view(service.add_view(camera({0, 2, 9}))) {}

    sv::Service service;
    sv::MeshId mesh;
    sv::OccluderId occluder;
    sv::LightId light;
    sv::ViewId view;
};

/// A service whose scene a seed decides and then keeps changing.
class RandomWorld {
public:
    RandomWorld(unsigned seed, const sv::ServiceConfig& config, std::size_t most_occluders = 80);

    /// Adds, moves, deforms or removes one thing.
    void edit();

    sv::Service service;

private:
    template <class Id>
    Id take(std::vector<Id>& ids);
    template <class Id>
    Id pick(const std::vector<Id>& ids);
    sv::Light random_light();
    sv::View random_view();
    void add_mesh();
    void remove_mesh();
    void deform();
    void add_occluder();

    Random random_;
    std::size_t most_occluders_;
    std::vector<sv::MeshId> meshes_;
    std::map<sv::MeshId, demo::Mesh> sources_;
    std::vector<std::pair<sv::OccluderId, sv::MeshId>> occluders_;
    std::vector<sv::LightId> lights_;
    std::vector<sv::ViewId> views_;
};

/// What every view draws for every light, in order: the volumes' streams and counts, and the flags.
/// Unlike hash_of(), it does not depend on what else is cached.
std::vector<std::uint32_t> drawn_by(const sv::Frame& frame);

/// Whether the stats agree with the volumes and draws, and every volume is what the frame's own
/// meshes, poses and lights should give: it has the right light, its triangles face as they should,
/// and it is closed.
::testing::AssertionResult is_consistent(const sv::Frame& frame);

} // namespace test
