#pragma once

// For colour_kernels.cpp: a register's worth of pixels, and what each stage of shading finds there.

#include "shading/colour_kernels.hpp"
#include "shading/sampler.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::shading {
namespace { // NOLINT(cert-dcl59-cpp): each instruction set needs its own copy.

/// Up to a register's width of pixels in one row of a block.
struct Run {
    Run(const BlockSurfaces& given, std::size_t in_block)
        : surfaces(given), column(in_block % block_size), row(in_block / block_size),
          first(given.window.first + row * given.window.stride + column),
          at_end(first + width >= given.pixels) {}

    /// Lanes beyond the window hold other pixels, or zeros.
    template <class Word>
    [[nodiscard]] auto read(const Word* image) const {
        if (!at_end) {
            return load(image + first);
        }
        Word words[width] = {};
        __builtin_memcpy(words, image + first, (surfaces.pixels - first) * sizeof(Word));
        return load(words);
    }

    /// The unit normals, on the eye's side, of the `own` lanes. Those must have one occluder.
    [[nodiscard]] Triple normals(std::uint32_t own) const {
        const std::size_t one = first + __builtin_ctz(own);
        const auto triangle = static_cast<std::int32_t>(surfaces.triangles[one]);
        if ((own & ~bits(read(surfaces.triangles) == triangle)) == 0) {
            return triple(surfaces.normals + 3 * one);
        }
        float last[3 * width + 1];
        const float* from = surfaces.normals + 3 * first;
        if (at_end) {
            __builtin_memset(last, 0, sizeof last);
            __builtin_memcpy(last, from, 3 * (surfaces.pixels - first) * sizeof(float));
            from = last;
        }
        return records_at(from, Indices(lane_numbers()), 3).first_three();
    }

    [[nodiscard]] Triple rays(const ColourView& view) const {
        const Floats x = surfaces.x + to_floats(lane_numbers() + static_cast<std::int32_t>(column));
        const float y = surfaces.y + static_cast<float>(row);
        const auto along = [&](const float* form) { return x * form[0] + (y * form[1] + form[2]); };
        return {along(view.ray[0]), along(view.ray[1]), along(view.ray[2])};
    }

    const BlockSurfaces& surfaces;
    std::size_t column, row;
    std::size_t first;
    bool at_end; ///< Whether a whole load, and a float more, would pass the end of an image.
};

/// How the rays change toward the next column (0) or row (1).
inline Triple ray_step(const ColourView& view, int axis) {
    return {all(view.ray[0][axis]), all(view.ray[1][axis]), all(view.ray[2][axis])};
}

inline Triple position_of(const ColourView& view, const Triple& rays, Floats depth) {
    return view.perspective ? rays * depth : rays + triple(view.forward) * depth;
}

/// The lanes of a run that show one occluder, or the sky. The other lanes hold any number.
struct Fragments {
    /// Ray differentials (Igehy, 1999) on each face's plane, under an affine map. `aside` has its
    /// two ray_step(), already mapped.
    [[nodiscard]] Footprint footprint(const ColourView& view, const float (&map)[3][4],
                                      const Triple (&aside)[2]) const {
        const Floats slant = 1.0F / inner(face, direction);
        const Triple along = turned(map, direction);
        const Floats scale = view.perspective ? depth : all(1.0F);
        const auto step = [&](int axis) {
            return (aside[axis] - along * (inner(face, ray_step(view, axis)) * slant)) * scale;
        };
        return {moved(map, position), {step(0), step(1)}};
    }

    Ints own;

    // Where the rays meet the surface.
    Floats depth;
    Triple direction;
    Triple position;
    Triple to_eye; ///< Of unit length. Only on a material with highlights.
    Triple face;   ///< The unit normal, on the eye's side.

    // What the mesh and the texture have there.
    Triple normal;
    Floats bend; ///< Only on a smooth mesh. See ShadedVertex.
    Rgba tint;   ///< Only on a mesh with colours.
    TexturePlace place;
    Rgba texel;

    // The current light.
    Ints reached;
    Floats share;
    Triple toward; ///< Only for a lamp, as is the next.
    Floats strength;
    Floats cosine;    ///< n.l
    Floats alignment; ///< (n.h)^2

    // All the lights so far.
    Triple unshadowed;
    Triple shadowed;
};

/// Runs that show one occluder, or the sky. They go through each stage of shading together.
struct RunGroup {
    /// Their Fragments take about half of a level 1 cache.
    static constexpr std::size_t most = 128 / width;

    std::uint32_t slot;
    std::uint32_t count;
    std::uint16_t in_block[most]; ///< Where each run starts.
    std::uint16_t own[most];      ///< A bit for each of its lanes.
};

} // namespace
} // namespace shadowvol::detail::shading
// NOLINTEND(modernize-avoid-c-arrays)
