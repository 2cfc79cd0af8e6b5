#pragma once

// For colour_kernels.cpp: trilinear filtering, as section 8.14 of the OpenGL 4.6 specification has
// it. A lane may hold any number, NaN included, and still reads within the texture.

#include "scene/texture_layout.hpp"
#include "shading/wide_math.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::shading {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

/// A value at each pixel, and how it changes toward the next column and the next row.
struct Footprint {
    Triple at;
    Triple step[2];
};

struct Rgba {
    Triple rgb;
    Floats alpha;
};

/// A place in one face of a texture, from 0 to 1.
struct TexturePlace {
    Floats u, v;
    Ints face;
    Ints detail; ///< The level of the mipmap, in 256ths.
};

inline Floats fraction(Floats values) {
    const Floats near = clamp(values, -0x1p23F, 0x1p23F);
#if defined(EIGEN_VECTORIZE_AVX) && !defined(EIGEN_VECTORIZE_AVX512)
    return near - _mm256_floor_ps(near); // NOLINT(portability-simd-intrinsics)
#else
    const Floats rest = near - to_floats(to_ints(near));
    return rest < 0.0F ? rest + 1.0F : rest;
#endif
}

/// `spread` is the square of a pixel's width, in texels of the first level. A float's bits are its
/// logarithm to within 0.09, which is half as much of a level.
inline Ints detail_of(const MipmapView& texture, Floats spread) {
    const Ints above_one = as_ints(max(spread, all(1.0F))) - as_ints(all(1.0F));
    return min(above_one >> 16, all(256 * texture.last_level));
}

inline TexturePlace place_in_image(const MipmapView& texture, const Footprint& where) {
    const MipLevel& level = texture.levels[0];
    Floats spread{};
    for (const Triple& step : where.step) {
        const Floats du = step.x * static_cast<float>(level.width);
        const Floats dv = step.y * static_cast<float>(level.height);
        spread = max(du * du + dv * dv, spread);
    }
    return {fraction(where.at.x), fraction(where.at.y), Ints{}, detail_of(texture, spread)};
}

inline TexturePlace place_in_cube(const MipmapView& texture, const Footprint& where) {
    const Triple size{wide::abs(where.at.x), wide::abs(where.at.y), wide::abs(where.at.z)};
    const Ints on_x = (size.x >= size.y) & (size.x >= size.z);
    const Ints on_y = ~on_x & (size.y >= size.z);
    const Ints negative = (on_x ? where.at.x : (on_y ? where.at.y : where.at.z)) < 0.0F;
    const Floats sign = negative ? all(-1.0F) : all(1.0F);
    // Across the face, down it, and out through it.
    const auto on_face = [&](const Triple& d) {
        return Triple{on_x ? -sign * d.z : (on_y ? d.x : sign * d.x), on_y ? sign * d.z : -d.y,
                      sign * (on_x ? d.x : (on_y ? d.y : d.z))};
    };
    const Triple at = on_face(where.at);
    const Floats scale = 1.0F / at.z;
    const Floats u = at.x * scale;
    const Floats v = at.y * scale;
    const Floats texels = scale * (0.5F * static_cast<float>(texture.levels[0].width));
    Floats spread{};
    for (const Triple& given : where.step) {
        const Triple step = on_face(given);
        const Floats du = (step.x - u * step.z) * texels;
        const Floats dv = (step.y - v * step.z) * texels;
        spread = max(du * du + dv * dv, spread);
    }
    return {clamp(0.5F * u + 0.5F, 0.0F, 1.0F), clamp(0.5F * v + 0.5F, 0.0F, 1.0F),
            (on_x ? all(0) : (on_y ? all(2) : all(4))) - negative, detail_of(texture, spread)};
}

using Halves = std::uint16_t __attribute__((vector_size(sizeof(Floats))));

/// A texel in each lane, with sixteen bits for each channel to be multiplied in.
struct Texels {
    Halves red_blue, green_alpha;
};

inline Texels unpack(Floats words) {
    const auto halves = __builtin_bit_cast(Halves, words);
    return {halves & 0xff, halves >> 8};
}

/// `share` is in 256ths.
inline Texels mix(const Texels& a, const Texels& b, Ints share) {
    const auto of_b = __builtin_bit_cast(Halves, share | share << 16);
    const Halves of_a = 256 - of_b;
    return {(a.red_blue * of_a + b.red_blue * of_b + 128) >> 8,
            (a.green_alpha * of_a + b.green_alpha * of_b + 128) >> 8};
}

/// The square of texels about each lane's place.
struct Taps {
    /// The arguments are a MipLevel's fields.
    Taps(const MipmapView& texture, const TexturePlace& place, Ints columns, Ints rows, Ints first,
         Ints face_texels)
        : x(to_ints(place.u * to_floats(columns << 8) + 128.5F)),
          y(to_ints(place.v * to_floats(rows << 8) + 128.5F)),
          corner(first + (y >> 8) * (columns + 2) + (x >> 8) +
                 (texture.cube ? place.face * face_texels : Ints{})) {}

    [[nodiscard]] Texels blend(const Records& upper, const Records& lower) const {
        return mix(mix(unpack(upper.word[0]), unpack(upper.word[1]), x & 0xff),
                   mix(unpack(lower.word[0]), unpack(lower.word[1]), x & 0xff), y & 0xff);
    }

    Ints x, y;   ///< In 256ths of a texel, from the centre of the border's corner.
    Ints corner; ///< The index of the square's first texel.
};

inline Texels bilinear(const MipmapView& texture, const TexturePlace& place, Ints level) {
    const Records sizes =
        records_at(texture.levels, Indices(level), sizeof(MipLevel) / sizeof(float));
    const Ints columns = as_ints(sizes.word[0]);
    const Taps taps(texture, place, columns, as_ints(sizes.word[1]), as_ints(sizes.word[2]),
                    as_ints(sizes.word[3]));
    return taps.blend(records_at(texture.texels, Indices(taps.corner), 1),
                      records_at(texture.texels, Indices(taps.corner + columns + 2), 1));
}

/// The same with one level for all lanes, as most runs have.
inline Texels bilinear(const MipmapView& texture, const TexturePlace& place, std::int32_t number) {
    const MipLevel& level = texture.levels[number];
    const Taps taps(texture, place, all(level.width), all(level.height), all(level.first),
                    all(level.face_texels));
    const Indices corners(taps.corner);
    return taps.blend(records_at(texture.texels, corners, 1),
                      records_at(texture.texels + level.width + 2, corners, 1));
}

/// `level` is the whole part of the detail: Ints, or one number.
template <class Level>
Texels trilinear(const MipmapView& texture, const TexturePlace& place, Level level,
                 std::uint32_t wanted) {
    const Texels finer = bilinear(texture, place, level);
    const Ints share = place.detail & 0xff;
    if ((wanted & ~bits(share == 0)) == 0) {
        return finer;
    }
    const Level next = min(level + 1, Level{} + texture.last_level);
    return mix(finer, bilinear(texture, place, next), share);
}

inline Floats from_srgb(Floats value) {
    return value <= 0.04045F ? value * (1.0F / 12.92F)
                             : power((value + 0.055F) * (1.0F / 1.055F), all(2.4F));
}

/// Only the `wanted` lanes are right, of which there must be one.
inline Rgba sample(const MipmapView& texture, const TexturePlace& place, std::uint32_t wanted) {
    const std::int32_t level = place.detail[__builtin_ctz(wanted)] >> 8;
    const Texels texels = (wanted & ~bits(place.detail >> 8 == level)) == 0
                              ? trilinear(texture, place, level, wanted)
                              : trilinear(texture, place, place.detail >> 8, wanted);
    const auto red_blue = __builtin_bit_cast(Ints, texels.red_blue);
    const auto green_alpha = __builtin_bit_cast(Ints, texels.green_alpha);
    const auto unit = [](Ints code) { return to_floats(code) * (1.0F / 255.0F); };
    Rgba result{{unit(red_blue & 0xff), unit(green_alpha & 0xff), unit(red_blue >> 16)},
                unit(green_alpha >> 16)};
    if (texture.srgb) {
        result.rgb = {from_srgb(result.rgb.x), from_srgb(result.rgb.y), from_srgb(result.rgb.z)};
    }
    return result;
}

} // namespace
} // namespace shadowvol::detail::shading
// NOLINTEND(modernize-avoid-c-arrays)
