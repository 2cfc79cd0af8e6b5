#include "support/lazy_cache.hpp"
#include "support/world.hpp"

#include <shadowvol/cancel.hpp>

#include <latch>
#include <thread>

namespace test::once {
namespace {

TEST(Once, AWaitForAnotherThreadCanBeCancelled) {
    sv::detail::Once once;
    std::latch started(1);
    std::latch cancelled(1);
    const std::jthread builder([&] {
        once([&] {
            started.count_down();
            cancelled.wait();
        });
    });
    started.wait();
    const sv::CancelWhen stop([] { return true; });
    EXPECT_TRUE(throws(sv::ErrorCode::cancelled, {}, [&] { once([] {}); }));
    cancelled.count_down();
}

} // namespace
} // namespace test::once
