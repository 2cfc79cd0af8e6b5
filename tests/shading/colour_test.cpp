// What colour and batches promise of bits, memory and sizes.

#include "support/allocations.hpp"
#include "support/helpers.hpp"

#include <set>

namespace test {
namespace {

using demo::place;
using enum sv::ErrorCode;

constexpr std::size_t pixels = std::size_t{101} * 70;

class Colour : public ::testing::Test {
protected:
    /// Three smooth balls on a floor: one textured, one with a cube, and one translucent.
    Colour() {
        Random random(1);
        for (std::uint8_t& byte : texels) {
            byte = static_cast<std::uint8_t>(random.below(256));
        }
        const sv::TextureId image = service.add_texture({27, 14, 4, std::span(texels).first(1512)});
        view.environment.sky = service.add_texture({10, 10, 3, texels, true, true});
        const demo::Mesh ball = demo::sphere(12);
        std::vector<float> texcoords;
        for (const sv::Vector3d& point : ball.points) {
            texcoords.insert(texcoords.end(), point.data(), point.data() + 2);
        }
        const sv::MeshId mesh = service.add_mesh(sv::EdgeSet::build({.positions = ball.points,
                                                                     .indices = ball.indices,
                                                                     .normals = ball.points,
                                                                     .texcoords = texcoords}));
        for (const sv::Material& material : {sv::Material{.specular = 1.0, .texture = image},
                                             sv::Material{.texture = view.environment.sky},
                                             sv::Material{.colour = {1.0, 0.2, 0.2, 0.5}}}) {
            poses.push_back(place({2.0 * static_cast<double>(poses.size()) - 2.0, 1, 0}));
            balls.push_back(service.add_occluder({.mesh = mesh,
                                                  .pose = poses.back(),
                                                  .material = service.add_material(material),
                                                  .front_only = true}));
        }
        service.add_occluder({.mesh = service.add_mesh(demo::sheet().build()),
                              .pose = place({0, 0, 0}, {9, 1, 9}),
                              .material = service.add_material({.texture = image})});
        service.add_light(sv::Light::point({1, 6, 3}, 20));
        view_id = service.add_view(view);
    }

    static sv::SensorConfig sized(int threads) {
        return {.width = 101, .height = 70, .executor = thread_executor(threads), .colour = true};
    }

    std::array<std::uint8_t, 1800> texels{};
    sv::Service service{{.jobs = {.executor = thread_executor(1)}}};
    sv::View view = camera({1, 3, 7});
    sv::ViewId view_id;
    std::vector<sv::OccluderId> balls;
    std::vector<sv::Pose> poses;
};

TEST_F(Colour, IsTheSameOnAnyThreadsInstructionSetAndKindOfFrame) {
    std::vector<std::uint8_t> first(3 * pixels);
    sv::Sensor(sized(2)).render_batch(service.snapshot(), {.views = {&view, 1}}, {.colour = first});
    EXPECT_GT(std::set(first.begin(), first.end()).size(), 200U);
    for (const sv::InstructionSet set : instruction_sets()) {
        for (const int threads : {1, 3}) {
            sv::SensorConfig config = sized(threads);
            config.instruction_set = set;
            sv::Sensor sensor(config);
            sensor.render(threads == 1 ? service.snapshot() : next_frame(service), view_id);
            EXPECT_TRUE(std::ranges::equal(sensor.colour(), first)) << sv::to_string(set);
        }
    }
}

TEST_F(Colour, ASteadyRenderAllocatesNothing) {
    sv::SensorConfig config = sized(1);
    config.samples = 4;
    config.barycentrics = true;
    sv::Sensor sensor(config);
    std::vector<std::uint8_t> picture(3 * pixels);
    std::size_t before = 0;
    for (int step = 0; step < 8; ++step) {
        before = step == 4 ? allocation_count() : before;
        service.set_pose(balls[0], place({-2, 1, 0.1 * (step % 2)}));
        sensor.render(service.snapshot(), view_id);
    }
    EXPECT_EQ(allocation_count(), before);
    for (int step = 0; step < 8; ++step) {
        before = step == 4 ? allocation_count() : before;
        poses[0].translation().z() = 0.1 * (step % 2);
        sensor.render_batch(service.snapshot(), {{&view, 1}, balls, poses}, {.colour = picture});
    }
    EXPECT_EQ(allocation_count(), before);
}

TEST_F(Colour, ABatchTakesNoMemoryForEachState) {
    const auto peak_for = [&](std::size_t states) {
        const std::vector<sv::View> views(states, view);
        std::vector<sv::Pose> all;
        all.reserve(3 * states);
        for (std::size_t i = 0; i < 3 * states; ++i) {
            all.push_back(place({0, 1, 0}, {1, 1, 1}, {0.1 * static_cast<double>(i), 0, 0}));
        }
        std::vector<std::uint8_t> pictures(3 * pixels * states);
        sv::Sensor sensor(sized(1));
        take_peak_bytes();
        const std::size_t before = live_bytes();
        sensor.render_batch(service.snapshot(), {views, balls, all}, {.colour = pictures});
        return take_peak_bytes() - before;
    };
    const std::size_t few = peak_for(2);
    EXPECT_LT(peak_for(64), few + 16'384);
}

TEST_F(Colour, WrongSizesAreRefusedAndLeaveTheLastImages) {
    const demo::Mesh sheet = demo::sheet();
    const std::array<float, 6> numbers{};
    EXPECT_TRUE(throws(invalid_argument, {"texcoords holds 6", "4 vertices"}, [&] {
        static_cast<void>(sv::EdgeSet::build(
            {.positions = sheet.points, .indices = sheet.indices, .texcoords = numbers}));
    }));
    EXPECT_TRUE(throws(invalid_argument, {"normals holds 2", "4 vertices"}, [&] {
        static_cast<void>(sv::EdgeSet::build(
            {.positions = sheet.points, .indices = sheet.indices, .normals = numbers}));
    }));
    EXPECT_TRUE(throws(invalid_argument, {"holds 1800", "give 300"}, [&] {
        service.add_texture({10, 10, 3, texels});
    }));
    EXPECT_TRUE(throws(invalid_argument, {"square"}, [&] {
        service.add_texture({20, 5, 3, texels, true});
    }));

    sv::Sensor sensor(sized(2));
    const sv::Frame frame = service.snapshot();
    sensor.render(frame, view_id);
    const std::vector<sv::View> views(sv::max_batch_states + 1, view);
    std::vector<float> depth(pixels);
    EXPECT_TRUE(throws(limit_exceeded, {"65537 states", "split"},
                       [&] { sensor.render_batch(frame, {views}, {}); }));
    EXPECT_TRUE(throws(invalid_argument, {"BatchImages.depth holds 7070"}, [&] {
        sensor.render_batch(frame, {std::span(views).first(2)}, {.depth = depth});
    }));
    EXPECT_TRUE(throws(invalid_argument, {"Batch.poses holds 3"}, [&] {
        sensor.render_batch(frame, {std::span(views).first(2), balls, poses}, {});
    }));
    EXPECT_EQ(sensor.colour().size(), 3 * pixels);
}

} // namespace
} // namespace test
