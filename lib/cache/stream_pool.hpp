#pragma once

#include "support/sizes.hpp"

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace shadowvol::detail {

/// The memory of all streams: free lists by size, carved from slabs that are kept to the end.
///
/// Each worker has lists of its own, and trades whole chains of blocks with the rest, so it rarely
/// locks. The heap is called only when the pool passes its high-water mark by a good margin.
class StreamPool {
public:
    explicit StreamPool(std::size_t workers) : shelves_(workers) {}

    /// A block on a cache-line boundary.
    std::span<std::uint32_t> allocate(std::size_t words, std::size_t worker);
    void release(std::span<std::uint32_t> block, std::size_t worker) noexcept;

private:
    struct alignas(64) Line {
        std::array<std::uint32_t, 16> words;
    };

    /// Lives in the first line of a free block.
    struct FreeBlock {
        FreeBlock* next;
        FreeBlock* next_chain;
    };

    struct Chain {
        FreeBlock* head = nullptr;
        std::size_t length = 0;
    };

    struct alignas(64) Shelf {
        std::array<Chain, size_classes> chains;
    };

    static std::size_t class_of(std::size_t words);
    static std::size_t chain_length(std::size_t size_class);
    Chain take_chain(std::size_t size_class);

    std::vector<Shelf> shelves_;
    std::mutex mutex_;
    std::array<FreeBlock*, size_classes> full_chains_{};
    std::vector<std::unique_ptr<Line[]>> slabs_; // NOLINT(*-c-arrays): left uninitialised.
    std::span<Line> uncarved_;
    std::size_t slab_lines_ = 0;
};

} // namespace shadowvol::detail
