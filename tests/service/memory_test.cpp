#include "support/allocations.hpp"
#include "support/world.hpp"

namespace test {
namespace {

using demo::place;

/// Everything moves in every frame, and never to where it was before.
void expect_no_steady_allocation(sv::ServiceConfig config) {
    config.jobs.split_triangles = 3000;
    sv::Service service(config);
    const demo::Mesh cloth = demo::sheet(12);
    std::vector<sv::Vector3d> points = cloth.points;
    const std::array meshes{service.add_mesh(cloth.build()),
                            service.add_mesh(demo::torus(24, 12).build()),
                            service.add_mesh(demo::sphere(30).build())};
    std::vector<sv::OccluderId> ids(90);
    std::vector<sv::Pose> poses(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
        ids[i] = service.add_occluder({meshes.at(i % 3)});
    }
    const sv::LightId lamp = service.add_light({});
    service.add_light(sv::Light::directional({1, 2, 0}));
    const sv::ViewId view = service.add_view({});
    const sv::FrameQueue queue = service.frames();

    Random random(1);
    sv::Frame held;
    std::size_t warm = 0;
    for (int step = 0; step < 260; ++step) {
        warm = step <= 60 ? allocation_count() : warm;
        std::generate(poses.begin(), poses.end(), [&] { return random.pose(8); });
        for (sv::Vector3d& point : points) {
            point.y() = 0.3 * std::sin(3 * point.x() + step);
        }
        service.set_poses(ids, poses);
        service.deform(meshes[0], points);
        service.set_light(lamp, sv::Light::point(random.vector(3), 10));
        service.set_view(view, camera(random.vector(1) + sv::Vector3d(0, 0, 9)));
        service.submit(step);
        held = queue.acquire();
    }
    EXPECT_EQ(allocation_count(), warm);
    EXPECT_GT(held.stats().computed_silhouettes, 30U);
}

TEST(Memory, ASteadyFrameAllocatesNothing) {
    expect_no_steady_allocation(on_threads(3));
    expect_no_steady_allocation(on_threads(1, {.delivery = sv::Delivery::every_frame}));
}

TEST(Tbb, ASteadyFrameAllocatesNothing) {
    expect_no_steady_allocation({});
}

constexpr std::size_t megabyte = 1'000'000;

/// A service whose heap is measured from its start.
struct Metered {
    explicit Metered(const sv::StreamConfig& streams = {})
        : service(on_threads(2, {.streams = streams})) {
        take_peak_bytes();
    }

    [[nodiscard]] std::size_t held() const { return live_bytes() - before; }
    [[nodiscard]] std::size_t peak() const { return take_peak_bytes() - before; }

    std::vector<sv::OccluderId> add_cubes(std::size_t count) {
        std::vector<sv::OccluderId> ids(count);
        std::ranges::generate(ids, [&] { return service.add_occluder({cube}); });
        return ids;
    }

    void add_lamps(int count) {
        for (int i = 0; i < count; ++i) {
            service.add_light(sv::Light::point({0.01 * i, 5, 0}));
        }
    }

    void run(int frames) {
        for (int i = 0; i < frames; ++i) {
            next_frame(service);
        }
    }

    ::testing::AssertionResult is_refused() {
        return throws(sv::ErrorCode::limit_exceeded, {"budget_bytes"}, [&] { run(1); });
    }

    std::size_t before = live_bytes();
    sv::Service service;
    sv::MeshId cube = service.add_mesh(demo::cube().build());
};

TEST(Memory, AFrameOverTheBudgetIsRefusedBeforeItTakesTheMemory) {
    for (const std::size_t budget : {megabyte, 60 * megabyte}) {
        Metered world({.budget_bytes = budget});
        world.add_cubes(2000);
        world.add_lamps(1000);
        EXPECT_TRUE(world.is_refused());
        EXPECT_LT(world.peak(), 15 * megabyte);
        EXPECT_LT(world.held(), 3 * megabyte);
    }
}

TEST(Memory, AFrameRefusedForItsStreamsGivesThemBackAtOnce) {
    Metered world({.layout = sv::StreamLayout::homogeneous, .budget_bytes = 20 * megabyte});
    world.add_cubes(1);
    world.add_lamps(60);
    const std::uint64_t hash = hash_of(next_frame(world.service));
    const sv::MeshId sheet = world.service.add_mesh(demo::sheet(150).build());
    const sv::OccluderId heavy = world.service.add_occluder({sheet});
    const std::size_t before = world.held();
    EXPECT_TRUE(world.is_refused());
    EXPECT_GT(world.peak(), before + 10 * megabyte);
    EXPECT_LT(world.held(), before + megabyte + 1'200'000); // And two workers' scratch space.
    world.service.set_occluder(heavy, {.mesh = sheet, .layers = 0});
    EXPECT_EQ(hash_of(next_frame(world.service)), hash);
}

TEST(Memory, DrawListsCountAgainstTheBudget) {
    Metered world({.budget_bytes = 2 * megabyte});
    world.add_cubes(100);
    world.add_lamps(10);
    world.service.add_view(camera({0, 2, 9}));
    world.run(1);
    for (std::size_t i = 1; i < sv::max_views; ++i) {
        world.service.add_view(camera({0, 2, 9}));
    }
    EXPECT_TRUE(world.is_refused());
}

TEST(Memory, StreamsOfEverLargerSizesDoNotPileUp) {
    constexpr std::size_t budget = 8 * megabyte;
    Metered world({.layout = sv::StreamLayout::homogeneous, .budget_bytes = budget});
    world.add_lamps(1);
    std::vector<sv::OccluderId> ids;
    std::size_t written = 0;
    for (int side = 3; side < 70; side += 1 + side / 10) {
        const sv::MeshId mesh = world.service.add_mesh(demo::sheet(side).build());
        for (const sv::OccluderId id : ids) {
            world.service.remove(id);
        }
        ids.assign(1, world.service.add_occluder({mesh}));
        world.service.remove(std::exchange(world.cube, mesh));
        const std::size_t each = next_frame(world.service).stats().stream_bytes + 500;
        const std::vector more = world.add_cubes(budget / 2 / each);
        ids.insert(ids.end(), more.begin(), more.end());
        written += next_frame(world.service).stats().written_bytes;
    }
    EXPECT_GT(written, 10 * budget);
    EXPECT_LT(world.peak(), 3 * budget + 16 * megabyte);
}

TEST(Memory, ComesBackOnceTheSceneShrinks) {
    // Whether the survivors have the lowest slots or the highest.
    for (const bool first_survive : {true, false}) {
        Metered world;
        world.add_lamps(2);
        world.add_cubes(first_survive ? 10 : 1);
        world.run(3);
        const std::size_t small = world.held();
        const std::vector crowd = world.add_cubes(20'000);
        world.add_cubes(first_survive ? 0 : 9);
        world.run(3);
        const std::size_t large = world.held();
        for (const sv::OccluderId id : crowd) {
            world.service.remove(id);
        }
        sv::Frame before = next_frame(world.service);
        const std::uint64_t hash = hash_of(before);
        const std::uint64_t key = before.volumes()[0].sides_key;
        world.run(120);
        EXPECT_EQ(hash_of(before), hash) << "a held frame lost its streams";
        before = {};
        world.run(3);
        EXPECT_LT(world.held(), small + (large - small) / 10);

        const sv::Frame after = next_frame(world.service);
        EXPECT_EQ(hash_of(after), hash);
        EXPECT_EQ(after.volumes()[0].sides_key, key) << "the cache was lost";
        world.add_cubes(600);
        EXPECT_EQ(next_frame(world.service).volumes().size(), 2U * 610);
        EXPECT_TRUE(throws(sv::ErrorCode::invalid_handle, {"stale"},
                           [&] { world.service.remove(crowd[0]); }));
    }
}

TEST(Memory, ComesBackOnceHeldFramesAreReleased) {
    Metered world;
    world.add_lamps(1);
    world.add_cubes(1000);
    std::vector<sv::Vector3d> points = demo::cube().points;
    const auto step = [&] {
        points[0].x() += 1e-3;
        world.service.deform(world.cube, points);
        return next_frame(world.service);
    };
    step();
    step();
    const std::size_t usual = world.held();
    std::vector<sv::Frame> held(40);
    std::ranges::generate(held, step);
    const std::size_t most = world.held();
    EXPECT_GT(most, usual + 15 * megabyte);
    held.clear();
    step();
    world.run(110);
    EXPECT_LT(world.held(), usual + (most - usual) / 10);
    EXPECT_TRUE(is_consistent(step()));
}

/// Fails each of the action's allocations in turn, until it gets through.
template <class Action>
std::size_t retry(const Action& action) {
    for (std::size_t failures = 0;; ++failures) {
        fail_allocation(failures + 1);
        try {
            action();
            fail_allocation(0);
            return failures;
        } catch (const sv::Error& error) {
            EXPECT_TRUE(fail_allocation(0));
            EXPECT_EQ(error.code(), sv::ErrorCode::out_of_memory) << error.what();
        }
    }
}

TEST(Memory, AFailedAllocationIsAnErrorAndLosesNothing) {
    const demo::Mesh mesh = Random(1).thinned(demo::torus(20, 10), 0.1);
    std::vector<sv::Vector3d> bent = mesh.points;
    bent[0].y() += 0.1;
    const sv::ServiceConfig config = on_threads(2, {.jobs = {.split_triangles = 100}});
    const auto build = [&](const auto& attempt) {
        SmallWorld world(config);
        sv::Service& service = world.service;
        const sv::Frame held = next_frame(service);
        const std::uint64_t hash = hash_of(held);
        sv::EdgeSet edge_set;
        sv::MeshId id;
        attempt([&] { edge_set = mesh.build(); });
        attempt([&] { sv::Volume(edge_set, {1, 2, 3, 1}); });
        for (int i = 0; i < 5; ++i) {
            attempt([&] { id = service.add_mesh(edge_set); });
            attempt([&] { service.deform(id, bent); });
            attempt([&] { service.add_occluder({id, place({0.5 * i, 0, 0})}); });
            attempt([&] { service.add_light(sv::Light::point({1.0 * i, 4, 0}, 9)); });
            attempt([&] { service.add_view(camera({1.0 * i, -2, 3})); });
            attempt([&] { service.wait(service.submit()); });
        }
        EXPECT_EQ(hash_of(held), hash);
        return hash_of(service.frames().acquire());
    };
    std::size_t failures = 0;
    EXPECT_EQ(build([&](const auto& action) { failures += retry(action); }),
              build([](const auto& action) { action(); }));
    EXPECT_GT(failures, 50U);
}

} // namespace
} // namespace test
