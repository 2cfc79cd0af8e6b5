#include "hard_shadows/shadow_counter.hpp"

#include "support/sizes.hpp"

namespace shadowvol::detail::sensing {
namespace {

/// Large volumes are finished in rounds of about this many lists, which bounds their memory.
constexpr std::size_t lists_per_round = 512;

/// With no more sides than this, a large volume is first tested on whole blocks, by one thread.
constexpr std::size_t plain_sides = 64;

/// A block's four cells, as sets of tiles.
constexpr std::array<std::uint64_t, 4> quarters{0x0f0f0f0fULL, 0xf0f0f0f0ULL, 0x0f0f0f0fULL << 32U,
                                                0xf0f0f0f0ULL << 32U};

std::size_t list_count(const CastVolume& volume) {
    return volume.wedge_count() == 0 ? 0 : divide_up(volume.side_count(), SideList::capacity);
}

} // namespace

ShadowCounter::ShadowCounter(InstructionSet set, Team& team, const Surfaces& surfaces)
    : side_kernels_(&SHADOWVOL_SELECT_KERNELS(set, side_kernels)),
      count_kernels_(&SHADOWVOL_SELECT_KERNELS(set, count_kernels)),
      triangle_kernels_(&SHADOWVOL_SELECT_KERNELS(set, triangle_kernels)),
      ray_kernels_(&SHADOWVOL_SELECT_KERNELS(set, ray_kernels)), team_(&team),
      // NOLINTNEXTLINE(*-c-arrays): left uninitialised.
      surfaces_(&surfaces),
      workers_(std::make_unique_for_overwrite<CounterScratch[]>(team.size())) {}

void ShadowCounter::count(const Frame& frame, const Camera& camera, std::span<std::uint32_t> mask) {
    lights_.clear();
    for (const FrameLight& light : frame.lights()) {
        lights_.push_back(&light);
    }
    std::sort(lights_.begin(), lights_.end(),
              [](const FrameLight* a, const FrameLight* b) { return a->id.slot < b->id.slot; });
    const Frustum frustum(*camera.view, {});
    auto first = lights_.begin();
    for (std::size_t layer = 0; layer < mask.size() / surfaces_->pixels(); ++layer) {
        const auto end = std::find_if(first, lights_.end(), [&](const FrameLight* light) {
            return light->id.slot / LitPixels::lights_per_layer != layer;
        });
        const std::span<const FrameLight* const> lights(std::exchange(first, end), end);
        lit_.begin(lights, frustum, camera, *surfaces_, *team_);
        count_layer(frame, camera, volumes_.find(frame, *camera.view, frustum, lights, *team_));
        lit_.write(*surfaces_, *team_, &mask[layer * surfaces_->pixels()]);
    }
}

bool ShadowCounter::touches_surfaces(const Hull& hull) const {
    bool found = false;
    surfaces_->for_each_block(
        hull, [&](std::size_t block) { found = found || surfaces_->tiles_in(hull, block) != 0; });
    return found;
}

void ShadowCounter::find_large_silhouettes(const Frame& frame, const Camera& camera,
                                           std::span<const ViewVolume> volumes) {
    for (const ViewVolume& draw : volumes) {
        if (draw.built == nullptr && SilhouetteCache::is_large(*draw.mesh) &&
            touches_surfaces(
                ShadowBounds(camera, *draw.occluder, *draw.mesh, draw.local_light()).hull)) {
            SilhouetteCache::of(frame).find_large(*draw.occluder, *draw.light, draw.local_light(),
                                                  *team_, large_silhouette_);
        }
    }
}

void ShadowCounter::count_layer(const Frame& frame, const Camera& camera,
                                std::span<const ViewVolume> volumes) {
    find_large_silhouettes(frame, camera, volumes);
    large_.clear();
    const std::size_t each = 1 + volumes.size() / (64 * team_->size());
    team_->run(divide_up(volumes.size(), each), [&](std::size_t job, std::size_t worker) {
        for (std::size_t i = job * each; i < std::min((job + 1) * each, volumes.size()); ++i) {
            start(frame, camera, volumes[i], workers_[worker]);
        }
    });
    for (std::span<Casting> rest = large_; !rest.empty();) {
        std::size_t round = 0;
        for (std::size_t lists = 0; round < rest.size() && lists < lists_per_round; ++round) {
            lists += list_count(rest[round].volume);
        }
        finish_large(rest.first(round));
        rest = rest.subspan(round);
    }
}

void ShadowCounter::start(const Frame& frame, const Camera& camera, const ViewVolume& draw,
                          CounterScratch& worker) {
    const Vector4f light = draw.local_light();
    const ShadowBounds bounds(camera, *draw.occluder, *draw.mesh, light);
    if (!touches_surfaces(bounds.hull)) {
        return;
    }
    const FrameVolume found =
        draw.built != nullptr
            ? *draw.built
            : SilhouetteCache::of(frame).volume(*draw.occluder, *draw.light, light,
                                                draw.shows_inside, worker.silhouette);
    const std::size_t worth_counting =
        tiles_worth_counting(sides_of(found, *draw.mesh).count, *draw.mesh);
    std::array<std::size_t, CountJob::most_tiles> blocks; // NOLINT(*-member-init)
    std::size_t block_count = 0;
    std::size_t tiles = 0;
    const std::size_t enough = std::max(CountJob::most_tiles, worth_counting);
    const auto survey = [&](const Hull& hull) {
        block_count = tiles = 0;
        surfaces_->for_each_block(hull, [&](std::size_t block) {
            if (tiles <= enough) {
                const auto found =
                    static_cast<std::size_t>(std::popcount(surfaces_->tiles_in(hull, block)));
                tiles += found;
                if (found > 0 && tiles <= CountJob::most_tiles) {
                    blocks[block_count++] = block;
                }
            }
        });
    };
    survey(bounds.hull);
    Casting casting{
        CastVolume(camera, bounds, *draw.occluder, *draw.mesh, found, tiles >= worth_counting),
        draw.light_index,
        {},
        bounds.hull};
    const CastVolume& volume = casting.volume;
    for (std::size_t number = 0; number < std::max<std::size_t>(volume.wedge_count(), 1);
         ++number) {
        casting.wedge = volume.wedge_count() > 0 ? volume.wedge(number) : Wedge{};
        if (volume.wedge_count() > 1) {
            casting.hull = volume.hull_of(casting.wedge, volume.shadow_box(nullptr));
            survey(casting.hull);
        }
        if (tiles > CountJob::most_tiles ||
            (tiles > 0 && list_count(volume) > worker.lists.size())) {
            const std::lock_guard lock(large_mutex_);
            reserve_spare(large_, large_.size() + 1);
            large_.push_back(casting);
        } else if (tiles > 0) {
            casting.lists = std::span(worker.lists).first(list_count(volume));
            for (std::size_t list = 0; list < casting.lists.size(); ++list) {
                side_kernels_->project(casting.wedge, volume.sides(list), casting.lists[list]);
            }
            narrow(casting);
            // Where sides are dense, culling them for each cell costs more than it saves.
            darken(casting, std::span(blocks).first(block_count), volume.side_count() > 4 * tiles,
                   worker);
        }
    }
}

void ShadowCounter::finish_large(std::span<Casting> castings) {
    jobs_.clear();
    const auto add_job = [&](std::size_t casting, std::size_t number) {
        reserve_spare(jobs_, jobs_.size() + 1);
        jobs_.push_back({casting, number});
    };
    for (std::size_t i = 0; i < castings.size(); ++i) {
        for (std::size_t list = 0; list < list_count(castings[i].volume); ++list) {
            add_job(i, list);
        }
    }
    if (large_lists_.size() < jobs_.size()) {
        large_lists_.resize(2 * jobs_.size());
    }
    std::span<SideList> unused = large_lists_;
    for (Casting& casting : castings) {
        casting.lists = unused.first(list_count(casting.volume));
        unused = unused.subspan(casting.lists.size());
    }
    team_->run(jobs_.size(), [&](std::size_t job, std::size_t) {
        const Casting& casting = castings[jobs_[job].casting];
        const std::size_t list = jobs_[job].number;
        side_kernels_->project(casting.wedge, casting.volume.sides(list), casting.lists[list]);
        side_kernels_->order(casting.lists[list]);
    });

    // A region is two blocks by two, and is named by its first.
    const std::size_t columns = surfaces_->block_columns();
    jobs_.clear();
    for (std::size_t i = 0; i < castings.size(); ++i) {
        Casting& casting = castings[i];
        narrow(casting);
        // A floor or a wall has few sides, and a hull that holds most of the image.
        const bool plain = casting.volume.counts_for_all() && casting.lists.size() == 1 &&
                           casting.lists[0].count <= plain_sides;
        const auto spare = [&](const Nearness& range, const Block& first, std::uint64_t found) {
            return plain
                       ? count_kernels_->lit_blocks(casting.wedge, casting.shadow, casting.lists[0],
                                                    range, first.x, first.y, found)
                       : 0;
        };
        const auto own = static_cast<std::ptrdiff_t>(jobs_.size());
        surfaces_->for_each_block(casting.hull, spare, [&](std::size_t block) {
            const std::size_t region = block - block % columns % 2 - block / columns % 2 * columns;
            // Blocks come a row of a sheet at a time, so a repeat is among the last few.
            const auto recent = std::max(
                jobs_.begin() + own, jobs_.end() - std::min<std::ptrdiff_t>(4, std::ssize(jobs_)));
            if (std::none_of(recent, jobs_.end(),
                             [&](const CastingJob& job) { return job.number == region; })) {
                add_job(i, region);
            }
        });
    }
    team_->run(jobs_.size(), [&](std::size_t job, std::size_t worker) {
        const std::size_t region = jobs_[job].number;
        std::array<std::size_t, 4> blocks{};
        std::size_t count = 0;
        for (const std::size_t row : {region, region + columns}) {
            for (std::size_t x = 0;
                 x < 2 && region % columns + x < columns && row < surfaces_->blocks().size(); ++x) {
                blocks[count++] = row + x;
            }
        }
        darken(castings[jobs_[job].casting], std::span(blocks).first(count), false,
               workers_[worker]);
    });
}

/// Once the sides are projected, they bound the shadow more closely than the mesh's box does.
void ShadowCounter::narrow(Casting& casting) {
    constexpr float endless = std::numeric_limits<float>::infinity();
    EpipolarBox sides{{endless, endless, endless}, {-endless, -endless, -endless}};
    for (const SideList& list : casting.lists) {
        for (int k = 0; k < 3; ++k) {
            sides.low[k] = std::min(sides.low[k], list.box.low[k]);
            sides.high[k] = std::max(sides.high[k], list.box.high[k]);
        }
    }
    casting.shadow = casting.volume.shadow_box(&sides);
    if (casting.volume.wedge_count() == 1) {
        casting.hull = casting.volume.hull_of(casting.wedge, casting.shadow);
    }
}

void ShadowCounter::darken(const Casting& casting, std::span<const std::size_t> blocks,
                           bool one_cell, CounterScratch& worker) {
    // The tiles that are counted for are listed from the front, and the others from the back.
    std::size_t counted = 0;
    std::size_t others = worker.tiles.size();
    for (const std::size_t index : blocks) {
        const Block& block = surfaces_->blocks()[index];
        const std::uint64_t touched = surfaces_->tiles_in(casting.hull, index);
        for (const std::uint64_t quarter : quarters) {
            for_each_bit(touched & quarter, [&](std::size_t tile) {
                if (const std::uint64_t lit = lit_.lit(casting.light, index, tile); lit != 0) {
                    const Eigen::Vector2f corner = corner_of(block, tile);
                    const std::size_t i = casting.volume.counts_for(corner) ? counted++ : --others;
                    worker.places[i] = {index, tile};
                    worker.tiles[i] = {block.q[tile],
                                       corner.x(),
                                       corner.y(),
                                       block.range.low[tile],
                                       block.range.high[tile],
                                       false,
                                       lit,
                                       0,
                                       0};
                }
            });
            if (counted > 0 && !one_cell) {
                worker.tiles[counted - 1].ends_cell = true;
            }
        }
    }
    if (counted > 0) {
        worker.tiles[counted - 1].ends_cell = true;
        count_kernels_->count({&casting.wedge, casting.shadow, casting.lists.data(),
                               casting.lists.size(), worker.tiles.data(), counted},
                              worker.scratch);
    }
    const std::span rest = std::span(worker.tiles).subspan(others);
    if (casting.volume.space() == nullptr) {
        for (CountTile& tile : rest) {
            tile.unsure = tile.asked;
        }
    } else if (!rest.empty()) {
        triangle_kernels_->shade(
            {casting.volume.space(), &casting.volume.tree(), rest.data(), rest.size()},
            worker.grid);
    }
    for (const auto& [first, end] :
         {std::pair(std::size_t{0}, counted), {others, worker.tiles.size()}}) {
        for (std::size_t i = first; i < end; ++i) {
            const CountTile& tile = worker.tiles[i];
            const Place& place = worker.places[i];
            lit_.darken(casting.light, place.block, place.tile, tile.dark & ~tile.unsure);
            cast_rays(casting, place, tile.unsure);
        }
    }
}

void ShadowCounter::cast_rays(const Casting& casting, Place place, std::uint64_t pixels) {
    std::uint64_t dark = 0;
    for_each_bit(pixels, [&](std::size_t pixel) {
        const Eigen::Vector4d surface =
            surface_at(surfaces_->blocks()[place.block], place.tile, pixel);
        dark |= static_cast<std::uint64_t>(casting.volume.shades(surface, *ray_kernels_)) << pixel;
    });
    lit_.darken(casting.light, place.block, place.tile, dark);
}

} // namespace shadowvol::detail::sensing
