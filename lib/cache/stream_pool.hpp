#pragma once

#include "support/sizes.hpp"

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace shadowvol::detail {

/// The memory of the cache: free lists by size, carved from slabs.
///
/// Each worker has lists of its own. One that runs out takes a whole chain of blocks from another,
/// so workers rarely meet at a lock. A block only ever serves one size, and a few survivors can pin
/// every slab, so a pool does not shrink. The cache moves to a new one instead, and this one goes
/// with the last of its frames.
class StreamPool {
public:
    /// No slab is larger than `largest_slab` bytes, unless one block is, or that is very small.
    StreamPool(std::size_t workers, std::size_t largest_slab);

    /// The bytes that a block of `words` takes.
    static constexpr std::size_t footprint(std::size_t words) {
        return words == 0 ? 0 : class_size(class_of(words)) * sizeof(Line);
    }

    /// A block on a cache-line boundary.
    std::span<std::uint32_t> allocate(std::size_t words, std::size_t worker);
    void release(std::span<std::uint32_t> block, std::size_t worker) noexcept;

    // No job may run during the rest.

    /// The bytes of the blocks that are in use.
    [[nodiscard]] std::size_t used_bytes() const;
    /// The bytes of all blocks, free ones included.
    [[nodiscard]] std::size_t carved_bytes() const { return carved_lines_ * sizeof(Line); }
    [[nodiscard]] std::size_t slab_count() const { return slabs_.size(); }
    /// Frees all slabs after the first `count`. None of their blocks may be in use.
    void drop_slabs(std::size_t count) noexcept;

private:
    struct alignas(64) Line {
        std::array<std::uint32_t, 16> words;
    };

    struct SlabDeleter {
        std::size_t lines;
        void operator()(Line* slab) const noexcept;
    };

    using Slab = std::unique_ptr<Line, SlabDeleter>;

    /// Lives in the first line of a free block.
    struct FreeBlock {
        FreeBlock* next;
        FreeBlock* next_chain;
    };

    struct Chain {
        FreeBlock* head = nullptr;
        std::size_t length = 0;
    };

    /// One worker's free blocks.
    struct alignas(64) Shelf {
        /// Taken less released. It may wrap, since a block can be released by any worker.
        std::size_t used_lines = 0;
        std::array<Chain, size_classes> chains;
        /// Whose full chain it last took.
        std::size_t lender = 0;

        // Other workers may take these.
        alignas(64) std::mutex mutex;
        std::array<FreeBlock*, size_classes> full_chains{};

        /// Null if there is none.
        FreeBlock* take_full_chain(std::size_t size_class);
    };

    static constexpr std::size_t class_of(std::size_t words) {
        return size_class(divide_up(words * sizeof(std::uint32_t), sizeof(Line)));
    }
    static std::size_t chain_length(std::size_t size_class);
    FreeBlock* take_chain(std::size_t size_class, std::size_t worker);
    FreeBlock* carve_chain(std::size_t size_class);
    void shelve(void* block, std::size_t size_class, std::size_t worker) noexcept;

    std::vector<Shelf> shelves_;
    std::mutex carving_;
    std::vector<Slab> slabs_;
    std::span<Line> uncarved_;
    std::size_t carved_lines_ = 0;
    std::size_t largest_slab_lines_;
};

} // namespace shadowvol::detail
