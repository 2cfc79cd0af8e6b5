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

/// Cubes and lamps strewn over a square, in no order, and a camera that sees a little of it.
struct Town {
    static constexpr double reach = 120.0;

    Town(unsigned seed, const sv::ServiceConfig& config, std::size_t count)
        : service(config), random(seed), occluders(count), lamps(24) {
        for (sv::OccluderId& id : occluders) {
            id = service.add_occluder(occluder());
        }
        for (sv::LightId& id : lamps) {
            id = service.add_light(lamp());
        }
        look();
    }

    sv::Vector3d spot(double height) {
        sv::Vector3d point = random.vector(reach);
        point.y() = height;
        return point;
    }

    sv::Occluder occluder() {
        const sv::Pose turn = random.pose(0);
        return {meshes.at(random.chance(0.05) ? 1 : 0), place(spot(1)) * turn};
    }

    sv::Light lamp() {
        const sv::Vector3d position = spot(6);
        return sv::Light::point(position, random.real(10, 30));
    }

    void look() {
        sv::View lens = camera(eye, eye + sv::Vector3d(std::cos(heading), -0.4, std::sin(heading)));
        lens.projection = sv::perspective({.z_near = 0.5, .z_far = 25});
        service.set_view(view, lens);
    }

    /// Removes something, and adds another.
    template <class Id, class Add>
    void replace(std::vector<Id>& ids, const Add& add) {
        Id& id = ids[random.below(ids.size())];
        service.remove(id);
        id = add();
    }

    void edit() {
        const sv::LightId some_lamp = lamps[random.below(lamps.size())];
        const sv::OccluderId some_occluder = occluders[random.below(occluders.size())];
        switch (random.below(12)) {
        case 0: return service.set_light(some_lamp, lamp());
        case 1:
        case 2: {
            sv::Light nudged = service.light(some_lamp);
            nudged.position.head<3>() += random.vector(2);
            return service.set_light(some_lamp, nudged);
        }
        case 3: return service.set_pose(some_occluder, place(eye + random.vector(4)));
        case 4: return replace(occluders, [&] { return service.add_occluder(occluder()); });
        case 5: return replace(lamps, [&] { return service.add_light(lamp()); });
        case 6: {
            demo::Mesh grown;
            grown.append(demo::cube(), place({0, 0, 0}, {random.real(1, 9), 1, 1}));
            return service.deform(meshes[1], grown.points);
        }
        case 7:
            if (second) {
                return service.remove(std::exchange(second, {}));
            }
            second = service.add_view(camera(spot(20), {0, -900, 0}));
            return;
        case 8: eye = spot(3); return look();
        default:
            eye += random.vector(1);
            heading += random.real(-1, 1);
            return look();
        }
    }

    sv::Service service;
    Random random;
    std::array<sv::MeshId, 2> meshes{service.add_mesh(demo::cube().build()),
                                     service.add_mesh(demo::cube().build())};
    std::vector<sv::OccluderId> occluders;
    std::vector<sv::LightId> lamps;
    sv::ViewId view = service.add_view({});
    sv::ViewId second;
    sv::Vector3d eye{0, 3, 0};
    double heading = 0.0;
};

TEST(Culling, OfOnlyWhatChangedGivesWhatCullingEverythingDoes) {
    for (unsigned seed = 0; seed < 3; ++seed) {
        Town town(seed, on_threads(3), 1200);
        Town all(seed, on_threads(1, {.streams = {.cache = false}}), 1200);
        if (seed > 0) {
            town.service.add_light(sv::Light::directional({1, 0.3 * seed, 0}));
            all.service.add_light(sv::Light::directional({1, 0.3 * seed, 0}));
        }
        sv::Frame held;
        for (int step = 0; step < 70; ++step) {
            town.edit();
            all.edit();
            sv::Frame frame = next_frame(town.service);
            const sv::Frame expected = next_frame(all.service);
            ASSERT_TRUE(drawn_by(frame) == drawn_by(expected)) << seed << " " << step;
            ASSERT_EQ(frame.stats().pairs, expected.stats().pairs) << seed << " " << step;
            ASSERT_TRUE(step % 10 != 9 || is_consistent(frame)) << seed << " " << step;
            if (step % 7 == 0) {
                held = std::move(frame); // Its buffer falls several frames behind.
            }
        }
    }
}

TEST(Culling, AMovedCameraOrLampConcernsFewOccluders) {
    Town town(1, on_threads(2), 4000);
    const auto tests = [&] { return next_frame(town.service).stats().light_tests; };
    const std::size_t all = tests();
    EXPECT_EQ(tests(), 0U);
    std::size_t by_camera = 0;
    std::size_t by_lamp = 0;
    for (const sv::LightId id : town.lamps) {
        sv::Light lamp = town.service.light(id);
        town.eye = lamp.position.head<3>();
        town.look();
        tests();
        town.eye.x() += 0.001;
        town.look();
        by_camera += tests();
        lamp.position.x() += 0.001;
        town.service.set_light(id, lamp);
        by_lamp += tests();
    }
    EXPECT_GT(std::min(by_camera, by_lamp), 0U);
    EXPECT_LT(by_camera / town.lamps.size(), all / 20);
    EXPECT_LT(by_lamp / town.lamps.size(), all / 10); // A lamp reaches about a 24th of the pairs.
}

} // namespace
} // namespace test
