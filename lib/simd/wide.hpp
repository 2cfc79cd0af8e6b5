#pragma once

// One register of numbers, for kernels that compare and select as much as they compute. Eigen 3.4's
// arrays do neither in SIMD, so these are Eigen's packets with the compiler's own operators:
// arithmetic takes scalars too, a comparison gives Ints of -1 or 0, and `mask ? a : b` selects.
//
// Every lane is rounded as a lone float would be. So a kernel gives the same bits at any width,
// provided that it never sums across lanes. Include this only in kernel_sources: everything has
// internal linkage, so that no wide copy is shared.

#include "simd/pack_table.hpp"

#include <Eigen/Core>

#include <cstddef>

namespace shadowvol::detail::wide {

#if defined(EIGEN_VECTORIZE_SSE) || defined(EIGEN_VECTORIZE_NEON)
using Floats = Eigen::internal::packet_traits<float>::type;
#else
using Floats = float __attribute__((vector_size(16)));
#endif
using Ints = std::int32_t __attribute__((vector_size(sizeof(Floats))));

/// 4, 8 or 16.
constexpr std::size_t width = sizeof(Floats) / sizeof(float);

static inline Floats load(const float* from) {
    Floats values;
    __builtin_memcpy(&values, from, sizeof values);
    return values;
}

static inline Ints load(const std::int32_t* from) {
    Ints values;
    __builtin_memcpy(&values, from, sizeof values);
    return values;
}

static inline void store(float* to, Floats values) {
    __builtin_memcpy(to, &values, sizeof values);
}

static inline void store(std::int32_t* to, Ints values) {
    __builtin_memcpy(to, &values, sizeof values);
}

static inline Floats all(float value) {
    return value - Floats{};
}

static inline Ints all(std::int32_t value) {
    return value - Ints{};
}

static inline Ints lane_numbers() {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    static constexpr std::int32_t numbers[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                               8, 9, 10, 11, 12, 13, 14, 15};
    return load(numbers);
}

static inline Ints as_ints(Floats values) {
    return __builtin_bit_cast(Ints, values);
}

static inline Floats as_floats(Ints values) {
    return __builtin_bit_cast(Floats, values);
}

static inline Floats to_floats(Ints values) {
    return __builtin_convertvector(values, Floats);
}

/// Rounds toward zero. Every lane must be in range: CPUs differ on the rest.
static inline Ints to_ints(Floats values) {
    return __builtin_convertvector(values, Ints);
}

/// `b` where either is NaN, as is max().
static inline Floats min(Floats a, Floats b) {
    return a < b ? a : b;
}

static inline Floats max(Floats a, Floats b) {
    return a > b ? a : b;
}

static inline Floats abs(Floats values) {
    return as_floats(as_ints(values) & 0x7fffffff);
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
static inline Floats dot(const float* row, const Floats (&vector)[3]) {
    return vector[0] * row[0] + vector[1] * row[1] + vector[2] * row[2];
}

/// The least lane. None may be NaN, here or in highest().
static inline float lowest(Floats values) {
    using Quad = float __attribute__((vector_size(16)));
    const auto lesser = [](Quad a, Quad b) { return a < b ? a : b; };
    const auto quad = [&](std::size_t number) {
        const std::size_t i = 4 * number % width;
        return Quad{values[i], values[i + 1], values[i + 2], values[i + 3]};
    };
    Quad least = width > 4 ? lesser(quad(0), quad(1)) : quad(0);
    least = width > 8 ? lesser(least, lesser(quad(2), quad(3))) : least;
    least = lesser(least, __builtin_shufflevector(least, least, 2, 3, 0, 1));
    return lesser(least, __builtin_shufflevector(least, least, 1, 0, 3, 2))[0];
}

static inline float highest(Floats values) {
    return -lowest(-values);
}

// NOLINTBEGIN(portability-simd-intrinsics)

/// Correctly rounded, which Eigen's own is not.
static inline Floats sqrt(Floats values) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return _mm512_maskz_sqrt_ps(0xffff, values);
#elif defined(EIGEN_VECTORIZE_AVX)
    return _mm256_sqrt_ps(values);
#elif defined(EIGEN_VECTORIZE_SSE)
    return _mm_sqrt_ps(values);
#elif defined(__aarch64__)
    return vsqrtq_f32(values);
#else
    for (std::size_t i = 0; i < width; ++i) {
        values[i] = __builtin_sqrtf(values[i]);
    }
    return values;
#endif
}

/// A comparison's result, with bit i for lane i.
static inline std::uint32_t bits(Ints mask) {
#if defined(EIGEN_VECTORIZE_AVX512DQ)
    return _mm512_movepi32_mask(__builtin_bit_cast(__m512i, mask));
#elif defined(EIGEN_VECTORIZE_AVX) && !defined(EIGEN_VECTORIZE_AVX512)
    return static_cast<std::uint32_t>(_mm256_movemask_ps(as_floats(mask)));
#elif defined(EIGEN_VECTORIZE_SSE) && !defined(EIGEN_VECTORIZE_AVX)
    return static_cast<std::uint32_t>(_mm_movemask_ps(as_floats(mask)));
#elif defined(__aarch64__)
    return static_cast<std::uint32_t>(vaddvq_s32(mask & (1 << lane_numbers())));
#else
    const Ints flags = mask & (1 << lane_numbers());
    std::int32_t result = 0;
    for (std::size_t i = 0; i < width; ++i) {
        result |= flags[i];
    }
    return static_cast<std::uint32_t>(result);
#endif
}

/// bits(a <= b), sooner.
static inline std::uint32_t at_most(Floats a, Floats b) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
#else
    return bits(a <= b);
#endif
}

/// bits(a < b), sooner.
static inline std::uint32_t below(Floats a, Floats b) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
#else
    return bits(a < b);
#endif
}

/// Moves the lanes whose bits are set in `keep` to the front. The rest are unspecified.
static inline Ints packed(std::uint32_t keep, Ints values) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return __builtin_bit_cast(Ints,
                              _mm512_maskz_compress_epi32(static_cast<__mmask16>(keep),
                                                          __builtin_bit_cast(__m512i, values)));
#elif defined(EIGEN_VECTORIZE_AVX2)
    const __m256i order = _mm256_cvtepu8_epi32(
        _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&pack_table.order[keep])));
    return as_ints(_mm256_permutevar8x32_ps(as_floats(values), order));
#elif defined(__aarch64__)
    // NEON's look-up is by bytes, so each lane's number becomes those of its four bytes.
    const uint32x4_t order = vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(pack_table.order[keep]))));
    const uint8x16_t bytes = vreinterpretq_u8_u32(order * 0x04040404U + 0x03020100U);
    return vreinterpretq_s32_u8(vqtbl1q_u8(vreinterpretq_u8_s32(values), bytes));
#else
    Ints result{};
    for (std::size_t i = 0; i < width; ++i) {
        result[i] = values[pack_table.order[keep] >> (8 * i) & 0xffU];
    }
    return result;
#endif
}

/// table[index] for each lane.
static inline Ints gather(const std::int32_t* table, Ints index) {
    Ints result{};
#pragma GCC unroll 16
    for (std::size_t i = 0; i < width; ++i) {
        result[i] = table[index[i]];
    }
    return result;
}

/// Whether the next function is quicker than a loop over numbers.
constexpr bool has_gather = width > 4;

/// The same from bytes. It may read three more after each.
static inline Ints gather(const std::uint8_t* table, Ints index) {
    Ints result{};
#if defined(EIGEN_VECTORIZE_AVX512)
    result = __builtin_bit_cast(
        Ints, _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), 0xffff,
                                          __builtin_bit_cast(__m512i, index), table, 1));
#elif defined(EIGEN_VECTORIZE_AVX2)
    result =
        __builtin_bit_cast(Ints, _mm256_i32gather_epi32(reinterpret_cast<const int*>(table),
                                                        __builtin_bit_cast(__m256i, index), 1));
#else
    for (std::size_t i = 0; i < width; ++i) {
        result[i] = table[index[i]];
    }
#endif
    return result & 0xff;
}

// NOLINTEND(portability-simd-intrinsics)

static inline Floats packed(std::uint32_t keep, Floats values) {
    return as_floats(packed(keep, as_ints(values)));
}

/// The flags of a set of 64 from `first` on, one bit a lane.
static inline std::uint32_t flags_from(std::uint64_t flags, std::size_t first) {
    return static_cast<std::uint32_t>(flags >> first) & ((1U << width) - 1);
}

/// The opposite of bits(). Higher bits are ignored.
static inline Ints mask_of(std::uint32_t flags) {
    return (static_cast<std::int32_t>(flags) & (1 << lane_numbers())) != 0;
}

static inline std::size_t count(std::uint32_t flags) {
    return static_cast<std::size_t>(__builtin_popcount(flags));
}

/// Removes the lowest set bit, and returns its number.
static inline std::uint32_t pop(std::uint32_t& flags) {
    const auto first = static_cast<std::uint32_t>(__builtin_ctz(flags));
    flags &= flags - 1;
    return first;
}

} // namespace shadowvol::detail::wide
