#include "hard_shadows/casting.hpp"

namespace shadowvol::detail::sensing {

void Casting::fit_to_sides() {
    SHADOWVOL_ASSERT(counted && counted->lists.size() == counted->volume.list_count());
    constexpr float endless = std::numeric_limits<float>::infinity();
    EpipolarBox sides{{endless, endless, endless}, {-endless, -endless, -endless}};
    for (const SideList& list : counted->lists) {
        for (int k = 0; k < 3; ++k) {
            sides.low[k] = std::min(sides.low[k], list.box.low[k]);
            sides.high[k] = std::max(sides.high[k], list.box.high[k]);
        }
    }
    counted->shadow = counted->volume.shadow_box(&sides);
    if (counted->volume.wedge_count() == 1) {
        counted->volume.clip(counted->wedge, counted->shadow, hull);
    }
}

ShadowKernels::ShadowKernels(InstructionSet set)
    : sides(&SHADOWVOL_SELECT_KERNELS(set, side_kernels)),
      counts(&SHADOWVOL_SELECT_KERNELS(set, count_kernels)),
      triangles(&SHADOWVOL_SELECT_KERNELS(set, triangle_kernels)),
      rays(&SHADOWVOL_SELECT_KERNELS(set, batch_kernels)) {}

std::size_t ShadowCaster::count_rays(const Hull& hull, std::span<const BlockTiles> blocks,
                                     std::size_t enough) const {
    std::size_t rays = 0;
    for (const BlockTiles& part : blocks) {
        for (std::uint64_t left = part.tiles; left != 0 && rays <= enough; left &= left - 1) {
            const auto tile = static_cast<std::size_t>(std::countr_zero(left));
            rays += static_cast<std::size_t>(
                std::popcount(surfaces_->pixels_in(hull, error_in_pixels_, part.block, tile)));
        }
    }
    return rays;
}

void ShadowCaster::cast_rays(const Casting& casting, std::span<const BlockTiles> blocks,
                             RayQueue& rays) const {
    for (const BlockTiles& part : blocks) {
        for_each_bit(part.tiles, [&](std::size_t tile) {
            if (std::uint64_t lit = lit_->lit(casting.light, part.block, tile); lit != 0) {
                lit &= surfaces_->pixels_in(casting.hull, error_in_pixels_, part.block, tile);
                if (lit != 0) {
                    rays.add(casting.rays, casting.light, part.block, tile, lit);
                }
            }
        });
    }
}

void ShadowCaster::cast(const Casting& casting, std::span<const BlockTiles> blocks, bool one_cell,
                        CastingScratch& scratch, RayQueue& rays) const {
    if (!casting.counted && !casting.projection) {
        cast_rays(casting, blocks, rays);
        return;
    }
    // The tiles that are counted for are listed from the front, and the others from the back.
    std::size_t counted = 0;
    std::size_t others = scratch.tiles.size();
    for (const BlockTiles& part : blocks) {
        const Block& block = surfaces_->blocks()[part.block];
        for (const std::uint64_t quadrant : quadrants) {
            for_each_bit(part.tiles & quadrant, [&](std::size_t tile) {
                const std::uint64_t lit = lit_->lit(casting.light, part.block, tile);
                if (lit == 0) {
                    return;
                }
                SHADOWVOL_ASSERT(counted < others);
                const Eigen::Vector2f corner = corner_of(block, tile);
                const bool counts = casting.counted && casting.counted->volume.counts_for(corner);
                const std::size_t i = counts ? counted++ : --others;
                scratch.places[i] = {part.block, tile};
                scratch.tiles[i] = {.q = block.q[tile],
                                    .x = corner.x(),
                                    .y = corner.y(),
                                    .least_q = block.range.low[tile],
                                    .most_q = block.range.high[tile],
                                    .ends_cell = false,
                                    .asked = lit,
                                    .dark = 0,
                                    .unsure = counts || casting.projection ? 0 : lit};
            });
            if (counted > 0 && !one_cell) {
                scratch.tiles[counted - 1].ends_cell = true;
            }
        }
    }
    if (counted > 0) {
        const Casting::Counted& sides = *casting.counted;
        scratch.tiles[counted - 1].ends_cell = true;
        kernels_->counts->count({&sides.wedge, sides.shadow, sides.lists.data(), sides.lists.size(),
                                 scratch.tiles.data(), counted},
                                scratch.counts);
    }
    if (const std::span rest = std::span(scratch.tiles).subspan(others);
        casting.projection && !rest.empty()) {
        kernels_->triangles->shade(
            {&*casting.projection, casting.rays.tree, rest.data(), rest.size()}, scratch.grid);
    }
    for (const auto& [first, end] :
         {std::pair(std::size_t{0}, counted), {others, scratch.tiles.size()}}) {
        for (std::size_t i = first; i < end; ++i) {
            const CountTile& found = scratch.tiles[i];
            const auto [block, tile] = scratch.places[i];
            lit_->darken(casting.light, block, tile, found.dark & ~found.unsure);
            if (found.unsure != 0) {
                rays.add(casting.rays, casting.light, block, tile, found.unsure);
            }
        }
    }
}

} // namespace shadowvol::detail::sensing
