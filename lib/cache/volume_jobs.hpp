#pragma once

#include "cache/pair_chunk.hpp"
#include "volume/homogeneous.hpp"

namespace shadowvol::detail {

/// Writes the streams that a frame's pairs lack, in jobs of about equal cost.
///
/// Small volumes are batched, mesh by mesh so that a tree stays in cache. A large one is split into
/// pieces, whose results are joined in order: so a stream does not depend on who wrote it.
///
/// Each plan_ function runs alone and returns a number of jobs for its run_ function.
class VolumeJobs {
public:
    VolumeJobs(const PlanContext& context, const Kernels& kernels, std::size_t workers);

    std::size_t plan_planes(std::span<const PairChunk> chunks);
    void run_planes(std::size_t job);

    /// Batches, and those pieces that need no others.
    std::size_t plan_search();
    void run_search(std::size_t job, std::size_t worker);

    /// Sections of large deformed meshes, which read all of their facing bits.
    [[nodiscard]] std::size_t plan_scan() const { return late_.size(); }
    void run_scan(std::size_t job, std::size_t worker) { run_piece(pieces_[late_[job]], worker); }

    std::size_t plan_join();
    void run_join(std::size_t job);

    /// Frees what the pieces held, whether or not the frame succeeded.
    void conclude(bool succeeded) noexcept;

private:
    struct alignas(64) Scratch {
        std::vector<std::uint32_t> sides;
        std::vector<std::uint32_t> facing;
    };

    /// The batches that one worker starts on. Cores that read different trees run faster.
    struct alignas(64) Share {
        std::atomic<std::size_t> next;
        std::size_t end = 0;
    };

    struct PlaneRange {
        std::uint32_t mesh_slot;
        WordRange words;
    };

    struct Split {
        PairJob job;
        LitShape lit;
        std::span<std::uint32_t> facing;
        bool owns_facing; ///< Otherwise it is the pair's compact stream.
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

    [[nodiscard]] bool compact() const;
    [[nodiscard]] const MeshData& mesh_in(std::uint32_t slot) const;
    [[nodiscard]] LitShape light_up(const PairJob& job) const;
    [[nodiscard]] std::size_t words_per_side(const Pair& pair) const;
    void allocate(Stream& stream, std::size_t words, std::size_t worker) const;
    void allocate_sides(Pair& pair, SideCounts counts, std::size_t worker) const;
    void allocate_caps(Pair& pair, CapCounts counts, std::size_t worker) const;
    void write_sides(const LitShape& lit, std::span<const std::uint32_t> sides, Pair& pair,
                     std::size_t first) const;
    /// Names the new streams, and makes room for compact caps, whose size needs no search.
    void begin_streams(const PairJob& job, Budget::Tab& tab, std::size_t worker) const;
    std::span<const PairJob> claim_batch(std::size_t worker);
    void run_whole(const PairJob& job, Budget::Tab& tab, std::size_t worker);
    void add_split(const PairJob& job, Budget::Tab& tab);
    void run_piece(Piece& piece, std::size_t worker);

    const PlanContext* context_;
    const Kernels* kernels_;
    std::vector<Scratch> scratch_;
    std::vector<Share> shares_;
    std::uint64_t first_key_ = 0;

    std::vector<PairJob> jobs_;          ///< By mesh.
    std::vector<std::size_t> mesh_ends_; ///< By mesh slot, where its jobs end.
    std::vector<std::uint32_t> used_meshes_;
    std::vector<PlaneRange> plane_ranges_;
    std::vector<std::span<const PairJob>> batches_;
    std::vector<Split> splits_;
    std::vector<Piece> pieces_;
    std::vector<std::size_t> early_;
    std::vector<std::size_t> late_;
    std::vector<std::size_t> joins_;
};

} // namespace shadowvol::detail
