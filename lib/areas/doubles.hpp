#pragma once

// A register of doubles, for kernels.cpp alone.

#include "areas/lines.hpp"
#include "simd/wide.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::areas {
namespace {

using wide::Floats;
using Doubles = double __attribute__((vector_size(sizeof(Floats))));

constexpr std::size_t double_lanes = wide::width / 2;

inline Doubles load(const double* from) {
    Doubles values;
    __builtin_memcpy(&values, from, sizeof values);
    return values;
}

inline void store(double* to, Doubles values) {
    __builtin_memcpy(to, &values, sizeof values);
}

inline Doubles all(double value) {
    return value - Doubles{};
}

inline Doubles numbered_from(std::size_t first) {
    static constexpr double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(numbers) + static_cast<double>(first);
}

/// Bit 2 i says that lane i is positive.
inline std::uint32_t positive(Doubles values) {
#ifdef SHADOWVOL_AVX512
    // NOLINTNEXTLINE(portability-simd-intrinsics)
    return _pdep_u32(_mm512_cmp_pd_mask(values, Doubles{}, _CMP_GT_OQ), 0x5555U);
#else
    return wide::bits(__builtin_bit_cast(wide::Ints, values > 0.0)) & 0x5555U;
#endif
}

/// A bit for each of the first `count` lanes of floats.
inline std::uint32_t first_lanes(std::size_t count) {
    return (1U << lesser(count, wide::width)) - 1;
}

} // namespace
} // namespace shadowvol::detail::areas
// NOLINTEND(modernize-avoid-c-arrays)
