#pragma once

#include <atomic>
#include <cstdint>

namespace shadowvol::detail {

/// The first of `count` consecutive numbers, none zero, that no other call returns.
inline std::uint64_t new_keys(std::uint64_t count = 1) {
    static std::atomic<std::uint64_t> next{1};
    // Relaxed: only uniqueness matters.
    return next.fetch_add(count, std::memory_order_relaxed);
}

} // namespace shadowvol::detail
