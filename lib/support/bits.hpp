#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace shadowvol::detail {

/// Calls visit(number) for each set bit, lowest first.
template <class Visit>
void for_each_bit(std::uint64_t flags, const Visit& visit) {
    for (; flags != 0; flags &= flags - 1) {
        visit(static_cast<std::size_t>(std::countr_zero(flags)));
    }
}

} // namespace shadowvol::detail
