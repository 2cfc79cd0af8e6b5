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
    Floats spread; ///< The square of a pixel's width, in texels of the first level.
};

inline Floats fraction(Floats values) {
    const Floats near = clamp(values, -0x1p23F, 0x1p23F);
    const Floats rest = near - to_floats(to_ints(near));
    return rest < 0.0F ? rest + 1.0F : rest;
}

inline TexturePlace place_in_image(const MipLevel& level, const Footprint& where) {
    Floats spread{};
    for (const Triple& step : where.step) {
        const Floats du = step.x * static_cast<float>(level.width);
        const Floats dv = step.y * static_cast<float>(level.height);
        spread = max(du * du + dv * dv, spread);
    }
    return {fraction(where.at.x), fraction(where.at.y), Ints{}, spread};
}

inline TexturePlace place_in_cube(const MipLevel& level, const Footprint& where) {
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
    const Floats texels = scale * (0.5F * static_cast<float>(level.width));
    Floats spread{};
    for (const Triple& given : where.step) {
        const Triple step = on_face(given);
        const Floats du = (step.x - u * step.z) * texels;
        const Floats dv = (step.y - v * step.z) * texels;
        spread = max(du * du + dv * dv, spread);
    }
    return {clamp(0.5F * u + 0.5F, 0.0F, 1.0F), clamp(0.5F * v + 0.5F, 0.0F, 1.0F),
            (on_x ? all(0) : (on_y ? all(2) : all(4))) - negative, spread};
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

inline Texels bilinear(const MipmapView& texture, const TexturePlace& place, Ints level) {
    const Records sizes = records_at(texture.levels, level, sizeof(MipLevel) / sizeof(float));
    const Ints columns = as_ints(sizes.word[0]);
    // In 256ths of a texel, from the centre of the border's corner.
    const Ints x = to_ints(place.u * to_floats(columns << 8) + 128.5F);
    const Ints y = to_ints(place.v * to_floats(as_ints(sizes.word[1]) << 8) + 128.5F);
    Ints first = as_ints(sizes.word[2]) + (y >> 8) * (columns + 2) + (x >> 8);
    if (texture.cube) {
        first += place.face * as_ints(sizes.word[3]);
    }
    const Records upper = records_at(texture.texels, first, 1);
    const Records lower = records_at(texture.texels, first + columns + 2, 1);
    return mix(mix(unpack(upper.word[0]), unpack(upper.word[1]), x & 0xff),
               mix(unpack(lower.word[0]), unpack(lower.word[1]), x & 0xff), y & 0xff);
}

inline Floats from_srgb(Floats value) {
    return value <= 0.04045F ? value * (1.0F / 12.92F)
                             : power((value + 0.055F) * (1.0F / 1.055F), all(2.4F));
}

/// Only the `wanted` lanes are right.
inline Rgba sample(const MipmapView& texture, const Footprint& where, Ints wanted) {
    const TexturePlace place = texture.cube ? place_in_cube(texture.levels[0], where)
                                            : place_in_image(texture.levels[0], where);
    const Ints minified = wanted & (place.spread > 1.0F);
    Ints detail{}; // The level, in 256ths.
    if (bits(minified) != 0) {
        detail = minified & to_ints(clamp(128.0F * logarithm2(place.spread), 0.0F,
                                          256.0F * static_cast<float>(texture.last_level)));
    }
    Texels texels = bilinear(texture, place, detail >> 8);
    if (bits((detail & 0xff) != 0) != 0) {
        texels = mix(texels, bilinear(texture, place, (detail + 0xff) >> 8), detail & 0xff);
    }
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
