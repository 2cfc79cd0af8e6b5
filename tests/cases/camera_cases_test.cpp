// Any camera.

#include "cases/cases.hpp"

namespace test {
namespace {

using demo::place;
using CameraCases = CaseTest;
using enum sv::DepthConvention;

TEST_F(CameraCases, EyeWalksThroughAVolumesWall) {
    Scene scene = courtyard();
    std::size_t z_fail_steps = 0;
    constexpr std::size_t steps = 14;
    for (std::size_t step = 0; step < steps; ++step) {
        const double x = 0.4 + 0.17 * static_cast<double>(step);
        scene.view = camera({x, 0, 0.5}, {x - 0.5, -1.3, -2});
        expect_match(scene);
        Staged staged(scene, lamp);
        z_fail_steps += next_frame(staged.service).stats().z_fail_draws > 0 ? 1 : 0;
    }
    EXPECT_GT(z_fail_steps, 0U);
    EXPECT_LT(z_fail_steps, steps);
}

TEST_F(CameraCases, EyeInsideACaster) {
    Scene scene = courtyard();
    scene.objects.push_back({demo::sphere(10), place({0, 0, 0}, {9, 9, 9})});
    expect_match(scene, {.lights = {sv::Light::point({-6, 12, 4}), sun}, .least_lit = 0});
    expect_match(scene, {.lights = {lamp}});
}

TEST_F(CameraCases, NearPlaneCutsACasterOpen) {
    Scene scene = courtyard();
    scene.objects.push_back(
        {demo::sphere(10), scene.view.pose * place({0.1, 0, -0.5}, {0.15, 0.15, 0.15})});
    expect_match(scene);
}

TEST_F(CameraCases, EyeInsideALobeThatIsInsideOut) {
    // A closed tube whose far end is pulled through itself, so that its winding is reversed there.
    demo::Mesh mesh = demo::sphere(12);
    for (sv::Vector3d& point : mesh.points) {
        point.x() *= 2 * (point.y() + 0.15);
    }
    Scene scene = on_floor({{mesh, place({0, 3, 0}, {4, 4, 4})}});
    scene.view = camera({0.3, 0.5, 0.8}, {0, 0.4, -1});
    expect_match(
        scene, {.lights = {sv::Light::point({-1, 2, -15}), sv::Light::directional({0.1, 0.1, -1})},
                .least_shadowed = 0,
                .least_lit = 0});
}

TEST_F(CameraCases, LightAtTheEye) {
    const Scene scene = courtyard();
    expect_match(
        scene, {.lights = {sv::Light::point(scene.view.pose.translation())}, .least_shadowed = 0});
}

TEST_F(CameraCases, Orthographic) {
    for (const Scene& scene : both_sides(orthographic(3, 0.1, 30))) {
        expect_match(scene);
    }
}

TEST_F(CameraCases, OrthographicAlongTheLight) {
    // Volumes never leave such a view, so z-fail counts nothing but their far ends.
    Scene scene = courtyard();
    scene.view = {.pose = sv::look_at({0, 0.6, 0}, {0, 0, 0}),
                  .projection = orthographic(3, 0, 30)};
    expect_match(
        scene, {.lights = {sv::Light::directional({0, 1, 0}), sv::Light::directional({1e-4, 1, 0}),
                           sv::Light::point({-1, 5, 0.5}), sv::Light::point({0, 1.5e11, 0})}});
}

TEST_F(CameraCases, OffAxis) {
    sv::Matrix4d projection = lens(0.3, 50);
    projection(0, 2) = 0.6;
    projection(1, 2) = -0.3;
    for (const Scene& scene : both_sides(projection)) {
        expect_match(scene);
    }
}

TEST_F(CameraCases, ObliqueNearPlane) {
    sv::Matrix4d projection = lens(0.5, 50);
    projection.row(2) = Eigen::RowVector4d(0.1, -0.3, -1.2, -1.0) - projection.row(3);
    for (const Scene& scene : both_sides(projection)) {
        expect_match(scene);
    }
}

TEST_F(CameraCases, InfiniteFarPlane) {
    for (const Scene& scene : both_sides(lens(0.3, INFINITY))) {
        expect_match(scene);
    }
}

TEST_F(CameraCases, FarPlaneJustBehindTheReceiver) {
    for (const double height : {0.5, 6.0}) {
        Scene scene = courtyard();
        scene.view = {.pose = sv::look_at({1.5, height, 0}, {1.5, -1, 0}),
                      .projection = lens(0.3, height + 1.501)};
        expect_match(scene);
    }
}

TEST_F(CameraCases, EveryDepthConvention) {
    for (const sv::DepthConvention depth :
         {minus_one_to_one, zero_to_one, one_to_zero, one_to_minus_one}) {
        for (const Scene& scene : both_sides(lens(0.3, 60, depth), depth)) {
            expect_match(scene);
        }
    }
}

TEST_F(CameraCases, ReversedDepthWithAVeryCloseNearPlane) {
    for (const Scene& scene : both_sides(lens(1e-4, INFINITY, one_to_zero), one_to_zero)) {
        expect_match(scene, {.own_depth = true});
    }
}

TEST_F(CameraCases, MirroredView) {
    for (Scene scene : both_sides(lens(0.3, 60))) {
        scene.view.pose.linear().col(0) *= -1;
        expect_match(scene, {.lights = {lamp}});
        scene.view.pose.linear().col(0) *= -1;
        scene.view.projection.row(1) *= -1;
        expect_match(scene, {.lights = {sun}});
    }
}

} // namespace
} // namespace test
