#include "jobs/stretches.hpp"

#include "support/assert.hpp"

#include <limits>

namespace shadowvol::detail {

constexpr auto relaxed = std::memory_order_relaxed;

void Stretches::deal(std::size_t jobs) {
    SHADOWVOL_ASSERT(jobs <= std::numeric_limits<std::uint32_t>::max());
    const auto border = [&](std::size_t i) {
        return static_cast<std::uint32_t>(i * jobs / stretches_.size());
    };
    for (std::size_t i = 0; i < stretches_.size(); ++i) {
        stretches_[i].left.store({border(i), border(i + 1)}, relaxed);
    }
}

bool Stretches::claim(std::size_t own, std::size_t& index) {
    std::atomic<Range>& left = stretches_[own].left;
    for (Range range = left.load(relaxed); range.first < range.end;) {
        if (left.compare_exchange_weak(range, {range.first + 1, range.end}, relaxed)) {
            index = range.first;
            return true;
        }
    }
    return steal(own, index);
}

bool Stretches::steal(std::size_t own, std::size_t& index) {
    for (;;) {
        Stretch* victim = nullptr;
        Range longest{};
        for (Stretch& stretch : stretches_) {
            const Range range = stretch.left.load(relaxed);
            if (range.end - range.first > longest.end - longest.first) {
                victim = &stretch;
                longest = range;
            }
        }
        if (victim == nullptr) {
            return false;
        }
        const std::uint32_t middle = longest.first + (longest.end - longest.first) / 2;
        if (victim->left.compare_exchange_weak(longest, {longest.first, middle}, relaxed)) {
            stretches_[own].left.store({middle + 1, longest.end}, relaxed);
            index = middle;
            return true;
        }
    }
}

} // namespace shadowvol::detail
