#pragma once

#include "cache/cached_volume.hpp"
#include "cache/context.hpp"
#include "cache/log.hpp"

namespace shadowvol::detail {

/// Keeps the blocks that the cache has let go of until no frame can read them, then frees them.
///
/// A stream is in every frame from the one that wrote it up to the one that retired it. What a
/// frame retires stays untouched until the next, so that a failed frame can be undone.
class Reclaimer {
public:
    explicit Reclaimer(const FrameContext& context) : context_(&context), bins_(context.workers) {}

    void retire(const Stream& stream, std::size_t worker) {
        add({stream.words, stream.born}, worker);
    }
    /// Retires a block that no published frame points to.
    void retire(std::span<std::uint32_t> block, std::size_t worker) { add({block, never}, worker); }
    /// Takes a log's pages, to free them in the next frame's jobs. Call it after commit().
    void discard(PageList& pages, std::size_t worker) noexcept { bins_[worker].spent.take(pages); }

    /// `readable` lists the earlier frames that a consumer has, or may yet get, in ascending order.
    Jobs plan(std::span<const std::uint64_t> readable);
    void run(std::size_t job);

    void commit() noexcept;
    void roll_back() noexcept;

private:
    static constexpr std::uint64_t never = ~std::uint64_t{0};

    struct Retired {
        std::span<std::uint32_t> words;
        std::uint64_t born;
    };

    /// The notes of a page.
    enum Note {
        retired_in, ///< The frame that retired all its blocks.
        kept_for,   ///< The frame for whose sake they were kept when last looked at, or 0.
    };

    /// What one worker retired.
    struct alignas(64) Bin {
        Log<Retired> fresh; ///< In this frame.
        PageList waiting;
        PageList spent;
    };

    void add(const Retired& block, std::size_t worker) {
        // An old pool is freed whole.
        if (!block.words.empty() && !context_->moving_pool) {
            bins_[worker].fresh.push(block, *context_->pool, worker).notes[retired_in] =
                context_->frame;
        }
    }

    const FrameContext* context_;
    std::vector<Bin> bins_;
    std::span<const std::uint64_t> readable_;
};

} // namespace shadowvol::detail
