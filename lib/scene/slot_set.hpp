#pragma once

// Sets of slots and arrays over slots, in a form that jobs can share.

#include "support/assert.hpp"
#include "support/big_vector.hpp"
#include "support/sizes.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace shadowvol::detail {

/// Slots are scanned a word of flags at a time.
constexpr std::size_t word_slots = 64;

/// The slots from `begin` up to `end`.
struct SlotRange {
    std::size_t begin = 0;
    std::size_t end = 0;
};

constexpr std::uint64_t bit_of(std::size_t slot) {
    return std::uint64_t{1} << (slot % word_slots);
}

/// Calls visit(slot) for each flag that is set in a word, in order.
template <class Visit>
void for_each_flag(std::size_t word, std::uint64_t flags, Visit&& visit) {
    for (; flags != 0; flags &= flags - 1) {
        visit(word * word_slots + static_cast<std::size_t>(std::countr_zero(flags)));
    }
}

/// Calls visit(word, flags) for each word that a range touches, with its flags in that range.
template <class Visit>
void for_each_word(SlotRange range, Visit&& visit) {
    for (std::size_t word = range.begin / word_slots; word * word_slots < range.end; ++word) {
        std::uint64_t flags = ~std::uint64_t{0};
        flags &= word == range.begin / word_slots ? ~(bit_of(range.begin) - 1) : flags;
        flags &= word == range.end / word_slots ? bit_of(range.end) - 1 : flags;
        visit(word, flags);
    }
}

/// Cuts the slots that flags_of(word) names into at most `parts` ranges that hold about as many
/// each, and at least `least`. Returns how many slots there are.
template <class FlagsOf>
std::size_t cut_into_ranges(std::size_t words, const FlagsOf& flags_of, std::size_t parts,
                            std::size_t least, std::vector<SlotRange>& ranges) {
    const auto count_in = [&](std::size_t word) {
        const std::uint64_t flags = flags_of(word);
        return flags == 0 ? 0 : static_cast<std::size_t>(std::popcount(flags));
    };
    std::size_t total = 0;
    for (std::size_t word = 0; word < words; ++word) {
        total += count_in(word);
    }
    ranges.clear();
    ranges.reserve(parts);
    const std::size_t each = std::max(divide_up(total, parts), least);
    std::size_t room = 0;
    const auto add = [&](std::size_t begin, std::size_t end, std::size_t count) {
        if (room == 0) {
            ranges.push_back({begin, end});
            room = each;
        }
        ranges.back().end = end;
        room -= count;
    };
    for (std::size_t word = 0; word < words && total > 0; ++word) {
        if (const std::size_t count = count_in(word); count > room) {
            for_each_flag(word, flags_of(word), [&](std::size_t slot) { add(slot, slot + 1, 1); });
        } else if (count > 0) {
            add(word * word_slots, (word + 1) * word_slots, count);
        }
    }
    SHADOWVOL_ASSERT(ranges.size() <= parts);
    return total;
}

/// One flag a slot. Any number of jobs may read and change flags at once.
///
/// All accesses are relaxed: the end of a phase is what makes flags visible to the next.
class SlotSet {
public:
    void resize(std::size_t slots) { resize_with_room(words_, divide_up(slots, word_slots)); }
    void shrink() { words_.shrink_to_fit(); }
    void clear() { std::fill(words_.begin(), words_.end(), 0); }

    [[nodiscard]] std::size_t words() const { return words_.size(); }
    [[nodiscard]] std::uint64_t flags(std::size_t word) const {
        return std::atomic_ref(words_[word]).load(std::memory_order_relaxed);
    }
    [[nodiscard]] bool has(std::size_t slot) const {
        return (flags(slot / word_slots) & bit_of(slot)) != 0;
    }

    void add(std::size_t word, std::uint64_t more) {
        if ((more & ~flags(word)) != 0) {
            std::atomic_ref(words_[word]).fetch_or(more, std::memory_order_relaxed);
        }
    }

    /// Only one job may set a given slot.
    void set(std::size_t slot, bool value) {
        if (has(slot) != value) {
            std::atomic_ref(words_[slot / word_slots])
                .fetch_xor(bit_of(slot), std::memory_order_relaxed);
        }
    }

private:
    mutable BigVector<std::uint64_t> words_;
};

constexpr std::size_t page_slots = 8 * word_slots;

/// A T for each slot, in pages. A scene that has lost most of its occluders can then free most of
/// it, even if a survivor has a high slot.
template <class T>
class SlotPages {
public:
    void resize(std::size_t slots) { resize_with_room(pages_, divide_up(slots, page_slots)); }

    /// Makes sure that a slot's page exists. Jobs may do so at once for different pages.
    void open(std::size_t slot) { pages_[slot / page_slots].resize(page_slots); }

    /// Frees each page for whose slots is_idle(range) holds.
    template <class IsIdle>
    void shrink(const IsIdle& is_idle) {
        for (std::size_t page = 0; page < pages_.size(); ++page) {
            if (is_idle(SlotRange{page * page_slots, (page + 1) * page_slots})) {
                free_all(pages_[page]);
            }
        }
        pages_.shrink_to_fit();
    }

    T& operator[](std::size_t slot) { return const_cast<T&>(std::as_const(*this)[slot]); }
    const T& operator[](std::size_t slot) const {
        SHADOWVOL_ASSERT(!pages_[slot / page_slots].empty());
        return pages_[slot / page_slots][slot % page_slots];
    }

private:
    BigVector<BigVector<T>> pages_;
};

} // namespace shadowvol::detail
