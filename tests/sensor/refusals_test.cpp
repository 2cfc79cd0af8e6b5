// Calls that a sensor refuses.

#include "support/world.hpp"

#include <shadowvol/sensor.hpp>

namespace test {
namespace {

using enum sv::ErrorCode;

TEST(Sensor, RefusesABadConfig) {
    const auto making = [](const sv::SensorConfig& config) {
        return [config] { const sv::Sensor sensor(config); };
    };
    EXPECT_TRUE(throws(invalid_argument, {"width", "0"}, making({.width = 0})));
    EXPECT_TRUE(throws(limit_exceeded, {"height", "16385", "16384"},
                       making({.height = sv::max_sensor_size + 1})));
    EXPECT_TRUE(
        throws(invalid_argument, {"SensorConfig.max_threads", "-1"}, making({.max_threads = -1})));
    EXPECT_TRUE(throws(invalid_argument, {"depth_bias", "nan"}, making({.depth_bias = NAN})));
}

TEST(Sensor, RefusesAMaskPastItsLimit) {
    SmallWorld world;
    for (std::size_t i = 1; i < sv::max_lights; ++i) {
        world.service.add_light(sv::Light::point({1e3, 0, 0}, 1));
    }
    sv::Sensor sensor({.width = 1024, .height = 513, .executor = thread_executor(1)});
    EXPECT_TRUE(throws(limit_exceeded, {"2048 layers", "fewer lights"},
                       [&] { sensor.render(next_frame(world.service), world.view); }));
}

TEST(Sensor, RefusesEveryCallOnceItIsMovedFrom) {
    SmallWorld world;
    const sv::Frame frame = world.service.snapshot();
    sv::Sensor sensor({.width = 8, .height = 8, .executor = thread_executor(1)});
    sensor.render(frame, world.view);
    sv::Sensor heir = std::move(sensor);
    const sv::LightId light = frame.lights()[0].id;
    const std::vector<float> depth(64, 1.0F);
    // NOLINTBEGIN(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
    for (const auto& call : std::initializer_list<std::function<void()>>{
             [&] { sensor.render(frame, world.view); },
             [&] { sensor.render(frame, world.view, depth); },
             [&] { sensor.render_batch(frame, {}, {}); }, [&] { std::ignore = sensor.mask(); },
             [&] { std::ignore = sensor.lit(light); }, [&] { std::ignore = sensor.shares(light); },
             [&] { std::ignore = sensor.depth(); }, [&] { std::ignore = sensor.normals(); },
             [&] { std::ignore = sensor.occluders(); }, [&] { std::ignore = sensor.triangles(); },
             [&] { std::ignore = sensor.colour(); },
             [&] { std::ignore = sensor.barycentrics(); }}) {
        EXPECT_TRUE(throws(invalid_argument, {"Sensor", "moved from"}, call));
    }
    // NOLINTEND(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
    sensor = std::move(heir);
    EXPECT_EQ(sensor.lit(light).size(), 64U);
}

} // namespace
} // namespace test
