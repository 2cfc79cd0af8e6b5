// How a submission thread starts, takes frames and ends. These draw nothing, so that
// ThreadSanitizer can run them against stand_in.cpp.

#include "support/world.hpp"

#include <shadowvol/gl.hpp>

#include <atomic>
#include <thread>

namespace test {
namespace {

using enum sv::ErrorCode;

TEST(SubmissionThread, PresentsEveryFrameInOrderOnItsOwnThread) {
    SmallWorld world(on_threads(2, {.delivery = sv::Delivery::every_frame}));
    std::uint64_t presented = 0;
    const std::thread::id caller = std::this_thread::get_id();
    sv::gl::SubmissionThread thread(world.service, sv::gl::headless_context(),
                                    {.present = [&](const sv::Frame& frame, sv::gl::StencilPass&) {
                                        EXPECT_EQ(frame.number(), ++presented);
                                        EXPECT_NE(std::this_thread::get_id(), caller);
                                    }});
    thread.finish();
    for (std::uint64_t number = 1; number <= 600; ++number) {
        world.service.submit();
        if (number % 7 < 2) {
            thread.finish();
            ASSERT_EQ(presented, number);
        }
    }
    thread.stop();
    thread.stop();
    EXPECT_EQ(presented, 600U);
}

TEST(SubmissionThread, AndTheServiceEndInEitherOrder) {
    for (std::uint64_t run = 0; run < 12; ++run) {
        auto world = std::make_unique<SmallWorld>(
            on_threads(1, {.delivery = static_cast<sv::Delivery>(run % 2)}));
        std::uint64_t last = 0;
        int stops = 0;
        {
            const sv::gl::SubmissionThread thread(
                world->service, sv::gl::headless_context(),
                {.present = [&](const sv::Frame& frame,
                                sv::gl::StencilPass&) { last = frame.number(); },
                 .stop = [&] { ++stops; }});
            for (std::uint64_t i = 0; i < run / 4 * 3; ++i) {
                world->service.submit();
            }
            if (run % 4 < 2) {
                world.reset();
            }
        }
        EXPECT_EQ(last, run / 4 * 3);
        EXPECT_EQ(stops, 1);
    }
}

TEST(SubmissionThread, AnErrorReachesTheCallerAndAnotherThreadCanTakeOver) {
    SmallWorld world(on_threads(2, {.delivery = sv::Delivery::every_frame}));
    bool stopped = false;
    sv::gl::SubmissionThread failing(
        world.service, sv::gl::headless_context(),
        {.depth = [](const sv::Frame&, const sv::FrameView&) { throw std::runtime_error("boom"); },
         .stop = [&] { stopped = true; }});
    const auto failed = [](const std::function<void()>& action) {
        return throws(callback_failed, {"Passes.depth", "boom"}, action);
    };
    EXPECT_TRUE(failed([&] {
        for (int i = 0; i < 4; ++i) {
            world.service.submit();
        }
    }));
    EXPECT_TRUE(failed([&] { failing.finish(); }));
    EXPECT_TRUE(failed([&] { failing.stop(); }));
    EXPECT_TRUE(stopped);

    std::uint64_t last = 0;
    sv::gl::SubmissionThread next(
        world.service, sv::gl::headless_context(),
        {.present = [&](const sv::Frame& frame, sv::gl::StencilPass&) { last = frame.number(); }});
    std::uint64_t number = 0;
    for (int i = 0; i < 4; ++i) {
        number = world.service.submit();
    }
    next.finish();
    EXPECT_EQ(last, number);
}

TEST(SubmissionThread, IsReplacedWhileItRunsOrAfterItFailed) {
    SmallWorld world(on_threads(2, {.delivery = sv::Delivery::every_frame}));
    std::atomic<std::uint64_t> presented = 0;
    sv::gl::SubmissionThread thread(world.service, sv::gl::headless_context(),
                                    {.present = [&](const auto&...) { thread.stop(); }});
    world.service.submit();
    EXPECT_THROW(thread.finish(), sv::Error) << "a pass may not stop its own thread";
    for (std::uint64_t round = 1; round <= 10; ++round) {
        thread = sv::gl::SubmissionThread(world.service, sv::gl::headless_context(),
                                          {.present = [&](const auto&...) { ++presented; }});
        for (int i = 0; i < 4; ++i) {
            world.service.submit();
        }
        thread.finish();
        EXPECT_EQ(presented, 4 * round);
    }
}

TEST(SubmissionThread, ThatFailsToStartLeavesNoProducerWaiting) {
    SmallWorld world(on_threads(2, {.delivery = sv::Delivery::every_frame}));
    EXPECT_TRUE(throws(callback_failed, {"Passes.start"}, [&] {
        sv::gl::SubmissionThread(world.service, sv::gl::headless_context(),
                                 {.start = [] { throw std::bad_cast(); }});
    }));
    world.service.submit();
    world.service.submit();
    EXPECT_TRUE(throws(no_consumer, {"has left"}, [&] { world.service.submit(); }));
}

} // namespace
} // namespace test
