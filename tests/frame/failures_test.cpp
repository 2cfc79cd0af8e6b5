// A frame that fails is reported, and leaves no trace.

#include "support/world.hpp"

namespace test {
namespace {

using enum sv::ErrorCode;

TEST(FailedFrame, OverTheBudgetLeavesTheLastOneWaiting) {
    for (const std::size_t split : {1U, 1'000'000U}) {
        SmallWorld world(on_threads(
            2, {.jobs = {.split_triangles = split},
                .streams = {.layout = sv::StreamLayout::homogeneous, .budget_bytes = 10'000}}));
        const sv::Frame held = next_frame(world.service);
        world.service.wait(world.service.submit());
        const sv::OccluderId big =
            world.service.add_occluder({world.service.add_mesh(demo::torus(200, 100).build())});
        const auto over = [](const std::function<void()>& action) {
            return throws(limit_exceeded, {"budget_bytes is 10000", "raise"}, action);
        };
        EXPECT_TRUE(over([&] { world.service.wait(world.service.submit()); }));
        world.service.submit();
        EXPECT_TRUE(over([&] { world.service.submit(); })) << "an error that nobody waited for";

        const sv::Frame waiting = world.service.frames().try_acquire();
        EXPECT_EQ(waiting.number(), 2U);
        EXPECT_EQ(hash_of(waiting), hash_of(held));
        world.service.remove(big);
        EXPECT_EQ(next_frame(world.service).stats().cached_silhouettes, 1U);
    }
}

TEST(FailedFrame, DoesNotLeaveItsOwnThreadWaitingForIt) {
    SmallWorld world(on_threads(2, {.streams = {.budget_bytes = 1}}));
    for (int i = 0; i < 2; ++i) {
        world.service.submit();
        EXPECT_TRUE(throws(limit_exceeded, {"budget_bytes"},
                           [&] { static_cast<void>(world.service.frames().acquire()); }));
    }
}

TEST(FailedFrame, FromAThrowingCallbackInAnyStage) {
    for (const sv::Stage failing : {sv::Stage::snapshot, sv::Stage::cull, sv::Stage::deform,
                                    sv::Stage::silhouettes, sv::Stage::publish}) {
        std::atomic<bool> armed = false;
        const sv::Profiler profiler{.end = [&](sv::Stage stage, std::uint64_t) {
            if (armed && stage == failing) {
                throw std::domain_error("boom");
            }
        }};
        RandomWorld world(3, on_threads(3, {.profiler = profiler}), 20);
        RandomWorld twin(3, on_threads(1), 20);
        for (int step = 0; step < 10; ++step) {
            world.edit();
            twin.edit();
            armed = true;
            EXPECT_TRUE(throws(callback_failed, {"Profiler.end", "boom"},
                               [&] { next_frame(world.service); }));
            armed = false;
            EXPECT_FALSE(world.service.frames().try_acquire());
            EXPECT_EQ(hash_of(next_frame(world.service)), hash_of(next_frame(twin.service)));
        }
    }
}

TEST(FailedFrame, FromAnExecutorThatThrows) {
    struct Full final : sv::Executor {
        [[nodiscard]] int concurrency() const override { return 2; }
        void spawn(sv::Task /*task*/) override { throw std::length_error("queue full"); }
    };
    SmallWorld world({.jobs = {.executor = std::make_shared<Full>()}});
    try {
        next_frame(world.service);
        FAIL() << "nothing was thrown";
    } catch (const sv::Error& error) {
        EXPECT_EQ(error.code(), callback_failed);
        EXPECT_THROW(std::rethrow_if_nested(error), std::length_error);
    }
}

TEST(FailedFrame, DoesNotLeaveItsOwnThreadWaitingAfterItsErrorWasCaught) {
    SmallWorld world(on_threads(2, {.streams = {.budget_bytes = 1}}));
    const auto refused = [](const std::function<void()>& action) {
        return throws(limit_exceeded, {"budget_bytes"}, action);
    };
    const auto acquire = [&] { static_cast<void>(world.service.frames().acquire()); };
    EXPECT_TRUE(refused([&] { world.service.wait(world.service.submit()); }));
    EXPECT_TRUE(refused(acquire));
    EXPECT_TRUE(refused(acquire));
    world.service.submit();
    EXPECT_TRUE(refused([&] { world.service.submit(); }));
    EXPECT_TRUE(refused(acquire));
}

TEST(FailedFrame, DoesNotLeaveItsOwnThreadWaitingIfItsSnapshotFailed) {
    const sv::Profiler profiler{
        .begin = [](sv::Stage, std::uint64_t) { throw std::domain_error("boom"); }};
    SmallWorld world(on_threads(2, {.profiler = profiler}));
    EXPECT_TRUE(throws(callback_failed, {"boom"}, [&] { world.service.submit(); }));
    EXPECT_TRUE(throws(callback_failed, {"boom"},
                       [&] { static_cast<void>(world.service.frames().acquire()); }));
}

} // namespace
} // namespace test
