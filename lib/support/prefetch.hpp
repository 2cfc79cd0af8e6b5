#pragma once

#include <cstddef>

namespace shadowvol::detail {

/// Starts fetching objects that are about to be used, where the hardware cannot guess that.
template <class T>
void prefetch(const T* objects, std::size_t count = 1) {
    constexpr std::size_t line = 64;
    for (std::size_t offset = 0; offset < count * sizeof(T); offset += line) {
        __builtin_prefetch(reinterpret_cast<const char*>(objects) + offset);
    }
    // GCC takes a function that only prefetches to have no effect, and drops the calls to it.
    asm volatile("");
}

} // namespace shadowvol::detail
