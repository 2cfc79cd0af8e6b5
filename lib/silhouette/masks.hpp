#pragma once

// The only part of the kernels that differs by instruction set: comparing sixteen lanes, and
// packing the chosen ones together. Everything has internal linkage, so no wide copy is shared.

#include "mesh/layout.hpp"
#include "simd/pack_table.hpp"

#if defined(SHADOWVOL_AVX512) || defined(SHADOWVOL_AVX2)
#include <immintrin.h>
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays, portability-simd-intrinsics)
namespace shadowvol::detail {

// Each set defines:
//   Mask                  one flag a lane; a value-initialised Mask has none set
//   above(values, floor)  the lanes whose value is greater than floor
//   differ(a, b)          exclusive or
//   bits(mask)            the flags as an integer
//   store(out, words, offset, odd)         writes words[i] + offset + odd[i] for every lane
//   append(out, keep, words, offset, odd)  packs only the kept lanes, and returns their end
// and the wide ones also:
//   lit_triangles(facing, triangles, flip)  their facing bits, inverted if flip is all ones
//   lit_sides(facing, sides)                the same for ascending sides' triangles

/// Sixteen ascending sides nearly always lie on 32 triangles in a row, and then need no gather: bit
/// t % 32 of `window` is that of triangle t. Returns whether these do.
static inline bool rotated_window(const std::uint32_t* facing, const std::uint32_t* sides,
                                  std::uint32_t& window) {
    const std::uint32_t first = sides[0] >> side_triangle_shift;
    const std::uint32_t last = sides[lanes - 1] >> side_triangle_shift;
    const std::uint32_t from_first = ~0U << (first % 32);
    window = (facing[first / 32] & from_first) | (facing[last / 32] & ~from_first);
    return last - first < 32;
}

#if defined(SHADOWVOL_AVX512)

using Mask = __mmask16;

static inline Mask above(const float* values, float floor) {
    return _mm512_cmp_ps_mask(_mm512_loadu_ps(values), _mm512_set1_ps(floor), _CMP_GT_OQ);
}

static inline Mask differ(Mask a, Mask b) {
    return static_cast<Mask>(a ^ b);
}

static inline std::uint32_t bits(Mask mask) {
    return mask;
}

static inline __m512i sum(const std::uint32_t* words, std::uint32_t offset, Mask odd) {
    const __m512i values =
        _mm512_add_epi32(_mm512_loadu_si512(words), _mm512_set1_epi32(static_cast<int>(offset)));
    return _mm512_mask_add_epi32(values, odd, values, _mm512_set1_epi32(1));
}

static inline void store(std::uint32_t* out, const std::uint32_t* words, std::uint32_t offset,
                         Mask odd) {
    _mm512_storeu_si512(out, sum(words, offset, odd));
}

static inline std::uint32_t* append(std::uint32_t* out, Mask keep, const std::uint32_t* words,
                                    std::uint32_t offset, Mask odd) {
    // Compressing in a register: the form that compresses to memory is microcoded on Zen 4.
    _mm512_storeu_si512(out, _mm512_maskz_compress_epi32(keep, sum(words, offset, odd)));
    return out + __builtin_popcount(keep);
}

static inline Mask bits_at(__m512i words, __m512i triangles) {
    return _mm512_test_epi32_mask(_mm512_maskz_rorv_epi32(0xffff, words, triangles),
                                  _mm512_set1_epi32(1));
}

static inline Mask gather_bits(const std::uint32_t* facing, __m512i triangles) {
    const __m512i index = _mm512_maskz_srli_epi32(0xffff, triangles, 5);
    return bits_at(_mm512_mask_i32gather_epi32(_mm512_setzero_si512(), 0xffff, index, facing, 4),
                   triangles);
}

static inline Mask lit_triangles(const std::uint32_t* facing, const std::uint32_t* triangles,
                                 std::uint32_t flip) {
    return static_cast<Mask>(gather_bits(facing, _mm512_loadu_si512(triangles)) ^ flip);
}

static inline Mask lit_sides(const std::uint32_t* facing, const std::uint32_t* sides) {
    const __m512i triangles =
        _mm512_maskz_srli_epi32(0xffff, _mm512_loadu_si512(sides), side_triangle_shift);
    std::uint32_t window = 0;
    return rotated_window(facing, sides, window)
               ? bits_at(_mm512_set1_epi32(static_cast<int>(window)), triangles)
               : gather_bits(facing, triangles);
}

#elif defined(SHADOWVOL_AVX2)

struct WideMask {
    __m256 low;
    __m256 high;
};
using Mask = WideMask;

static inline Mask above(const float* values, float floor) {
    const __m256 floors = _mm256_set1_ps(floor);
    return {_mm256_cmp_ps(_mm256_loadu_ps(values), floors, _CMP_GT_OQ),
            _mm256_cmp_ps(_mm256_loadu_ps(values + 8), floors, _CMP_GT_OQ)};
}

static inline Mask differ(Mask a, Mask b) {
    return {_mm256_xor_ps(a.low, b.low), _mm256_xor_ps(a.high, b.high)};
}

static inline std::uint32_t bits(Mask mask) {
    return static_cast<std::uint32_t>(_mm256_movemask_ps(mask.low)) |
           static_cast<std::uint32_t>(_mm256_movemask_ps(mask.high)) << 8U;
}

static inline __m256i load(const std::uint32_t* words) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words));
}

static inline __m256i sum(const std::uint32_t* words, std::uint32_t offset, __m256 odd) {
    const __m256i values =
        _mm256_add_epi32(load(words), _mm256_set1_epi32(static_cast<int>(offset)));
    return _mm256_sub_epi32(values, _mm256_castps_si256(odd)); // A set flag is -1.
}

static inline void store(std::uint32_t* out, const std::uint32_t* words, std::uint32_t offset,
                         Mask odd) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), sum(words, offset, odd.low));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + 8), sum(words + 8, offset, odd.high));
}

static inline std::uint32_t* append_half(std::uint32_t* out, __m256 keep, __m256i values) {
    const auto kept = static_cast<unsigned>(_mm256_movemask_ps(keep));
    const __m256i order = _mm256_cvtepu8_epi32(
        _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&pack_table.order[kept])));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                        _mm256_permutevar8x32_epi32(values, order));
    return out + __builtin_popcount(kept);
}

static inline std::uint32_t* append(std::uint32_t* out, Mask keep, const std::uint32_t* words,
                                    std::uint32_t offset, Mask odd) {
    out = append_half(out, keep.low, sum(words, offset, odd.low));
    return append_half(out, keep.high, sum(words + 8, offset, odd.high));
}

static inline __m256 bits_at(__m256i words, __m256i triangles) {
    const __m256i to_top = _mm256_andnot_si256(triangles, _mm256_set1_epi32(31));
    return _mm256_castsi256_ps(_mm256_srai_epi32(_mm256_sllv_epi32(words, to_top), 31));
}

/// Broadcasts and blends, which took half the time of the gather instruction on Zen 3.
static inline __m256 gather_bits(const std::uint32_t* facing, const std::uint32_t* numbers,
                                 int shift) {
    const auto word = [&](int i) {
        return _mm256_set1_epi32(static_cast<int>(facing[numbers[i] >> (shift + 5)]));
    };
    const auto pair = [&](int i) { return _mm256_blend_epi32(word(i), word(i + 1), 0xaa); };
    const auto four = [&](int i) { return _mm256_blend_epi32(pair(i), pair(i + 2), 0xcc); };
    return bits_at(_mm256_blend_epi32(four(0), four(4), 0xf0),
                   _mm256_srli_epi32(load(numbers), shift));
}

static inline Mask lit_triangles(const std::uint32_t* facing, const std::uint32_t* triangles,
                                 std::uint32_t flip) {
    const __m256 flips = _mm256_castsi256_ps(_mm256_set1_epi32(static_cast<int>(flip)));
    return differ({gather_bits(facing, triangles, 0), gather_bits(facing, triangles + 8, 0)},
                  {flips, flips});
}

static inline Mask lit_sides(const std::uint32_t* facing, const std::uint32_t* sides) {
    const __m256i low = _mm256_srli_epi32(load(sides), side_triangle_shift);
    const __m256i high = _mm256_srli_epi32(load(sides + 8), side_triangle_shift);
    if (std::uint32_t window = 0; rotated_window(facing, sides, window)) {
        const __m256i words = _mm256_set1_epi32(static_cast<int>(window));
        return {bits_at(words, low), bits_at(words, high)};
    }
    return {gather_bits(facing, sides, side_triangle_shift),
            gather_bits(facing, sides + 8, side_triangle_shift)};
}

#else

struct PlainMask {
    std::uint32_t flag[lanes];
};
using Mask = PlainMask;

// Left as loops, these become vector instructions. Unrolled first, they would not.
static inline Mask above(const float* values, float floor) {
    Mask mask{};
#pragma GCC unroll 4
    for (unsigned i = 0; i < lanes; ++i) {
        mask.flag[i] = values[i] > floor ? 1 : 0;
    }
    return mask;
}

static inline Mask differ(Mask a, const Mask& b) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < lanes; ++i) {
        a.flag[i] ^= b.flag[i];
    }
    return a;
}

static inline std::uint32_t bits(const Mask& mask) {
    static constexpr std::uint32_t bit[lanes] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    std::uint32_t result = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < lanes; ++i) {
        result |= (0U - mask.flag[i]) & bit[i];
    }
    return result;
}

static inline void store(std::uint32_t* __restrict out, const std::uint32_t* words,
                         std::uint32_t offset, const Mask& odd) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < lanes; ++i) {
        out[i] = words[i] + offset + odd.flag[i];
    }
}

static inline std::uint32_t* append(std::uint32_t* out, const Mask& keep,
                                    const std::uint32_t* words, std::uint32_t offset,
                                    const Mask& odd) {
    std::uint32_t values[lanes];
    store(values, words, offset, odd);
#pragma GCC unroll 16
    for (unsigned i = 0; i < lanes; ++i) {
        *out = values[i];
        out += keep.flag[i];
    }
    return out;
}

#endif

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays, portability-simd-intrinsics)
