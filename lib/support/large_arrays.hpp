#pragma once

// A big mesh's arrays take longer to fault in, four kilobytes at a time, than to fill.

#include <cstdint>
#include <vector>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace shadowvol::detail {

/// Reserves, and asks for huge pages if the array spans several. That is only advice.
template <class T>
void reserve_large(std::vector<T>& vector, std::size_t size) {
    if (size <= vector.capacity()) {
        return;
    }
    vector.reserve(size);
#if defined(__linux__)
    constexpr std::size_t page = std::size_t{2} << 20U;
    if (const std::size_t bytes = size * sizeof(T); bytes >= 2 * page) {
        const std::size_t skip = page - reinterpret_cast<std::uintptr_t>(vector.data()) % page;
        madvise(reinterpret_cast<char*>(vector.data()) + skip, (bytes - skip) / page * page,
                MADV_HUGEPAGE);
    }
#endif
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
