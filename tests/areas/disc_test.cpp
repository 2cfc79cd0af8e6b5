#include "lit_scene.hpp"

#include <algorithm>

namespace test::areas {
namespace {

using std::numbers::pi;
using sv::Vector3d;

/// The share of a unit disc that is beyond a chord at `x`.
double segment(double x) {
    x = std::clamp(x, -1.0, 1.0);
    return (std::acos(x) - x * std::sqrt(1 - x * x)) / pi;
}

/// Each triangle of a row of specks, 1e-4 wide, against what its centre should see.
void expect_shares(LitScene& scene, double reach, const std::function<void()>& shine,
                   const std::function<double(double x)>& share) {
    demo::Mesh specks;
    for (int i = -4; i <= 4; ++i) {
        const double x = reach * i / 4.1;
        specks.append({{{x - 5e-5, 0, 0}, {x + 5e-5, 0, 0}, {x, 0, 1e-4}}, {0, 1, 2}});
    }
    const sv::OccluderId id = scene.add(specks);
    shine();
    int i = -4;
    for (const sv::LitArea& lit : scene.measure(id).triangles) {
        EXPECT_NEAR(lit.lit_area / lit.area, share(reach * i++ / 4.1), 1e-3) << i;
    }
}

TEST(AreaDiscs, AnEdgeHidesASegmentOfTheDisc) {
    for (const bool ball : {false, true}) {
        LitScene scene;
        scene.add(demo::sheet(), level({-5, 100, 0}, 5, 5));
        sv::Light lamp = sv::Light::point({0, 200, 0});
        lamp.radius = 2;
        expect_shares(
            scene, ball ? 2 : 1,
            [&] {
                ball ? scene.shine(lamp) : scene.sun({0, 1, 0}, 0.01);
            },
            [&](double x) { return segment(ball ? -x / 2 : -x); });
    }
}

TEST(AreaDiscs, WiresThatOverlapHideOneStrip) {
    LitScene scene;
    scene.add(demo::sheet(), level({0.02, 100, 0}, 0.02, 5));
    scene.add(demo::sheet(), level({0.045, 100.001, 0}, 0.015, 5));
    expect_shares(
        scene, 1,
        [&] {
            scene.sun({0, 1, 0}, 0.01);
        },
        [](double x) { return 1 - segment(-x) + segment(0.06 - x); });
}

TEST(AreaDiscs, AnAnnularEclipse) {
    LitScene scene;
    const demo::Mesh moon = demo::surface({12, 1, true}, [](double u, double v) {
        return Vector3d(v * std::cos(2 * pi * u), 0, v * std::sin(2 * pi * u));
    });
    scene.add(moon, level({0, 100, 0}, 0.7, 0.7));
    expect_shares(
        scene, 0.25,
        [&] {
            scene.sun({0, 1, 0}, 0.01);
        },
        [](double) { return 1 - 3 * 0.49 / pi; });
}

TEST(AreaDiscs, WideDiscsAndTheHorizon) {
    LitScene scene;
    const sv::OccluderId sheet = scene.add(demo::sheet());
    const sv::OccluderId box = scene.add(demo::cube(), demo::place({0, 0, 900}));
    scene.sun({0, 1, 0}, 1.0);
    EXPECT_NEAR(scene.total(sheet).lit_area, 4, fine);
    EXPECT_NEAR(scene.total(sheet).projected_area, 2 * (1 + std::cos(1.0)), 4e-3);
    // Half of the disc lights each of a box's four sides, and both sides of a sheet.
    scene.sun({1, 0, 0}, 0.00465);
    EXPECT_NEAR(scene.total(box).lit_area, 4 + 8, 16e-3);
    EXPECT_NEAR(scene.total(sheet).lit_area, 4, 4e-3);
    scene.sun({1, 0.002, 0}, 0.00465);
    EXPECT_NEAR(scene.measure(box).triangles[6].lit_area, 2 * segment(-0.002 / 0.00465), 2e-3);
}

TEST(AreaDiscs, ADirtySceneGetsTheMeanOfItsHardSuns) {
    Random random(4);
    LitScene scene;
    demo::Mesh mesh = demo::torus(6, 4);
    mesh.append(demo::cube(), demo::place({0.6, 0.2, 0}, {0.5, 0.6, 0.3}, {1, 2, 3}));
    mesh.append(demo::sheet(2), level({0, -0.2, 0}, 2, 2));
    const sv::OccluderId id = scene.add(mesh, random.pose(1));
    expect_mean_of_hard_suns(scene, id, {0.3, 1, 0.5}, 0.06);
}

// From the floor, a half plane hides the part of the ball's cone that is beyond a great circle.
TEST(AreaDiscs, ALargeFloorUnderANearBall) {
    LitScene scene(query_config(1, 0.03));
    scene.add(demo::sheet(), level({-20, 1, 0}, 20.4, 20));
    const sv::OccluderId floor = scene.add(demo::sheet(), level({0.5, 0, 0}, 0.4, 1));
    sv::Light lamp = sv::Light::point({0, 2, 0});
    lamp.radius = 0.2;
    scene.shine(lamp);
    double mean = 0;
    constexpr int steps = 200;
    for (int i = 0; i < steps; ++i) {
        for (int j = 0; j < steps; ++j) {
            const Vector3d p(0.1 + 0.8 * (i + 0.5) / steps, 0, -1 + 2 * (j + 0.5) / steps);
            const Vector3d to_lamp = Vector3d(0, 2, 0) - p;
            const double off = Vector3d(1, p.x() - 0.4, 0).normalized().dot(to_lamp.normalized());
            mean += segment(-std::asin(off) / std::asin(0.2 / to_lamp.norm())) / (steps * steps);
        }
    }
    EXPECT_GT(mean, 0.1);
    EXPECT_NEAR(scene.total(floor).lit_area / 1.6, mean, 1e-3);
}

// A speck is the hardest case: it is all lit or all dark from each point of the disc.
TEST(AreaDiscs, ASpeckUnderSlantedWires) {
    Random random(2);
    for (int round = 0; round < 2; ++round) {
        LitScene scene;
        demo::Mesh wires;
        double share = 1;
        for (int i = 0; i < 4; ++i) {
            const double left = 0.5 * i - 1 + random.real(0, 0.2);
            const double width = random.real(0.01, 0.3);
            wires.append(demo::sheet(), level({left + width / 2, 1000, 0}, width / 2, 9));
            share -= segment(left) - segment(left + width);
        }
        scene.add(wires, demo::place({0, 0, 0}, {1, 1, 1}, {0, random.real(0, pi), 0}));
        const sv::OccluderId speck =
            scene.add({{{0, 0, 0}, {1e-5, 0, 0}, {0, 0, 1e-5}}, {0, 1, 2}});
        scene.sun({0, 1, 0}, 0.001);
        const sv::LitArea lit = scene.total(speck);
        EXPECT_NEAR(lit.lit_area / lit.area, share, 1e-3);
    }
}

// Noise would show in the second differences. Here the true ones are below 1e-6.
TEST(AreaDiscs, AreasChangeSmoothlyAsTheSunMoves) {
    LitScene scene;
    const sv::OccluderId box = scene.add(demo::cube());
    scene.add(demo::sheet(), demo::place({0, 40, 0.3}, {0.4, 1, 0.2}, {0, 0.5, 0}));
    std::array<std::vector<double>, 3> shares;
    for (int step = 0; step < 30; ++step) {
        // The sun sets on two of the sides, and the sheet's penumbra crosses the top.
        scene.sun({0.002 + 4e-6 * step, 1, 0.015 + 1e-5 * step}, 0.00465);
        std::rotate(shares.begin(), shares.begin() + 1, shares.end());
        shares[2].clear();
        for (const sv::LitArea& lit : scene.measure(box).triangles) {
            shares[2].push_back(lit.lit_area / lit.area);
        }
        for (std::size_t t = 0; t < shares[0].size(); ++t) {
            ASSERT_NEAR(shares[0][t] + shares[2][t], 2 * shares[1][t], 1e-5) << step << ", " << t;
        }
    }
    EXPECT_GE(std::ranges::count_if(shares[2], [](double s) { return s > 0.01 && s < 0.99; }), 5);
}

} // namespace
} // namespace test::areas
