#include "penumbra/sampler.hpp"
#include "support/allocations.hpp"

#include <shadowvol/point_query.hpp>

namespace test::points {
namespace {

constexpr double pi = std::numbers::pi;
constexpr double sun_radius = 0.00465;
const sv::Vector3d zenith(0, 1, 0);
const sv::Vector3d none(0, 0, 0);

sv::QueryConfig config(int threads = 1, double tolerance = 0.01) {
    return {.executor = thread_executor(threads), .disc_tolerance = tolerance};
}

float share_of(SampledScene& scene, const sv::Light& light, const sv::Vector3d& point,
               const sv::Vector3d& normal = none, double tolerance = 0.01) {
    const sv::LightId id = scene.service.add_light(light);
    const float share =
        sv::PointQuery(config(1, tolerance)).share(next_frame(scene.service), id, point, normal);
    scene.service.remove(id);
    return share;
}

struct Samples {
    std::vector<sv::Vector3d> points;
    std::vector<sv::Vector3d> normals;
};

/// Points on either side of the scene's triangles, and points near the shadows of their edges.
Samples samples_in(const SampledScene& scene, const sv::Light& light, Random& random, int count) {
    Samples samples;
    const demo::Mesh& world = scene.world;
    for (int i = 0; i < count; ++i) {
        const std::size_t first = 3 * random.below(world.triangles());
        const sv::Vector3d a = world.points[world.indices[first]];
        const sv::Vector3d ab = world.points[world.indices[first + 1]] - a;
        const sv::Vector3d ac = world.points[world.indices[first + 2]] - a;
        const sv::Vector3d way = (light.position.head<3>() - a * light.position.w()).normalized();
        if (i % 2 == 0 && ab.cross(ac).norm() > 1e-6) {
            samples.points.emplace_back(a + random.real(0.05, 0.45) * ab +
                                        random.real(0.05, 0.45) * ac);
            const sv::Vector3d normal = ab.cross(ac).normalized();
            samples.normals.emplace_back((normal.dot(way) > 0) == (i % 8 != 0) ? normal : -normal);
        } else {
            const sv::Vector3d on_edge = a + random.real(-0.1, 0.5) * ab;
            samples.points.emplace_back(on_edge - random.real(1, 4) * way + random.vector(0.01));
            samples.normals.push_back(none);
        }
    }
    return samples;
}

/// Compares with the sampler, and returns how many of the points are in penumbra.
int check(SampledScene& scene, const sv::Light& light, const Samples& samples) {
    const sv::LightId id = scene.service.add_light(light);
    std::vector<float> shares(samples.points.size());
    sv::PointQuery(config()).shares(next_frame(scene.service), id, samples.points, shares,
                                    samples.normals);
    scene.service.remove(id);
    int partial = 0;
    for (std::size_t i = 0; i < shares.size(); ++i) {
        const double expected = scene.share(light, samples.points[i], samples.normals[i], 3e-7);
        EXPECT_NEAR(shares[i], expected, 0.01) << "point " << i;
        partial += expected > 0.02 && expected < 0.98 ? 1 : 0;
    }
    return partial;
}

TEST(Discs, AnEdgeCutsASegmentOfTheDisc) {
    SampledScene scene;
    scene.add(demo::sheet(), demo::place({-50, 2, 0}, {50, 1, 50}));
    for (int step = 0; step < 15; ++step) {
        const double x = 0.17 * step - 1.2;
        const sv::Vector3d point(x * 2 * std::tan(sun_radius), 0, 0.3);
        EXPECT_NEAR(share_of(scene, sun(zenith, sun_radius), point, zenith), beyond(-x), 1e-3);
    }
    EXPECT_NEAR(share_of(scene, sun(zenith, sun_radius), none), 0.5, 1e-3);
}

TEST(Discs, OverlappingOccludersCountOnce) {
    SampledScene scene;
    scene.add(demo::sheet(), demo::place({-1, 1, 0}));
    scene.add(demo::sheet(), demo::place({-1, 3, 0}));
    EXPECT_NEAR(share_of(scene, sun(zenith, 0.05), none), 0.5, 1e-4);
    scene.add(demo::cube(), demo::place({0, 6, 1}));
    EXPECT_NEAR(share_of(scene, sun(zenith, 0.05), none), 0.25, 1e-4);
    scene.add(demo::sheet(), demo::place({1, 2, 0}));
    EXPECT_EQ(share_of(scene, sun(zenith, 0.05), none), 0.0F);
}

TEST(Discs, AWireDimsTheLightByItsWidth) {
    for (const double turn : {0.0, 0.3, 0.6435, pi / 2}) {
        SampledScene scene;
        scene.add(demo::cube(), demo::place({0, 10, 0}, {0.001, 0.001, 5}, {0, turn, 0}));
        const double half_width = 0.001 / (10 * std::tan(sun_radius));
        EXPECT_NEAR(share_of(scene, sun(zenith, sun_radius), none), 2 * beyond(half_width), 1e-3);
    }
}

TEST(Discs, TheMoonLeavesARingOfTheSun) {
    SampledScene scene;
    scene.add(demo::sphere(64), demo::place({0, 4e8, 0}, sv::Vector3d::Constant(1.737e6)));
    const double ring = 1 - std::pow(1.737e6 / 4e8 / sun_radius, 2);
    EXPECT_NEAR(share_of(scene, sun(zenith, sun_radius), {2e4, 0, 0}), ring, 2e-3);
    EXPECT_NEAR(share_of(scene, ball({0, 1.5e11, 0}, 1.5e11 * sun_radius), none), ring, 2e-3);
    EXPECT_EQ(share_of(scene, sun(zenith, sun_radius), {0, 1e8, 0}), 0.0F);
}

TEST(Discs, AWideDiscIsSharedBySolidAngle) {
    SampledScene scene;
    scene.add(demo::sheet(), demo::place({0, 1, 0})); // One face of a cube: a sixth of the sky.
    for (const double radius : {1.0, 1.3, 1.57}) {
        const double expected = 1 - (1.0 / 3) / (1 - std::cos(radius));
        EXPECT_NEAR(share_of(scene, sun(zenith, radius), none), expected, 5e-3);
        EXPECT_NEAR(share_of(scene, sun(zenith, radius), none, none, 1e-4), expected, 1e-4);
    }
}

TEST(Discs, ANormalHidesWhatIsBelowTheHorizon) {
    SampledScene empty;
    for (const double height : {-1.5, -0.6, 0.0, 0.4, 1.5}) {
        EXPECT_NEAR(share_of(empty, sun({1, height * sun_radius, 0}, sun_radius), none, 7 * zenith),
                    beyond(-height), 1e-3);
    }
}

TEST(Discs, ToleranceBoundsTheErrorUnderManyEdges) {
    // Hundreds of slats that cover a third of the sky: more corners than there are rows.
    SampledScene scene;
    demo::Mesh slats;
    for (int i = -150; i <= 150; ++i) {
        slats.append(demo::sheet(), demo::place({0.0003 * i, 1, 0}, {0.00005, 1, 1}));
    }
    scene.add(slats);
    for (const double tolerance : {0.25, 0.01, 0.001}) {
        EXPECT_NEAR(share_of(scene, sun(zenith, 0.04), none, none, tolerance), 2.0 / 3, tolerance);
    }
}

TEST(Discs, OnlyWhatIsInFrontOfABallShadesIt) {
    SampledScene scene;
    scene.add(demo::sheet(3), demo::place({0, 3, 0}, {5, 1, 5}));
    scene.add(demo::cube(), demo::place({0.3, 2.5, 0.2}, sv::Vector3d::Constant(0.2)));
    Random random(5);
    for (const double height : {2.4, 2.8, 3.0, 3.2}) {
        const sv::Light light = ball({0, height, 0}, 0.45);
        Samples samples;
        for (int i = 0; i < 20; ++i) {
            samples.points.emplace_back(sv::Vector3d(0, 2, 0) + random.vector(i < 5 ? 0.7 : 2));
            samples.normals.push_back(none);
        }
        EXPECT_GE(check(scene, light, samples), 3) << height;
    }
}

TEST(Points, MatchRaysInDirtyScenes) {
    int partial = 0;
    for (int seed = 0; seed < seeds(24); ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        SampledScene scene;
        for (int i = 0; i <= seed % 3; ++i) {
            scene.add(random.dirty_mesh(), random.pose(1.5));
        }
        const double size = std::array{0.0, 0.02, 0.1, 0.7}[seed / 2 % 4];
        const sv::Light light =
            seed % 2 == 0 ? sun(random.vector(1), size) : ball(random.vector(6), 2 * size);
        partial += check(scene, light, samples_in(scene, light, random, 24));
    }
    EXPECT_GT(partial, 80);
}

demo::Mesh hills(double phase = 0) {
    return demo::surface({24, 24}, [&](double u, double v) {
        return sv::Vector3d(20 * u - 10, 0.5 * std::sin(17 * u + phase) * std::cos(13 * v + 5 * u),
                            10 - 20 * v);
    });
}

TEST(Points, MatchRaysOnGroundUnderALowSun) {
    SampledScene scene;
    scene.add(hills());
    Random random(1);
    const sv::Light light = sun({1, 0.06, 0.4}, 0.03);
    EXPECT_GT(check(scene, light, samples_in(scene, light, random, 120)), 15);
}

TEST(Points, ASurfaceDoesNotShadeItself) {
    SampledScene scene;
    const sv::Pose pose = demo::place({6.4e6, -3e6, 1e6}, {-3, 3, 3}, {0.3, 0.5, 0.1});
    scene.add(demo::sphere(12), pose);
    const sv::Vector3d way = sv::Vector3d(0.3, 0.8, -0.5).normalized();
    for (const double radius : {0.0, sun_radius}) {
        const sv::LightId light = scene.service.add_light(sun(way, radius));
        const sv::Frame frame = next_frame(scene.service);
        sv::PointQuery query(config());
        for (const sv::Vector3d& vertex : scene.world.points) {
            const sv::Vector3d normal = (vertex - pose.translation()).normalized();
            if (std::abs(normal.dot(way)) > 0.3) {
                const float expected = normal.dot(way) > 0 ? 1.0F : 0.0F;
                EXPECT_EQ(query.share(frame, light, vertex, normal), expected);
                EXPECT_EQ(query.share(frame, light, vertex), expected);
            }
        }
    }
}

TEST(Points, HoldAtAnyScaleAndPlace) {
    for (const double size : {1e-3, 1.0, 1e5}) {
        for (const double away : {0.0, 6.4e6}) {
            SampledScene scene;
            const sv::Vector3d origin = sv::Vector3d::Constant(away);
            demo::Mesh far_built;
            far_built.append(demo::cube(), demo::place(origin + size * sv::Vector3d(-1, 3, 0),
                                                       sv::Vector3d::Constant(size)));
            scene.add(far_built);
            scene.add(demo::cube(), demo::place({-1e9, 0, 0}, sv::Vector3d::Constant(1e7)));
            const sv::Vector3d point = origin + sv::Vector3d(size * sun_radius, 0, 0);
            EXPECT_NEAR(share_of(scene, sun(zenith, sun_radius), point), beyond(-0.25), 2e-3);
            EXPECT_NEAR(share_of(scene, sun(zenith, sun_radius), origin), 0.5, 2e-3);
            EXPECT_NEAR(share_of(scene, ball(origin + 9 * size * zenith, size / 9), origin), 0.5,
                        2e-3);
        }
    }
}

TEST(Points, HonourLayersRangesAndConesButNoView) {
    SampledScene scene;
    const sv::MeshId sheet = scene.service.add_mesh(demo::sheet().build());
    scene.service.add_occluder({.mesh = sheet, .pose = demo::place({0, 1, 0}), .layers = 2});
    scene.service.add_occluder({.mesh = sheet, .pose = demo::place({4, 1, 0}, {1, 0, 1})});
    scene.service.add_occluder({.mesh = scene.service.add_mesh({})});
    sv::View view = camera({100, 0, 0}, {200, 0, 0});
    view.layers = 1;
    scene.service.add_view(view);
    for (const double radius : {0.0, 0.1}) {
        sv::Light light = ball({0, 5, 0}, radius);
        EXPECT_EQ(share_of(scene, light, none), 0.0F);
        EXPECT_EQ(share_of(scene, light, {0, 2, 0}), 1.0F);
        EXPECT_EQ(share_of(scene, light, {0, 5, 0}), 1.0F);
        EXPECT_EQ(share_of(scene, light, {5, 0, 0}), 1.0F); // A flattened occluder casts nothing.
        light.layers = 1;
        EXPECT_EQ(share_of(scene, light, none), 1.0F);
        light.range = 6;
        light.half_angle = 0.5;
        EXPECT_EQ(share_of(scene, light, {2, 0, 0}), 1.0F);
        EXPECT_EQ(share_of(scene, light, {3, 0, 0}), 0.0F);
        EXPECT_EQ(share_of(scene, light, {0, -1.1, 0}), 0.0F);
    }
}

TEST(Points, FollowEachFrameAndAllocateNothingOnceSteady) {
    SampledScene scene;
    const sv::MeshId mesh = scene.service.add_mesh(hills().build());
    scene.service.add_occluder({.mesh = mesh});
    const std::array lights{sun({1, 0.1, 0.2}, 0.03), ball({0, 2, 0}, 0.3), sun({0, 0.1, 1}, 0)};
    std::vector<sv::LightId> ids;
    ids.reserve(lights.size());
    for (const sv::Light& light : lights) {
        ids.push_back(scene.service.add_light(light));
    }
    sv::PointQuery query(config());
    for (int step = 0; step < 6; ++step) {
        scene.world = hills(step % 3);
        scene.service.deform(mesh, scene.world.points);
        const sv::Frame frame = next_frame(scene.service);
        for (std::size_t l = 0; l < lights.size(); ++l) {
            Random random(step % 3);
            const Samples samples = samples_in(scene, lights[l], random, 12);
            std::vector<float> shares(samples.points.size());
            const std::size_t before = allocation_count();
            query.shares(frame, ids[l], samples.points, shares, samples.normals);
            EXPECT_TRUE(step < 3 || allocation_count() == before);
            for (std::size_t i = 0; i < shares.size() && step < 3; ++i) {
                EXPECT_NEAR(shares[i],
                            scene.share(lights[l], samples.points[i], samples.normals[i]), 0.01);
            }
        }
    }
}

TEST(Points, AreTheSameBitsOnAnyThreadsAndInstructions) {
    Random random(7);
    SampledScene scene;
    scene.add(hills());
    for (int i = 0; i < 20; ++i) {
        scene.add(random.dirty_mesh(), random.pose(6));
    }
    for (const sv::Light& light :
         {sun({1, 0.3, 0.2}, 0), sun({1, 0.3, 0.2}, 0.04), ball({1, 9, 0}, 1.5)}) {
        const sv::LightId id = scene.service.add_light(light);
        const sv::Frame frame = next_frame(scene.service);
        const Samples samples = samples_in(scene, light, random, 300);
        std::vector<float> expected(samples.points.size());
        sv::PointQuery one(config());
        for (std::size_t i = 0; i < samples.points.size(); ++i) {
            expected[i] = one.share(frame, id, samples.points[i], samples.normals[i]);
        }
        const std::vector<Eigen::Vector3d> plain(samples.points.begin(), samples.points.end());
        for (const sv::InstructionSet set : instruction_sets()) {
            std::vector<float> shares(expected.size());
            sv::PointQuery({.executor = thread_executor(3), .instruction_set = set})
                .shares(frame, id, plain, shares, samples.normals);
            EXPECT_EQ(shares, expected);
        }
    }
}

// One thread outlines a very large mesh alone, and several share it.
TEST(Points, AVeryLargeMeshHasOneOutlineHoweverItIsBuilt) {
    SampledScene scene;
    demo::Mesh ground = demo::surface({320, 320}, [](double u, double v) {
        return sv::Vector3d(10 * u, 0.3 * std::sin(23 * u) * std::cos(17 * v), 10 * v);
    });
    const sv::MeshId mesh = scene.service.add_mesh(ground.build());
    scene.service.add_occluder({.mesh = mesh});
    const sv::LightId light = scene.service.add_light(sun({1, 0.2, 0.3}, 0.04));
    for (const bool deformed : {false, true}) {
        std::vector<sv::Vector3d> points;
        for (std::size_t i = 0; i < ground.points.size(); ++i) {
            ground.points[i].y() *= deformed ? -1.5 : 1.0;
            if (i % 101 == 0) {
                points.emplace_back(ground.points[i] + sv::Vector3d(0, 0.02, 0));
            }
        }
        if (deformed) {
            scene.service.deform(mesh, ground.points);
        }
        const sv::Frame frame = next_frame(scene.service);
        std::vector<float> alone(points.size());
        std::vector<float> shared(points.size());
        sv::PointQuery(config()).shares(frame, light, points, alone);
        sv::PointQuery(config(3)).shares(frame, light, points, shared);
        EXPECT_EQ(shared, alone);
        EXPECT_GT(std::ranges::count_if(alone, [](float s) { return s > 0 && s < 1; }), 30);
    }
}

// Many points under a hard sun are shaded by a pass over the triangles, and one point by a ray.
TEST(Points, AreTheSameInACrowdAsAlone) {
    for (int seed = 0; seed < 12; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        SampledScene scene;
        const sv::Vector3d away = sv::Vector3d::Constant(seed % 4 == 1 ? 6.4e6 : 0);
        scene.add(hills(seed), demo::place(away));
        scene.add(random.soup(20), demo::place(away));
        for (int i = 0; i < 6; ++i) {
            scene.add(random.dirty_mesh(), demo::place(away) * random.pose(6));
        }
        const sv::Light light = sun(
            seed % 3 == 0 ? sv::Vector3d(seed % 2, 1, 0) : sv::Vector3d(1, 0.02 * seed, 0.3), 0);
        Samples samples = samples_in(scene, light, random, 600);
        for (std::size_t i = 0; i < scene.world.points.size(); i += 3) {
            samples.points.push_back(scene.world.points[i]);
            samples.normals.push_back(i % 2 == 0 ? zenith : none);
        }
        if (seed >= 9) { // One stray crowds the rest into a cell, or is beyond floats.
            samples.points[1] = sv::Vector3d::Constant(std::array{1e3, 1e9, 1e300}[seed - 9]);
        }
        const sv::LightId id = scene.service.add_light(light);
        const sv::Frame frame = next_frame(scene.service);
        sv::PointQuery one(config());
        std::vector<float> expected(samples.points.size());
        for (std::size_t i = 0; i < expected.size(); ++i) {
            expected[i] = one.share(frame, id, samples.points[i], samples.normals[i]);
        }
        EXPECT_GT(std::count(expected.begin(), expected.end(), 0.0F), 100);
        EXPECT_GT(std::count(expected.begin(), expected.end(), 1.0F), 30);
        for (const sv::InstructionSet set : instruction_sets()) {
            std::vector<float> shares(expected.size());
            sv::PointQuery({.executor = thread_executor(3), .instruction_set = set})
                .shares(frame, id, samples.points, shares, samples.normals);
            EXPECT_EQ(shares, expected);
        }
    }
}

TEST(Points, BadInputIsNamedAndLosesNothing) {
    SampledScene scene;
    scene.add(demo::cube());
    const sv::LightId light = scene.service.add_light(sun(zenith, 0.1));
    const sv::Frame frame = next_frame(scene.service);
    sv::PointQuery query(config());
    const double nan = std::nan("");
    const std::vector<sv::Vector3d> good{{0, -3, 0}, {1e300, 0, -1e300}};
    const std::vector<sv::Vector3d> bad{{0, 0, 0}, {0, nan, 0}};
    std::vector<float> shares{7, 7};
    const auto rejects = [](std::initializer_list<const char*> words, const auto& action) {
        EXPECT_TRUE(throws(sv::ErrorCode::invalid_argument, words, action));
    };
    rejects({"points[1]", "nan", "in y"}, [&] { query.shares(frame, light, bad, shares); });
    rejects({"normals[1]", "nan"}, [&] { query.shares(frame, light, good, shares, bad); });
    rejects({"points is null"}, [&] { query.shares(frame, light, {nullptr, 2}, shares); });
    rejects({"shares holds 2", "1 points"},
            [&] { query.shares(frame, light, std::span(good).first(1), shares); });
    rejects({"normals holds 1", "2 points"},
            [&] { query.shares(frame, light, good, shares, std::span(good).first(1)); });
    rejects({"point", "nan"}, [&] { (void)query.share(frame, light, bad[1]); });
    rejects({"normal", "nan"}, [&] { (void)query.share(frame, light, none, bad[1]); });
    rejects({"disc_tolerance is 0:"}, [] { sv::PointQuery(config(1, 0)); });
    rejects({"disc_tolerance is nan"}, [&] { sv::PointQuery(config(1, nan)); });
    rejects({"max_threads", "-1"}, [] { sv::PointQuery({.max_threads = -1}); });
    rejects({"radius is -1"}, [&] { scene.service.add_light(ball(none, -1)); });
    rejects({"angular_radius"}, [&] { scene.service.add_light(sun(zenith, pi / 2)); });
    EXPECT_THROW(query.shares(frame, {}, good, shares), sv::Error);
    EXPECT_THROW(query.shares(sv::Frame(), light, good, shares), sv::Error);
    EXPECT_EQ(shares, (std::vector<float>{7, 7}));

    // Running out of memory at any step leaves the query fit for use.
    for (std::size_t nth = 1;; ++nth) {
        sv::PointQuery fresh(config());
        fail_allocation(nth);
        try {
            fresh.shares(frame, light, good, shares);
        } catch (const sv::Error& error) {
            EXPECT_EQ(error.code(), sv::ErrorCode::out_of_memory);
        }
        const bool failed = fail_allocation(0);
        fresh.shares(frame, light, good, shares);
        EXPECT_EQ(shares, (std::vector<float>{0, 1}));
        if (!failed) {
            break;
        }
    }
    query.shares(frame, light, {}, {});

    const sv::PointQuery other = std::move(query);
    // NOLINTNEXTLINE(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
    rejects({"moved from"}, [&] { (void)query.share(frame, light, none); });
}

} // namespace
} // namespace test::points
