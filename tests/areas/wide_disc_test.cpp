// Discs that are wide beside a face, whose shares are sampled.

#include "lit_scene.hpp"

namespace test::areas {
namespace {

using std::numbers::pi;
using sv::Vector3d;

// Under a whole sky, a floor sees all but the view factor of a square above it, which is 0.19982
// for two that are their own width apart.
TEST(WideDiscs, AHemisphereGivesTheViewFactorOfParallelSquares) {
    for (const int quads : {1, 3}) {
        LitScene scene;
        const sv::OccluderId floor = scene.add(demo::sheet(quads), askew);
        scene.add(demo::sheet(), askew * demo::place({0, 2, 0}));
        scene.sun(askew.linear().col(1), 89.99 * pi / 180);
        EXPECT_NEAR(scene.total(floor).projected_area / 4, 0.5 * (1 - 0.19982), 1e-3) << quads;
    }
}

TEST(WideDiscs, ACentroidLeansAwayFromAWall) {
    LitScene scene;
    const sv::OccluderId floor = scene.add(demo::sheet());
    scene.add(demo::sheet(), demo::place({1, 0.5, 0}, {0.5, 1, 1000}, {0, 0, pi / 2}));
    scene.sun({0, 1, 0}, 89.99 * pi / 180);
    double share = 0;
    double moment = 0;
    constexpr int steps = 1000;
    for (int i = 0; i < steps; ++i) {
        const double x = -1 + 2 * (i + 0.5) / steps;
        const double seen = 1 - std::atan2(1, 1 - x) / pi; // The wall hides a lune.
        share += seen / steps;
        moment += x * seen / steps;
    }
    const sv::LitArea lit = scene.total(floor);
    EXPECT_NEAR(lit.lit_area / 4, share, 1e-3);
    EXPECT_LT((lit.lit_centroid - Vector3d(moment / share, 0, 0)).norm(), 3e-3);
}

// Each is so narrow that few spokes or points would meet it by chance.
TEST(WideDiscs, ASlitAndAWireAreNotMissed) {
    LitScene scene;
    const sv::OccluderId floor = scene.add(demo::sheet(), level({0, 0, 0}, 0.05, 0.05));
    scene.add(demo::sheet(), level({0.2, 0.5, 0}, 0.02, 9));
    for (const double side : {-1.0, 1.0}) {
        scene.add(demo::sheet(), level({0, 1, 0.2 + side * 9.012}, 9, 9));
    }
    expect_mean_of_hard_suns(scene, floor, {0, 1, 0}, 0.6, 20'000);
    const sv::LitArea lit = scene.total(floor);
    EXPECT_GT(lit.lit_area / lit.area, 0.01);
}

// A box stands on the floor, a post runs through it, and a shelf all but touches it.
TEST(WideDiscs, SharesStepWhereSurfacesMeetAFace) {
    LitScene scene;
    const sv::OccluderId floor = scene.add(demo::sheet());
    scene.add(demo::cube(), demo::place({0.4, 0.2, 0.3}, {0.2, 0.2, 0.3}, {0, 0.4, 0}));
    scene.add(demo::cup(7), demo::place({-0.5, 0.3, -0.4}, {0.1, 0.6, 0.1}, {0.3, 0, 0.2}));
    scene.add(demo::sheet(), level({-0.4, 0.002, 0.6}, 0.3, 0.2));
    scene.add(demo::torus(12, 5), demo::place({0, 1.5, 0}));
    expect_mean_of_hard_suns(scene, floor, {0.4, 1, 0.2}, 1.2, 5000);
}

// The disc is setting on the face, and a roof hides only a segment at its side.
TEST(WideDiscs, AShadowFromTheRimOfASettingDisc) {
    for (const double edge : {0.8, 0.88, 0.94}) {
        LitScene scene;
        const sv::OccluderId speck = scene.add(demo::sheet(), level({0, 0, 0}, 0.01, 0.01));
        scene.add(demo::sheet(),
                  demo::place({100, 0, 100 * sun_radius * edge + 5}, {5, 1, 5}, {0, 0, pi / 2}));
        expect_mean_of_hard_suns(scene, speck, {1, 0.001, 0}, sun_radius, 20'000);
    }
}

} // namespace
} // namespace test::areas
