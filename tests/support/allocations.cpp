#include "support/allocations.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::size_t> count{0};
std::atomic<std::size_t> live{0};
std::atomic<std::size_t> peak{0};
std::atomic<std::size_t> failing{0};

// All relaxed, or counting would synchronise threads and hide their races from the sanitizer.
constexpr auto relaxed = std::memory_order_relaxed;

void* allocate(std::size_t size, std::size_t alignment) {
    void* memory = nullptr;
    if (count.fetch_add(1, relaxed) + 1 == failing.load(relaxed) ||
        posix_memalign(&memory, std::max(alignment, sizeof(void*)), size) != 0) {
        throw std::bad_alloc();
    }
    const std::size_t usable = malloc_usable_size(memory);
    const std::size_t now = live.fetch_add(usable, relaxed) + usable;
    for (std::size_t seen = peak.load(relaxed);
         seen < now && !peak.compare_exchange_weak(seen, now, relaxed);) {
    }
    return memory;
}

void release(void* memory) {
    live.fetch_sub(malloc_usable_size(memory), relaxed);
    std::free(memory);
}

} // namespace

std::size_t test::allocation_count() {
    return count.load(relaxed);
}

std::size_t test::live_bytes() {
    return live.load(relaxed);
}

std::size_t test::take_peak_bytes() {
    return peak.exchange(live_bytes(), relaxed);
}

bool test::fail_allocation(std::size_t nth) {
    const std::size_t now = count.load(relaxed);
    const std::size_t asked = failing.exchange(nth == 0 ? 0 : now + nth, relaxed);
    return asked != 0 && asked <= now;
}

// The array forms are replaced too, because a sanitizer's own would not call these.
void* operator new(std::size_t size) {
    return allocate(size, alignof(std::max_align_t));
}
void* operator new[](std::size_t size) {
    return allocate(size, alignof(std::max_align_t));
}
void* operator new(std::size_t size, std::align_val_t to) {
    return allocate(size, static_cast<std::size_t>(to));
}
void* operator new[](std::size_t size, std::align_val_t to) {
    return allocate(size, static_cast<std::size_t>(to));
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    void* memory = std::malloc(size);
    live.fetch_add(malloc_usable_size(memory), relaxed);
    return memory;
}
void operator delete(void* memory) noexcept {
    release(memory);
}
void operator delete[](void* memory) noexcept {
    release(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept {
    release(memory);
}
void operator delete[](void* memory, std::size_t /*size*/) noexcept {
    release(memory);
}
void operator delete(void* memory, std::align_val_t /*to*/) noexcept {
    release(memory);
}
void operator delete[](void* memory, std::align_val_t /*to*/) noexcept {
    release(memory);
}
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*to*/) noexcept {
    release(memory);
}
