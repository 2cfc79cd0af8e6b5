#pragma once

#include "scene/table.hpp"

namespace shadowvol::detail {

/// Counts how many things name each material, or each texture. A null handle names none.
template <class Id>
class Uses {
public:
    template <class Item>
    void make_room(const Table<Item>& table) {
        allocating("adding to the scene",
                   [&] { resize_with_room(counts_, table.slot_count() + 1); });
    }

    void replace(Id before, Id after) {
        if (before) {
            --counts_[before.slot];
        }
        if (after) {
            ++counts_[after.slot];
        }
    }

    template <class Item>
    void remove(Table<Item>& table, Id id, const char* noun, const char* users) {
        static_cast<void>(table.index_of(id));
        if (counts_[id.slot] > 0) {
            fail(ErrorCode::in_use, "the ", noun, " in slot ", id.slot, " is still used by ",
                 counts_[id.slot], " ", users, ": change or remove them first");
        }
        table.remove(id);
    }

private:
    BigVector<std::size_t> counts_; ///< By slot.
};

} // namespace shadowvol::detail
