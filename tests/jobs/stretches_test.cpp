// Loops whose threads work far apart.

#include "jobs/stretches.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <thread>

namespace {

using Indices = std::vector<std::size_t>;
using shadowvol::detail::Stretches;

Indices claim_rest(Stretches& stretches, std::size_t own) {
    Indices claimed;
    for (std::size_t index = 0; stretches.claim(own, index);) {
        claimed.push_back(index);
    }
    return claimed;
}

TEST(Stretches, AThreadEndsItsOwnAndThenTakesTheFarHalfOfAnother) {
    Stretches stretches(2);
    stretches.deal(10);
    std::size_t index = 0;
    ASSERT_TRUE(stretches.claim(1, index));
    EXPECT_EQ(index, 5U);
    EXPECT_EQ(claim_rest(stretches, 0), (Indices{0, 1, 2, 3, 4, 8, 9, 7, 6}));
    EXPECT_FALSE(stretches.claim(1, index));
}

TEST(Stretches, EachIndexIsClaimedOnceHoweverManyThreadsCome) {
    Stretches stretches(5);
    for (const std::size_t jobs : {0, 1, 4, 5, 23, 200'000}) {
        Indices expected(jobs);
        std::iota(expected.begin(), expected.end(), std::size_t{0});
        for (const std::size_t count : {1, 2, 5}) {
            stretches.deal(jobs);
            std::vector<Indices> claimed(count);
            std::vector<std::thread> threads;
            threads.reserve(count);
            for (std::size_t own = 0; own < count; ++own) {
                threads.emplace_back([&, own] { claimed[own] = claim_rest(stretches, own); });
            }
            Indices all;
            for (std::size_t own = 0; own < count; ++own) {
                threads[own].join();
                all.insert(all.end(), claimed[own].begin(), claimed[own].end());
            }
            std::sort(all.begin(), all.end());
            EXPECT_EQ(all, expected) << jobs << " jobs on " << count << " threads";
        }
    }
}

} // namespace
