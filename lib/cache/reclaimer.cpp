#include "cache/reclaimer.hpp"

namespace shadowvol::detail {

Jobs Reclaimer::plan(std::span<const std::uint64_t> readable) {
    SHADOWVOL_ASSERT(std::is_sorted(readable.begin(), readable.end()));
    readable_ = readable;
    std::size_t pages = 0;
    for (const Bin& bin : bins_) {
        pages += bin.waiting.page_count() + bin.spent.page_count();
    }
    constexpr std::size_t pages_worth_sharing = 64;
    return {pages == 0 || context_->moving_pool ? 0 : bins_.size(), pages >= pages_worth_sharing};
}

void Reclaimer::run(std::size_t job) {
    StreamPool& pool = *context_->pool;
    // Blocks go back to the worker that used them. No other job of this phase touches the pool.
    const std::size_t worker = job;
    bins_[job].spent.release_all(pool, worker);
    bins_[job].waiting.release_if(pool, worker, [&](LogPage& page) {
        // If any readable frame has one of these blocks, the newest from before they retired does.
        const auto later = std::ranges::lower_bound(readable_, page.notes[retired_in]);
        const std::uint64_t reader = later == readable_.begin() ? 0 : *std::prev(later);
        if (reader != 0 && std::exchange(page.notes[kept_for], reader) == reader) {
            return false; // A frame that is held for long must not make every later one slower.
        }
        const std::span<Retired> blocks = page.items<Retired>();
        for (const Retired& block : blocks) {
            if (block.born > reader) {
                prefetch(block.words.data()); // Releasing writes to it.
            }
        }
        page.size = 0;
        for (const Retired& block : blocks) {
            if (block.born > reader) {
                pool.release(block.words, worker);
            } else {
                blocks[page.size++] = block;
            }
        }
        return page.size == 0;
    });
}

void Reclaimer::commit() noexcept {
    for (Bin& bin : bins_) {
        if (context_->moving_pool) {
            bin = {};
        }
        bin.waiting.take(bin.fresh);
    }
}

void Reclaimer::roll_back() noexcept {
    for (Bin& bin : bins_) {
        bin.fresh.release_all(*context_->pool, 0);
    }
}

} // namespace shadowvol::detail
