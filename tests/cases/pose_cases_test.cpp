// Any pose and any light.

#include "cases/cases.hpp"

namespace test {
namespace {

using demo::place;
using PoseCases = CaseTest;

Scene still_life() {
    return on_floor({{demo::torus(32, 12), place({-0.8, 0.4, 0}, {1, 1, 1}, {0.5, 0, 0.2})},
                     {demo::cup(20), place({1.5, -0.6, 0.8}, {0.6, 0.6, 0.6}, {0.4, 0, 0})}});
}

/// The same picture, in a world that is scaled and then moved.
void transform_world(Scene& scene, Trial& trial, double scale, const sv::Vector3d& offset) {
    const sv::Pose world = place(offset, sv::Vector3d::Constant(scale));
    for (Object& object : scene.objects) {
        object.pose = world * object.pose;
    }
    for (sv::Light& light : trial.lights) {
        light.position = world.matrix() * light.position;
    }
    scene.view.pose.translation() = world * scene.view.pose.translation();
    scene.view.projection =
        sv::perspective({.aspect = 4.0 / 3.0, .z_near = 0.5 * scale, .z_far = 100 * scale});
}

TEST_F(PoseCases, MirroredShadowOverlapsAnUnmirroredOne) {
    for (const demo::Mesh& mesh : {demo::cube(), demo::cup(16)}) {
        expect_match(on_floor({{mesh, place({0, -0.4, 0}, {0.7, 0.4, 0.7})},
                               {mesh, place({-0.4, 1, 0.4}, {-0.7, 0.4, 0.7})}}));
    }
}

TEST_F(PoseCases, UnevenScaleAndShear) {
    sv::Pose pose = place({0, 0.2, 0}, {1.7, 0.3, 0.8}, {0.2, 0.9, 0.4});
    expect_match(on_floor({{demo::torus(32, 12), pose}}));
    pose.linear().col(1) += 0.9 * pose.linear().col(0);
    expect_match(on_floor({{demo::torus(32, 12), pose}}));
}

TEST_F(PoseCases, BoxRestingExactlyOnAFloorThatCasts) {
    expect_match(on_floor({{demo::cube(), place({0, -0.5, 0})}}));
    expect_match(
        {{{demo::cube(), place({0, -0.5, 0})}, {demo::cube(), place({0, -2, 0}, {6, 0.5, 6})}},
         on_floor({}).view});
}

TEST_F(PoseCases, CoincidentFaces) {
    const sv::Pose turn = place({0, 0, 0}, {1, 1, 1}, {0.1, 0.5, 0});
    expect_match(on_floor(
        {{demo::cube(), turn * place({-1, 0, 0})}, {demo::cube(), turn * place({1, 0, 0})}}));
    expect_match(on_floor({{demo::cube(), turn}, {demo::cube(), turn * place({0.7, 0, 0.4})}}));
}

TEST_F(PoseCases, ZeroScaleCastsNothingAndIsCounted) {
    Scene scene = still_life();
    scene.objects.push_back(
        {.mesh = demo::cube(), .pose = place({0, 2, 0}, {1, 0, 1}), .drawn = false});
    Staged staged(scene, lamp);
    EXPECT_TRUE(passes(Referee(still_life(), lamp).judge(picture_of(scene, staged))));
    EXPECT_EQ(next_frame(staged.service).stats().degenerate_occluders, 1U);
}

TEST_F(PoseCases, WorldsOfAnySizeAndPlace) {
    for (const auto& [scale, offset] :
         {std::pair(1.0, 6.4e6), {1e-3, 0.0}, {1e5, 0.0}, {1e-3, 6.4e6}}) {
        Scene scene = still_life();
        Trial trial;
        transform_world(scene, trial, scale, sv::Vector3d(0.6, 0.64, -0.48) * offset);
        expect_match(scene, trial);
    }
}

TEST_F(PoseCases, MeshesModelledFarFromTheirOwnOrigin) {
    Scene scene = still_life();
    Trial trial;
    transform_world(scene, trial, 1.0, {6.4e6, -3e5, 1e6});
    for (Object& object : scene.objects) {
        demo::Mesh baked;
        baked.append(object.mesh, object.pose);
        object = {baked};
    }
    expect_match(scene, trial);
}

TEST_F(PoseCases, MeshBuiltFarAwayAndDeformedToNearTheOrigin) {
    Object ring{demo::torus(24, 12)};
    for (const sv::Vector3d& point : ring.mesh.points) {
        ring.rest.emplace_back(point + sv::Vector3d::Constant(1e6));
    }
    expect_match(on_floor({ring}));
}

TEST_F(PoseCases, TheSunAsAPoint) {
    const sv::Light distant = sv::Light::point(1.5e11 * sun.position.head<3>().normalized());
    expect_match(still_life(), {.lights = {distant}});
    Scene from_the_shade = still_life();
    from_the_shade.view = camera({-0.6, -1.0, -0.5}, {2, -1.3, -1});
    expect_match(from_the_shade, {.lights = {distant}});
}

TEST_F(PoseCases, DirectionalShadowTranslatesWithItsOccluder) {
    for (const double x : {-2.0, 0.0, 1.5}) {
        expect_match(on_floor({{demo::sphere(10), place({x, 0.5, -x / 2})}}), {.lights = {sun}});
    }
}

TEST_F(PoseCases, LightInsideAClosedMesh) {
    const sv::Light bulb = sv::Light::point({0.2, 0.5, 0.1});
    Scene scene = on_floor({{demo::sphere(12), place({0, 0.2, 0}, {1.5, 1.5, 1.5})}});
    expect_match(scene, {.lights = {bulb}, .least_lit = 0});
    const demo::Image all_dark{640, 480, 1, std::vector<std::uint8_t>(640UL * 480, 1)};
    EXPECT_EQ(Referee(scene, bulb).judge(all_dark).lit, 0U);

    scene.objects[0].pose = place({0, 0, 0}, {9, 9, 9});
    scene.objects.push_back({demo::cube(), place({1, -0.7, 0}, {0.3, 0.3, 0.3})});
    expect_match(scene, {.lights = {bulb}});
}

TEST_F(PoseCases, LightInTheHoleOfATorus) {
    expect_match(on_floor({{demo::torus(32, 12)}}), {.lights = {sv::Light::point({0.1, 0.2, 0})}});
}

TEST_F(PoseCases, LightsInThePlanesOfFaces) {
    expect_match(
        on_floor({{demo::cube()}}),
        {.lights = {sv::Light::point({-3, 1, 0}), sv::Light::point({1, 4, -1}),
                    sv::Light::directional({-1, 1, 0}), sv::Light::directional({0, 1, 0})}});
}

TEST_F(PoseCases, ShortRangeLampAtOneEndOfALongSlab) {
    expect_match(on_floor({{demo::cube(), place({-49, -0.5, 0}, {50, 0.1, 0.4})}}),
                 {.lights = {sv::Light::point({0.5, 0.6, -0.3}, 3.5)}});
}

TEST_F(PoseCases, SpotLight) {
    expect_match(still_life(),
                 {.lights = {sv::Light::spot({-2, 4, 1}, {0.5, -1, -0.2}, 0.35, 9.0)}});
}

TEST_F(PoseCases, OffScreenCasterWhoseShadowIsOnScreen) {
    expect_match(on_floor({{demo::torus(24, 10), place({-2.9, 5.2, 1.9}, {0.3, 0.3, 0.3})}}));
}

TEST_F(PoseCases, PilesThatWouldWrapTheCounter) {
    for (const auto& [count, mesh] : {std::pair(256, demo::sheet()),
                                      {512, demo::sheet()},
                                      {256, demo::cube()},
                                      {512, demo::cube()}}) {
        std::vector<Object> pile;
        pile.reserve(count);
        for (int i = 0; i < count; ++i) {
            pile.push_back({mesh, place({-2, 3.5 + 0.4 * i / count, 1.4}, {0.6, 1e-4, 0.6})});
        }
        Scene scene = on_floor(pile);
        scene.objects.back().casts = false;
        scene.width = 240;
        scene.height = 180;
        expect_match(scene);
    }
}

TEST_F(PoseCases, PileOfMeshesThatEachHaveManyLayers) {
    demo::Mesh stack;
    for (int i = 0; i < 64; ++i) {
        stack.append(demo::sheet(), place({-2, 3.5 + 0.001 * i, 1.4}, {0.6, 1, 0.6}));
    }
    Scene scene = on_floor({{stack, place({0, 0, 0})},
                            {stack, place({0, 0.1, 0})},
                            {stack, place({0, 0.2, 0})},
                            {stack, place({0, 0.3, 0})}});
    scene.width = 240;
    scene.height = 180;
    expect_match(scene);
}

TEST_F(PoseCases, CasterThatTheHostDoesNotDraw) {
    for (const demo::Mesh& proxy : {demo::sphere(8), demo::cup(12), demo::sheet()}) {
        // The floor runs through the proxy, so its inside is seen.
        const Scene scene = on_floor(
            {{.mesh = proxy, .pose = place({0, -0.9, 0}, {1.3, 1.3, 1.3}), .drawn = false}});
        expect_match(scene, {.methods = {sv::StencilMethod::automatic, sv::StencilMethod::z_pass,
                                         sv::StencilMethod::z_fail}});
    }
}

} // namespace
} // namespace test
