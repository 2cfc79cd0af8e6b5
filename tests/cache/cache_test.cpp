// The volumes that a frame does not search for again.

#include "support/world.hpp"

namespace test {
namespace {

using demo::place;

std::size_t computed(SmallWorld& world) {
    return next_frame(world.service).stats().computed_silhouettes;
}

TEST(Cache, RecomputesOnlyPairsThatChanged) {
    SmallWorld world;
    const sv::OccluderId other =
        world.service.add_occluder({.mesh = world.mesh, .pose = place({2, 0, 0})});
    world.service.add_light(sv::Light::directional({0, 1, 0.2}));
    const std::uint64_t key = next_frame(world.service).volumes()[0].sides_key;
    const sv::FrameStats still = next_frame(world.service).stats();
    EXPECT_EQ(still.cached_silhouettes, 4U);
    EXPECT_EQ(still.written_bytes, 0U);

    world.service.set_pose(other, place({2, 0, 0}));
    EXPECT_EQ(computed(world), 0U);
    world.service.set_pose(other, place({2, 0, 0}, {1, 1, 1}, {0.3, 0, 0}));
    EXPECT_EQ(computed(world), 2U);
    world.service.set_pose(other, place({-2, 0, 0}, {1, 1, 1}, {0.3, 0, 0}));
    EXPECT_EQ(computed(world), 1U) << "a directional light does not see a translation";
    EXPECT_EQ(next_frame(world.service).volumes()[0].sides_key, key);
    world.service.set_light(world.light, sv::Light::point({1, 5, 0}));
    EXPECT_EQ(computed(world), 2U);
    world.service.deform(world.mesh, demo::cube().points);
    EXPECT_EQ(computed(world), 4U);
    EXPECT_EQ(computed(world), 0U);
}

TEST(Cache, GivesWayWhenUnseenVolumesFillTheBudget) {
    constexpr std::size_t budget = 20'000;
    sv::Service service(on_threads(2, {.streams = {.budget_bytes = budget}}));
    const sv::MeshId mesh = service.add_mesh(demo::sheet(200).build());
    service.add_light(sv::Light::directional({0, 1, 0}));
    const sv::ViewId view = service.add_view({});
    for (int i = 0; i < 20; ++i) {
        service.add_occluder({.mesh = mesh, .pose = place({1000.0 * i, 0, 0})});
    }
    std::size_t most_volumes = 0;
    for (int i = 0; i < 40; ++i) {
        const double x = 1000.0 * (i % 20);
        service.set_view(view, camera({x, -1, 9}, {x, -1, 0}));
        const sv::Frame frame = next_frame(service);
        const sv::DrawList& list = frame.draw_list(view, frame.lights()[0].id);
        ASSERT_EQ(list.draws.size(), 1U);
        EXPECT_EQ(frame.volumes()[list.draws[0].volume].edges.size(), 800U);
        EXPECT_LE(frame.stats().stream_bytes, budget + 3200);
        most_volumes = std::max(most_volumes, frame.volumes().size());
    }
    EXPECT_GT(most_volumes, 3U) << "nothing unseen was kept";
}

TEST(Cache, MovingTheCameraRecomputesNoSilhouette) {
    for (const sv::StreamLayout layout :
         {sv::StreamLayout::compact, sv::StreamLayout::homogeneous}) {
        SmallWorld world(on_threads(2, {.streams = {.layout = layout}}));
        const std::uint64_t key = next_frame(world.service).volumes()[0].sides_key;
        // Into the shadow, into the cube, facing away, and back.
        for (const sv::View& view : {camera({0, -3, 0.1}), camera({0, 0, 0.6}),
                                     camera({0, 2, 9}, {0, 9, 20}), camera({0, 2, 9})}) {
            world.service.set_view(world.view, view);
            const sv::Frame frame = next_frame(world.service);
            EXPECT_EQ(frame.stats().computed_silhouettes, 0U);
            EXPECT_EQ(frame.volumes()[0].sides_key, key);
            EXPECT_TRUE(is_consistent(frame));
        }
    }
}

TEST(Cache, GivesTheDrawsThatRecomputingDoes) {
    for (unsigned seed = 0; seed < 4; ++seed) {
        RandomWorld cached(seed, on_threads(2));
        RandomWorld fresh(seed, on_threads(2, {.streams = {.cache = false}}));
        const auto drawn = [](RandomWorld& world) {
            world.edit();
            const sv::Frame frame = next_frame(world.service);
            std::vector<std::uint32_t> words;
            for (const sv::FrameView& view : frame.views()) {
                for (const sv::FrameLight& light : frame.lights()) {
                    for (const sv::VolumeDraw& draw : frame.draw_list(view.id, light.id).draws) {
                        const sv::FrameVolume& volume = frame.volumes()[draw.volume];
                        const auto facing =
                            volume.facing.first(draw.cap || draw.boot ? volume.facing.size() : 0);
                        words.insert(words.end(), {volume.occluder.slot, volume.light.slot,
                                                   draw.z_fail ? 1U : 0U});
                        words.insert(words.end(), volume.edges.begin(), volume.edges.end());
                        words.insert(words.end(), facing.begin(), facing.end());
                    }
                }
            }
            return words;
        };
        for (int step = 0; step < 60; ++step) {
            ASSERT_TRUE(drawn(cached) == drawn(fresh)) << seed << " " << step;
        }
    }
}

} // namespace
} // namespace test
