#pragma once

#include "jobs/team.hpp"
#include "raster/camera.hpp"
#include "raster/image_kernels.hpp"
#include "support/assert.hpp"
#include "support/bits.hpp"

#include <shadowvol/sensor.hpp>

namespace shadowvol::detail::sensing {

/// The unit of a depth bias: a float's rounding of a linear depth, as a share of it, or what a
/// 24-bit buffer resolves of a window depth.
constexpr float depth_step = 0x1p-24F;

/// What a sensor tells of the surfaces that it found itself.
struct SurfaceImages {
    std::vector<float> depth;
    std::vector<Vector3f> normals;
    std::vector<std::uint32_t> occluders;
    std::vector<std::uint32_t> triangles;
};

/// The surface that each pixel sees, already moved toward the eye by the depth bias, under two
/// levels of bounds. Blocks are numbered row by row.
class Surfaces {
public:
    Surfaces(int width, int height, const ImageKernels& kernels);

    [[nodiscard]] const ImageKernels& kernels() const { return *kernels_; }
    [[nodiscard]] std::size_t width() const { return width_; }
    [[nodiscard]] std::size_t height() const { return height_; }
    [[nodiscard]] std::size_t pixels() const { return width_ * height_; }
    [[nodiscard]] std::size_t block_columns() const { return block_columns_; }
    [[nodiscard]] std::span<const Block> blocks() const { return blocks_; }
    [[nodiscard]] Window window(std::size_t block) const;

    /// How much the bias has added to q.
    [[nodiscard]] double depth_bias(double q) const { return bias_[0] + bias_[1] * std::abs(q); }
    /// The images that were drawn with the surfaces, or null.
    [[nodiscard]] const SurfaceImages* images() const { return images_; }
    /// For a rasteriser that is about to fill them, with a bias that is this share of their depth.
    void set_drawn(double share, const SurfaceImages* images) {
        bias_ = {0.0, share};
        images_ = images;
    }

    /// Takes the host's depth. Throws Error if it is not valid.
    void load(std::span<const float> depth, DepthEncoding encoding, const Camera& camera,
              float bias, Team& team);

    /// Has fill(block) write one block's q. Blocks may be filled side by side.
    template <class Fill>
    void fill(std::size_t block, const Fill& fill) {
        fill(blocks_[block]);
        summarise(block);
    }

    /// The same for all blocks at once, where several jobs share one.
    template <class Fill>
    void fill_all(const Fill& fill) {
        fill(std::span(blocks_));
        for (std::size_t block = 0; block < blocks_.size(); ++block) {
            summarise(block);
        }
    }

    /// Calls visit(block) for each block that may have a surface in the hull.
    template <class Visit>
    void for_each_block(const Hull& hull, const Visit& visit) const {
        for_each_block(
            hull, [](const Nearness&, const Block&, std::uint64_t) { return std::uint64_t{0}; },
            visit);
    }

    /// The same, less the blocks that spare(range, first block, found) returns for their sheet.
    template <class Spare, class Visit>
    void for_each_block(const Hull& hull, const Spare& spare, const Visit& visit) const {
        for (const Sheet& sheet : sheets_) {
            const Block& first = blocks_[sheet.first_block];
            const std::uint64_t found =
                kernels_->touched(sheet.range, first.x, first.y, block_size, hull);
            for_each_bit(found & ~spare(sheet.range, first, found), [&](std::size_t i) {
                visit(sheet.first_block + i / tile_size * block_columns_ + i % tile_size);
            });
        }
    }

    /// Which of a block's tiles may have a surface in the hull.
    [[nodiscard]] std::uint64_t tiles_in(const Hull& hull, std::size_t block) const {
        const Block& tiles = blocks_[block];
        return kernels_->touched(tiles.range, tiles.x, tiles.y, tile_size, hull);
    }

    /// Which of a tile's surfaces are in the hull, or within `error` pixels of it.
    [[nodiscard]] std::uint64_t pixels_in(const Hull& hull, float error, std::size_t block,
                                          std::size_t tile) const {
        return kernels_->pixels_in(blocks_[block], tile, hull, error);
    }

private:
    struct Sheet {
        Nearness range;
        std::size_t first_block;
    };

    void summarise(std::size_t block);

    const ImageKernels* kernels_;
    std::size_t width_;
    std::size_t height_;
    std::size_t block_columns_;
    std::vector<Block> blocks_;
    std::vector<Sheet> sheets_;
    std::array<double, 2> bias_{};
    const SurfaceImages* images_ = nullptr;
};

/// The centre of a tile's first pixel.
inline Eigen::Vector2f corner_of(const Block& block, std::size_t tile) {
    return {block.x + static_cast<float>(tile % tile_size * tile_size),
            block.y + static_cast<float>(tile - tile % tile_size)};
}

/// Where a pixel of a block is in a row-by-row image.
inline std::size_t index_in(const Window& window, std::size_t tile, std::size_t pixel) {
    return window.first + (tile - tile % tile_size + pixel / tile_size) * window.stride +
           tile % tile_size * tile_size + pixel % tile_size;
}

/// A pixel's surface, in screen space.
inline Eigen::Vector4d surface_at(const Block& block, std::size_t tile, std::size_t pixel) {
    const Eigen::Vector2f corner = corner_of(block, tile);
    const std::size_t row = pixel / tile_size;
    return {corner.x() + static_cast<double>(pixel % tile_size),
            corner.y() + static_cast<double>(row), block.q[tile][pixel], 1.0};
}

} // namespace shadowvol::detail::sensing
