#pragma once

#include "support/fail.hpp"
#include "support/sizes.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace shadowvol::detail {

/// A dense array of items behind checked handles. Each slot records when it last changed, so that
/// snapshots and the cache can skip the rest.
template <class Item>
class Table {
public:
    using Id = decltype(Item::id);

    Table(const char* noun, std::size_t limit, std::uint32_t service)
        : noun_(noun), limit_(limit), service_(service) {}

    [[nodiscard]] std::span<const Item> items() const { return items_; }
    [[nodiscard]] std::size_t slot_count() const { return slots_.size(); }
    /// Grows with every change.
    [[nodiscard]] std::uint64_t revision() const { return revision_; }
    [[nodiscard]] std::uint64_t revision_of(std::size_t slot) const {
        return slots_[slot].revision;
    }

    /// Null if the slot is empty.
    [[nodiscard]] const Item* in_slot(std::size_t slot) const {
        return slots_[slot].index == empty ? nullptr : &items_[slots_[slot].index];
    }

    [[nodiscard]] std::size_t index_of(Id id) const {
        if (id.service != service_ || id.slot >= slots_.size() ||
            slots_[id.slot].generation != id.generation || slots_[id.slot].index == empty) {
            reject_handle(id);
        }
        return slots_[id.slot].index;
    }

    [[nodiscard]] const Item& at(Id id) const { return items_[index_of(id)]; }

    Item& edit(Id id) {
        Item& item = items_[index_of(id)];
        slots_[id.slot].revision = ++revision_;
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
        });
        if (free_ == empty) {
            free_ = static_cast<std::uint32_t>(slots_.size());
            slots_.emplace_back();
        }
        Slot& slot = slots_[free_];
        slot.index = static_cast<std::uint32_t>(items_.size());
        slot.generation = slot.generation == empty ? 1 : slot.generation + 1;
        slot.revision = ++revision_;
        item.id = {.slot = free_, .generation = slot.generation, .service = service_};
        free_ = slot.next_free;
        return items_.emplace_back(std::move(item)).id;
    }

    void remove(Id id) {
        const std::size_t index = index_of(id);
        Slot& moved = slots_[items_.back().id.slot];
        moved.index = static_cast<std::uint32_t>(index);
        moved.revision = ++revision_;
        std::swap(items_[index], items_.back());
        items_.pop_back();
        slots_[id.slot] = {
            .index = empty, .generation = id.generation, .next_free = free_, .revision = revision_};
        free_ = id.slot;
    }

    /// Brings an older copy of `source` up to date.
    void catch_up(const Table& source) {
        if (revision_ == source.revision_) {
            return;
        }
        items_.reserve(source.items_.capacity());
        slots_.reserve(source.slots_.capacity());
        items_.resize(source.items_.size());
        slots_.resize(source.slots_.size());
        for (std::size_t i = 0; i < slots_.size(); ++i) {
            if (const Slot& slot = source.slots_[i]; slot.revision > revision_) {
                slots_[i] = slot;
                if (slot.index != empty) {
                    items_[slot.index] = source.items_[slot.index];
                }
            }
        }
        revision_ = source.revision_;
    }

private:
    static constexpr std::uint32_t empty = 0xffffffff;

    struct Slot {
        std::uint32_t index = empty;
        std::uint32_t generation = 0;
        std::uint32_t next_free = empty;
        std::uint64_t revision = 0;
    };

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

    std::vector<Item> items_;
    std::vector<Slot> slots_;
    std::uint32_t free_ = empty;
    std::uint64_t revision_ = 0;
    const char* noun_;
    std::size_t limit_;
    std::uint32_t service_;
};

} // namespace shadowvol::detail
