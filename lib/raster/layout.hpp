#pragma once

// The sensor's image of surfaces, as kernels read it. Like mesh/layout.hpp, this header holds no
// function or template whose wide copy the linker might keep.
//
// A surface is the homogeneous point (x, y, q, 1) of *screen space*. x and y are in pixels from the
// image's centre. q is its nearness: 1 / depth under a perspective, or else -depth. Planes stay
// planes in that space, and the eye is (0, 0, 1, 0).

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {

/// An image is cut three times into 8 by 8: a tile of pixels, a block of tiles and a sheet of
/// blocks. Each is numbered row by row, so any set of its parts is one 64-bit word.
constexpr std::size_t tile_size = 8;
constexpr std::size_t block_size = tile_size * tile_size;
constexpr std::size_t sheet_size = tile_size * block_size;
constexpr std::size_t parts = tile_size * tile_size;
/// The four quadrants of such a square, as sets of its parts.
constexpr std::uint64_t quadrants[] = {0x0f0f0f0fULL, 0xf0f0f0f0ULL, 0x0f0f0f0fULL << 32U,
                                       0xf0f0f0f0ULL << 32U};

/// The range of q in each tile of a block, or each block of a sheet. Empty ones have low > high.
struct alignas(64) Nearness {
    float low[parts];
    float high[parts];
};

struct alignas(64) Block {
    float q[parts][parts]; ///< By tile, then pixel. NaN where there is no surface.
    Nearness range;
    std::uint64_t present[parts]; ///< By tile, the pixels that have a surface.
    float x, y;                   ///< The centre of its first pixel.
};

/// A convex part of screen space: where no plane is negative.
struct Hull {
    static constexpr std::size_t most_planes = 16;

    float plane[most_planes][4];
    std::size_t count;
};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
