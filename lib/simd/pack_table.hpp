#pragma once

#include <cstdint>

namespace shadowvol::detail {

/// For each 8-bit mask, the numbers of its set bits, one to a byte. AVX2 packs lanes by it.
struct PackTable {
    std::uint64_t order[256]; // NOLINT(modernize-avoid-c-arrays)
};

static constexpr PackTable pack_table = [] {
    PackTable table{};
    for (unsigned mask = 0; mask < 256; ++mask) {
        for (unsigned lane = 8; lane-- > 0;) {
            if ((mask >> lane & 1U) != 0) {
                table.order[mask] = table.order[mask] << 8U | lane;
            }
        }
    }
    return table;
}();

} // namespace shadowvol::detail
