#pragma once

// Arrays that grow with the scene, and whose memory must leave the process when they are freed.

#include <cstdint>
#include <memory>
#include <vector>

#if defined(__linux__)
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace shadowvol::detail {

/// Hands a block's whole pages back to the system, just before it is freed. The heap would keep
/// them for as long as anything above them lives.
inline void drop_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) noexcept {
#if defined(__linux__)
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    if (bytes >= 4 * page) {
        const std::size_t skip = page - reinterpret_cast<std::uintptr_t>(memory) % page;
        madvise(static_cast<char*>(memory) + skip, (bytes - skip) / page * page, MADV_DONTNEED);
    }
#endif
}

template <class T>
struct DroppingAllocator {
    using value_type = T;

    DroppingAllocator() = default;
    template <class Other>
    explicit DroppingAllocator(const DroppingAllocator<Other>& /*other*/) {}

    T* allocate(std::size_t count) { return std::allocator<T>().allocate(count); }
    void deallocate(T* memory, std::size_t count) noexcept {
        drop_pages(memory, count * sizeof(T));
        std::allocator<T>().deallocate(memory, count);
    }
    friend bool operator==(const DroppingAllocator&, const DroppingAllocator&) = default;
};

template <class T>
using BigVector = std::vector<T, DroppingAllocator<T>>;

/// Makes room for `size` elements and some more, so that a steady scene stops allocating. Large
/// counts wander less than small ones, so they get a smaller margin.
template <class T>
void make_room(BigVector<T>& vector, std::size_t size) {
    if (size > vector.capacity()) {
        vector.reserve(size + std::max(size / 4, std::min<std::size_t>(size, 8192)));
    }
}

template <class T>
void resize_with_room(BigVector<T>& vector, std::size_t size) {
    make_room(vector, size);
    vector.resize(size);
}

/// Empties the vectors and frees their memory.
template <class... Vectors>
void free_all(Vectors&... vectors) noexcept {
    (Vectors().swap(vectors), ...);
}

} // namespace shadowvol::detail
