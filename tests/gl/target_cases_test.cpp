// Any framebuffer of the host's.

#include "support/rig.hpp"

namespace test {
namespace {

using demo::place;
using TargetCases = GlTest;
using enum sv::DepthConvention;

const HostTarget float_depth{.depth_format = GL_DEPTH32F_STENCIL8};

TEST_F(TargetCases, FloatDepthInEveryConvention) {
    for (const sv::DepthConvention depth :
         {minus_one_to_one, zero_to_one, one_to_zero, one_to_minus_one}) {
        for (const Scene& scene : both_sides(lens(0.3, 60, depth), depth)) {
            expect_match(scene, {}, float_depth);
        }
    }
}

TEST_F(TargetCases, OrthographicFloatDepth) {
    for (const Scene& scene : both_sides(orthographic(3, 0.1, 30))) {
        expect_match(scene, {}, float_depth);
    }
}

TEST_F(TargetCases, ReversedFloatDepthWithAVeryCloseNearPlane) {
    for (const Scene& scene : both_sides(lens(1e-4, INFINITY, one_to_zero), one_to_zero)) {
        expect_match(scene, {}, float_depth);
    }
}

TEST_F(TargetCases, EachOfFourSamples) {
    for (const Scene& scene : both_sides(lens(0.3, 60))) {
        expect_match(scene, {.lights = {lamp}}, {.samples = 4});
    }
}

TEST_F(TargetCases, ViewportNotAtTheOrigin) {
    expect_match(courtyard(), {.lights = {lamp, sun, sv::Light::point({1, 0.8, -0.5}, 3.0)}},
                 {.viewport_offset = 37});
}

TEST_F(TargetCases, MirroredViewWithEitherFrontFace) {
    sv::Matrix4d upside_down = lens(0.3, 60);
    upside_down.row(1) *= -1;
    for (const GLenum front : {GL_CW, GL_CCW}) {
        for (Scene scene : both_sides(lens(0.3, 60))) {
            // Enough casters to fold the counters, which is when the sign of a count matters.
            for (int i = 0; i < 70; ++i) {
                scene.objects.push_back({demo::cube(), place({9, 0.1 * i, 9}, {0.01, 0.01, 0.01})});
            }
            const HostTarget host{.meddle = [front] { glFrontFace(front); }};
            scene.view.pose.linear().col(0) *= -1;
            expect_match(scene, {.lights = {lamp}}, host);
            scene.view.pose.linear().col(0) *= -1;
            scene.view.projection = upside_down;
            expect_match(scene, {.lights = {sun}}, host);
        }
    }
}

// The checks above can fail.
TEST_F(TargetCases, RefereeRejectsAVolumeWithOneSideRemoved) {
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
