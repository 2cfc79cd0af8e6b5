// The pairs and draws that a frame leaves out.

#include "support/world.hpp"

namespace test {
namespace {

using demo::place;

TEST(Culling, ByRangeConeAndLayers) {
    SmallWorld world;
    const auto pairs = [&](const sv::Light& light) {
        world.service.set_light(world.light, light);
        return next_frame(world.service).stats().pairs;
    };
    EXPECT_EQ(pairs(sv::Light::point({0, 5, 0}, 4.1)), 1U);
    EXPECT_EQ(pairs(sv::Light::point({0, 5, 0}, 3.9)), 0U);
    EXPECT_EQ(pairs(sv::Light::spot({0, 9, 0}, {0, -1, 0}, 0.01)), 1U);
    EXPECT_EQ(pairs(sv::Light::spot({0, 9, 0}, {1, -1, 0}, 0.7)), 1U);
    EXPECT_EQ(pairs(sv::Light::spot({0, 9, 0}, {1, -1, 0}, 0.5)), 0U);
    EXPECT_EQ(pairs(sv::Light::spot({0, 9, 0}, {0, 1, 0}, 2.0)), 0U);
    world.service.set_occluder(world.occluder, {.mesh = world.mesh, .layers = 0b011});
    EXPECT_EQ(pairs({.layers = 0b110}), 1U);
    EXPECT_EQ(pairs({.layers = 0b100}), 0U);
}

TEST(Culling, DoesNotTestEveryOccluderAgainstEveryLight) {
    SmallWorld world;
    world.service.remove(world.occluder);
    world.service.remove(world.light);
    for (int x = 0; x < 16; ++x) {
        for (int z = 0; z < 16; ++z) {
            world.service.add_occluder(
                {.mesh = world.mesh, .pose = place({10.0 * x, 0, 10.0 * z})});
            world.service.add_light(sv::Light::point({10.0 * x, 3, 10.0 * z}, 4));
        }
    }
    const sv::FrameStats stats = next_frame(world.service).stats();
    EXPECT_EQ(stats.pairs, 256U);
    EXPECT_EQ(stats.light_tests, 256U);
}

TEST(Culling, ChoosesTheMethodAndTheCapsForEachView) {
    SmallWorld world;
    const auto draw = [&](const sv::View& view) {
        world.service.set_view(world.view, view);
        const sv::Frame frame = next_frame(world.service);
        const std::span<const sv::VolumeDraw> draws =
            frame.draw_list(world.view, world.light).draws;
        return draws.empty() ? "nothing"
                             : std::string(draws[0].z_fail ? "z-fail" : "z-pass") +
                                   (draws[0].cap ? " cap" : "") + (draws[0].boot ? " boot" : "");
    };
    EXPECT_EQ(draw(camera({0, 2, 9}, {0, 9, 20})), "nothing");
    EXPECT_EQ(next_frame(world.service).stats().culled_pairs, 1U);
    EXPECT_TRUE(next_frame(world.service).volumes().empty());
    EXPECT_EQ(draw(camera({0, 2, 9})), "z-pass");
    EXPECT_EQ(next_frame(world.service).stats().capped_volumes, 0U);
    EXPECT_EQ(draw(camera({0, -6, 0.1})), "z-fail cap");
    EXPECT_EQ(draw(camera({0, -6, 0.1}, {0, -9, 0})), "z-fail boot");
    EXPECT_EQ(draw(camera({0, -6, 0.1}, {9, -6, 0})), "z-fail");
    world.service.set_occluder(world.occluder, {.mesh = world.mesh, .in_depth_buffer = false});
    EXPECT_EQ(draw(camera({0, 2, 9})), "z-pass cap");
}

TEST(Culling, BoundsWhatALightCanReach) {
    SmallWorld world;
    const sv::View view = camera({0, 0, 20});
    const sv::Vector3d centre(3, 2, 0);
    world.service.set_view(world.view, view);
    world.service.set_light(world.light, sv::Light::point(centre, 2.5));
    const sv::DrawList list = next_frame(world.service).draw_list(world.view, world.light);

    Eigen::AlignedBox3f sphere;
    for (const sv::Vector3d& point : demo::sphere(60).points) {
        sphere.extend(
            (view.projection * (view.pose.inverse() * (centre + 2.5 * point)).homogeneous())
                .hnormalized()
                .cast<float>());
    }
    EXPECT_TRUE(Eigen::AlignedBox3f(list.reach_min, list.reach_max).contains(sphere));
    EXPECT_LT((list.reach_max - list.reach_min - sphere.sizes()).maxCoeff(), 2e-3F);

    world.service.set_light(world.light, sv::Light::point({40, 0, 0}, 2.5));
    EXPECT_FALSE(next_frame(world.service).draw_list(world.view, world.light).visible);
}

TEST(Views, ShareSilhouettesAndKeepToTheirLayers) {
    SmallWorld world;
    const sv::OccluderId hidden =
        world.service.add_occluder({.mesh = world.mesh, .pose = place({2, 0, 0}), .layers = 2});
    sv::View sensor = camera({0.1, 2, 9});
    sensor.layers = 1;
    const sv::ViewId second = world.service.add_view(sensor);
    const sv::Frame frame = next_frame(world.service);
    EXPECT_EQ(frame.stats().computed_silhouettes, 2U);
    EXPECT_EQ(frame.draw_list(world.view, world.light).draws.size(), 2U);
    ASSERT_EQ(frame.draw_list(second, world.light).draws.size(), 1U);
    EXPECT_NE(frame.volumes()[frame.draw_list(second, world.light).draws[0].volume].occluder,
              hidden);
}

} // namespace
} // namespace test
