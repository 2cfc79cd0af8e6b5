// Piles deep enough to wrap a counter, and details near the limits of precision.

#include "cases/cases.hpp"

namespace test {
namespace {

using LayerCases = CaseTest;

/// Small sheets, one above the other, out of the view and between both lights and the floor.
demo::Mesh stack_of(int sheets, double bottom = 3.5) {
    demo::Mesh stack;
    for (int i = 0; i < sheets; ++i) {
        stack.append(demo::sheet(), demo::place({-2, bottom + 0.0005 * i, 1.4}, {0.3, 1, 0.3}));
    }
    return stack;
}

/// Small, because each layer is drawn.
Scene small_on_floor(std::vector<Object> objects) {
    Scene scene = on_floor(std::move(objects));
    scene.objects.back().casts = false;
    scene.width = 240;
    scene.height = 180;
    return scene;
}

const Trial small_shadow{.least_shadowed = 50};

TEST_F(LayerCases, CardsBuiltSideBySideAndDeformedIntoStacks) {
    demo::Mesh spread;
    for (int i = 0; i < 16; ++i) {
        spread.append(demo::sheet(), demo::place({3.0 * i, 0, 0}));
    }
    std::vector<Object> objects(16);
    for (int i = 0; i < 16; ++i) {
        objects[i] = {.mesh = stack_of(16, 3.5 + 0.01 * i), .rest = spread.points};
    }
    expect_match(small_on_floor(objects), small_shadow);
}

TEST_F(LayerCases, StacksThatEachHaveASpeckFarAway) {
    std::vector<Object> objects(16);
    for (int i = 0; i < 16; ++i) {
        objects[i].mesh = stack_of(16, 3.5 + 0.01 * i);
        objects[i].mesh.append(demo::sheet(), demo::place({-23, 26, -23}, {0.01, 1, 0.01}));
    }
    expect_match(small_on_floor(objects), small_shadow);
}

TEST_F(LayerCases, RoofOverOneMeshOf255Sheets) {
    const Object roof{demo::sheet(), demo::place({-2.2, 4, 1.5}, {0.6, 1, 0.6})};
    expect_match(small_on_floor({roof, {stack_of(255)}}), small_shadow);
}

TEST_F(LayerCases, OneMeshOfAMultipleOf256Sheets) {
    for (const int sheets : {256, 512}) {
        expect_match(small_on_floor({{stack_of(sheets)}}), small_shadow);
    }
}

TEST_F(LayerCases, EyeUnderOneMeshOf256Sheets) {
    Scene scene = small_on_floor({{stack_of(256)}});
    scene.view = camera({-0.6, -0.05, 0.35}, {0.6, -1.5, -0.5});
    expect_match(scene, small_shadow);
}

TEST_F(LayerCases, NeedlesThatCrossAtOnePoint) {
    Random random(1);
    demo::Mesh needles;
    for (std::uint32_t i = 0; i < 5'000; ++i) {
        const sv::Vector3d along = random.vector(1).normalized();
        // The third corner is beside one end, or beside the middle.
        const sv::Vector3d third = (i % 2 == 0 ? 1.0 : 0.0) * along + 1e-7 * along.unitOrthogonal();
        needles.points.insert(needles.points.end(), {-along, along, third});
        needles.indices.insert(needles.indices.end(), {3 * i, 3 * i + 1, 3 * i + 2});
    }
    expect_match(small_on_floor({{needles}}), {.least_shadowed = 0});
}

TEST_F(LayerCases, NoPinholeWhereALitWallMeetsTheLitFloor) {
    demo::Mesh yard;
    yard.append(demo::sheet(), demo::place({0, 0, 0}, {8, 1, 8}));
    yard.append(demo::cube(), demo::place({0, 1, 0}));
    const Scene scene{{{yard}},
                      {.pose = sv::look_at({-3.462486, 3.3, 3.607103}, {0, 1, 0}),
                       .projection = sv::perspective({.fov_y = 0.8, .aspect = 4.0 / 3.0})},
                      240,
                      180};
    const sv::Light light = sv::Light::directional({-1, 1.3, -0.6});
    expect_match(scene, {.lights = {light}});
    expect_match(scene, {.lights = {light}, .own_depth = true});
    Staged staged(scene, light);
    EXPECT_EQ(picture_of(scene, staged).pixels.at((179 - 150) * 240 + 107), 0);
}

TEST_F(LayerCases, MillionTrianglesUnderASunTwoDegreesUp) {
    const demo::Mesh ground = demo::surface({708, 708}, [](double u, double v) {
        const double height = 4 * std::sin(19 * u + 7 * v) * std::sin(13 * v - 5 * u) +
                              0.4 * std::sin(140 * u - 45 * v) * std::sin(95 * v);
        return sv::Vector3d(1000 * u - 500, height, 500 - 1000 * v);
    });
    const Scene scene{{{ground}},
                      {.pose = sv::look_at({0, 190, 480}, {0, 0, 90}),
                       .projection = sv::perspective({.aspect = 4.0 / 3.0})}};
    const sv::Light low = sv::Light::directional({0.8, std::tan(std::numbers::pi / 90), -0.6});
    expect_match(scene, {.lights = {low}, .least_cosine = 0.005, .own_depth = true});
}

TEST_F(LayerCases, LongLensFarFromItsSubject) {
    Scene scene = courtyard();
    scene.view = {.pose = sv::look_at(540 * sv::Vector3d(0.4, 0.5, 0.8).normalized(), {0, -0.6, 0}),
                  .projection = sv::perspective({.fov_y = 0.012, .aspect = 4.0 / 3.0})};
    expect_match(scene, {.own_depth = true});
}

} // namespace
} // namespace test
