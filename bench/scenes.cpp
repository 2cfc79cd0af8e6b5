#include "scenes.hpp"

#include <numeric>
#include <random>

namespace bench {
namespace {

void add_still(Scene& scene, const Subject& mesh, const sv::Pose& pose) {
    scene.instances.push_back({scene.meshes.size(), [pose](std::size_t) { return pose; }});
    scene.meshes.push_back(&mesh);
}

void add_floor(Scene& scene, double reach, double height) {
    static const Subject floor(demo::sheet());
    add_still(scene, floor, demo::place({0, 0, 0}, {reach, 1, reach}));
    scene.receivers = {sv::Vector3d(-reach, 0, -reach), sv::Vector3d(reach, height, reach)};
}

void add_bodies(Scene& scene, const std::vector<std::string>& names,
                const std::vector<Body>& bodies) {
    for (const std::string& name : names) {
        scene.meshes.push_back(&subject(name));
    }
    for (const Body& body : bodies) {
        scene.instances.push_back(
            {body.mesh, [body](std::size_t step) { return body.pose(step); }});
    }
}

/// A sun that creeps round the sky.
sv::Light moving_sun(double degrees_up, std::size_t step) {
    const double up = degrees_up * std::numbers::pi / 180;
    const double round = -0.5 + 0.4 * std::sin(0.05 * static_cast<double>(step));
    return sv::Light::directional(
        {std::cos(up) * std::cos(round), std::sin(up), std::cos(up) * std::sin(round)});
}

Scene make_close() {
    Scene scene;
    std::vector<Body> bodies = scatter(4, 4);
    for (std::size_t i = 0; i < bodies.size(); ++i) {
        bodies[i].position = {1.7 * (static_cast<double>(i) - 1.5), 1.3, i % 2 == 0 ? 0.6 : -0.8};
    }
    add_bodies(scene, {"horse", "asteroid-high", "cat", "duck"}, bodies);
    add_floor(scene, 20, 3.1);
    scene.lights = [](std::size_t) {
        return std::vector{sv::Light::directional({0.5, 0.7, 0.3}), sv::Light::point({-3, 5, 3})};
    };
    scene.camera = sv::look_at({0, 3.2, 4.6}, {0, 0.8, 0});
    scene.lens = {.fov_y = 0.8, .z_near = 0.3};
    return scene;
}

/// Hills of every size: waves in seeded directions, each lower as it is shorter.
demo::Mesh hills() {
    std::mt19937 random(3); // Every run must get the same ground.
    std::uniform_real_distribution<double> angle(0, 2 * std::numbers::pi);
    std::vector<Eigen::Vector4d> waves;
    for (int i = 0; i < 48; ++i) {
        const double frequency = 3 * std::pow(1.1, i);
        const double heading = angle(random);
        waves.emplace_back(frequency * std::cos(heading), frequency * std::sin(heading),
                           angle(random), 0.055 / std::pow(frequency, 1.1));
    }
    return demo::surface({700, 700}, [&](double u, double v) {
        sv::Vector3d point(2 * u - 1, 0, 1 - 2 * v);
        for (const Eigen::Vector4d& wave : waves) {
            point.y() += wave[3] * std::sin(wave[0] * point.x() + wave[1] * point.z() + wave[2]);
        }
        return point;
    });
}

Scene make_terrain() {
    static const Subject ground(hills());
    Scene scene;
    add_still(scene, ground, demo::place({0, 0, 0}, sv::Vector3d::Constant(500)));
    scene.lights = [](std::size_t step) { return std::vector{moving_sun(5, step)}; };
    scene.camera = sv::look_at({0, 190, 480}, {0, 0, 90});
    scene.lens = {.fov_y = 0.8, .z_near = 1};
    for (const sv::Vector3f& point : ground.points) {
        scene.receivers.extend(500 * point.cast<double>());
    }
    return scene;
}

/// A tree's crown: 20,000 loose triangles in a ball.
demo::Mesh leaves() {
    std::mt19937 random(4); // Every run must get the same leaves.
    std::uniform_real_distribution<double> across(-1, 1);
    const auto in_cube = [&] {
        return sv::Vector3d{across(random), across(random), across(random)};
    };
    demo::Mesh mesh;
    while (mesh.triangles() < 20'000) {
        const sv::Vector3d centre = in_cube();
        for (int corner = 0; corner < 3 && centre.norm() < 1; ++corner) {
            mesh.indices.push_back(static_cast<std::uint32_t>(mesh.points.size()));
            mesh.points.emplace_back(centre + 0.03 * in_cube());
        }
    }
    return mesh;
}

Scene make_foliage() {
    static const Subject crown(leaves());
    Scene scene = make_close();
    std::fill_n(scene.meshes.begin(), 4, &crown);
    return scene;
}

/// A copy of a mesh that is turned and shuffled, and has lost one triangle in 500.
const Subject& roughened(const Subject& mesh, const sv::Pose& turn) {
    static std::map<const Subject*, Subject> copies;
    const auto [place, added] = copies.try_emplace(&mesh, mesh);
    Subject& copy = place->second;
    if (added) {
        for (sv::Vector3f& point : copy.points) {
            point = (turn * point.cast<double>()).cast<float>();
        }
        std::vector<std::size_t> order(mesh.triangles());
        std::iota(order.begin(), order.end(), std::size_t{0});
        std::shuffle(order.begin(), order.end(), std::mt19937(5)); // The same holes in every run.
        order.resize(order.size() - order.size() / 500);
        copy.indices.clear();
        for (const std::size_t triangle : order) {
            std::copy_n(&mesh.indices[3 * triangle], 3, std::back_inserter(copy.indices));
        }
        copy.edge_set = sv::EdgeSet::build({.positions = copy.points, .indices = copy.indices});
    }
    return copy;
}

Scene disturb(Scene scene) {
    constexpr double size = 3.7;
    const sv::Pose own = demo::place({0, 0, 0}, {1, 1, 1}, {0.1, 0.6, -0.15});
    const sv::Pose world =
        demo::place({31, -17, 8}, sv::Vector3d::Constant(size), {0.2, -0.9, 0.1});
    for (const Subject*& mesh : scene.meshes) {
        mesh = &roughened(*mesh, own);
    }
    for (Scene::Instance& instance : scene.instances) {
        instance.pose = [=, pose = instance.pose](std::size_t step) -> sv::Pose {
            return world * pose(step) * own.inverse();
        };
    }
    scene.lights = [=, lights = scene.lights](std::size_t step) {
        std::vector<sv::Light> moved = lights(step);
        for (sv::Light& light : moved) {
            light.position = world * light.position;
        }
        return moved;
    };
    scene.camera = world * scene.camera * Eigen::Scaling(1 / size);
    scene.lens.z_near *= size;
    scene.receivers.transform(Eigen::Affine3d(world));
    return scene;
}

} // namespace

sv::View Scene::view(int width, int height) const {
    sv::Lens fitted = lens;
    fitted.aspect = static_cast<double>(width) / height;
    return {.pose = camera, .projection = sv::perspective(fitted), .receivers = receivers};
}

std::vector<sv::Pose> Scene::poses(std::size_t step) const {
    std::vector<sv::Pose> result;
    result.reserve(instances.size());
    for (const Instance& instance : instances) {
        result.push_back(instance.pose(step));
    }
    return result;
}

Scene make_field(std::size_t models) {
    Scene scene;
    add_bodies(scene, {"horse", "cat", "asteroid-high", "AC14-FZK-Haus"}, scatter(models, 4));
    const double reach = 2 * std::sqrt(static_cast<double>(models));
    add_floor(scene, 1.5 * reach, 3.3);
    scene.lights = [reach](std::size_t) {
        return std::vector{sv::Light::directional({0.5, 0.7, 0.3}),
                           sv::Light::point(reach * sv::Vector3d(0.3, 0.5, 0.4)),
                           sv::Light::point(reach * sv::Vector3d(-0.5, 0.4, -0.2))};
    };
    scene.camera =
        sv::look_at(reach * sv::Vector3d(0, 0.45, 1.25), reach * sv::Vector3d(0, 0, 0.3));
    scene.lens = {.fov_y = 0.9, .z_near = 0.3};
    return scene;
}

Scene make_scene(const std::string& kind) {
    if (kind.ends_with(disturbed)) {
        return disturb(make_scene(kind.substr(0, kind.size() - disturbed.size())));
    }
    const std::map<std::string, Scene (*)()> makers{{"close", make_close},
                                                    {"field", [] { return make_field(200); }},
                                                    {"terrain", make_terrain},
                                                    {"foliage", make_foliage}};
    return makers.at(kind)();
}

StagedScene::StagedScene(const Scene& scene, int width, int height, const sv::ServiceConfig& config)
    : service(config), view(service.add_view(scene.view(width, height))) {
    for (const Subject* mesh : scene.meshes) {
        meshes.push_back(service.add_mesh(mesh->edge_set));
    }
    for (const Scene::Instance& instance : scene.instances) {
        occluders.push_back(service.add_occluder({.mesh = meshes[instance.mesh]}));
    }
    for (const sv::Light& light : scene.lights(0)) {
        lights.push_back(service.add_light(light));
    }
}

void StagedScene::move(std::span<const sv::Pose> poses, std::span<const sv::Light> new_lights) {
    service.set_poses(occluders, poses);
    for (std::size_t i = 0; i < lights.size(); ++i) {
        service.set_light(lights[i], new_lights[i]);
    }
}

sv::Frame StagedScene::frame(std::span<const sv::Pose> poses,
                             std::span<const sv::Light> new_lights) {
    move(poses, new_lights);
    service.wait(service.submit());
    return service.frames().acquire();
}

sv::Frame StagedScene::snapshot(std::span<const sv::Pose> poses,
                                std::span<const sv::Light> new_lights) {
    move(poses, new_lights);
    return service.snapshot();
}

} // namespace bench
