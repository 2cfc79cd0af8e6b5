#pragma once

#include "scene/slot_set.hpp"
#include "support/fail.hpp"
#include "support/prefetch.hpp"

#include <span>

namespace shadowvol::detail {

/// A dense array of items behind checked handles.
///
/// Every edit gets a new revision, which is recorded for its slot and for the word of 64 slots
/// around it. So snapshots and the cache find what changed without reading the rest.
template <class Item>
class Table {
public:
    using Id = decltype(Item::id);

    Table(const char* noun, std::size_t limit, std::uint32_t service)
        : noun_(noun), limit_(limit), service_(service) {}

    [[nodiscard]] std::span<const Item> items() const { return items_; }
    [[nodiscard]] std::size_t slot_count() const { return slots_.size(); }
    [[nodiscard]] std::size_t word_count() const { return word_revisions_.size(); }
    /// What its items take.
    [[nodiscard]] std::size_t bytes() const { return items_.size() * item_bytes; }
    /// The most that they have taken since it was last shrunk.
    [[nodiscard]] std::size_t most_bytes() const { return most_items_ * item_bytes; }

    /// Counts the edits.
    [[nodiscard]] std::uint64_t revision() const { return revision_; }
    [[nodiscard]] std::uint64_t revision_of(std::size_t slot) const {
        return slots_[slot].revision;
    }

    /// A flag for each slot of a word that was filled, edited or emptied after revision `since`.
    [[nodiscard]] std::uint64_t changed_in(std::size_t word, std::uint64_t since) const {
        std::uint64_t flags = 0;
        if (word_revisions_[word] > since) {
            const std::size_t end = std::min((word + 1) * word_slots, slots_.size());
            for (std::size_t slot = word * word_slots; slot < end; ++slot) {
                flags |= slots_[slot].revision > since ? bit_of(slot) : 0;
            }
        }
        return flags;
    }

    template <class Visit>
    void for_each_changed(std::uint64_t since, Visit&& visit) const {
        for (std::size_t word = 0; word < word_count() && revision_ > since; ++word) {
            for_each_flag(word, changed_in(word, since), visit);
        }
    }

    /// Whether these slots have all been empty since revision `since`.
    [[nodiscard]] bool is_idle(SlotRange range, std::uint64_t since) const {
        for (std::size_t slot = range.begin; slot < std::min(range.end, slots_.size()); ++slot) {
            if (!slots_[slot].is_empty() || slots_[slot].revision > since) {
                return false;
            }
        }
        return true;
    }

    /// Null if the slot is empty.
    [[nodiscard]] const Item* in_slot(std::size_t slot) const {
        return slots_[slot].is_empty() ? nullptr : &items_[slots_[slot].index];
    }

    /// Where the item in a slot is in items().
    [[nodiscard]] std::size_t index_in(std::size_t slot) const {
        SHADOWVOL_ASSERT(!slots_[slot].is_empty());
        return slots_[slot].index;
    }

    void prefetch_slot(std::size_t slot) const { prefetch(&slots_[slot]); }

    [[nodiscard]] std::size_t index_of(Id id) const {
        if (id.service != service_ || id.slot >= slots_.size() ||
            slots_[id.slot].generation != id.generation || slots_[id.slot].is_empty()) {
            reject_handle(id);
        }
        return slots_[id.slot].index;
    }

    [[nodiscard]] const Item& at(Id id) const { return items_[index_of(id)]; }

    Item& edit(Id id) {
        Item& item = items_[index_of(id)];
        touch(id.slot);
        return item;
    }

    Id add(Item item) {
        if (items_.size() == limit_) {
            fail(ErrorCode::limit_exceeded, "another ", noun_, " would pass the limit of ", limit_,
                 ": remove one, or use a second service");
        }
        allocating("adding to the scene", [&] {
            reserve_spare(items_, items_.size() + 1);
            reserve_spare(slots_, items_.size() + 1);
            reserve_spare(word_revisions_, items_.size() / word_slots + 1);
        });
        if (first_empty_ == no_slot) {
            first_empty_ = static_cast<std::uint32_t>(slots_.size());
            slots_.push_back({.generation = dropped_generation_});
            word_revisions_.resize(divide_up(slots_.size(), word_slots));
        }
        const std::uint32_t number = first_empty_;
        Slot& slot = slots_[number];
        first_empty_ = slot.index & ~empty_bit;
        slot.index = static_cast<std::uint32_t>(items_.size());
        slot.generation = std::max(slot.generation + 1, 1U);
        touch(number);
        item.id = {.slot = number, .generation = slot.generation, .service = service_};
        most_items_ = std::max(most_items_, items_.size() + 1);
        return items_.emplace_back(std::move(item)).id;
    }

    void remove(Id id) {
        const std::size_t index = index_of(id);
        const std::uint32_t moved = items_.back().id.slot;
        slots_[moved].index = static_cast<std::uint32_t>(index);
        touch(moved);
        std::swap(items_[index], items_.back());
        items_.pop_back();
        slots_[id.slot].index = empty_bit | std::exchange(first_empty_, id.slot);
        touch(id.slot);
    }

    /// Frees spare capacity, and the last slots if they have been empty since revision `since`.
    /// The lowest empty slots are then filled first.
    void shrink(std::uint64_t since = 0) {
        while (!slots_.empty() && is_idle({slots_.size() - 1, slots_.size()}, since)) {
            dropped_generation_ = std::max(dropped_generation_, slots_.back().generation);
            slots_.pop_back();
        }
        first_empty_ = no_slot;
        for (auto slot = static_cast<std::uint32_t>(slots_.size()); slot-- > 0;) {
            if (slots_[slot].is_empty()) {
                slots_[slot].index = empty_bit | std::exchange(first_empty_, slot);
            }
        }
        word_revisions_.resize(divide_up(slots_.size(), word_slots));
        most_items_ = items_.size();
        items_.shrink_to_fit();
        slots_.shrink_to_fit();
        word_revisions_.shrink_to_fit();
    }

    // An older copy of `source` is brought up to date in three steps. If the last is not reached,
    // they can be begun again.

    void begin_copy(const Table& source) {
        resize_with_room(items_, source.items_.size());
        resize_with_room(slots_, source.slots_.size());
        resize_with_room(word_revisions_, source.word_count());
    }

    /// Jobs may copy different words at once.
    void copy_words(const Table& source, std::size_t first, std::size_t end) {
        for (std::size_t word = first; word < end; ++word) {
            for_each_flag(word, source.changed_in(word, revision_), [&](std::size_t number) {
                const Slot& slot = slots_[number] = source.slots_[number];
                if (!slot.is_empty()) {
                    items_[slot.index] = source.items_[slot.index];
                }
            });
            word_revisions_[word] = source.word_revisions_[word];
        }
    }

    void end_copy(const Table& source) { revision_ = source.revision_; }

private:
    static constexpr std::uint32_t empty_bit = 0x80000000;
    static constexpr std::uint32_t no_slot = ~empty_bit;

    struct Slot {
        /// Into the items; or `empty_bit` and the next empty slot.
        std::uint32_t index = empty_bit | no_slot;
        std::uint32_t generation = 0;
        std::uint64_t revision = 0;

        [[nodiscard]] bool is_empty() const { return (index & empty_bit) != 0; }
    };

    static constexpr std::size_t item_bytes = sizeof(Item) + sizeof(Slot);

    void touch(std::size_t slot) {
        slots_[slot].revision = word_revisions_[slot / word_slots] = ++revision_;
    }

    [[noreturn]] void reject_handle(Id id) const {
        const char* cause = "is stale: it was removed, or added after this frame";
        if (!id) {
            cause = "is null: use one that the service returned";
        } else if (id.service != service_) {
            cause = "is from another service: give it only to the one that made it";
        }
        fail(ErrorCode::invalid_handle, "the ", noun_, " handle (slot ", id.slot, ", generation ",
             id.generation, ") ", cause);
    }

    BigVector<Item> items_;
    BigVector<Slot> slots_;
    BigVector<std::uint64_t> word_revisions_;
    std::uint32_t first_empty_ = no_slot;
    /// New slots count on from it, so that a handle to a dropped slot stays stale.
    std::uint32_t dropped_generation_ = 0;
    std::uint64_t revision_ = 0;
    std::size_t most_items_ = 0;
    const char* noun_;
    std::size_t limit_;
    std::uint32_t service_;
};

} // namespace shadowvol::detail
