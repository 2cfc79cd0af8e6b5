#pragma once

#include "hard_shadows/count_kernels.hpp"
#include "raster/surfaces.hpp"

namespace shadowvol::detail::sensing {

/// Where one occluder's shadow can fall before one camera. It takes only the mesh's bounds.
struct ShadowBounds {
    /// `local_light` is as in FrameVolume.
    ShadowBounds(const Camera& camera, const ScreenPlacement& placement,
                 const Vector4f& local_light);

    Eigen::Vector4d light; ///< From the anchor.
    Hull hull;             ///< Around the shadow of the mesh's bounds.
};

/// Some of the tiles of one block.
struct BlockTiles {
    std::size_t block;
    std::uint64_t tiles;
};

/// The tiles whose surfaces may be in a hull.
class TouchedTiles {
public:
    /// It may stop counting once it has passed `enough`, and CountJob::most_tiles.
    TouchedTiles(const Surfaces& surfaces, const Hull& hull, std::size_t enough = 0);

    [[nodiscard]] std::size_t count() const { return count_; }
    /// Whether one job can take them all.
    [[nodiscard]] bool are_few() const { return count_ <= CountJob::most_tiles; }
    /// They must be few.
    [[nodiscard]] std::span<const BlockTiles> blocks() const {
        SHADOWVOL_ASSERT(are_few());
        return std::span(blocks_).first(block_count_);
    }

private:
    std::array<BlockTiles, CountJob::most_tiles> blocks_;
    std::size_t block_count_ = 0;
    std::size_t count_ = 0;
};

} // namespace shadowvol::detail::sensing
