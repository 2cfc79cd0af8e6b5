#pragma once

// In pages of four kilobytes, a big array takes longer to fault in than to fill, and its scattered
// reads miss the TLB.

#include <cstdint>
#include <vector>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace shadowvol::detail {

/// Asks for huge pages, if the memory spans several. That is only advice.
inline void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#if defined(__linux__)
    constexpr std::size_t page = std::size_t{2} << 20U;
    if (bytes >= 2 * page) {
        const std::size_t skip = page - reinterpret_cast<std::uintptr_t>(memory) % page;
        madvise(static_cast<char*>(memory) + skip, (bytes - skip) / page * page, MADV_HUGEPAGE);
    }
#endif
}

template <class T>
void reserve_large(std::vector<T>& vector, std::size_t size) {
    if (size > vector.capacity()) {
        vector.reserve(size);
        advise_huge_pages(vector.data(), size * sizeof(T));
    }
}

template <class T>
void resize_large(std::vector<T>& vector, std::size_t size, const T& value = {}) {
    reserve_large(vector, size);
    vector.resize(size, value);
}

template <class T>
std::vector<T> large_array(std::size_t size, const T& value = {}) {
    std::vector<T> vector;
    resize_large(vector, size, value);
    return vector;
}

} // namespace shadowvol::detail
