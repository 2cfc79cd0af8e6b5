#include "frame/silhouette_cache.hpp"

#include "jobs/team.hpp"

namespace shadowvol::detail {
namespace {

/// A deformed mesh gets trees over its edges once it has kept still for this many snapshots.
/// Building them takes as long as scanning its edges about that often.
constexpr std::uint64_t snapshots_to_settle = 256;
/// Unused silhouettes are dropped once the cache passes this, and four times what is in use.
constexpr std::size_t always_kept_bytes = std::size_t{16} << 20U;
constexpr std::size_t entry_bytes = 160;
/// A multiple of 16, as LitShape::find_facing() needs.
constexpr std::size_t facing_words_per_job = 2048;

} // namespace

SilhouetteCache& SilhouetteCache::of(const Frame& frame) {
    const FrameData& data = FrameAccess::data(frame);
    SHADOWVOL_ASSERT(data.snapshot);
    return data.cache.get<SilhouetteCache>(&data);
}

SilhouetteCache::SilhouetteCache(const FrameData* frame)
    : budget_(frame->snapshot->streams.budget_bytes), frame_(frame) {
    rebuild(frame);
}

void SilhouetteCache::rebuild(const FrameData* frame) {
    SHADOWVOL_ASSERT(frame == frame_);
    if (held_bytes_ > std::min(always_kept_bytes + 4 * budget_.used(), budget_.limit())) {
        for (Shard& shard : shards_) {
            std::erase_if(shard.entries, [&](const auto& pair) {
                const Entry& entry = pair.second;
                const bool unused = entry.used_in != frame_key_;
                held_bytes_ -= unused ? entry_bytes + 4 * entry.sides.capacity() : 0;
                return unused;
            });
        }
    }
    budget_.restart(frame->scene.bytes());
    frame_key_ = frame->key;
    searches_ = 0;
}

template <class Room>
void SilhouetteCache::search(const FrameMesh& mesh, Team* team, const Room& room,
                             Entry& entry) const {
    const SnapshotTerms& terms = *frame_->snapshot;
    const MeshData* data = &Access::data(mesh.edge_set);
    const Shape* shape = &Access::shape(mesh.edge_set);
    if (const Deformation* deformation = frame_->scene.shapes[mesh.id.slot].deformation.get();
        deformation != nullptr && terms.streams.cache &&
        terms.count >= deformation->snapshots_before + snapshots_to_settle) {
        data = &settle(*data, *shape);
        shape = &data->rest;
    }
    const LitShape lit(*data, *shape, *terms.kernels, entry.local_light, false,
                       planes_of(*data, *shape, *terms.kernels, team));

    // The scratch space holds the facing bits, where each section's sides start and end, and those.
    const std::span sections = lit.sections();
    const std::size_t words = shape->deformed ? lit.all_words().count : 0;
    std::size_t total = words + 2 * sections.size();
    for (const Section& section : sections) {
        total += section.count + side_slack;
    }
    std::uint32_t* scratch = room(total);
    std::uint32_t* limits = scratch + words;
    for (std::size_t i = 0, next = words + 2 * sections.size(); i < sections.size(); ++i) {
        limits[2 * i] = static_cast<std::uint32_t>(next);
        next += sections[i].count + side_slack;
    }
    run_on(team, divide_up(words, facing_words_per_job), [&](std::size_t job) {
        const std::size_t first = job * facing_words_per_job;
        lit.find_facing({first, std::min(facing_words_per_job, words - first)}, scratch);
    });
    run_on(team, sections.size(), [&](std::size_t i) {
        limits[2 * i + 1] = static_cast<std::uint32_t>(
            lit.find_sides(sections[i], scratch, scratch + limits[2 * i]) - scratch);
    });

    entry.counts = {};
    for (std::size_t i = 0; i < sections.size(); ++i) {
        entry.counts.add(sections[i].kind, limits[2 * i + 1] - limits[2 * i]);
    }
    budget_.require(budget_.used() + 4 * std::size_t{entry.counts.total()});
    entry.sides.clear();
    reserve_spare(entry.sides, entry.counts.total());
    for (std::size_t i = 0; i < sections.size(); ++i) {
        entry.sides.insert(entry.sides.end(), scratch + limits[2 * i], scratch + limits[2 * i + 1]);
    }
}

template <class Room>
const SilhouetteCache::Entry&
SilhouetteCache::find(const FrameOccluder& occluder, const FrameLight& light,
                      const Vector4f& local_light, Team* team, const Room& room) {
    Shard& shard = shards_[(occluder.id.slot + light.id.slot) % shards_.size()];
    std::unique_lock listing(shard.mutex);
    const auto [place, added] =
        shard.entries.try_emplace(std::uint64_t{occluder.id.slot} << 32U | light.id.slot);
    Entry& entry = place->second;
    listing.unlock();
    held_bytes_ += added ? entry_bytes : 0;

    const std::lock_guard lock(entry.mutex);
    if (entry.used_in == frame_key_) {
        return entry;
    }
    const FrameMesh& mesh = frame_->scene.meshes.at(occluder.mesh);
    if (entry.shape_key != mesh.points_key || entry.local_light != local_light ||
        !frame_->snapshot->streams.cache) {
        const std::size_t capacity = entry.sides.capacity();
        entry.shape_key = 0; // Until the search has succeeded.
        entry.local_light = local_light;
        search(mesh, team, room, entry);
        entry.shape_key = mesh.points_key;
        held_bytes_ += 4 * (entry.sides.capacity() - capacity);
        ++searches_;
    }
    Budget::Tab tab(budget_);
    tab.charge(entry_bytes + 4 * entry.sides.size());
    tab.settle();
    entry.used_in = frame_key_;
    return entry;
}

FrameVolume SilhouetteCache::volume(const FrameOccluder& occluder, const FrameLight& light,
                                    const Vector4f& local_light, bool shows_inside,
                                    Scratch& scratch) {
    const Entry& entry =
        find(occluder, light, local_light, nullptr, [&]([[maybe_unused]] std::size_t words) {
            SHADOWVOL_ASSERT(words <= scratch.size());
            return scratch.data();
        });
    const EdgeSet& edge_set = frame_->scene.meshes.at(occluder.mesh).edge_set;
    const MeshData& data = Access::data(edge_set);
    const bool two_sided = shows_inside || !occluder.in_depth_buffer ||
                           may_enclose(Access::shape(edge_set), local_light);
    return {.occluder = occluder.id,
            .light = light.id,
            .local_light = local_light,
            .doubled_sides = entry.counts.doubled(two_sided),
            .two_sided_triangles =
                two_sided ? static_cast<std::uint32_t>(data.triangle_count()) : data.open_triangles,
            .edges = entry.sides};
}

void SilhouetteCache::find_large(const FrameOccluder& occluder, const FrameLight& light,
                                 const Vector4f& local_light, Team& team,
                                 std::vector<std::uint32_t>& scratch) {
    find(occluder, light, local_light, &team, [&](std::size_t words) {
        scratch.resize(std::max(scratch.size(), words));
        return scratch.data();
    });
}

} // namespace shadowvol::detail
