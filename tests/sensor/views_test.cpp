// Cameras and lights that are hard for counting in particular.

#include "cases/cases.hpp"

namespace test {
namespace {

using demo::place;
using AxisCases = CaseTest;

/// With an odd size, the middle pixel's ray is the view's axis.
Scene odd_sized(Scene scene) {
    scene.width = 321;
    scene.height = 241;
    return scene;
}

TEST_F(AxisCases, ViewStraightIntoAndAwayFromTheLight) {
    for (const Scene& scene : both_sides(lens(0.3, 60))) {
        const sv::Vector3d eye = scene.view.pose.translation();
        const sv::Vector3d back = scene.view.pose.linear().col(2);
        expect_match(
            odd_sized(scene),
            {.lights = {sv::Light::directional(back), sv::Light::directional(-back),
                        sv::Light::point(eye + 3 * back), sv::Light::point(eye - 1.5 * back),
                        sv::Light::point(eye + 1e-4 * sv::Vector3d::UnitX())},
             .least_shadowed = 0,
             .least_lit = 0});
    }
}

TEST_F(AxisCases, OrthographicViewStraightIntoTheSun) {
    // The screen casts nothing, so the shadow on it is that of what it hides.
    Scene scene = odd_sized(
        {{{demo::torus(24, 10), place({0, -3, 0})},
          {.mesh = demo::sheet(), .pose = place({1, 0, 0}, {1, 1, 2}), .casts = false}},
         {.pose = sv::look_at({0, 5, 0}, {0, 0, 0}), .projection = orthographic(3, 0.1, 30)}});
    Staged staged(scene, sv::Light::directional({0, -1, 0}));
    const demo::Image picture = picture_of(scene, staged);
    const auto dark_at = [&](double x, double z) {
        const sv::Vector3d seen = scene.view.pose.inverse() * sv::Vector3d(x, 0, z);
        return picture.pixels.at((120 + std::lround(40 * seen.y())) * 321 + 160 +
                                 std::lround(40 * seen.x())) != 0;
    };
    EXPECT_FALSE(dark_at(0.2, 0.2));
    EXPECT_TRUE(dark_at(0.7, 0.7));
    EXPECT_FALSE(dark_at(1.5, 1.5));
    EXPECT_TRUE(dark_at(-0.7, 0.7));
}

TEST_F(AxisCases, EyeExactlyUnderEdgesAndCornersOfARoof) {
    for (const sv::Vector3d& eye : {sv::Vector3d(0, 0, 0), {1, 0, 0}, {1, 0, 1}, {0.5, 0, -0.25}}) {
        Scene scene = odd_sized(
            on_floor({{demo::sheet(), place({0, 1, 0})}, {demo::cube(), place({0, 3, 0})}}));
        scene.view = camera(eye, {-0.3, -1.5, -2});
        expect_match(scene, {.lights = {sv::Light::directional({0, 1, 0}),
                                        sv::Light::point(eye + sv::Vector3d(0, 9, 0))}});
    }
}

TEST_F(AxisCases, LampExactlyOnACeilingLightsTheRoom) {
    Scene scene =
        odd_sized(on_floor({{demo::sheet(3), place({0, 5, 0}, {9, 1, 9})}, {demo::cube()}}));
    Staged on_it(scene, sv::Light::point({-2, 5, 1}));
    const demo::Image picture = picture_of(scene, on_it);
    scene.objects.erase(scene.objects.begin());
    EXPECT_TRUE(passes(Referee(scene, sv::Light::point({-2, 5, 1})).judge(picture)));
}

TEST_F(AxisCases, EyeCloseToTheGroundFarFromAHugeMeshsOrigin) {
    demo::Mesh ground;
    ground.append(demo::sheet(4), place({0, 0, 0}, {8192, 1, 8192}));
    ground.append(demo::cube(), place({6000, 1, 5000}));
    Scene scene = odd_sized({{{ground}}, camera({6003.3, 2.1, 5005.7}, {6000, 0, 5000})});
    expect_match(scene, {.lights = {sun}});
}

TEST_F(AxisCases, MoreSidesThanOneJobHolds) {
    Random random(7);
    demo::Mesh gravel;
    for (int i = 0; i < 3'000; ++i) {
        gravel.append(demo::cube(),
                      place(random.vector(1.2), {0.03, 0.03, 0.03}, random.vector(3)));
    }
    expect_match(on_floor({{gravel}}));
}

// Most of these shadows hold so few pixels that each gets a ray.
TEST_F(AxisCases, FineMeshesThatAreSmallOnScreen) {
    Random random(9);
    std::vector<Object> rings;
    rings.reserve(60);
    for (int i = 0; i < 60; ++i) {
        rings.push_back(
            {demo::torus(24, 10), place(random.vector(3).cwiseProduct(sv::Vector3d(1, 0.3, 1)),
                                        {0.17, 0.17, 0.17}, random.vector(3))});
    }
    Scene scene = on_floor(rings);
    scene.width = 160;
    scene.height = 120;
    expect_match(scene, {.least_shadowed = 50});
}

// The shadows of these two come from their triangles, and not from counting.

TEST_F(AxisCases, LooseLeavesOverManyRegionsOfTheImage) {
    Random random(7);
    demo::Mesh leaves;
    for (std::uint32_t i = 0; i < 3 * 9'000; i += 3) {
        const sv::Vector3d centre = random.vector(1.2);
        for (std::uint32_t corner = 0; corner < 3; ++corner) {
            leaves.points.emplace_back(centre + random.vector(0.06));
            leaves.indices.push_back(i + corner);
        }
    }
    expect_match(on_floor({{leaves, place({0, 0, 0}, {-1, 0.7, 1.3}, {0.3, 0.2, 0})}}));
}

TEST_F(AxisCases, SmallOpenCrateFullOfParts) {
    Random random(8);
    demo::Mesh crate = demo::cup(4);
    for (int i = 0; i < 3'000; ++i) {
        crate.append(demo::cube(), place(random.vector(0.4), {0.02, 0.02, 0.02}, random.vector(3)));
    }
    expect_match(on_floor({{crate, place({0, -0.5, 0}, {0.4, 0.4, 0.4}, {0.5, 0.3, 0})}}));
}

} // namespace
} // namespace test
