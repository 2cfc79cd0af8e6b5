#pragma once

// The only part of the kernels that differs by instruction set: comparing sixteen lanes, and
// packing the chosen ones together. Everything has internal linkage, so no wide copy is shared.

#include "mesh/layout.hpp"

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

#elif defined(SHADOWVOL_AVX2)

struct WideMask {
    __m256 low;
    __m256 high;
};
using Mask = WideMask;

/// For each 8-bit mask, the numbers of its set bits, one to a byte.
struct PackTable {
    std::uint64_t order[256];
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

static inline __m256i sum(const std::uint32_t* words, std::uint32_t offset, __m256 odd) {
    const __m256i values =
        _mm256_add_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(words)),
                         _mm256_set1_epi32(static_cast<int>(offset)));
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
