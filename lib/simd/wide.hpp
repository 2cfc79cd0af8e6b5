#pragma once

// One register of numbers, for kernels that compare and select as much as they compute. Eigen 3.4's
// arrays do neither in SIMD, so these are Eigen's packets with the compiler's own operators:
// arithmetic takes scalars too, a comparison gives Ints of -1 or 0, and `mask ? a : b` selects.
//
// Every lane is rounded as a lone float would be. So a kernel gives the same bits at any width,
// provided that it never sums across lanes. Kernels get their instruction set's width, and other
// files the baseline's. Everything has internal linkage, so that no wide copy is shared.

#include "simd/pack_table.hpp"

#include <Eigen/Core>

#include <cstddef>
#include <utility>

namespace shadowvol::detail::wide {

#if defined(EIGEN_VECTORIZE_SSE) || defined(EIGEN_VECTORIZE_NEON)
using Floats = Eigen::internal::packet_traits<float>::type;
#else
using Floats = float __attribute__((vector_size(16)));
#endif
using Ints = std::int32_t __attribute__((vector_size(sizeof(Floats))));

/// 4, 8 or 16.
constexpr std::size_t width = sizeof(Floats) / sizeof(float);

/// A register of half as many doubles.
using Doubles = double __attribute__((vector_size(sizeof(Floats))));
constexpr std::size_t double_width = width / 2;
/// As many floats as that.
using HalfFloats = float __attribute__((vector_size(sizeof(Floats) / 2)));

/// Four lanes at any width, for one point or one corner of a box.
using Float4 = float __attribute__((vector_size(16)));
using Int4 = std::int32_t __attribute__((vector_size(16)));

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

static inline Ints load(const std::uint32_t* from) {
    return load(reinterpret_cast<const std::int32_t*>(from));
}

static inline Doubles load(const double* from) {
    Doubles values;
    __builtin_memcpy(&values, from, sizeof values);
    return values;
}

static inline Float4 load4(const float* from) {
    Float4 values;
    __builtin_memcpy(&values, from, sizeof values);
    return values;
}

static inline void store4(float* to, Float4 values) {
    __builtin_memcpy(to, &values, sizeof values);
}

static inline void store(double* to, Doubles values) {
    __builtin_memcpy(to, &values, sizeof values);
}

static inline HalfFloats narrow(Doubles values) {
    return __builtin_convertvector(values, HalfFloats);
}

static inline Doubles widen(HalfFloats values) {
#if defined(EIGEN_VECTORIZE_AVX) && !defined(EIGEN_VECTORIZE_AVX512)
    return _mm256_cvtps_pd(values); // NOLINT(*-simd-intrinsics): GCC 12 would take four steps.
#else
    return __builtin_convertvector(values, Doubles);
#endif
}

static inline void store(float* to, HalfFloats values) {
    __builtin_memcpy(to, &values, sizeof values);
}

/// Rounds them to floats.
static inline void store(float* to, Doubles values) {
    store(to, narrow(values));
}

static inline void store(std::uint32_t* to, Ints values) {
    __builtin_memcpy(to, &values, sizeof values);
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

static inline Doubles all(double value) {
    return value - Doubles{};
}

static inline Ints lane_numbers() {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    static constexpr std::int32_t numbers[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                               8, 9, 10, 11, 12, 13, 14, 15};
    return load(numbers);
}

/// `first`, and the whole numbers after it.
static inline Doubles numbered_from(std::size_t first) {
    static constexpr double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7}; // NOLINT(*-c-arrays)
    return load(numbers) + static_cast<double>(first);
}

/// read(lane) for each lane.
template <class Read>
[[gnu::always_inline]] static inline Doubles doubles_of(const Read& read) {
    return [&]<std::size_t... lane>(std::index_sequence<lane...>) {
        return Doubles{read(lane)...};
    }
    (std::make_index_sequence<double_width>());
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

/// Of two numbers, or of two registers of any kind. `b` where either is NaN, as is max().
template <class Values>
static inline Values min(Values a, Values b) {
    return a < b ? a : b;
}

template <class Values>
static inline Values max(Values a, Values b) {
    return a > b ? a : b;
}

// The same, which GCC 12 would make a comparison and a blend if one side is a constant.
#if defined(EIGEN_VECTORIZE_AVX) && !defined(EIGEN_VECTORIZE_AVX512)
static inline Floats min(Floats a, Floats b) {
    return _mm256_min_ps(a, b); // NOLINT(portability-simd-intrinsics)
}

static inline Floats max(Floats a, Floats b) {
    return _mm256_max_ps(a, b); // NOLINT(portability-simd-intrinsics)
}
#endif

static inline Floats abs(Floats values) {
    return as_floats(as_ints(values) & 0x7fffffff);
}

/// Each value, negated where `sign` is negative.
static inline Doubles times_sign(Doubles values, Doubles sign) {
    const auto raw = [](Doubles some) { return __builtin_bit_cast(Ints, some); };
    return __builtin_bit_cast(Doubles, raw(values) ^ (raw(sign) & raw(all(-0.0))));
}

static inline Doubles abs(Doubles values) {
    return __builtin_bit_cast(Doubles, __builtin_bit_cast(Ints, values) &
                                           ~__builtin_bit_cast(Ints, all(-0.0)));
}

/// Of three numbers or registers, and three registers.
template <class Factor, class Values>
static inline Values dot(const Factor* row, const Values (&vector)[3]) { // NOLINT(*-c-arrays)
    return vector[0] * row[0] + vector[1] * row[1] + vector[2] * row[2];
}

/// The least lane. None may be NaN, here or in highest().
static inline float lowest(Floats values) {
    const auto quarter = [&](std::size_t number) {
        const std::size_t i = 4 * number % width;
        return Float4{values[i], values[i + 1], values[i + 2], values[i + 3]};
    };
    Float4 least = width > 4 ? min(quarter(0), quarter(1)) : quarter(0);
    least = width > 8 ? min(least, min(quarter(2), quarter(3))) : least;
    least = min(least, __builtin_shufflevector(least, least, 2, 3, 0, 1));
    return min(least, __builtin_shufflevector(least, least, 1, 0, 3, 2))[0];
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

static inline Doubles sqrt(Doubles values) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return _mm512_maskz_sqrt_pd(0xff, values);
#elif defined(EIGEN_VECTORIZE_AVX)
    return _mm256_sqrt_pd(values);
#else
    return Doubles{__builtin_sqrt(values[0]), __builtin_sqrt(values[1])};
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

/// The same for four lanes.
static inline std::uint32_t bits4(Int4 mask) {
#if defined(EIGEN_VECTORIZE_SSE)
    return static_cast<std::uint32_t>(_mm_movemask_ps(__builtin_bit_cast(__m128, mask)));
#else
    const Int4 flags = mask & Int4{1, 2, 4, 8};
    return static_cast<std::uint32_t>(flags[0] | flags[1] | flags[2] | flags[3]);
#endif
}

/// Bit 2 i says that lane i is positive, so that three times the result suits packed().
static inline std::uint32_t positive(Doubles values) {
#if defined(SHADOWVOL_AVX512)
    return _pdep_u32(_mm512_cmp_pd_mask(values, Doubles{}, _CMP_GT_OQ), 0x5555U);
#else
    return bits(__builtin_bit_cast(Ints, values > 0.0)) & 0x5555U;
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

/// The same for doubles.
static inline std::uint32_t below(Doubles a, Doubles b) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#elif defined(EIGEN_VECTORIZE_AVX)
    return static_cast<std::uint32_t>(_mm256_movemask_pd(__builtin_bit_cast(Doubles, a < b)));
#else
    return (a[0] < b[0] ? 1U : 0U) | (a[1] < b[1] ? 2U : 0U);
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

/// table[numbers[i] >> shift] for each lane. Indices that are still in memory are quicker to use.
static inline Ints gather(const std::uint32_t* table, const std::uint32_t* numbers, int shift) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return __builtin_bit_cast(
        Ints,
        _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), 0xffff,
                                    __builtin_bit_cast(__m512i, load(numbers) >> shift), table, 4));
#elif defined(EIGEN_VECTORIZE_AVX2)
    // Broadcasts and blends take half the time of the gather instruction on Zen 3.
    const auto word = [&](int i) {
        return _mm256_set1_epi32(static_cast<int>(table[numbers[i] >> shift]));
    };
    const auto pair = [&](int i) { return _mm256_blend_epi32(word(i), word(i + 1), 0xaa); };
    const auto four = [&](int i) { return _mm256_blend_epi32(pair(i), pair(i + 2), 0xcc); };
    return __builtin_bit_cast(Ints, _mm256_blend_epi32(four(0), four(4), 0xf0));
#else
    return gather(reinterpret_cast<const std::int32_t*>(table), load(numbers) >> shift);
#endif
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

/// A bit for each of the first `count` lanes, or for all if there are fewer.
static inline std::uint32_t first_flags(std::size_t count) {
    return (1U << min(count, width)) - 1;
}

/// The opposite of bits(). Higher bits are ignored.
static inline Ints mask_of(std::uint32_t flags) {
    return (static_cast<std::int32_t>(flags) & (1 << lane_numbers())) != 0;
}

/// The same for a register of doubles, each of which is two lanes.
static inline Ints double_mask_of(std::uint32_t flags) {
    const Ints bit = 1 << (lane_numbers() >> 1);
    return (static_cast<std::int32_t>(flags) & bit) == bit;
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
