#pragma once

#include "raster/layout.hpp"
#include "simd/dispatch.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {

/// The part of a row-by-row image that one block covers.
struct Window {
    std::size_t first; ///< The index of its first pixel.
    std::size_t stride;
    std::size_t columns;
    std::size_t rows;
    bool followed; ///< By a whole block to its right.
};

/// How a host's depth d becomes q.
struct DepthCode {
    bool window; ///< Whether d is a window depth. The fields from `zero` on are only for those.
    bool perspective;
    float sky;      ///< A value that means no surface.
    float relative; ///< The bias, as a share of the depth.
    float far[3];   ///< A linear depth is sky unless its q is over this function of (x, y, 1).
    /// q = (d * (1 + relative) - zero - (slope . (x, y) + remainder)) * scale, bias included.
    float zero, remainder, slope[2], scale;
};

/// Where a lamp shines. `offset` takes a surface to its offset from the lamp, with z along the
/// cone's axis, and the last row gives the range in the same units.
struct Reach {
    float offset[4][4];
    bool has_range;
    float cone_cos, cone_sin;
};

/// One light's bit of the mask, and its lit pixels in each tile of a block.
struct LitBlock {
    std::uint32_t bit;
    const std::uint64_t* tiles;
};

struct ImageKernels {
    /// Fills a block's q. Returns whether every depth was valid.
    bool (*decode)(const float* depth, const Window& window, const DepthCode& code, Block& block);
    /// Fills the rest of a block from its q.
    void (*summarise)(Block& block);
    /// Which of 8 by 8 squares of `size` pixels may have a surface in the hull. The first square's
    /// first pixel is at x, y.
    std::uint64_t (*touched)(const Nearness& range, float x, float y, float size, const Hull& hull);
    /// Which of a tile's surfaces are in the hull, or within `error` pixels of it.
    std::uint64_t (*pixels_in)(const Block& block, std::size_t tile, const Hull& hull, float error);
    /// Which of a tile's pixels a lamp reaches.
    std::uint64_t (*reached)(const Block& block, std::size_t tile, const Reach& reach);
    void (*write_mask)(const LitBlock* lights, std::size_t count, const Window& window,
                       std::uint32_t* mask);
};

SHADOWVOL_DECLARE_KERNELS(ImageKernels, image_kernels);

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
