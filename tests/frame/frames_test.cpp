// What a frame holds, and how it is delivered.

#include "support/world.hpp"

#include <cfenv>
#include <future>
#include <set>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace test {
namespace {

using namespace std::chrono_literals;
using demo::place;

TEST(Frame, IsASnapshot) {
    SmallWorld world;
    world.service.set_occluder(world.occluder,
                               {.mesh = world.mesh, .pose = place({1, 0, 0}), .user_data = 7});
    EXPECT_EQ(world.service.submit(std::string("step")), 1U);
    world.service.remove(world.occluder);
    world.service.remove(world.mesh);
    world.service.set_light(world.light, sv::Light::directional({0, 2, 0}));

    const sv::Frame first = world.service.frames().acquire();
    const sv::Frame second = next_frame(world.service);
    EXPECT_EQ(first.number(), 1U);
    EXPECT_EQ(std::any_cast<std::string>(first.payload()), "step");
    EXPECT_EQ(first.occluder(world.occluder).pose.translation(), sv::Vector3d(1, 0, 0));
    EXPECT_EQ(first.occluder(world.occluder).user_data, 7U);
    EXPECT_EQ(first.mesh(world.mesh).points.size(), 8U);
    EXPECT_EQ(first.light(world.light).position, sv::Vector4d(0, 5, 0, 1));
    ASSERT_EQ(first.volumes().size(), 1U);
    EXPECT_EQ(first.volumes()[0].local_light, sv::Vector4f(-1, 5, 0, 1));
    EXPECT_EQ(second.light(world.light).position, sv::Vector4d(0, 1, 0, 0));
    EXPECT_TRUE(second.volumes().empty() && second.meshes().empty() &&
                !second.payload().has_value());
}

TEST(Frame, IsASnapshotWhenThreadsShareTheCopying) {
    sv::Service service(on_threads(3));
    const sv::MeshId mesh = service.add_mesh({});
    std::vector<sv::OccluderId> ids(9000);
    std::ranges::generate(ids, [&] { return service.add_occluder({mesh}); });
    for (std::size_t step = 1; step < 4; ++step) {
        service.remove(ids[step]);
        ids[step] = service.add_occluder({mesh});
        for (std::size_t i = 0; i < ids.size(); ++i) {
            service.set_occluder(ids[i], {.mesh = mesh, .user_data = step * i});
        }
        const sv::Frame frame = next_frame(service);
        for (std::size_t i = 0; i < ids.size(); ++i) {
            ASSERT_EQ(frame.occluder(ids[i]).user_data, step * i);
        }
    }
}

TEST(Frame, OutlivesItsService) {
    auto world = std::make_unique<SmallWorld>();
    const sv::FrameQueue queue = world->service.frames();
    world->service.submit();
    world.reset();
    const sv::Frame frame = queue.acquire();
    EXPECT_TRUE(is_consistent(frame));
    EXPECT_EQ(frame.volumes()[0].edges.size(), 4U);
    EXPECT_TRUE(queue.closed());
    EXPECT_FALSE(queue.acquire());
}

TEST(Frame, ReportsCountsBytesAndTimes) {
    SmallWorld world;
    world.service.remove(world.view);
    const sv::FrameStats stats = next_frame(world.service).stats();
    EXPECT_EQ(stats.pairs, 1U);
    EXPECT_EQ(stats.computed_silhouettes, 1U);
    EXPECT_EQ(stats.capped_volumes, 1U);
    EXPECT_EQ(stats.sides, 4U);
    EXPECT_EQ(stats.stream_bytes, 4 * 4 + 4U);
    EXPECT_EQ(stats.written_bytes, stats.stream_bytes);
    const sv::StageTimes& times = stats.times;
    EXPECT_GT(std::min({times.snapshot, times.cull, times.silhouettes, times.publish}), 0ns);
    EXPECT_GE(times.total,
              times.snapshot + times.cull + times.deform + times.silhouettes + times.publish);
}

TEST(Frame, HomogeneousStreamsEqualALoneVolume) {
    const sv::EdgeSet edge_set = demo::torus(30, 12).build();
    sv::Service service(on_threads(2, {.streams = {.layout = sv::StreamLayout::homogeneous}}));
    service.add_occluder({.mesh = service.add_mesh(edge_set)});
    service.add_light(sv::Light::point({1, 4, 2}));
    service.add_light(sv::Light::directional({1, 4, 2}));
    const sv::Frame frame = next_frame(service);
    ASSERT_EQ(frame.volumes().size(), 2U);
    for (const sv::FrameVolume& volume : frame.volumes()) {
        const sv::Volume lone(edge_set, frame.light(volume.light).position);
        EXPECT_TRUE(std::ranges::equal(volume.sides, lone.sides()));
        EXPECT_TRUE(std::ranges::equal(volume.cap, lone.cap()));
        EXPECT_TRUE(std::ranges::equal(volume.boot, lone.boot()));
    }
}

std::vector<std::uint64_t> hashes_of(unsigned seed, const sv::ServiceConfig& config) {
    RandomWorld world(seed, config);
    std::vector<std::uint64_t> hashes;
    for (int step = 0; step < 12; ++step) {
        hashes.push_back(hash_of(next_frame(world.service)));
        world.edit();
        world.edit();
    }
    return hashes;
}

TEST(Frame, HashesTheSameOnAnyThreadsJobsAndInstructionSet) {
    for (unsigned seed = 0; seed < 6; ++seed) {
        const sv::StreamConfig streams{.layout = static_cast<sv::StreamLayout>(seed % 2)};
        const auto expected = hashes_of(seed, on_threads(1, {.streams = streams}));
        EXPECT_GT(std::set(expected.begin(), expected.end()).size(), 4U);
        for (const int threads : {2, 8}) {
            const sv::JobConfig tiny_jobs{.batch_triangles = 1, .split_triangles = 1};
            EXPECT_EQ(hashes_of(seed, on_threads(threads, {.streams = streams})), expected);
            EXPECT_EQ(hashes_of(seed, on_threads(threads, {.jobs = tiny_jobs, .streams = streams})),
                      expected);
        }
        for (const sv::InstructionSet set : instruction_sets()) {
            EXPECT_EQ(hashes_of(seed, on_threads(2, {.streams = streams, .instruction_set = set})),
                      expected);
        }
    }
}

TEST(Frame, OfAHugeMeshIsTheSameSplitOrWhole) {
    const demo::Mesh mesh = Random(1).thinned(demo::torus(320, 120, 0.35, 0.1), 0.001);
    const sv::EdgeSet edge_set = mesh.build();
    const auto hash = [&](sv::StreamLayout layout, std::size_t split, bool deformed) {
        sv::Service service(
            on_threads(3, {.jobs = {.split_triangles = split}, .streams = {.layout = layout}}));
        const sv::MeshId id = service.add_mesh(edge_set);
        if (deformed) {
            std::vector<sv::Vector3d> points = mesh.points;
            points[0].y() += 0.1;
            service.deform(id, points);
        }
        service.add_occluder({.mesh = id});
        service.add_light(sv::Light::point({1, 3, 0}));
        service.add_light(sv::Light::directional({1, 1, 0}));
        return hash_of(next_frame(service));
    };
    for (const sv::StreamLayout layout :
         {sv::StreamLayout::compact, sv::StreamLayout::homogeneous}) {
        for (const bool deformed : {false, true}) {
            EXPECT_EQ(hash(layout, 1000, deformed), hash(layout, 1'000'000, deformed));
        }
    }
}

TEST(Frame, VolumesStayClosedAndTrueThroughRandomEdits) {
    for (unsigned seed = 0; seed < 8; ++seed) {
        RandomWorld world(
            seed, on_threads(2, {.streams = {.layout = static_cast<sv::StreamLayout>(seed % 2)}}),
            8);
        for (int step = 0; step < 25; ++step) {
            world.edit();
            ASSERT_TRUE(is_consistent(next_frame(world.service))) << seed;
        }
    }
}

TEST(Frame, IgnoresTheHostsFloatingPointMode) {
    // Small enough that its planes' offsets are denormal.
    demo::Mesh speck;
    speck.append(demo::torus(20, 10), place({0, 0, 0}, sv::Vector3d::Constant(1e-39)));
    const auto hash = [&] {
        sv::Service service(on_threads(1));
        service.add_occluder({.mesh = service.add_mesh(speck.build())});
        service.add_light(sv::Light::point({1e-39, 4e-39, 0}));
        service.add_light(sv::Light::directional({0.1, 0.7, 0.3}));
        const sv::Frame frame = next_frame(service);
        EXPECT_FALSE(frame.volumes()[0].edges.empty());
        return hash_of(frame);
    };
    const std::uint64_t expected = hash();
    std::fenv_t saved{};
    std::fegetenv(&saved);
    std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | 0x8040U); // Flush to zero, and take denormals as zero.
#endif
    const std::uint64_t found = hash();
    const int rounding_after = std::fegetround();
    std::fesetenv(&saved);
    EXPECT_EQ(found, expected);
    EXPECT_EQ(rounding_after, FE_UPWARD);
}

TEST(Delivery, LatestReplacesUndrawnFramesAndCountsThem) {
    SmallWorld world;
    const sv::Frame held = next_frame(world.service);
    const std::uint64_t before = hash_of(held);
    for (int i = 1; i <= 10; ++i) {
        world.service.set_pose(world.occluder, place({0.1 * i, 0, 0}, {1, 1, 1}, {0.3 * i, 0, 0}));
        world.service.wait(world.service.submit());
    }
    const sv::Frame newest = world.service.frames().try_acquire();
    EXPECT_EQ(newest.number(), 11U);
    EXPECT_EQ(newest.stats().dropped_frames, 9U);
    EXPECT_FALSE(world.service.frames().try_acquire());
    EXPECT_EQ(hash_of(held), before);
}

TEST(Delivery, EveryFrameMakesTheProducerWaitForOneOfTwoBuffers) {
    SmallWorld world(on_threads(2, {.delivery = sv::Delivery::every_frame}));
    const sv::FrameQueue queue = world.service.frames();
    world.service.submit();
    world.service.submit();
    std::future<std::uint64_t> third =
        std::async(std::launch::async, [&] { return world.service.submit(); });
    sv::Frame frame = queue.acquire();
    EXPECT_EQ(frame.number(), 1U);
    EXPECT_EQ(third.wait_for(50ms), std::future_status::timeout);
    frame = {};
    EXPECT_EQ(third.get(), 3U);
    EXPECT_EQ(queue.acquire().number(), 2U);
    EXPECT_EQ(queue.acquire().number(), 3U);
}

TEST(Delivery, ADepartedConsumerFreesAWaitingProducer) {
    SmallWorld world(on_threads(2, {.delivery = sv::Delivery::every_frame}));
    const sv::FrameQueue queue = world.service.frames();
    world.service.submit();
    world.service.submit();
    std::future<std::uint64_t> third =
        std::async(std::launch::async, [&] { return world.service.submit(); });
    queue.detach();
    EXPECT_TRUE(throws(sv::ErrorCode::no_consumer, {"frame 3", "left"}, [&] { third.get(); }));
    EXPECT_EQ(queue.acquire().number(), 1U);
    EXPECT_EQ(world.service.submit(), 3U);
}

TEST(Delivery, LookingForAFrameDoesNotBringADepartedConsumerBack) {
    SmallWorld world(on_threads(2, {.delivery = sv::Delivery::every_frame}));
    const sv::FrameQueue queue = world.service.frames();
    queue.detach();
    EXPECT_FALSE(queue.try_acquire());
    queue.interrupt();
    EXPECT_FALSE(queue.acquire());
    world.service.submit();
    world.service.submit();
    EXPECT_TRUE(throws(sv::ErrorCode::no_consumer, {"frame 3"}, [&] { world.service.submit(); }));
}

TEST(Delivery, InterruptEndsOneWait) {
    SmallWorld world;
    const sv::FrameQueue queue = world.service.frames();
    std::future<bool> got =
        std::async(std::launch::async, [&] { return static_cast<bool>(queue.acquire()); });
    queue.interrupt();
    EXPECT_FALSE(got.get());
    world.service.submit();
    EXPECT_TRUE(queue.acquire());
}

} // namespace
} // namespace test
