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

TEST(Memory, AFrameOverTheBudgetIsRefusedBeforeItTakesTheMemory) {
    // 2,000,000 pairs would take 250 MB before any stream.
    sv::Service service(on_threads(2, {.streams = {.budget_bytes = 1'000'000}}));
    const sv::MeshId mesh = service.add_mesh(demo::cube().build());
    for (int i = 0; i < 2000; ++i) {
        service.add_occluder({mesh});
        if (i % 2 == 0) {
            service.add_light({});
        }
    }
    const std::size_t before = live_bytes();
    EXPECT_TRUE(
        throws(sv::ErrorCode::limit_exceeded, {"budget_bytes"}, [&] { next_frame(service); }));
    EXPECT_LT(live_bytes(), before + 5'000'000);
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
            attempt([&] { service.deform(id, mesh.points); });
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
