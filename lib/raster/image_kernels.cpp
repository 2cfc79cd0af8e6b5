// Whole-image passes: depth in, bounds over tiles, lamps' reach, and the mask out.

#include "raster/image_kernels.hpp"

#include "raster/grid.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail::sensing {
namespace {

constexpr float endless = __builtin_inff();
/// A host's depth is raised to this, so that its inverse is finite.
constexpr float least_depth = 1e-30F;

struct TilePixels {
    TilePixels(const Block& block, std::size_t tile, std::size_t first)
        : x(block.x + static_cast<float>(tile % tile_size * tile_size) + columns_from(first)),
          y(block.y + static_cast<float>(tile - tile % tile_size) + rows_from(first)) {}

    Floats x, y;
};

/// Prefetches the same row of the next block. The CPU cannot follow as many streams as a block has
/// rows.
template <bool for_writing, class Value>
void prefetch_next(const Value* row, const Window& window) {
    for (std::size_t x = 0; x < block_size && window.followed; x += 64 / sizeof(Value)) {
        __builtin_prefetch(row + block_size + x, for_writing ? 1 : 0);
    }
}

/// One row of tiles, with `sky` beyond the image.
void copy_to_tiles(const float* depth, const Window& window, std::size_t top, float sky,
                   float (&tiles)[tile_size][parts]) {
    if (window.columns < block_size || window.rows < top + tile_size) {
        for (auto& tile : tiles) {
            for (std::size_t i = 0; i < parts; i += width) {
                store(tile + i, all(sky));
            }
        }
    }
    for (std::size_t y = 0; y < tile_size && top + y < window.rows; ++y) {
        const float* row = depth + window.first + (top + y) * window.stride;
        prefetch_next<false>(row, window);
        std::size_t x = 0;
        for (; x + tile_size <= window.columns; x += tile_size) {
            __builtin_memcpy(&tiles[x / tile_size][y * tile_size], row + x,
                             tile_size * sizeof(float));
        }
        for (; x < window.columns; ++x) {
            tiles[x / tile_size][y * tile_size + x % tile_size] = row[x];
        }
    }
}

[[gnu::flatten]] bool decode(const float* depth, const Window& window, const DepthCode& given,
                             Block& block) {
    const DepthCode code = given;
    alignas(64) float tiles[tile_size][parts];
    const float most = code.window ? 1.0F : endless;
    Ints valid = all(-1);
    for (std::size_t tile = 0; tile < parts; ++tile) {
        if (tile % tile_size == 0) {
            copy_to_tiles(depth, window, tile, code.sky, tiles);
        }
        for (std::size_t i = 0; i < parts; i += width) {
            const Floats d = load(tiles[tile % tile_size] + i);
            valid &= (d >= 0.0F) & (d <= most);
            Floats q;
            Ints present;
            const TilePixels pixels(block, tile, i);
            if (code.window) {
                const Floats rest =
                    pixels.x * code.slope[0] + pixels.y * code.slope[1] + code.remainder;
                q = ((d - code.zero) + d * code.relative - rest) * code.scale;
                present = code.scale > 0.0F ? d > code.sky : d < code.sky;
                present &= q > (code.perspective ? 0.0F : -endless);
            } else {
                q = code.perspective ? (1.0F + code.relative) / max(d, all(least_depth))
                                     : d * (code.relative - 1.0F);
                present = (d > 0.0F) & (d < endless) &
                          (q > pixels.x * code.far[0] + pixels.y * code.far[1] + code.far[2]);
            }
            store(block.q[tile] + i, present ? q : all(__builtin_nanf("")));
        }
    }
    return bits(~valid) == 0;
}

[[gnu::flatten]] void summarise(Block& block) {
    for (std::size_t tile = 0; tile < parts; ++tile) {
        Floats low = all(endless);
        Floats high = -low;
        std::uint64_t present = 0;
        for (std::size_t i = 0; i < parts; i += width) {
            const Floats q = load(block.q[tile] + i);
            low = min(q, low);
            high = max(q, high);
            present |= std::uint64_t{bits(q > -endless)} << i;
        }
        block.range.low[tile] = lowest(low);
        block.range.high[tile] = highest(high);
        block.present[tile] = present;
    }
}

[[gnu::flatten]] std::uint64_t touched(const Nearness& range, float x, float y, float size,
                                       const Hull& hull) {
    const float half = 0.5F * (size - 1.0F);
    std::uint64_t found = 0;
    for (std::size_t i = 0; i < parts; i += width) {
        const Floats centre_x = x + half + size * columns_from(i);
        const Floats centre_y = y + half + size * rows_from(i);
        const Floats low = load(range.low + i);
        const Floats high = load(range.high + i);
        Ints inside = low <= high;
        for (std::size_t k = 0; k < hull.count && bits(inside) != 0; ++k) {
            const float* plane = hull.plane[k];
            const float rest =
                half * (__builtin_fabsf(plane[0]) + __builtin_fabsf(plane[1])) + plane[3];
            inside &= centre_x * plane[0] + centre_y * plane[1] +
                          max(low * plane[2], high * plane[2]) + rest >=
                      0.0F;
        }
        found |= std::uint64_t{bits(inside)} << i;
    }
    return found;
}

[[gnu::flatten]] std::uint64_t pixels_in(const Block& block, std::size_t tile, const Hull& hull,
                                         float error) {
    Floats least[parts / width];
    for (std::size_t i = 0; i < parts; i += width) {
        least[i / width] = abs(load(block.q[tile] + i)); // NaN for the sky, which min() keeps.
    }
    for (std::size_t k = 0; k < hull.count; ++k) {
        const float* plane = hull.plane[k];
        const float rest =
            error * (__builtin_fabsf(plane[0]) + __builtin_fabsf(plane[1])) + plane[3];
        for (std::size_t i = 0; i < parts; i += width) {
            const TilePixels pixels(block, tile, i);
            const Floats side = (pixels.x * plane[0] + rest) +
                                (pixels.y * plane[1] + load(block.q[tile] + i) * plane[2]);
            least[i / width] = min(side, least[i / width]);
        }
    }
    std::uint64_t found = 0;
    for (std::size_t i = 0; i < parts; i += width) {
        found |= std::uint64_t{bits(least[i / width] >= 0.0F)} << i;
    }
    return found;
}

[[gnu::flatten]] std::uint64_t reached(const Block& block, std::size_t tile, const Reach& reach) {
    std::uint64_t found = 0;
    for (std::size_t i = 0; i < parts; i += width) {
        const TilePixels pixels(block, tile, i);
        const Floats q = load(block.q[tile] + i);
        Floats offset[4];
        for (int k = 0; k < 4; ++k) {
            const float* row = reach.offset[k];
            offset[k] = pixels.x * row[0] + pixels.y * row[1] + (q * row[2] + row[3]);
        }
        const Floats across = offset[0] * offset[0] + offset[1] * offset[1];
        Ints inside = reach.cone_cos > -1.0F
                          ? sqrt(across) * reach.cone_cos <= offset[2] * reach.cone_sin
                          : q > -endless;
        if (reach.has_range) {
            inside &= across + offset[2] * offset[2] <= offset[3] * offset[3];
        }
        found |= std::uint64_t{bits(inside)} << i;
    }
    return found;
}

[[gnu::flatten]] void write_mask(const LitBlock* lights, std::size_t count, const Window& window,
                                 std::uint32_t* mask) {
    for (std::size_t top = 0; top < window.rows; top += tile_size) {
        alignas(64) std::int32_t words[tile_size][parts]; // One row of tiles.
        for (std::size_t tile = 0; tile < tile_size; ++tile) {
            Ints sums[parts / width] = {};
            for (const LitBlock* light = lights; light != lights + count; ++light) {
                const std::uint64_t lit = light->tiles[top + tile];
                for (std::size_t i = 0; i < parts; i += width) {
                    sums[i / width] |=
                        mask_of(flags_from(lit, i)) & static_cast<std::int32_t>(light->bit);
                }
            }
            __builtin_memcpy(words[tile], sums, sizeof sums);
        }
        for (std::size_t y = 0; y < tile_size && top + y < window.rows; ++y) {
            std::uint32_t* row = mask + window.first + (top + y) * window.stride;
            prefetch_next<true>(row, window);
            std::size_t x = 0;
            for (; x + tile_size <= window.columns; x += tile_size) {
                __builtin_memcpy(row + x, &words[x / tile_size][y * tile_size],
                                 tile_size * sizeof *row);
            }
            for (; x < window.columns; ++x) {
                row[x] =
                    static_cast<std::uint32_t>(words[x / tile_size][y * tile_size + x % tile_size]);
            }
        }
    }
}

} // namespace

const ImageKernels SHADOWVOL_KERNELS(image_kernels){decode,    summarise, touched,
                                                    pixels_in, reached,   write_mask};

} // namespace shadowvol::detail::sensing
// NOLINTEND(modernize-avoid-c-arrays)
