#include "cache/stream_pool.hpp"

#include "support/large_arrays.hpp"

#include <algorithm>

namespace shadowvol::detail {

std::size_t StreamPool::class_of(std::size_t words) {
    return size_class(divide_up(words * sizeof(std::uint32_t), sizeof(Line)));
}

std::size_t StreamPool::chain_length(std::size_t size_class) {
    static constexpr auto lengths = [] {
        constexpr std::size_t chain_lines = 512;
        std::array<std::uint8_t, size_classes> table{};
        for (std::size_t i = 0; i < size_classes; ++i) {
            table[i] = static_cast<std::uint8_t>(
                std::clamp<std::size_t>(chain_lines / class_size(i), 1, 32));
        }
        return table;
    }();
    return lengths[size_class];
}

StreamPool::Chain StreamPool::take_chain(std::size_t size_class) {
    const std::size_t length = chain_length(size_class);
    const std::lock_guard lock(mutex_);
    if (FreeBlock* head = full_chains_[size_class]) {
        full_chains_[size_class] = head->next_chain;
        return {head, length};
    }

    const std::size_t lines = class_size(size_class);
    if (uncarved_.size() < length * lines) {
        constexpr std::size_t smallest_slab = 65'536;
        const std::size_t size = std::max({length * lines, slab_lines_ / 2, smallest_slab});
        slabs_.push_back(std::make_unique_for_overwrite<Line[]>(size)); // NOLINT(*-c-arrays)
        uncarved_ = {slabs_.back().get(), size};
        advise_huge_pages(uncarved_.data(), uncarved_.size_bytes());
        slab_lines_ += size;
    }
    Chain chain{nullptr, length};
    for (std::size_t i = length; i-- > 0;) {
        chain.head = new (&uncarved_[i * lines]) FreeBlock{chain.head, nullptr};
    }
    uncarved_ = uncarved_.subspan(length * lines);
    return chain;
}

std::span<std::uint32_t> StreamPool::allocate(std::size_t words, std::size_t worker) {
    if (words == 0) {
        return {};
    }
    const std::size_t size_class = class_of(words);
    Chain& chain = shelves_[worker].chains[size_class];
    if (chain.length == 0) {
        chain = take_chain(size_class);
    }
    FreeBlock* block = chain.head;
    chain = {block->next, chain.length - 1};
    __builtin_prefetch(chain.head, 1);
    return {new (block) std::uint32_t[words], words};
}

void StreamPool::release(std::span<std::uint32_t> block, std::size_t worker) noexcept {
    if (block.empty()) {
        return;
    }
    const std::size_t size_class = class_of(block.size());
    Chain& chain = shelves_[worker].chains[size_class];
    chain = {new (block.data()) FreeBlock{chain.head, nullptr}, chain.length + 1};
    if (chain.length == chain_length(size_class)) {
        const std::lock_guard lock(mutex_);
        chain.head->next_chain = full_chains_[size_class];
        full_chains_[size_class] = chain.head;
        chain = {};
    }
}

} // namespace shadowvol::detail
