#include "cache/volume_jobs.hpp"

#include "support/keys.hpp"
#include "support/prefetch.hpp"
#include "volume/deform.hpp"

namespace shadowvol::detail {
namespace {

/// 256 KiB of planes: they stay in cache while the same range is lit by each light in turn.
constexpr std::size_t words_per_piece = 512;
/// A rigid mesh reads only a few of its planes.
constexpr std::size_t rigid_words_per_piece = 4 * words_per_piece;
/// What a pair costs before its first triangle, in triangles.
constexpr std::size_t pair_overhead = 400;
constexpr std::size_t word_bytes = sizeof(std::uint32_t);

template <class Visit>
void for_each_range(const MeshData& mesh, bool deformed, Visit&& visit) {
    const std::size_t words = LitShape::facing_words(mesh);
    const std::size_t step = deformed ? words_per_piece : rigid_words_per_piece;
    for (std::size_t first = 0; first < words; first += step) {
        visit(WordRange{first, std::min(step, words - first)});
    }
}

} // namespace

VolumeJobs::VolumeJobs(const PlanContext& context, const Kernels& kernels, std::size_t workers)
    : context_(&context), kernels_(&kernels), scratch_(workers), shares_(workers) {}

bool VolumeJobs::compact() const {
    return context_->config->streams.layout == StreamLayout::compact;
}

const MeshData& VolumeJobs::mesh_in(std::uint32_t slot) const {
    return Access::data(context_->scene->meshes.in_slot(slot)->edge_set);
}

LitShape VolumeJobs::light_up(const PairJob& job) const {
    return {mesh_in(job.mesh_slot), shape_of(*context_->scene, job.mesh_slot), *kernels_,
            job.pair->local_light, job.pair->two_sided};
}

std::size_t VolumeJobs::words_per_side(const Pair& pair) const {
    return compact() ? 1 : 4 * vertices_per_side(pair.local_light);
}

void VolumeJobs::allocate(Stream& stream, std::size_t words, std::size_t worker) const {
    stream.words = context_->pool->allocate(words, worker);
    stream.born = context_->frame;
}

void VolumeJobs::allocate_sides(Pair& pair, SideCounts counts, std::size_t worker) const {
    pair.side_counts = counts;
    allocate(pair.sides, counts.total() * words_per_side(pair), worker);
}

void VolumeJobs::allocate_caps(Pair& pair, CapCounts counts, std::size_t worker) const {
    pair.cap_indices = static_cast<std::uint32_t>(counts.cap);
    allocate(pair.caps, counts.cap + counts.boot, worker);
}

void VolumeJobs::write_sides(const LitShape& lit, std::span<const std::uint32_t> sides, Pair& pair,
                             std::size_t first) const {
    std::uint32_t* out = pair.sides.words.data() + first * words_per_side(pair);
    if (compact()) {
        std::copy(sides.begin(), sides.end(), out);
    } else {
        expand_sides(lit, sides, reinterpret_cast<Vector4f*>(out));
    }
}

std::size_t VolumeJobs::plan_planes(std::span<const PairChunk> chunks) {
    const Scene& scene = *context_->scene;
    resize_spare(mesh_ends_, scene.meshes.slot_count());
    std::fill(mesh_ends_.begin(), mesh_ends_.end(), 0);
    for (const PairChunk& chunk : chunks) {
        for (const PairJob& job : chunk.jobs()) {
            ++mesh_ends_[job.mesh_slot];
        }
    }
    used_meshes_.clear();
    used_meshes_.reserve(mesh_ends_.capacity());
    plane_ranges_.clear();
    std::size_t total = 0;
    for (std::uint32_t slot = 0; slot < mesh_ends_.size(); ++slot) {
        if (const std::size_t count = std::exchange(mesh_ends_[slot], total); count > 0) {
            total += count;
            used_meshes_.push_back(slot);
            if (shape_of(scene, slot).planes_pending) {
                for_each_range(mesh_in(slot), true, [&](WordRange words) {
                    plane_ranges_.push_back({slot, words});
                });
            }
        }
    }
    resize_spare(jobs_, total);
    for (const PairChunk& chunk : chunks) {
        for (const PairJob& job : chunk.jobs()) {
            jobs_[mesh_ends_[job.mesh_slot]++] = job;
        }
    }
    first_key_ = new_keys(2 * total);
    return plane_ranges_.size();
}

void VolumeJobs::run_planes(std::size_t job) {
    const PlaneRange& range = plane_ranges_[job];
    compute_deformed_planes(mesh_in(range.mesh_slot), *kernels_, range.words,
                            *context_->scene->deformations[range.mesh_slot]);
}

std::size_t VolumeJobs::plan_search() {
    const JobConfig& config = context_->config->jobs;
    const auto for_each_mesh = [&](const auto& visit) {
        std::size_t first = 0;
        for (const std::uint32_t slot : used_meshes_) {
            visit(mesh_in(slot), std::span<const PairJob>(&jobs_[first], mesh_ends_[slot] - first));
            first = mesh_ends_[slot];
        }
    };
    std::size_t cost = 0;
    std::size_t side_words = 0;
    std::size_t facing_words = 0;
    for_each_mesh([&](const MeshData& mesh, std::span<const PairJob> jobs) {
        const bool split = mesh.triangle_count() > config.split_triangles;
        cost += jobs.size() * (mesh.triangle_count() + pair_overhead);
        side_words = std::max(side_words,
                              split ? LitShape::section_capacity : LitShape::side_capacity(mesh));
        facing_words = std::max(facing_words, split ? 0 : LitShape::facing_words(mesh));
    });
    for (Scratch& scratch : scratch_) {
        scratch.sides.resize(std::max(scratch.sides.size(), side_words));
        scratch.facing.resize(std::max(scratch.facing.size(), facing_words));
    }

    // Several batches a thread even in a small frame, but none too small to be worth a hand-over.
    const std::size_t batch_cost = std::min(
        config.batch_triangles, std::max<std::size_t>(cost / (8 * scratch_.size()), 30'000));
    batches_.clear();
    batches_.reserve(jobs_.capacity());
    std::size_t room = 0;
    Budget::Tab tab(*context_->budget);
    for_each_mesh([&](const MeshData& mesh, std::span<const PairJob> jobs) {
        const bool split = mesh.triangle_count() > config.split_triangles;
        const std::size_t each = mesh.triangle_count() + pair_overhead;
        for (const PairJob& job : jobs) {
            if (split) {
                add_split(job, tab);
                room = 0;
            } else if (room >= each) {
                batches_.back() = {batches_.back().data(), batches_.back().size() + 1};
                room -= each;
            } else {
                batches_.emplace_back(&job, 1);
                room = batch_cost - std::min(batch_cost, each);
            }
        }
    });
    tab.settle();
    for (std::size_t i = 0; i < shares_.size(); ++i) {
        shares_[i].next = batches_.size() * i / shares_.size();
        shares_[i].end = batches_.size() * (i + 1) / shares_.size();
    }
    // Trees vary widely in cost. The small, even facing pieces go last, so threads end together.
    std::sort(early_.begin(), early_.end(), [&](std::size_t a, std::size_t b) {
        const auto place = [&](std::size_t i) {
            const Piece& piece = pieces_[i];
            return std::tuple(piece.section == nullptr, splits_[piece.split].job.mesh_slot,
                              piece.section, piece.words.first, i);
        };
        return place(a) < place(b);
    });
    return early_.size() + batches_.size();
}

void VolumeJobs::run_search(std::size_t job, std::size_t worker) {
    if (job < early_.size()) {
        run_piece(pieces_[early_[job]], worker);
        return;
    }
    Budget::Tab tab(*context_->budget);
    const std::span<const PairJob> batch = claim_batch(worker);
    for (std::size_t i = 0; i < batch.size(); ++i) {
        prefetch(batch[std::min(i + 2, batch.size() - 1)].pair);
        run_whole(batch[i], tab, worker);
    }
    tab.settle();
}

/// There is one job for each batch, so some share still has one. Relaxed: it only picks an index.
std::span<const PairJob> VolumeJobs::claim_batch(std::size_t worker) {
    for (std::size_t i = worker;; i = (i + 1) % shares_.size()) {
        Share& share = shares_[i];
        if (share.next.load(std::memory_order_relaxed) < share.end) {
            const std::size_t batch = share.next.fetch_add(1, std::memory_order_relaxed);
            if (batch < share.end) {
                return batches_[batch];
            }
        }
    }
}

void VolumeJobs::run_whole(const PairJob& job, Budget::Tab& tab, std::size_t worker) {
    Pair& pair = *job.pair;
    const LitShape lit = light_up(job);
    begin_streams(job, tab, worker);
    std::uint32_t* facing =
        job.caps && compact() ? pair.caps.words.data() : scratch_[worker].facing.data();
    if (job.caps || (job.sides && lit.shape().deformed)) {
        lit.find_facing(lit.all_words(), facing);
    }
    if (job.caps && !compact()) {
        const CapCounts counts = count_caps(lit, facing, lit.all_words());
        tab.charge((counts.cap + counts.boot) * word_bytes);
        allocate_caps(pair, counts, worker);
        expand_caps(lit, facing, lit.all_words(), pair.caps.words.data(),
                    pair.caps.words.data() + counts.cap);
    }
    if (job.sides) {
        std::uint32_t* found = scratch_[worker].sides.data();
        const SideCounts counts = lit.find_sides(facing, found);
        tab.charge(counts.total() * words_per_side(pair) * word_bytes);
        allocate_sides(pair, counts, worker);
        write_sides(lit, {found, counts.total()}, pair, 0);
    }
}

void VolumeJobs::begin_streams(const PairJob& job, Budget::Tab& tab, std::size_t worker) const {
    Pair& pair = *job.pair;
    const std::uint64_t key = first_key_ + 2 * static_cast<std::size_t>(&job - jobs_.data());
    pair.sides.key = job.sides ? key : pair.sides.key;
    pair.caps.key = job.caps ? key + 1 : pair.caps.key;
    if (job.caps && compact()) {
        const std::size_t words = LitShape::facing_words(mesh_in(job.mesh_slot));
        tab.charge(words * word_bytes);
        allocate(pair.caps, words, worker);
    }
}

void VolumeJobs::add_split(const PairJob& job, Budget::Tab& tab) {
    begin_streams(job, tab, 0);
    Split& split = splits_.emplace_back(Split{job, light_up(job), {}, false, pieces_.size(), 0});
    const bool deformed = split.lit.shape().deformed;
    const auto add_piece = [&](Piece piece, std::vector<std::size_t>& phase) {
        piece.split = splits_.size() - 1;
        phase.push_back(pieces_.size());
        pieces_.push_back(piece);
        ++split.piece_count;
    };
    if (job.sides) {
        for (const Section& section : split.lit.sections()) {
            add_piece({.section = &section}, deformed ? late_ : early_);
        }
    }
    if (job.caps || (job.sides && deformed)) {
        split.owns_facing = !(job.caps && compact());
        split.facing = split.owns_facing ? context_->pool->allocate(split.lit.all_words().count, 0)
                                         : job.pair->caps.words;
        for_each_range(split.lit.mesh(), deformed,
                       [&](WordRange words) { add_piece({.words = words}, early_); });
    }
}

void VolumeJobs::run_piece(Piece& piece, std::size_t worker) {
    const Split& split = splits_[piece.split];
    const Pair& pair = *split.job.pair;
    Budget::Tab tab(*context_->budget);
    if (piece.section == nullptr) {
        split.lit.find_facing(piece.words, split.facing.data());
        if (split.job.caps && !compact()) {
            piece.caps = count_caps(split.lit, split.facing.data(), piece.words);
            tab.charge((piece.caps.cap + piece.caps.boot) * word_bytes);
            tab.settle();
        }
        return;
    }
    std::uint32_t* found = scratch_[worker].sides.data();
    const auto count = static_cast<std::size_t>(
        split.lit.find_sides(*piece.section, split.facing.data(), found) - found);
    tab.charge(count * words_per_side(pair) * word_bytes);
    tab.settle();
    piece.sides = context_->pool->allocate(count, worker);
    std::copy_n(found, count, piece.sides.begin());
}

std::size_t VolumeJobs::plan_join() {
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
                reserve_spare(joins_, pieces_.size());
                joins_.push_back(i);
            }
        }
        if (split.job.sides) {
            allocate_sides(*split.job.pair, sides, 0);
        }
        if (split.job.caps && !compact()) {
            allocate_caps(*split.job.pair, caps, 0);
        }
    }
    return joins_.size();
}

void VolumeJobs::run_join(std::size_t job) {
    const Piece& piece = pieces_[joins_[job]];
    const Split& split = splits_[piece.split];
    Pair& pair = *split.job.pair;
    if (piece.section == nullptr) {
        std::uint32_t* caps = pair.caps.words.data();
        expand_caps(split.lit, split.facing.data(), piece.words, caps + piece.caps.cap,
                    caps + pair.cap_indices + piece.caps.boot);
        return;
    }
    write_sides(split.lit, piece.sides, pair, piece.first_side);
}

void VolumeJobs::conclude(bool succeeded) noexcept {
    for (const Piece& piece : pieces_) {
        context_->pool->release(piece.sides, 0);
    }
    for (const Split& split : splits_) {
        if (split.owns_facing) {
            context_->pool->release(split.facing, 0);
        }
    }
    for (const PlaneRange& range : plane_ranges_) {
        context_->scene->deformations[range.mesh_slot]->planes_pending = !succeeded;
    }
    plane_ranges_.clear();
    splits_.clear();
    pieces_.clear();
    early_.clear();
    late_.clear();
    joins_.clear();
}

} // namespace shadowvol::detail
