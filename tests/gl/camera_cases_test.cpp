// Any camera and any target.

#include "support/rig.hpp"

namespace test {
namespace {

using demo::place;
using CameraCases = GlTest;
using enum sv::DepthConvention;

Scene courtyard() {
    return on_floor(
        {{demo::cube(), place({-1, 1.2, 0.6}, {1.2, 0.2, 1.2}, {0, 0.3, 0})},
         {demo::torus(32, 12), place({1.6, -0.3, -1.2}, {0.8, 0.8, 0.8}, {0.9, 0, 0.2})},
         {demo::cup(20), place({-1.2, -0.9, -2.2}, {0.5, 0.5, 0.5}, {0.4, 0, 0})}});
}

/// The courtyard from outside all shadows, and from under its roof.
std::array<Scene, 2> both_sides(const sv::Matrix4d& projection,
                                sv::DepthConvention depth = minus_one_to_one) {
    std::array scenes{courtyard(), courtyard()};
    scenes[1].view = camera({-0.1, 0.1, 0.9}, {0.6, -1.2, -1.8});
    for (Scene& scene : scenes) {
        scene.view.projection = projection;
        scene.view.depth = depth;
    }
    return scenes;
}

sv::Matrix4d lens(double z_near, double z_far, sv::DepthConvention depth = minus_one_to_one) {
    return sv::perspective(
        {.fov_y = 1.0, .aspect = 4.0 / 3.0, .z_near = z_near, .z_far = z_far, .depth = depth});
}

sv::Matrix4d orthographic(double half_height, double z_near, double z_far) {
    sv::Matrix4d projection = sv::Matrix4d::Identity();
    projection.diagonal().head<3>() << 0.75 / half_height, 1 / half_height, 2 / (z_near - z_far);
    projection(2, 3) = (z_far + z_near) / (z_near - z_far);
    return projection;
}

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
        expect_match(scene, {.depth_format = GL_DEPTH32F_STENCIL8});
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

TEST_F(CameraCases, EveryDepthConventionAndFormat) {
    for (const sv::DepthConvention depth :
         {minus_one_to_one, zero_to_one, one_to_zero, one_to_minus_one}) {
        for (const Scene& scene : both_sides(lens(0.3, 60, depth), depth)) {
            expect_match(scene, {.depth_format = GL_DEPTH24_STENCIL8});
            expect_match(scene, {.depth_format = GL_DEPTH32F_STENCIL8});
        }
    }
}

TEST_F(CameraCases, ReversedFloatDepthWithAVeryCloseNearPlane) {
    for (const Scene& scene : both_sides(lens(1e-4, INFINITY, one_to_zero), one_to_zero)) {
        expect_match(scene, {.depth_format = GL_DEPTH32F_STENCIL8});
    }
}

TEST_F(CameraCases, EachOfFourSamples) {
    for (const Scene& scene : both_sides(lens(0.3, 60))) {
        expect_match(scene, {.samples = 4});
    }
}

TEST_F(CameraCases, ViewportNotAtTheOrigin) {
    expect_match(courtyard(), {.lights = {lamp, sun, sv::Light::point({1, 0.8, -0.5}, 3.0)},
                               .viewport_offset = 37});
}

TEST_F(CameraCases, MirroredViewWithEitherFrontFace) {
    sv::Matrix4d upside_down = lens(0.3, 60);
    upside_down.row(1) *= -1;
    for (const GLenum front : {GL_CW, GL_CCW}) {
        for (Scene scene : both_sides(lens(0.3, 60))) {
            // Enough casters to fold the counters, which is when the sign of a count matters.
            for (int i = 0; i < 70; ++i) {
                scene.objects.push_back({demo::cube(), place({9, 0.1 * i, 9}, {0.01, 0.01, 0.01})});
            }
            const Trial trial{.meddle = [front] { glFrontFace(front); }};
            scene.view.pose.linear().col(0) *= -1;
            expect_match(scene, trial);
            scene.view.pose.linear().col(0) *= -1;
            scene.view.projection = upside_down;
            expect_match(scene, trial);
        }
    }
}

// The checks above can fail.
TEST_F(CameraCases, RefereeRejectsAVolumeWithOneSideRemoved) {
    const Scene scene = on_floor({{demo::cube()}});
    const sv::Volume volume(demo::cube().build(), lamp.position);
    const Referee referee(scene, lamp);
    const demo::Framebuffer target({scene.width, scene.height});
    const demo::Program program(R"(#version 330 core
        uniform mat4 transform;
        uniform vec4 quad[4];
        void main() { gl_Position = transform * quad[gl_VertexID]; })",
                                "#version 330 core\nvoid main() {}");
    const Eigen::Matrix4f transform =
        (scene.view.projection * scene.view.pose.inverse().matrix()).cast<float>();

    const auto score_without = [&](std::size_t removed) {
        DepthPass(scene).draw(scene.view);
        const demo::Geometry no_attributes({}, {});
        glDisableVertexAttribArray(0);
        glClear(GL_STENCIL_BUFFER_BIT);
        glEnable(GL_STENCIL_TEST);
        glDepthMask(GL_FALSE);
        glStencilFunc(GL_ALWAYS, 0, 0);
        glStencilOpSeparate(GL_FRONT, GL_KEEP, GL_KEEP, GL_INCR_WRAP);
        glStencilOpSeparate(GL_BACK, GL_KEEP, GL_KEEP, GL_DECR_WRAP);
        program.use();
        glUniformMatrix4fv(program.uniform("transform"), 1, GL_FALSE, transform.data());
        for (std::size_t side = 0; side < volume.silhouette().size(); ++side) {
            glUniform4fv(program.uniform("quad"), 4, volume.sides()[4 * side].data());
            glDrawArrays(GL_TRIANGLE_FAN, 0, side == removed ? 0 : 4);
        }
        glStencilOp(GL_KEEP, GL_KEEP, GL_KEEP);
        glDisable(GL_STENCIL_TEST);
        glDepthMask(GL_TRUE);
        return referee.judge(read_stencil(target));
    };
    ASSERT_EQ(volume.silhouette().size(), 6U);
    EXPECT_TRUE(passes(score_without(6)));
    std::size_t rejected = 0;
    for (std::size_t side = 0; side < 6; ++side) {
        rejected += score_without(side).passes() ? 0 : 1;
    }
    EXPECT_GE(rejected, 5U); // One side may be hidden behind the cube.
}

} // namespace
} // namespace test
