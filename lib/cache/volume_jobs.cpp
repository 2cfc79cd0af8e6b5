#include "cache/volume_jobs.hpp"

#include "support/keys.hpp"

namespace shadowvol::detail {
namespace {

/// 256 KiB of planes: they stay in cache while the same range is lit by each light in turn.
constexpr std::size_t words_per_piece = 512;
/// A rigid mesh reads only a few of its planes.
constexpr std::size_t rigid_words_per_piece = 4 * words_per_piece;
constexpr std::size_t word_bytes = sizeof(std::uint32_t);
constexpr std::uint64_t keys_per_run = 4096;

} // namespace

LitShape VolumeJobs::light_up(const VolumeJob& job) const {
    const CachedVolume& volume = *job.volume;
    const Deformation* deformed = context_->scene->shapes[job.mesh_slot].deformation.get();
    SHADOWVOL_ASSERT(!volume.settled || (deformed != nullptr && deformed->settled));
    const MeshData& mesh =
        volume.settled ? *deformed->settled : context_->scene->mesh_in(job.mesh_slot);
    return {mesh, deformed == nullptr || volume.settled ? mesh.rest : deformed->shape,
            *context_->kernels, volume.local_light, volume.two_sided};
}

std::size_t VolumeJobs::words_per_side(const CachedVolume& volume) const {
    return context_->compact() ? 1 : 4 * vertices_per_side(volume.local_light);
}

void VolumeJobs::allocate(Stream& stream, std::size_t words, std::size_t paid, Budget::Tab& tab,
                          std::size_t worker) {
    SHADOWVOL_ASSERT(!stream);
    const std::size_t footprint = StreamPool::footprint(words);
    tab.charge(footprint - paid);
    Scratch& scratch = scratch_[worker];
    if (scratch.next_key == scratch.end_key) {
        scratch.next_key = new_keys(keys_per_run);
        scratch.end_key = scratch.next_key + keys_per_run;
    }
    stream = {context_->pool->allocate(words, worker), scratch.next_key++, context_->frame};
    Totals& changes = cache_->changes(worker);
    changes.stream_bytes += stream.bytes();
    changes.written_bytes += stream.bytes();
    changes.footprint += footprint;
    changes.needed_footprint += footprint;
}

void VolumeJobs::allocate_sides(CachedVolume& volume, SideCounts counts, std::size_t paid,
                                Budget::Tab& tab, std::size_t worker) {
    allocate(volume.sides, counts.total() * words_per_side(volume), paid, tab, worker);
    volume.side_counts = counts;
    cache_->changes(worker).sides += counts.total();
    cache_->changes(worker).computed_silhouettes += 1;
}

void VolumeJobs::allocate_caps(CachedVolume& volume, CapCounts counts, Budget::Tab& tab,
                               std::size_t worker) {
    allocate(volume.caps, counts.cap + counts.boot, 0, tab, worker);
    volume.cap_indices = static_cast<std::uint32_t>(counts.cap);
    cache_->changes(worker).capped_volumes += 1;
}

void VolumeJobs::write_sides(const LitShape& lit, std::span<const std::uint32_t> sides,
                             CachedVolume& volume, std::size_t first) const {
    SHADOWVOL_ASSERT((first + sides.size()) * words_per_side(volume) <= volume.sides.words.size());
    std::uint32_t* out = volume.sides.words.data() + first * words_per_side(volume);
    if (context_->compact()) {
        std::copy(sides.begin(), sides.end(), out);
    } else {
        expand_sides(lit, sides, reinterpret_cast<Vector4f*>(out));
    }
}

Jobs VolumeJobs::plan_search() {
    Budget::Tab tab(*context_->budget);
    queue_->for_each_split([&](const VolumeJob& job) { add_split(job, tab); });
    tab.settle();
    // Trees vary widely in cost. The small, even facing pieces go last, so threads end together.
    std::sort(searches_.begin(), searches_.end(), [&](std::size_t a, std::size_t b) {
        const auto place = [&](std::size_t i) {
            const Piece& piece = pieces_[i];
            return std::tuple(piece.section == nullptr, splits_[piece.split].job.mesh_slot,
                              piece.section, piece.words.first, i);
        };
        return place(a) < place(b);
    });

    const std::size_t triangles = queue_->largest_whole_mesh();
    const std::size_t side_words =
        std::max(3 * triangles + side_slack, splits_.empty() ? 0 : LitShape::section_capacity);
    for (Scratch& scratch : scratch_) {
        scratch.sides.resize(std::max(scratch.sides.size(), side_words));
        scratch.facing.resize(
            std::max(scratch.facing.size(), divide_up(triangles, facing_word_bits)));
    }
    const Jobs batches = queue_->make_batches();
    return {searches_.size() + batches.count, batches.shared || !searches_.empty()};
}

void VolumeJobs::run_search(std::size_t job, std::size_t worker) {
    if (job < searches_.size()) {
        run_piece(pieces_[searches_[job]], worker);
        return;
    }
    Budget::Tab tab(*context_->budget);
    const std::span<const VolumeJob> batch = queue_->claim_batch(worker);
    for (std::size_t i = 0; i < batch.size(); ++i) {
        prefetch(batch[std::min(i + 2, batch.size() - 1)].volume);
        run_whole(batch[i], tab, worker);
    }
    tab.settle();
}

void VolumeJobs::run_whole(const VolumeJob& job, Budget::Tab& tab, std::size_t worker) {
    CachedVolume& volume = *job.volume;
    const LitShape lit = light_up(job);
    std::uint32_t* facing = scratch_[worker].facing.data();
    if (job.caps && context_->compact()) {
        allocate_caps(volume, {.cap = lit.all_words().count}, tab, worker);
        facing = volume.caps.words.data();
    }
    if (job.caps || (job.sides && lit.shape().deformed)) {
        lit.find_facing(lit.all_words(), facing);
    }
    if (job.caps && !context_->compact()) {
        const CapCounts counts = count_caps(lit, facing, lit.all_words());
        allocate_caps(volume, counts, tab, worker);
        expand_caps(lit, facing, lit.all_words(), volume.caps.words.data(),
                    volume.caps.words.data() + counts.cap);
    }
    if (job.sides) {
        SHADOWVOL_ASSERT(scratch_[worker].sides.size() >= LitShape::side_capacity(lit.mesh()));
        std::uint32_t* found = scratch_[worker].sides.data();
        const SideCounts counts = lit.find_sides(facing, found);
        allocate_sides(volume, counts, 0, tab, worker);
        write_sides(lit, {found, counts.total()}, volume, 0);
    }
}

void VolumeJobs::add_split(const VolumeJob& job, Budget::Tab& tab) {
    Split& split = splits_.emplace_back(Split{job, light_up(job), {}, false, pieces_.size(), 0});
    const bool deformed = split.lit.shape().deformed;
    const auto add_piece = [&](Piece piece, BigVector<std::size_t>& phase) {
        piece.split = splits_.size() - 1;
        phase.push_back(pieces_.size());
        pieces_.push_back(piece);
        ++split.piece_count;
    };
    if (job.sides) {
        for (const Section& section : split.lit.sections()) {
            add_piece({.section = &section}, deformed ? scans_ : searches_);
        }
    }
    if (!job.caps && !deformed) {
        return;
    }
    const std::size_t words = split.lit.all_words().count;
    split.owns_facing = !(job.caps && context_->compact());
    if (split.owns_facing) {
        split.facing = context_->pool->allocate(words, 0);
    } else {
        allocate_caps(*job.volume, {.cap = words}, tab, 0);
        split.facing = job.volume->caps.words;
    }
    const std::size_t step = deformed ? words_per_piece : rigid_words_per_piece;
    for (std::size_t first = 0; first < words; first += step) {
        add_piece({.words = {first, std::min(step, words - first)}}, searches_);
    }
}

void VolumeJobs::run_piece(Piece& piece, std::size_t worker) {
    const Split& split = splits_[piece.split];
    if (piece.section == nullptr) {
        split.lit.find_facing(piece.words, split.facing.data());
        if (split.job.caps && !context_->compact()) {
            piece.caps = count_caps(split.lit, split.facing.data(), piece.words);
        }
        return;
    }
    std::uint32_t* found = scratch_[worker].sides.data();
    const auto count = static_cast<std::size_t>(
        split.lit.find_sides(*piece.section, split.facing.data(), found) - found);
    // Pay now for this piece's part of the stream, or all pieces could be kept before any refusal.
    Budget::Tab tab(*context_->budget);
    tab.charge(count * words_per_side(*split.job.volume) * word_bytes);
    tab.settle();
    piece.sides = context_->pool->allocate(count, worker);
    std::copy_n(found, count, piece.sides.begin());
}

Jobs VolumeJobs::plan_join() {
    make_room(joins_, pieces_.size());
    Budget::Tab tab(*context_->budget);
    for (const Split& split : splits_) {
        SideCounts sides;
        CapCounts caps;
        for (std::size_t i = split.first_piece; i < split.first_piece + split.piece_count; ++i) {
            Piece& piece = pieces_[i];
            const CapCounts own = std::exchange(piece.caps, caps);
            caps = {caps.cap + own.cap, caps.boot + own.boot};
            piece.first_side = sides.total();
            if (piece.section != nullptr) {
                sides.add(piece.section->kind, piece.sides.size());
            }
            if (own.cap + own.boot + piece.sides.size() > 0) {
                joins_.push_back(i);
            }
        }
        CachedVolume& volume = *split.job.volume;
        if (split.job.sides) {
            allocate_sides(volume, sides, sides.total() * words_per_side(volume) * word_bytes, tab,
                           0);
        }
        if (split.job.caps && !context_->compact()) {
            allocate_caps(volume, caps, tab, 0);
        }
    }
    tab.settle();
    return {joins_.size()};
}

void VolumeJobs::run_join(std::size_t job) {
    const Piece& piece = pieces_[joins_[job]];
    const Split& split = splits_[piece.split];
    CachedVolume& volume = *split.job.volume;
    if (piece.section == nullptr) {
        std::uint32_t* caps = volume.caps.words.data();
        expand_caps(split.lit, split.facing.data(), piece.words, caps + piece.caps.cap,
                    caps + volume.cap_indices + piece.caps.boot);
        return;
    }
    write_sides(split.lit, piece.sides, volume, piece.first_side);
}

void VolumeJobs::conclude() noexcept {
    for (const Piece& piece : pieces_) {
        context_->pool->release(piece.sides, 0);
    }
    for (const Split& split : splits_) {
        if (split.owns_facing) {
            context_->pool->release(split.facing, 0);
        }
    }
    splits_.clear();
    pieces_.clear();
    searches_.clear();
    scans_.clear();
    joins_.clear();
}

void VolumeJobs::shrink() {
    free_all(splits_, pieces_, searches_, scans_, joins_);
    for (Scratch& scratch : scratch_) {
        free_all(scratch.sides, scratch.facing);
    }
}

} // namespace shadowvol::detail
