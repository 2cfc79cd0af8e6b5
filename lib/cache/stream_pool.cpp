#include "cache/stream_pool.hpp"

#include "support/assert.hpp"
#include "support/big_vector.hpp"
#include "support/large_arrays.hpp"
#include "support/prefetch.hpp"

#include <algorithm>
#include <utility>

namespace shadowvol::detail {

StreamPool::StreamPool(std::size_t workers, std::size_t largest_slab)
    : shelves_(workers), largest_slab_lines_(largest_slab / sizeof(Line)) {}

void StreamPool::SlabDeleter::operator()(Line* slab) const noexcept {
    DroppingAllocator<Line>().deallocate(slab, lines);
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

StreamPool::FreeBlock* StreamPool::Shelf::take_full_chain(std::size_t size_class) {
    const std::lock_guard lock(mutex);
    FreeBlock* head = full_chains[size_class];
    if (head != nullptr) {
        full_chains[size_class] = head->next_chain;
        __builtin_prefetch(head->next_chain);
    }
    return head;
}

StreamPool::FreeBlock* StreamPool::take_chain(std::size_t size_class, std::size_t worker) {
    Shelf& mine = shelves_[worker];
    FreeBlock* head = mine.take_full_chain(size_class);
    for (std::size_t tries = 0; head == nullptr && tries < shelves_.size(); ++tries) {
        head = shelves_[mine.lender].take_full_chain(size_class);
        mine.lender = head != nullptr ? mine.lender : (mine.lender + 1) % shelves_.size();
    }
    return head != nullptr ? head : carve_chain(size_class);
}

StreamPool::FreeBlock* StreamPool::carve_chain(std::size_t size_class) {
    const std::size_t length = chain_length(size_class);
    const std::lock_guard lock(carving_);
    const std::size_t lines = class_size(size_class);
    if (uncarved_.size() < length * lines) {
        constexpr std::size_t smallest_slab = 65'536;
        const std::size_t size = std::max(
            {length * lines, std::min(carved_lines_ / 2, largest_slab_lines_), smallest_slab});
        Slab slab(DroppingAllocator<Line>().allocate(size), {size});
        slabs_.push_back(std::move(slab));
        uncarved_ = {slabs_.back().get(), size};
        advise_huge_pages(uncarved_.data(), uncarved_.size_bytes());
    }
    FreeBlock* head = nullptr;
    for (std::size_t i = length; i-- > 0;) {
        head = new (&uncarved_[i * lines]) FreeBlock{head, nullptr};
    }
    uncarved_ = uncarved_.subspan(length * lines);
    carved_lines_ += length * lines;
    return head;
}

std::span<std::uint32_t> StreamPool::allocate(std::size_t words, std::size_t worker) {
    if (words == 0) {
        return {};
    }
    const std::size_t size_class = class_of(words);
    Chain& chain = shelves_[worker].chains[size_class];
    if (chain.length == 0) {
        chain = {take_chain(size_class, worker), chain_length(size_class)};
    }
    shelves_[worker].used_lines += class_size(size_class);
    FreeBlock* block = chain.head;
    chain = {block->next, chain.length - 1};
    if (chain.head != nullptr) {
        constexpr std::size_t most_lines = 16;
        prefetch(reinterpret_cast<const Line*>(chain.head),
                 std::min(class_size(size_class), most_lines));
    }
    return {new (block) std::uint32_t[words], words};
}

void StreamPool::release(std::span<std::uint32_t> block, std::size_t worker) noexcept {
    if (block.empty()) {
        return;
    }
    const std::size_t size_class = class_of(block.size());
    shelves_[worker].used_lines -= class_size(size_class);
    shelve(block.data(), size_class, worker);
}

void StreamPool::shelve(void* block, std::size_t size_class, std::size_t worker) noexcept {
    Shelf& shelf = shelves_[worker];
    Chain& chain = shelf.chains[size_class];
    chain = {new (block) FreeBlock{chain.head, nullptr}, chain.length + 1};
    if (chain.length == chain_length(size_class)) {
        const std::lock_guard lock(shelf.mutex);
        chain.head->next_chain = std::exchange(shelf.full_chains[size_class], chain.head);
        chain = {};
    }
}

std::size_t StreamPool::used_bytes() const {
    std::size_t lines = 0;
    for (const Shelf& shelf : shelves_) {
        lines += shelf.used_lines;
    }
    SHADOWVOL_ASSERT(lines <= carved_lines_);
    return lines * sizeof(Line);
}

void StreamPool::drop_slabs(std::size_t count) noexcept {
    if (count >= slabs_.size()) {
        return;
    }
    const std::span kept = std::span(slabs_).first(count);
    const auto is_kept = [&](const FreeBlock* block) {
        return std::any_of(kept.begin(), kept.end(), [&](const Slab& slab) {
            return reinterpret_cast<std::uintptr_t>(block) -
                       reinterpret_cast<std::uintptr_t>(slab.get()) <
                   slab.get_deleter().lines * sizeof(Line);
        });
    };
    // Take every free list apart, and shelve again the blocks that stay.
    for (std::size_t size_class = 0; size_class < size_classes; ++size_class) {
        FreeBlock* chains = nullptr;
        for (Shelf& shelf : shelves_) {
            while (FreeBlock* head = shelf.take_full_chain(size_class)) {
                head->next_chain = std::exchange(chains, head);
            }
            if (FreeBlock* head = std::exchange(shelf.chains[size_class], {}).head) {
                head->next_chain = std::exchange(chains, head);
            }
        }
        while (chains != nullptr) {
            for (FreeBlock* next = std::exchange(chains, chains->next_chain); next != nullptr;) {
                FreeBlock* block = std::exchange(next, next->next);
                if (is_kept(block)) {
                    shelve(block, size_class, 0);
                } else {
                    carved_lines_ -= class_size(size_class);
                }
            }
        }
    }
    slabs_.erase(slabs_.begin() + static_cast<std::ptrdiff_t>(count), slabs_.end());
    uncarved_ = {};
}

} // namespace shadowvol::detail
