// What the stencil pass leaves undrawn, and that the picture stays right.

#include "support/rig.hpp"

namespace test {
namespace {

using demo::place;
using Fill = GlTest;

TEST_F(Fill, VolumesThatCannotOverlapCauseNoFold) {
    Scene scene = on_floor({});
    Staged staged(scene, lamp);
    const sv::MeshId cube = staged.service.add_mesh(demo::cube().build());
    for (int row = 0; row < 100; ++row) {
        for (int column = 0; column < 100; ++column) {
            const sv::Vector3d spot(0.05 * column - 2.5, 0, 0.05 * row - 2.5);
            staged.service.add_occluder({.mesh = cube, .pose = place(spot, {0.01, 0.01, 0.01})});
        }
    }
    const demo::Framebuffer target({16, 12});
    for (const sv::Light& light : {lamp, sun}) {
        staged.service.set_light(staged.light, light);
        pass->draw(next_frame(staged.service), staged.view, staged.light);
        EXPECT_GT(pass->stats().vertices, 100'000U);
        EXPECT_EQ(pass->stats().folds, 0U);
    }
}

TEST_F(Fill, AnEyeInShadowDrawsNoCapOrBoot) {
    // One ball shades the eye. The other is in view, so that z-fail cannot cull the cap.
    demo::Mesh balls;
    balls.append(demo::sphere(60), place({-1.5, 1.5, 0.9}));
    balls.append(demo::sphere(20), place({2, -1, -1.5}, {0.3, 0.3, 0.3}));
    Scene scene = smaller(on_floor({{balls}}));
    scene.view = camera({-0.3, -0.6, 0.2}, {2, -1.5, -1.5});
    const auto vertices = [&](sv::StencilMethod method) {
        scene.view.method = method;
        Staged staged(scene, sun);
        expect_pass(Referee(scene, sun).judge(stencil_of(scene, staged, *pass)), {});
        EXPECT_GT(next_frame(staged.service).stats().z_fail_draws, 0U);
        return pass->stats().vertices;
    };
    EXPECT_LT(5 * vertices(sv::StencilMethod::automatic), vertices(sv::StencilMethod::z_fail));
}

TEST_F(Fill, APileIsFolded) {
    std::vector<Object> pile;
    pile.reserve(512);
    for (int i = 0; i < 512; ++i) {
        pile.push_back({demo::sheet(), place({-2, 3.5 + 0.001 * i, 1.4}, {0.5, 1, 0.5})});
    }
    Scene scene = on_floor(pile);
    scene.width = 160;
    scene.height = 120;
    Staged staged(scene, sun);
    expect_pass(Referee(scene, sun).judge(stencil_of(scene, staged, *pass)), {});
    EXPECT_GE(pass->stats().folds, 2U);
}

} // namespace
} // namespace test
