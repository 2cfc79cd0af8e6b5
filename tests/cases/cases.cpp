#include "cases/cases.hpp"

#include <iostream>

namespace test {

Staged::Staged(const Scene& scene, const sv::Light& given, const sv::ServiceConfig& config,
               const Staged* like)
    : service(config), light(service.add_light(given)), view(service.add_view(scene.view)) {
    for (const Object& object : scene.objects) {
        if (!object.casts) {
            continue;
        }
        const bool deformed = !object.rest.empty();
        edge_sets.push_back(
            like != nullptr
                ? like->edge_sets[edge_sets.size()]
                : sv::EdgeSet::build({.positions = deformed ? object.rest : object.mesh.points,
                                      .indices = object.mesh.indices,
                                      .weld_distance = object.weld_distance}));
        const sv::MeshId mesh = service.add_mesh(edge_sets.back());
        if (deformed) {
            service.deform(mesh, object.mesh.points);
        }
        occluders.push_back(service.add_occluder(
            {.mesh = mesh, .pose = object.pose, .in_depth_buffer = object.drawn}));
    }
}

demo::Image mask_as_stencil(std::span<const std::uint32_t> words, const Scene& scene,
                            std::size_t light) {
    const std::size_t pixels = static_cast<std::size_t>(scene.width) * scene.height;
    demo::Image stencil{scene.width, scene.height};
    for (const std::uint32_t word : words.subspan(light / 32 * pixels, pixels)) {
        stencil.pixels.push_back((word >> (light % 32) & 1U) == 0 ? 1 : 0);
    }
    return stencil;
}

::testing::AssertionResult passes(const Score& score) {
    return ::testing::AssertionResult(score.passes() && score.judged > 0) << score;
}

Scene on_floor(std::vector<Object> objects) {
    objects.push_back({demo::sheet(), demo::place({0, -1.5, 0}, {7, 1, 7})});
    return {std::move(objects), camera({3.3, 4.1, 6.7}, {0.4, -0.6, 0})};
}

Scene courtyard() {
    return on_floor(
        {{demo::cube(), demo::place({-1, 1.2, 0.6}, {1.2, 0.2, 1.2}, {0, 0.3, 0})},
         {demo::torus(32, 12), demo::place({1.6, -0.3, -1.2}, {0.8, 0.8, 0.8}, {0.9, 0, 0.2})},
         {demo::cup(20), demo::place({-1.2, -0.9, -2.2}, {0.5, 0.5, 0.5}, {0.4, 0, 0})}});
}

std::array<Scene, 2> both_sides(const sv::Matrix4d& projection, sv::DepthConvention depth) {
    std::array scenes{courtyard(), courtyard()};
    scenes[1].view = camera({-0.1, 0.1, 0.9}, {0.6, -1.2, -1.8});
    for (Scene& scene : scenes) {
        scene.view.projection = projection;
        scene.view.depth = depth;
    }
    return scenes;
}

sv::Matrix4d lens(double z_near, double z_far, sv::DepthConvention depth) {
    return sv::perspective(
        {.fov_y = 1.0, .aspect = 4.0 / 3.0, .z_near = z_near, .z_far = z_far, .depth = depth});
}

sv::Matrix4d orthographic(double half_height, double z_near, double z_far) {
    sv::Matrix4d projection = sv::Matrix4d::Identity();
    projection.diagonal().head<3>() << 0.75 / half_height, 1 / half_height, 2 / (z_near - z_far);
    projection(2, 3) = (z_far + z_near) / (z_near - z_far);
    return projection;
}

Eigen::AlignedBox3d receivers_of(const Scene& scene) {
    Eigen::AlignedBox3d receivers;
    for (const Object& object : scene.objects) {
        for (const sv::Vector3d& point :
             std::span(object.mesh.points).first(object.drawn ? object.mesh.points.size() : 0)) {
            receivers.extend(object.pose * point);
        }
    }
    return receivers;
}

void expect_pass(const Score& score, const Trial& trial) {
    EXPECT_TRUE(passes(score));
    EXPECT_GE(score.shadowed, trial.least_shadowed);
    EXPECT_GE(score.lit, trial.least_lit);
    std::cout << "score: " << score << '\n';
}

} // namespace test
