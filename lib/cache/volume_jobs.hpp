#pragma once

#include "cache/volume_cache.hpp"
#include "volume/homogeneous.hpp"

namespace shadowvol::detail {

/// Writes the streams that a frame's volumes lack.
///
/// Small volumes come in batches. A large one is split into pieces, whose results are joined in
/// order: so a stream does not depend on who wrote it.
///
/// Each plan_ function runs alone and returns the jobs for its run_ function.
class VolumeJobs {
public:
    VolumeJobs(const FrameContext& context, JobQueue& queue, VolumeCache& cache)
        : context_(&context), queue_(&queue), cache_(&cache), scratch_(context.workers) {}

    /// Batches, and those pieces that need no others.
    Jobs plan_search();
    void run_search(std::size_t job, std::size_t worker);

    /// Sections of large deformed meshes, which read all of their facing bits.
    [[nodiscard]] Jobs plan_scan() const { return {scans_.size()}; }
    void run_scan(std::size_t job, std::size_t worker) { run_piece(pieces_[scans_[job]], worker); }

    Jobs plan_join();
    void run_join(std::size_t job);

    /// Frees what the pieces held, whether or not the frame succeeded.
    void conclude() noexcept;
    void shrink();

private:
    struct alignas(64) Scratch {
        BigVector<std::uint32_t> sides;
        BigVector<std::uint32_t> facing;
        std::uint64_t next_key = 0; ///< Keys are drawn in runs, to keep threads apart.
        std::uint64_t end_key = 0;
    };

    /// A volume that is written in pieces.
    struct Split {
        VolumeJob job;
        LitShape lit;
        std::span<std::uint32_t> facing;
        bool owns_facing; ///< Otherwise it is the volume's compact stream.
        std::size_t first_piece;
        std::size_t piece_count;
    };

    /// One section, or else one range of facing words, of a split volume.
    struct Piece {
        std::size_t split = 0;
        const Section* section = nullptr;
        WordRange words{};
        std::span<std::uint32_t> sides{};
        std::size_t first_side = 0;
        CapCounts caps{}; ///< Its own counts, until plan_join makes them offsets.
    };

    [[nodiscard]] LitShape light_up(const VolumeJob& job) const;
    [[nodiscard]] std::size_t words_per_side(const CachedVolume& volume) const;
    /// Gives a stream its block and its key, and counts it. `paid` bytes are charged already.
    void allocate(Stream& stream, std::size_t words, std::size_t paid, Budget::Tab& tab,
                  std::size_t worker);
    void allocate_sides(CachedVolume& volume, SideCounts counts, std::size_t paid, Budget::Tab& tab,
                        std::size_t worker);
    void allocate_caps(CachedVolume& volume, CapCounts counts, Budget::Tab& tab,
                       std::size_t worker);
    void write_sides(const LitShape& lit, std::span<const std::uint32_t> sides,
                     CachedVolume& volume, std::size_t first) const;
    void run_whole(const VolumeJob& job, Budget::Tab& tab, std::size_t worker);
    void add_split(const VolumeJob& job, Budget::Tab& tab);
    void run_piece(Piece& piece, std::size_t worker);

    const FrameContext* context_;
    JobQueue* queue_;
    VolumeCache* cache_;
    std::vector<Scratch> scratch_;

    BigVector<Split> splits_;
    BigVector<Piece> pieces_;
    // The pieces of each phase.
    BigVector<std::size_t> searches_;
    BigVector<std::size_t> scans_;
    BigVector<std::size_t> joins_;
};

} // namespace shadowvol::detail
