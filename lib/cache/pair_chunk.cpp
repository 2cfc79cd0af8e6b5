#include "cache/pair_chunk.hpp"

#include "support/prefetch.hpp"
#include "volume/lit_shape.hpp"

namespace shadowvol::detail {
namespace {

bool slot_changed(const PlanContext& context, std::size_t slot) {
    const Scene& scene = *context.scene;
    if (context.lights_or_views_changed || context.evict || !context.config->streams.cache ||
        scene.occluders.revision_of(slot) > context.built_occluders) {
        return true;
    }
    if (scene.meshes.revision() == context.built_meshes) {
        return false;
    }
    const FrameOccluder* occluder = scene.occluders.in_slot(slot);
    return occluder != nullptr &&
           scene.meshes.revision_of(occluder->mesh.slot) > context.built_meshes;
}

/// What the views ask of one volume.
struct Needs {
    bool sides = false;
    bool caps = false;
    bool two_sided = false;
};

} // namespace

/// Merges a chunk's cached pairs with the scene, one occluder after another.
class PairChunk::Planner {
public:
    Planner(PairChunk& chunk, const PlanContext& context, PlanScratch& scratch)
        : chunk_(chunk), next_(chunk.next_), context_(context), scene_(*context.scene),
          scratch_(scratch), tab_(*context.budget), old_pairs_(chunk.cached_.pairs),
          old_draws_(chunk.cached_.draws) {}

    void plan_slot(std::size_t slot, bool changed) {
        const auto end = std::find_if(old_pairs_.begin(), old_pairs_.end(),
                                      [&](const Pair& pair) { return pair.occluder.slot != slot; });
        const std::span<const Pair> old(old_pairs_.begin(), end);
        old_pairs_ = old_pairs_.subspan(old.size());

        const std::uint32_t bit = 1U << (slot % slots);
        for (const Pair& pair : old) {
            if (!changed) {
                keep(pair, old_draws_.first(pair.draw_count));
            }
            old_draws_ = old_draws_.subspan(pair.draw_count);
        }
        if (!changed) {
            next_.degenerate |= chunk_.cached_.degenerate & bit;
            return;
        }
        unmatched_ = old;
        if (const FrameOccluder* occluder = scene_.occluders.in_slot(slot)) {
            if (is_flat(occluder->pose.linear())) {
                next_.degenerate |= bit;
            } else {
                plan_occluder(*occluder);
            }
        }
        for (const Pair& pair : unmatched_) {
            retire(pair);
        }
    }

    void finish() { tab_.settle(); }

private:
    void keep(const Pair& pair, std::span<const ListedDraw> draws) {
        tab_.charge(sizeof pair + pair.needed_bytes());
        next_.pairs.push_back(pair);
        for (ListedDraw draw : draws) {
            draw.draw.volume = static_cast<std::uint32_t>(next_.volumes);
            next_.draws.push_back(draw);
        }
        next_.volumes += pair.has_volume ? 1 : 0;
    }

    void retire(const Stream& stream) {
        if (!stream.words.empty()) {
            chunk_.retired_.push_back({stream.words, stream.born, context_.frame});
        }
    }

    void retire(const Pair& pair) {
        retire(pair.sides);
        retire(pair.caps);
    }

    void plan_occluder(const FrameOccluder& occluder) {
        const MeshData& mesh = Access::data(scene_.meshes.in_slot(occluder.mesh.slot)->edge_set);
        if (mesh.triangles.empty()) {
            return;
        }
        const Shape& shape = shape_of(scene_, occluder.mesh.slot);
        Placement placement(occluder.pose, mesh.origin, shape.bounds);
        chunk_.light_tests_ +=
            context_.lights.find(placement, occluder.layers, scratch_.light_slots);
        if (scratch_.light_slots.empty()) {
            return;
        }
        tab_.charge(scratch_.light_slots.size() * sizeof(Pair));
        reserve_spare(next_.pairs, next_.pairs.size() + scratch_.light_slots.size());
        placement.inverse = placement.linear.inverse();
        for (std::size_t view = 0; view < context_.frustums.size(); ++view) {
            scratch_.occluder_parts[view] = context_.frustums[view].prepare(placement);
        }

        for (const std::uint32_t slot : scratch_.light_slots) {
            const FrameLight& light = *scene_.lights.in_slot(slot);
            Eigen::Vector4d local = placement.to_local(light.position);
            const Vector4f rounded = local_light(local, mesh);
            if (!rounded.allFinite()) {
                continue; // Beyond even a double's range in the occluder's space.
            }
            Pair& pair = match(light.id, shape.key, rounded);
            pair.occluder = occluder.id;
            local.head<3>() -= placement.local_centre * local.w();
            Needs needs = add_draws(occluder, light, local, pair);
            needs.two_sided = mesh.open_triangles < mesh.triangle_count() &&
                              (needs.two_sided || may_enclose(shape, rounded));
            request(pair, needs, occluder.mesh.slot, mesh);
        }
    }

    /// Appends the cached pair if it still holds, or else a new one.
    Pair& match(LightId light, std::uint64_t shape_key, const Vector4f& local) {
        for (; !unmatched_.empty() && unmatched_[0].light.slot <= light.slot;
             unmatched_ = unmatched_.subspan(1)) {
            const Pair& old = unmatched_[0];
            if (old.light == light && old.shape_key == shape_key && old.local_light == local &&
                context_.config->streams.cache) {
                unmatched_ = unmatched_.subspan(1);
                return next_.pairs.emplace_back(old);
            }
            retire(old);
        }
        Pair& pair = next_.pairs.emplace_back();
        pair.light = light;
        pair.local_light = local;
        pair.shape_key = shape_key;
        return pair;
    }

    Needs add_draws(const FrameOccluder& occluder, const FrameLight& light,
                    const Eigen::Vector4d& offset, Pair& pair) {
        const std::span<const FrameView> views = scene_.views.items();
        const std::span<const FrameLight> lights = scene_.lights.items();
        // The lit side alone is wrong inside a part that is turned inside out or cuts through
        // itself. That shows only if the part is not drawn, or the near plane opens it.
        Needs needs{views.empty(), views.empty(), !occluder.in_depth_buffer};
        pair.draw_count = 0;
        for (std::size_t view = 0; view < views.size(); ++view) {
            const std::size_t list = view * lights.size() + (&light - lights.data());
            const Frustum::OccluderPart& part = scratch_.occluder_parts[view];
            VolumeDraw draw{.volume = static_cast<std::uint32_t>(next_.volumes)};
            if ((views[view].layers & occluder.layers) != 0 &&
                context_.frustums[view].classify(context_.light_parts[list], part, offset,
                                                 occluder.in_depth_buffer, draw)) {
                draw.boot = draw.boot && pair.local_light.w() != 0.0F;
                next_.draws.push_back({static_cast<std::uint32_t>(list), draw});
                ++pair.draw_count;
                needs.sides = true;
                needs.caps = needs.caps || draw.cap || draw.boot || views[view].keep_caps;
                needs.two_sided = needs.two_sided || part.cut;
            }
        }
        return needs;
    }

    void evict(Pair& pair) {
        if (!pair.needs_caps) {
            retire(std::exchange(pair.caps, {}));
        }
        if (!pair.needs_sides) {
            retire(std::exchange(pair.sides, {}));
            pair.has_volume = false;
            pair.two_sided = false;
        }
    }

    /// Asks for the streams that the pair lacks.
    void request(Pair& pair, const Needs& needs, std::uint32_t mesh_slot, const MeshData& mesh) {
        pair.needs_sides = needs.sides;
        pair.needs_caps = needs.caps;
        if (context_.evict) {
            evict(pair);
        }
        if (needs.sides && !pair.two_sided) {
            // The sides serve either way. Index lists do not.
            if (needs.two_sided && context_.config->streams.layout == StreamLayout::homogeneous) {
                retire(std::exchange(pair.caps, {}));
            }
            pair.has_volume = true;
            pair.two_sided = needs.two_sided;
            pair.two_sided_triangles = pair.two_sided
                                           ? static_cast<std::uint32_t>(mesh.triangle_count())
                                           : mesh.open_triangles;
        }
        const PairJob job{.pair = nullptr,
                          .mesh_slot = mesh_slot,
                          .sides = needs.sides && !pair.sides,
                          .caps = needs.caps && !pair.caps};
        if (job.sides || job.caps) {
            chunk_.jobs_.push_back(job);
            chunk_.job_pairs_.push_back(static_cast<std::uint32_t>(next_.pairs.size() - 1));
        }
        tab_.charge(pair.needed_bytes());
        next_.volumes += pair.has_volume ? 1 : 0;
    }

    PairChunk& chunk_;
    Contents& next_;
    const PlanContext& context_;
    const Scene& scene_;
    PlanScratch& scratch_;
    Budget::Tab tab_;
    std::span<const Pair> old_pairs_;
    std::span<const ListedDraw> old_draws_;
    std::span<const Pair> unmatched_; ///< What is left of the current occluder's cached pairs.
};

void PairChunk::reclaim(const PlanContext& context, std::size_t worker) {
    for (const Retired& stream : retired_) {
        prefetch(stream.words.data()); // Releasing writes to it.
    }
    std::erase_if(retired_, [&](const Retired& stream) {
        const bool readable =
            std::any_of(context.readable_frames.begin(), context.readable_frames.end(),
                        [&](std::uint64_t n) { return n >= stream.born && n < stream.died; });
        if (!readable) {
            context.pool->release(stream.words, worker);
        }
        return !readable;
    });
}

void PairChunk::plan(const PlanContext& context, std::size_t first_slot, PlanScratch& scratch,
                     std::size_t worker) {
    reclaim(context, worker);
    jobs_.clear();
    job_pairs_.clear();
    light_tests_ = 0;

    const std::size_t count = std::min(slots, context.scene->occluders.slot_count() - first_slot);
    std::uint32_t changed = 0;
    for (std::size_t i = 0; i < count; ++i) {
        changed |= slot_changed(context, first_slot + i) ? 1U << i : 0U;
    }
    if (changed == 0) {
        Budget::Tab tab(*context.budget);
        tab.charge(cached_.bytes);
        tab.settle();
        return;
    }

    next_.pairs.clear();
    next_.draws.clear();
    next_.volumes = 0;
    next_.degenerate = 0;
    planned_ = true;
    // Room for the worst that these pairs can do: all change, while every buffer is being read.
    const std::size_t pairs = cached_.pairs.size();
    reserve_spare(next_.pairs, pairs);
    reserve_spare(next_.draws, pairs * context.frustums.size());
    reserve_spare(jobs_, pairs);
    reserve_spare(job_pairs_, pairs);
    reserve_spare(retired_, 3 * pairs);

    prefetch(cached_.pairs.data(), std::min(pairs, slots));
    prefetch(next_.pairs.data(), std::min(pairs, slots));

    Planner planner(*this, context, scratch);
    for (std::size_t i = 0; i < count; ++i) {
        planner.plan_slot(first_slot + i, (changed >> i & 1U) != 0);
    }
    planner.finish();
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
        jobs_[i].pair = &next_.pairs[job_pairs_[i]];
    }
}

void PairChunk::publish(const PlanContext& context, FrameVolume* out, FrameStats& stats) {
    const bool compact = context.config->streams.layout == StreamLayout::compact;
    const bool has_views = !context.frustums.empty();
    const Contents& contents = newest();
    prefetch(contents.pairs.data(), std::min(contents.pairs.size(), slots));
    prefetch(out, std::min(contents.volumes, slots));
    std::size_t needed_bytes = 0;
    for (const Pair& pair : contents.pairs) {
        stats.culled_pairs += has_views && pair.draw_count == 0 ? 1 : 0;
        if (!pair.has_volume) {
            continue;
        }
        FrameVolume& volume = *out++;
        volume.occluder = pair.occluder;
        volume.light = pair.light;
        volume.local_light = pair.local_light;
        volume.sides_key = pair.sides.key;
        volume.caps_key = pair.caps.key;
        volume.doubled_sides = pair.side_counts.doubled(pair.two_sided);
        volume.two_sided_triangles = pair.two_sided_triangles;
        if (compact) {
            volume.edges = pair.sides.words;
            volume.facing = pair.caps.words;
        } else {
            volume.sides = {reinterpret_cast<const Vector4f*>(pair.sides.words.data()),
                            pair.sides.bytes() / sizeof(Vector4f)};
            volume.cap = pair.caps.words.first(pair.caps ? pair.cap_indices : 0);
            volume.boot = pair.caps.words.subspan(volume.cap.size());
        }
        needed_bytes += pair.needed_bytes();
        stats.stream_bytes += pair.sides.bytes() + pair.caps.bytes();
        stats.sides += pair.side_counts.total();
        stats.capped_volumes += pair.caps ? 1 : 0;
    }
    for (const PairJob& job : jobs_) {
        stats.computed_silhouettes += job.sides ? 1 : 0;
        stats.written_bytes +=
            (job.sides ? job.pair->sides.bytes() : 0) + (job.caps ? job.pair->caps.bytes() : 0);
    }
    stats.pairs += contents.pairs.size();
    stats.light_tests += light_tests_;
    stats.degenerate_occluders += static_cast<std::size_t>(std::popcount(contents.degenerate));
    next_.bytes = needed_bytes + contents.pairs.size() * sizeof(Pair);
}

void PairChunk::commit() noexcept {
    if (std::exchange(planned_, false)) {
        std::swap(cached_, next_);
    }
}

void PairChunk::roll_back(const PlanContext& context) noexcept {
    if (!std::exchange(planned_, false)) {
        return;
    }
    for (const Pair& pair : next_.pairs) {
        for (const Stream* stream : {&pair.sides, &pair.caps}) {
            if (stream->born == context.frame) {
                context.pool->release(stream->words, 0);
            }
        }
    }
    std::erase_if(retired_, [&](const Retired& stream) { return stream.died == context.frame; });
}

} // namespace shadowvol::detail
