#include "penumbra/sampler.hpp"

#include <thread>

namespace test::cancel {
namespace {

/// Stops a call at each of its first checks, and then has it give the answer that it gave before.
template <class Call>
void expect_cancellable(const Call& call) {
    const auto expected = call();
    for (int allowed = 0; allowed < 3; ++allowed) {
        int asked = 0;
        {
            const sv::CancelWhen stop([&] { return asked++ >= allowed; });
            EXPECT_TRUE(throws(sv::ErrorCode::cancelled, {"cancelled"}, [&] { call(); }))
                << allowed;
        }
        EXPECT_EQ(call(), expected);
    }
}

class Cancel : public ::testing::TestWithParam<double> {
protected:
    void SetUp() override {
        floor_ = scene_.add(demo::sheet(30), demo::place({0, -2, 0}, {4, 1, 4}));
        scene_.add(demo::knot(60, 8));
        light_ = scene_.service.add_light(sun({0.2, 1, 0.1}, GetParam()));
        view_ = scene_.service.add_view(camera({0, 3, 6}));
        Random random(1);
        for (sv::Vector3d& point : points_) {
            point = random.vector(2);
        }
    }

    SampledScene scene_;
    sv::OccluderId floor_;
    sv::LightId light_;
    sv::ViewId view_;
    std::vector<sv::Vector3d> points_ = std::vector<sv::Vector3d>(3000);
    sv::QueryConfig config_{.executor = thread_executor(1)};
};

TEST_P(Cancel, LeavesEveryReaderUsable) {
    sv::PointQuery points(config_);
    expect_cancellable([&] {
        std::vector<float> shares(points_.size());
        points.shares(scene_.service.snapshot(), light_, points_, shares);
        return shares;
    });
    sv::RayQuery rays(config_);
    expect_cancellable([&] {
        std::vector<std::uint8_t> blocked(points_.size());
        rays.blocked(scene_.service.snapshot(), {0, 5, 0}, points_, blocked);
        return blocked;
    });
    sv::AreaQuery areas(config_);
    expect_cancellable([&] {
        scene_.service.set_pose(floor_, demo::place({0, -2, 0}, {4, 1, 4}));
        return areas.measure(scene_.service.snapshot(), light_, floor_).total.lit_area;
    });
    sv::Sensor sensor({.width = 160, .height = 120, .executor = config_.executor});
    expect_cancellable([&] {
        sensor.render(scene_.service.snapshot(), view_);
        return std::vector(sensor.shares(light_).begin(), sensor.shares(light_).end());
    });
}

TEST_P(Cancel, ComesFromAnotherThread) {
    sv::PointQuery query({.executor = thread_executor(3)});
    std::vector<float> shares(points_.size());
    const sv::Frame frame = scene_.service.snapshot();
    std::atomic<bool> started = false;
    std::jthread caller([&](const std::stop_token& token) {
        const sv::CancelWhen stop([&] {
            started = true;
            return token.stop_requested();
        });
        EXPECT_TRUE(throws(sv::ErrorCode::cancelled, {}, [&] {
            for (;;) {
                query.shares(frame, light_, points_, shares);
            }
        }));
    });
    while (!started) {
        std::this_thread::yield();
    }
}

INSTANTIATE_TEST_SUITE_P(HardAndSoft, Cancel, ::testing::Values(0.0, 0.02));

} // namespace
} // namespace test::cancel
