#include "penumbra/sampler.hpp"
#include "penumbra/steady.hpp"

#include <shadowvol/point_query.hpp>
#include <shadowvol/sensor.hpp>

namespace test::sensor_shares {
namespace {

// Neither is a whole number of tiles.
constexpr int width = 100;
constexpr int height = 75;
constexpr std::size_t pixels = std::size_t{width} * height;

sv::SensorConfig config() {
    return {.width = width, .height = height, .executor = thread_executor(1)};
}

/// Looks straight down on a square of this half-width, with no perspective.
sv::View plan_view(double reach, const sv::Vector3d& eye = {0, 1, 0}) {
    sv::View view;
    view.pose.linear() << 1, 0, 0, 0, 0, 1, 0, -1, 0;
    view.pose.translation() = eye;
    view.projection = Eigen::Vector4d(1 / reach, 1 / reach, -0.05, 1).asDiagonal();
    view.projection(2, 3) = -1;
    return view;
}

sv::Vector3d point_at(const sv::View& view, std::size_t pixel, double depth) {
    return test::point_at(view, pixel, depth, width, height);
}

std::vector<float> copy_of(std::span<const float> image) {
    return {image.begin(), image.end()};
}

void add_yard(SampledScene& scene, Random& random) {
    scene.add(demo::sheet(), demo::place({0, -2, 0}, {9, 1, 9}));
    scene.add(demo::torus(16, 8), random.pose(1));
    for (int i = 0; i < 3; ++i) {
        scene.add(random.dirty_mesh(), random.pose(2));
    }
}

TEST(SensorShares, MatchPointsAndRaysInDirtyScenes) {
    int partial = 0;
    for (int seed = 0; seed < seeds(12); ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        SampledScene scene;
        add_yard(scene, random);
        const double size = std::array{0.00465, 0.04, 0.3}[seed / 2 % 3];
        const sv::Vector3d way = random.vector(1) + sv::Vector3d(0, 1.1, 0);
        const sv::Light light = seed % 2 == 0 ? sun(way, size) : ball(5 * way, 4 * size);
        const sv::LightId id = scene.service.add_light(light);
        const sv::View view = seed % 4 == 2 ? plan_view(5, {0, 9, 0}) : camera({2, 4, 7});
        const sv::ViewId view_id = scene.service.add_view(view);
        const sv::Frame frame = next_frame(scene.service);
        sv::Sensor sensor(config());
        sensor.render(frame, view_id);
        const std::span shares = sensor.shares(id);
        ASSERT_EQ(shares.size(), pixels);
        sv::PointQuery query({.max_threads = 1, .disc_tolerance = 0.002});
        int wrong = 0;
        for (std::size_t i = 0; i < pixels; ++i) {
            if (std::isinf(sensor.depth()[i])) {
                ASSERT_EQ(shares[i], 0.0F);
                continue;
            }
            const sv::Vector3d point = point_at(view, i, sensor.depth()[i] * (1 - 5e-7));
            const sv::Vector3d normal = sensor.normals()[i].cast<double>();
            const double expected = query.share(frame, id, point, normal);
            // A pixel on a crease has no one normal, and may be taken for either face.
            wrong += std::abs(shares[i] - expected) > 0.01 ? 1 : 0;
            if (expected > 0.02 && expected < 0.98 && ++partial % 150 == 0) {
                EXPECT_NEAR(shares[i], scene.share(light, point, normal), 0.01) << i;
            }
        }
        EXPECT_LE(wrong, 2);
    }
    EXPECT_GT(partial, 5000);
}

TEST(SensorShares, AFittingInsideALampShadesWhereItIsInFrontOfTheDisc) {
    int partial = 0;
    for (int seed = 0; seed < seeds(8); ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        SampledScene scene;
        scene.add(demo::sheet(), demo::place({0, 0, 0}, {4, 1, 4}));
        const sv::Vector3d scale(seed % 4 < 2 ? 0.06 : -0.06, 0.06, 0.06);
        scene.add(
            seed % 2 == 0 ? demo::torus(24, 12) : random.dirty_mesh(),
            demo::place(sv::Vector3d(0, 2, 0) + random.vector(0.04), scale, random.vector(2)));
        const sv::Light light = ball({0, 2, 0}, 0.1);
        const sv::LightId id = scene.service.add_light(light);
        const sv::View view = plan_view(3);
        const sv::ViewId view_id = scene.service.add_view(view);
        sv::Sensor sensor(config());
        sensor.render(scene.service.snapshot(), view_id);
        for (std::size_t i = 0; i < pixels; i += 397) {
            const double expected = scene.share(light, point_at(view, i, 1), {0, 1, 0});
            EXPECT_NEAR(sensor.shares(id)[i], expected, 0.01) << i;
            partial += expected > 0.02 && expected < 0.98 ? 1 : 0;
        }
    }
    EXPECT_GT(partial, 50);
}

TEST(SensorShares, ALampThatIsCentredInACeilingLightsTheFloor) {
    for (const double above : {-1e-4, 0.0, 1e-4}) {
        SampledScene scene;
        scene.add(demo::sheet(), demo::place({0.3, 2, 0.1}, {4, 1, 4}));
        const sv::LightId id = scene.service.add_light(ball({0, 2 + above, 0}, 0.1));
        const sv::ViewId view = scene.service.add_view(plan_view(0.01));
        sv::Sensor sensor(config());
        sensor.render(scene.service.snapshot(), view, std::vector(pixels, 1.0F));
        EXPECT_EQ(std::ranges::min(sensor.shares(id)), 1.0F) << above;
    }
}

TEST(SensorShares, APenumbraIsSmoothEvenIfTheHardShadowMissesTheView) {
    SampledScene scene;
    scene.add(demo::sheet(), demo::place({-1.11, 40, 0}));
    const sv::LightId light = scene.service.add_light(sun({0, 1, 0}, 0.00465));
    sv::View view = plan_view(0.1);
    view.receivers = {sv::Vector3d(-0.1, -0.01, -0.1), sv::Vector3d(0.1, 0.01, 0.1)};
    const sv::ViewId view_id = scene.service.add_view(view);
    const sv::Frame frame = next_frame(scene.service);
    ASSERT_TRUE(frame.draw_list(view_id, light).draws.empty());
    sv::Sensor sensor(config());
    sensor.render(frame, view_id, std::vector(pixels, 1.0F));
    for (std::size_t i = 0; i < pixels; ++i) {
        const double edge = (point_at(view, i, 1).x() + 0.11) / (40 * std::tan(0.00465));
        ASSERT_NEAR(sensor.shares(light)[i], beyond(-edge), 1e-3) << i;
        ASSERT_EQ(sensor.mask()[i], 1U);
    }
}

TEST(SensorShares, AWireAndARingComeOutRight) {
    SampledScene scene;
    const sv::LightId light = scene.service.add_light(sun({0, 1, 0}, 0.00465));
    const sv::View view = plan_view(0.05);
    const sv::ViewId view_id = scene.service.add_view(view);
    const std::vector ground(pixels, 1.0F);
    const double blur = 10 * std::tan(0.00465);
    sv::Sensor sensor(config());

    const sv::OccluderId wire = scene.add(demo::cube(), demo::place({0, 10, 0}, {1e-3, 1e-3, 5}));
    sensor.render(next_frame(scene.service), view_id, ground);
    for (std::size_t i = 0; i < pixels; ++i) {
        const double x = point_at(view, i, 1).x();
        ASSERT_NEAR(sensor.shares(light)[i],
                    1 - beyond((x - 1e-3) / blur) + beyond((x + 1e-3) / blur), 2e-3);
    }

    scene.service.remove(wire);
    scene.add(demo::sphere(32), demo::place({0, 10, 0}, sv::Vector3d::Constant(0.6 * blur)));
    sensor.render(next_frame(scene.service), view_id, ground);
    for (std::size_t i = 0; i < pixels; ++i) {
        if (point_at(view, i, 1).norm() < 0.39 * blur) {
            ASSERT_NEAR(sensor.shares(light)[i], 1 - 0.6 * 0.6, 5e-3);
            ASSERT_EQ(sensor.mask()[i], 0U);
        }
    }
}

// Pixels are pulled off their surface, and near its edge could then see below it.
TEST(SensorShares, TheSunSetsOnAllOfASurfaceAtOnce) {
    SampledScene scene;
    scene.add(demo::cube(), demo::place({-400, -400, 0}, sv::Vector3d::Constant(400)));
    const sv::ViewId view = scene.service.add_view(plan_view(0.2, {-0.2, 1, 0}));
    const sv::LightId light = scene.service.add_light({});
    sv::Sensor sensor(config());
    for (const double height : {-0.8, -0.1, 0.5}) {
        scene.service.set_light(light, sun({1, height * 0.00465, 0}, 0.00465));
        const sv::Frame frame = next_frame(scene.service);
        for (const bool drawn : {true, false}) {
            drawn ? sensor.render(frame, view)
                  : sensor.render(frame, view, std::vector(pixels, 1.0F));
            for (std::size_t i = 0; i < pixels; ++i) {
                ASSERT_NEAR(sensor.shares(light)[i], beyond(-height), 0.01)
                    << height << ", " << drawn << ", " << i;
            }
        }
    }
}

TEST(SensorShares, HonourLayersAndRangesAndLeaveTheMaskHard) {
    SampledScene scene;
    Random random(3);
    add_yard(scene, random);
    scene.service.add_occluder({.mesh = scene.service.add_mesh(demo::sheet().build()),
                                .pose = demo::place({0, 4, 0}),
                                .layers = 2});
    sv::View view = camera({2, 4, 7});
    view.layers = 1;
    const sv::ViewId view_id = scene.service.add_view(view);
    sv::Light lamp = sv::Light::spot({0, 5, 0}, {0, -1, 0}, 0.6, 7.8);
    const sv::LightId hard = scene.service.add_light(lamp);
    for (int i = 0; i < 32; ++i) { // The other lamps are then in the mask's second layer.
        scene.service.add_light(sv::Light::point({0, 99, 0}, 1));
    }
    lamp.radius = 0.3;
    const sv::LightId soft = scene.service.add_light(lamp);
    lamp.layers = 1;
    const sv::LightId past_the_sheet = scene.service.add_light(lamp);
    sv::Sensor sensor(config());
    sensor.render(next_frame(scene.service), view_id);
    EXPECT_EQ(copy_of(sensor.shares(soft)), copy_of(sensor.shares(past_the_sheet)));
    int partial = 0;
    for (std::size_t i = 0; i < pixels; ++i) {
        const std::uint32_t bit = sensor.mask()[i] & 1U;
        ASSERT_EQ(sensor.shares(hard)[i], static_cast<float>(bit));
        ASSERT_EQ(sensor.mask()[pixels + i] >> soft.slot % 32 & 1U, bit);
        const float share = sensor.shares(soft)[i];
        const sv::Vector3d from = point_at(view, i, sensor.depth()[i]) - sv::Vector3d(0, 5, 0);
        ASSERT_TRUE(share == 0 ||
                    (from.norm() < 7.801 && -from.normalized().y() > std::cos(0.601)));
        partial += share > 0 && share < 1 ? 1 : 0;
    }
    EXPECT_GT(partial, 50);
}

TEST(SensorShares, AreTheSameBitsAnywhereAndAllocateNothingOnceSteady) {
    SampledScene scene;
    Random random(8);
    add_yard(scene, random);
    scene.service.add_light(sun({1, 0.6, 0.2}, 0.02));
    scene.service.add_light(ball({-2, 5, 1}, 0.3));
    const sv::ViewId view = scene.service.add_view(camera({2, 4, 7}));
    expect_steady_shares(next_frame(scene.service), view);
}

TEST(SensorShares, BadInputIsNamedAndLosesNothing) {
    for (const double tolerance : {0.0, 0.3, std::nan("")}) {
        EXPECT_TRUE(throws(sv::ErrorCode::invalid_argument, {"SensorConfig.disc_tolerance", "0.25"},
                           [&] { sv::Sensor({.disc_tolerance = tolerance}); }));
    }
    SampledScene scene;
    Random random(1);
    add_yard(scene, random);
    const sv::LightId light = scene.service.add_light(sun({1, 2, 0}, 0.1));
    const sv::ViewId view = scene.service.add_view(camera({2, 4, 7}));
    sv::Sensor sensor(config());
    const auto lacks = [&](sv::LightId id) {
        return throws(sv::ErrorCode::invalid_handle, {"no such light"},
                      [&] { (void)sensor.shares(id); });
    };
    EXPECT_TRUE(lacks(light));
    sensor.render(next_frame(scene.service), view);
    const std::vector kept = copy_of(sensor.shares(light));
    EXPECT_TRUE(lacks({}));
    EXPECT_TRUE(lacks(scene.service.add_light(sun({0, 1, 0}, 0.1))));
    EXPECT_THROW(sensor.render(next_frame(scene.service), view, std::vector(pixels, -1.0F)),
                 sv::Error);
    EXPECT_EQ(copy_of(sensor.shares(light)), kept);

    for (int i = 0; i < 1024; ++i) {
        scene.service.add_light(sun({0, 1, 0}, 0.1));
    }
    sv::Sensor large({.width = 1024, .height = 1024, .max_threads = 1});
    EXPECT_TRUE(throws(sv::ErrorCode::limit_exceeded, {"1026 lights with discs", "fewer"},
                       [&] { large.render(next_frame(scene.service), view); }));
}

} // namespace
} // namespace test::sensor_shares
