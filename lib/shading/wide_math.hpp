#pragma once

// For colour_kernels.cpp: vectors, powers and table look-ups, a pixel to each lane. The C library's
// functions are not used, since they would differ from one machine to the next.

#include "simd/wide.hpp"

#include <utility>

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::shading {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

using namespace wide;

/// A vector or a colour. It is copied a register at a time: GCC would copy the whole in pieces of
/// 16 bytes, and a wider load of those stalls.
struct Triple {
    Triple() = default;
    Triple(Floats first, Floats second, Floats third) : x(first), y(second), z(third) {}
    explicit Triple(Floats each) : x(each), y(each), z(each) {}
    Triple(const Triple& other) : x(other.x), y(other.y), z(other.z) {}
    Triple& operator=(const Triple& other) { // NOLINT(bugprone-unhandled-self-assignment)
        x = other.x;
        y = other.y;
        z = other.z;
        return *this;
    }

    Floats x, y, z;
};

inline Triple triple(const float* xyz) {
    return {all(xyz[0]), all(xyz[1]), all(xyz[2])};
}

inline Triple operator+(const Triple& a, const Triple& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}

inline Triple operator-(const Triple& a, const Triple& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
}

inline Triple operator*(const Triple& a, const Triple& b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z};
}

inline Triple operator*(const Triple& a, Floats scale) {
    return {a.x * scale, a.y * scale, a.z * scale};
}

inline Floats inner(const Triple& a, const Triple& b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

inline Triple cross(const Triple& a, const Triple& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

inline Triple choose(Ints mask, const Triple& a, const Triple& b) {
    return {mask ? a.x : b.x, mask ? a.y : b.y, mask ? a.z : b.z};
}

/// Zero outside the mask. It saves the comparison with zero that `?:` makes of a stored mask.
inline Floats only(Ints mask, Floats values) {
    return as_floats(mask & as_ints(values));
}

/// The first three columns of a matrix, times a direction.
template <std::size_t columns>
Triple turned(const float (&rows)[3][columns], const Triple& direction) {
    return {inner(triple(rows[0]), direction), inner(triple(rows[1]), direction),
            inner(triple(rows[2]), direction)};
}

inline Triple moved(const float (&rows)[3][4], const Triple& point) {
    return turned(rows, point) + Triple{all(rows[0][3]), all(rows[1][3]), all(rows[2][3])};
}

/// NaN becomes `low`.
inline Floats clamp(Floats values, float low, float high) {
    return min(max(values, all(low)), all(high));
}

/// For a colour that is not negative. NaN becomes 1.
inline Triple saturate(const Triple& colour) {
    return {min(colour.x, all(1.0F)), min(colour.y, all(1.0F)), min(colour.z, all(1.0F))};
}

/// One over the length of a vector whose square this is. It is finite for a zero vector.
inline Floats inverse_root(Floats square) {
    return 1.0F / wide::sqrt(max(square, all(1e-36F)));
}

/// Of a positive number, to 1e-5: by the series of artanh, on a mantissa near 1.
inline Floats logarithm2(Floats values) {
    constexpr std::int32_t root_half = 0x3f3504f3;
    const Ints shifted = as_ints(wide::abs(values)) - root_half;
    const Floats mantissa = as_floats((shifted & 0x7fffff) + root_half);
    const Floats t = (mantissa - 1.0F) / (mantissa + 1.0F);
    const Floats square = t * t;
    return to_floats(shifted >> 23) + t * (2.8853901F + square * (0.9617967F + square * 0.5903F));
}

/// A power of a number from 0 to 1, to 1e-4 of itself. The least result is 2^-40.
inline Floats power(Floats base, Floats exponent) {
    const Floats wanted = clamp(logarithm2(base) * exponent, -40.0F, 0.0F);
    const Ints whole = to_ints(wanted - 0.5F);
    const Floats f = wanted - to_floats(whole);
    const Floats series = 1.0F + f * (0.6931472F + f * (0.2402265F + f * (0.0558F + f * 0.00967F)));
    return series * as_floats((whole + 127) << 23);
}

/// One exponent for many powers. A small whole one, as most materials have, takes a few products.
class Exponent {
public:
    explicit Exponent(float value) : value_(value) {
        // Each squaring doubles the relative error, which is then still under that of power().
        constexpr float most_whole = 256.0F;
        if (value >= 1.0F && value <= most_whole &&
            static_cast<float>(static_cast<std::uint32_t>(value)) == value) {
            whole_ = static_cast<std::uint32_t>(value);
            // From this base on, no product is subnormal, which would be slow: 1 - x >= 2^(-2 x)
            // up to a half.
            least_ = whole_ > 100 ? 1.0F - 50.0F / value
                                  : __builtin_bit_cast(float, (127U - 100U / whole_) << 23U);
        }
    }

    [[nodiscard]] float value() const { return value_; }

    /// The base is clamped to between 0 and 1.
    [[nodiscard]] Floats raise(Floats given) const {
        const Floats base = clamp(given, least_, 1.0F);
        if (whole_ == 0) {
            return power(base, all(value_));
        }
        Floats result = base;
        for (std::uint32_t bit = 0x40000000U >> __builtin_clz(whole_); bit != 0; bit >>= 1U) {
            result *= result;
            if ((whole_ & bit) != 0) {
                result *= base;
            }
        }
        return result;
    }

private:
    float value_;
    std::uint32_t whole_ = 0;
    float least_ = 0.0F;
};

/// A number for each lane, held in memory for look-ups.
struct Indices {
    explicit Indices(Ints given) { // NOLINT(*-member-init)
        store(numbers, given);
        // Without this the compiler takes the lanes from the register, which is slower than loads.
        asm("" : "+m"(numbers));
    }

    alignas(64) std::uint32_t numbers[width];
};

/// Four consecutive words for each lane.
struct Records {
    Floats word[4];

    [[nodiscard]] Triple first_three() const { return {word[0], word[1], word[2]}; }
};

/// The records of lanes `first`, `first` + 4 and so on, side by side.
inline Floats side_by_side(const float* table, const std::uint32_t* index, std::size_t stride,
                           std::size_t first) {
    const auto record = [&](std::size_t i) { return load4(table + index[first + i] * stride); };
#if defined(EIGEN_VECTORIZE_AVX512)
    using Float8 = float __attribute__((vector_size(32)));
    const Float8 low = __builtin_shufflevector(record(0), record(4), 0, 1, 2, 3, 4, 5, 6, 7);
    const Float8 high = __builtin_shufflevector(record(8), record(12), 0, 1, 2, 3, 4, 5, 6, 7);
    return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#elif defined(EIGEN_VECTORIZE_AVX)
    return _mm256_set_m128(record(4), record(0)); // NOLINT(portability-simd-intrinsics)
#else
    return record(0);
#endif
}

/// In every four lanes, takes lanes i and j of `a`, and then the same of `b`.
template <std::size_t i, std::size_t j, std::size_t... lane>
Floats pick(Floats a, Floats b, std::index_sequence<lane...> /*lanes*/) {
    return __builtin_shufflevector(
        a, b, (lane / 4 * 4 + (lane % 2 == 0 ? i : j) + (lane % 4 < 2 ? 0 : width))...);
}

/// Reads four words from table[index * stride] on. Loading each lane's together and transposing
/// takes a fraction of the time of four gathers.
inline Records records_at(const void* table, const Indices& index, std::size_t stride) {
    const auto row = [&](std::size_t first) {
        return side_by_side(static_cast<const float*>(table), index.numbers, stride, first);
    };
    constexpr auto every = std::make_index_sequence<width>();
    const Floats rows[4] = {row(0), row(1), row(2), row(3)};
    const Floats low[2] = {pick<0, 1>(rows[0], rows[1], every),
                           pick<0, 1>(rows[2], rows[3], every)};
    const Floats high[2] = {pick<2, 3>(rows[0], rows[1], every),
                            pick<2, 3>(rows[2], rows[3], every)};
    return {{pick<0, 2>(low[0], low[1], every), pick<1, 3>(low[0], low[1], every),
             pick<0, 2>(high[0], high[1], every), pick<1, 3>(high[0], high[1], every)}};
}

} // namespace
} // namespace shadowvol::detail::shading
// NOLINTEND(modernize-avoid-c-arrays)
