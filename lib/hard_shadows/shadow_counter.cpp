#include "hard_shadows/shadow_counter.hpp"

#include "bvh/mesh_bvh.hpp"
#include "hard_shadows/view_volumes.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::sensing {

struct alignas(64) ShadowWorker {
    SilhouetteCache::Scratch silhouette;
    CastingScratch casting;
    std::array<SideList, 16> lists; ///< A volume with more sides than these hold is put off.
    ShadowTally tally;
};

/// All the memory that finding shadows takes.
struct ShadowScratch {
    /// One of a casting's lists of sides to project.
    struct ListJob {
        std::size_t casting;
        std::size_t list;
    };

    /// Some tiles to cast it on: those in `tiles`, of a square of blocks that starts at `block`.
    struct RegionJob {
        std::size_t casting;
        std::size_t block;
        std::size_t blocks_a_side;
        std::uint64_t tiles;
    };

    std::vector<std::unique_ptr<ShadowWorker>> workers;
    std::vector<const FrameLight*> lights;
    ViewVolumes volumes;
    LitPixels::Storage lit;
    std::vector<std::uint32_t> large_silhouette;

    std::mutex large_mutex;
    std::vector<Casting> large;
    std::vector<SideList> large_lists;
    std::vector<ListJob> list_jobs;
    std::vector<RegionJob> region_jobs;
    std::vector<std::size_t> blocks;
};

namespace {

/// Large volumes are finished in rounds of about this many lists, which bounds their memory.
constexpr std::size_t lists_per_round = 512;
/// With no more sides than this, a large volume is first tested on whole blocks, by one thread.
constexpr std::size_t plain_sides = 64;
/// With more sides than this for each tile, culling them for each cell costs more than it saves.
constexpr std::size_t dense_sides = 4;
/// Jobs are made small enough for each thread to get about this many, so that all end together.
constexpr std::size_t jobs_per_thread = 32;
/// A shadow on fewer tiles than this is too quick to be worth sharing out.
constexpr std::size_t least_split_tiles = 24;

std::size_t list_count(const Casting& casting) {
    return casting.counted ? casting.counted->volume.list_count() : 0;
}

/// An occluder before the camera. All its lights share this.
struct PlacedOccluder {
    PlacedOccluder(const Camera& camera, const ViewVolume& volume)
        : occluder(volume.occluder), placement(camera, *volume.mesh, occluder->pose),
          costs(*volume.mesh) {}

    const FrameOccluder* occluder;
    ScreenPlacement placement;
    MethodCosts costs;
};

/// The shadows of up to 32 lights, in one render.
class ShadowPass {
public:
    ShadowPass(const ShadowKernels& kernels, const Frame& frame, const Camera& camera,
               const Surfaces& surfaces, Team& team, LitPixels& lit, ShadowScratch& scratch)
        : kernels_(&kernels), frame_(&frame), camera_(&camera), surfaces_(&surfaces), team_(&team),
          scratch_(&scratch), caster_(kernels, camera, surfaces, lit) {}

    void cast(std::span<const ViewVolume> volumes) {
        find_large_silhouettes(volumes);
        scratch_->large.clear();
        const std::size_t jobs = jobs_per_thread * team_->size();
        const std::size_t each = 1 + volumes.size() / jobs;
        // A shadow that may be more than a job's share of the work is split, unless it is quick.
        const std::size_t all_tiles = divide_up(surfaces_->pixels(), parts);
        most_tiles_ = team_->size() == 1 ? CountJob::most_tiles
                                         : std::clamp(all_tiles / (2 * team_->size()),
                                                      least_split_tiles, CountJob::most_tiles);
        team_->run(divide_up(volumes.size(), each), [&](std::size_t job, std::size_t worker) {
            RayQueue rays = caster_.ray_queue();
            std::optional<PlacedOccluder> placed;
            for (std::size_t i = job * each; i < std::min((job + 1) * each, volumes.size()); ++i) {
                if (!placed || placed->occluder != volumes[i].occluder) {
                    check_cancelled();
                    placed.emplace(*camera_, volumes[i]);
                }
                start(*placed, volumes[i], *scratch_->workers[worker], rays);
            }
            rays.flush();
        });
        for (std::span<Casting> rest = scratch_->large; !rest.empty();) {
            std::size_t round = 0;
            for (std::size_t lists = 0; round < rest.size() && lists < lists_per_round; ++round) {
                lists += list_count(rest[round]);
            }
            project_large(rest.first(round));
            cast_large(rest.first(round));
            rest = rest.subspan(round);
        }
    }

private:
    /// What is known of a shadow before its silhouette is.
    struct Plan {
        Plan(const ShadowPass& pass, const PlacedOccluder& placed, const ViewVolume& volume)
            : local_light(volume.local_light()),
              bounds(*pass.camera_, placed.placement, local_light),
              tiles(*pass.surfaces_, bounds.hull, placed.costs.least_counted_tiles()) {
            const std::size_t most_rays = placed.costs.most_rays(tiles.count());
            if (tiles.are_few() &&
                (tiles.count() * parts <= most_rays ||
                 pass.caster_.count_rays(bounds.hull, tiles.blocks(), most_rays) <= most_rays)) {
                method = ShadowMethod::rays;
            } else if (tiles.count() < placed.costs.least_counted_tiles()) {
                projection = light_projection(*pass.camera_, placed.placement, bounds.light);
                method = projection ? ShadowMethod::triangles : ShadowMethod::sides;
            }
        }

        Vector4f local_light;
        ShadowBounds bounds;
        TouchedTiles tiles;
        ShadowMethod method = ShadowMethod::sides;
        std::optional<LightProjection> projection; ///< Set for ShadowMethod::triangles.
    };

    /// Has the team find the silhouettes that are needed, and are too large for one job.
    void find_large_silhouettes(std::span<const ViewVolume> volumes) {
        for (const ViewVolume& volume : volumes) {
            if (volume.built != nullptr || !SilhouetteCache::is_large(*volume.mesh)) {
                continue;
            }
            check_cancelled();
            if (const Plan plan(*this, PlacedOccluder(*camera_, volume), volume);
                plan.method == ShadowMethod::sides) {
                SilhouetteCache::of(*frame_).find_large(*volume.occluder, *volume.light,
                                                        plan.local_light, *team_,
                                                        scratch_->large_silhouette);
            }
        }
    }

    /// Casts a small shadow, or puts a large one off.
    void start(const PlacedOccluder& placed, const ViewVolume& volume, ShadowWorker& worker,
               RayQueue& rays) {
        const Plan plan(*this, placed, volume);
        if (plan.tiles.count() == 0) {
            return;
        }
        const FrameMesh& mesh = *volume.mesh;
        Casting casting{volume.light_index, plan.bounds.hull,
                        PixelRays(*camera_, *volume.occluder, placed.placement, plan.bounds.light,
                                  bvh_of(mesh)),
                        plan.projection};
        if (plan.method != ShadowMethod::sides ||
            !start_counting(plan, placed, volume, casting, worker, rays)) {
            ++(casting.projection ? worker.tally.by_triangles : worker.tally.by_rays);
            cast_or_put_off(casting, plan.tiles, worker, rays);
        }
    }

    /// Returns false, with the casting ready for another method, if the silhouette turns out to be
    /// too long to count, or cannot be counted.
    bool start_counting(const Plan& plan, const PlacedOccluder& placed, const ViewVolume& volume,
                        Casting& casting, ShadowWorker& worker, RayQueue& rays) {
        const FrameMesh& mesh = *volume.mesh;
        const auto can_use_triangles = [&] {
            casting.projection = light_projection(*camera_, placed.placement, plan.bounds.light);
            return casting.projection.has_value();
        };
        const FrameVolume found = volume.built != nullptr
                                      ? *volume.built
                                      : SilhouetteCache::of(*frame_).volume(
                                            *volume.occluder, *volume.light, plan.local_light,
                                            volume.shows_inside, worker.silhouette);
        // Finding the sides was half the cost of counting them, and is paid by now.
        const std::size_t least_tiles =
            MethodCosts(mesh, sides_of(found, mesh).count).least_counted_tiles() / 2;
        if (plan.tiles.count() < least_tiles &&
            TouchedTiles(*surfaces_, casting.hull, least_tiles).count() < least_tiles &&
            can_use_triangles()) {
            return false;
        }
        const CastVolume cast(*camera_, placed.placement, plan.bounds, *volume.occluder, mesh,
                              found);
        if (cast.wedge_count() == 0 || !cast.counts_for_all()) {
            can_use_triangles();
        }
        for (std::size_t number = 0; number < cast.wedge_count(); ++number) {
            casting.counted = {cast, cast.wedge(number)};
            if (cast.wedge_count() == 1) {
                cast_or_put_off(casting, plan.tiles, worker, rays);
            } else {
                casting.hull = plan.bounds.hull;
                cast.clip(casting.counted->wedge, cast.shadow_box(nullptr), casting.hull);
                cast_or_put_off(casting, TouchedTiles(*surfaces_, casting.hull), worker, rays);
            }
        }
        worker.tally.by_sides += cast.wedge_count() > 0 ? 1 : 0;
        return cast.wedge_count() > 0;
    }

    void cast_or_put_off(Casting& casting, const TouchedTiles& tiles, ShadowWorker& worker,
                         RayQueue& rays) {
        if (tiles.count() == 0) {
            return;
        }
        if (tiles.count() > most_tiles_ || list_count(casting) > worker.lists.size()) {
            ++worker.tally.split;
            const std::lock_guard lock(scratch_->large_mutex);
            reserve_spare(scratch_->large, scratch_->large.size() + 1);
            scratch_->large.push_back(casting);
            return;
        }
        if (!casting.counted) {
            caster_.cast(casting, tiles.blocks(), false, worker.casting, rays);
            return;
        }
        Casting::Counted& counted = *casting.counted;
        counted.lists = std::span(worker.lists).first(list_count(casting));
        for (std::size_t list = 0; list < counted.lists.size(); ++list) {
            kernels_->sides->project(counted.wedge, counted.volume.sides(list),
                                     counted.lists[list]);
        }
        casting.fit_to_sides();
        std::array<BlockTiles, CountJob::most_tiles> fitted; // NOLINT(*-member-init)
        std::ranges::transform(tiles.blocks(), fitted.begin(), [&](const BlockTiles& part) {
            return BlockTiles{part.block, surfaces_->tiles_in(casting.hull, part.block)};
        });
        caster_.cast(casting, std::span(fitted).first(tiles.blocks().size()),
                     counted.volume.side_count() > dense_sides * tiles.count(), worker.casting,
                     rays);
    }

    void project_large(std::span<Casting> castings) {
        std::vector<ShadowScratch::ListJob>& jobs = scratch_->list_jobs;
        jobs.clear();
        for (std::size_t i = 0; i < castings.size(); ++i) {
            reserve_spare(jobs, jobs.size() + list_count(castings[i]));
            for (std::size_t list = 0; list < list_count(castings[i]); ++list) {
                jobs.push_back({i, list});
            }
        }
        SideList* unused = room_for(scratch_->large_lists, jobs.size());
        for (Casting& casting : castings) {
            if (casting.counted) {
                casting.counted->lists = {unused, list_count(casting)};
                unused += list_count(casting);
            }
        }
        team_->run(jobs.size(), [&](std::size_t job, std::size_t) {
            const Casting::Counted& counted = *castings[jobs[job].casting].counted;
            SideList& list = counted.lists[jobs[job].list];
            kernels_->sides->project(counted.wedge, counted.volume.sides(jobs[job].list), list);
            kernels_->sides->order(list);
        });
        for (Casting& casting : castings) {
            if (casting.counted) {
                casting.fit_to_sides();
            }
        }
    }

    /// Lists the blocks that a casting may darken.
    void find_blocks(const Casting& casting, std::vector<std::size_t>& blocks) const {
        // A floor or a wall has few sides, and a hull that holds most of the image.
        const Casting::Counted* plain = casting.counted ? &*casting.counted : nullptr;
        if (plain != nullptr && !(plain->volume.counts_for_all() && plain->lists.size() == 1 &&
                                  plain->lists[0].count <= plain_sides)) {
            plain = nullptr;
        }
        const auto stay_lit = [&](const Nearness& range, const Block& first, std::uint64_t found) {
            return plain != nullptr
                       ? kernels_->counts->lit_blocks(plain->wedge, plain->shadow, plain->lists[0],
                                                      range, first.x, first.y, found)
                       : 0;
        };
        blocks.clear();
        blocks.reserve(surfaces_->blocks().size());
        surfaces_->for_each_block(casting.hull, stay_lit,
                                  [&](std::size_t block) { blocks.push_back(block); });
    }

    /// A job takes two blocks by two. If threads would then stand idle, it takes one, or a
    /// quadrant.
    void add_region_jobs(std::size_t casting, std::vector<std::size_t>& blocks) {
        constexpr std::uint64_t whole = ~std::uint64_t{0};
        std::vector<ShadowScratch::RegionJob>& jobs = scratch_->region_jobs;
        reserve_spare(jobs, jobs.size() + std::size(quadrants) * blocks.size());
        const std::size_t others = team_->size() - 1;
        const std::size_t columns = surfaces_->block_columns();
        const std::size_t side = blocks.size() > 16 * others ? 2 : 1;
        if (side == 2) {
            for (std::size_t& block : blocks) {
                block -= block % columns % 2 + block / columns % 2 * columns;
            }
            std::ranges::sort(blocks);
            blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
        }
        for (const std::size_t block : blocks) {
            if (side == 2 || blocks.size() > 4 * others) {
                jobs.push_back({casting, block, side, whole});
                continue;
            }
            for (const std::uint64_t quadrant : quadrants) {
                jobs.push_back({casting, block, side, quadrant});
            }
        }
    }

    void cast_large(std::span<const Casting> castings) {
        scratch_->region_jobs.clear();
        for (std::size_t i = 0; i < castings.size(); ++i) {
            find_blocks(castings[i], scratch_->blocks);
            add_region_jobs(i, scratch_->blocks);
        }
        const std::size_t columns = surfaces_->block_columns();
        team_->run(scratch_->region_jobs.size(), [&](std::size_t number, std::size_t worker) {
            const ShadowScratch::RegionJob& job = scratch_->region_jobs[number];
            const Casting& casting = castings[job.casting];
            std::array<BlockTiles, 4> blocks{};
            std::size_t count = 0;
            for (std::size_t y = 0; y < job.blocks_a_side; ++y) {
                for (std::size_t x = 0; x < job.blocks_a_side; ++x) {
                    const std::size_t block = job.block + y * columns + x;
                    if (job.block % columns + x < columns && block < surfaces_->blocks().size()) {
                        blocks[count++] = {block,
                                           job.tiles & surfaces_->tiles_in(casting.hull, block)};
                    }
                }
            }
            RayQueue rays = caster_.ray_queue();
            caster_.cast(casting, std::span(blocks).first(count), false,
                         scratch_->workers[worker]->casting, rays);
            rays.flush();
        });
    }

    const ShadowKernels* kernels_;
    const Frame* frame_;
    const Camera* camera_;
    const Surfaces* surfaces_;
    Team* team_;
    ShadowScratch* scratch_;
    ShadowCaster caster_;
    std::size_t most_tiles_ = 0; ///< A shadow on more than this is put off.
};

} // namespace

ShadowCounter::ShadowCounter(InstructionSet set, Team& team, const Surfaces& surfaces)
    : kernels_(set), team_(&team), surfaces_(&surfaces),
      pool_(ScratchPool<ShadowScratch>::shared()) {}

ShadowTally ShadowCounter::count(const Frame& frame, const Camera& camera,
                                 std::span<std::uint32_t> mask) {
    SHADOWVOL_ASSERT(mask.size() % surfaces_->pixels() == 0);
    const ScratchPool<ShadowScratch>::Lease scratch(*pool_);
    while (scratch->workers.size() < team_->size()) {
        scratch->workers.push_back(std::make_unique_for_overwrite<ShadowWorker>());
    }
    for (const auto& worker : scratch->workers) {
        worker->tally = {};
    }
    std::vector<const FrameLight*>& by_slot = scratch->lights;
    by_slot.clear();
    for (const FrameLight& light : frame.lights()) {
        by_slot.push_back(&light);
    }
    std::ranges::sort(by_slot, {}, [](const FrameLight* light) { return light->id.slot; });

    const Frustum frustum(*camera.view, {});
    auto first = by_slot.begin();
    for (std::size_t word = 0; word < mask.size() / surfaces_->pixels(); ++word) {
        const auto end = std::find_if(first, by_slot.end(), [&](const FrameLight* light) {
            return light->id.slot / LitPixels::lights_per_layer != word;
        });
        const std::span<const FrameLight* const> lights(std::exchange(first, end), end);
        LitPixels lit(lights, frustum, camera, *surfaces_, *team_, scratch->lit);
        ShadowPass(kernels_, frame, camera, *surfaces_, *team_, lit, *scratch)
            .cast(scratch->volumes.find(frame, *camera.view, frustum, lights, *team_));
        lit.write(*team_, &mask[word * surfaces_->pixels()]);
    }
    SHADOWVOL_ASSERT(first == by_slot.end());

    ShadowTally sum;
    for (const auto& worker : scratch->workers) {
        sum.by_rays += worker->tally.by_rays;
        sum.by_triangles += worker->tally.by_triangles;
        sum.by_sides += worker->tally.by_sides;
        sum.split += worker->tally.split;
    }
    return sum;
}

} // namespace shadowvol::detail::sensing
