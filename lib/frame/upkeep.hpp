#pragma once

#include "cache/cached_volume.hpp"

namespace shadowvol::detail {

/// Decides when memory is given back. It watches sizes from frame to frame, and owns nothing.
///
/// Each remedy costs about one pass over the scene, so it is asked for only once more than that has
/// been wasted, and never by a steady scene.
class Upkeep {
public:
    Upkeep(std::size_t budget, std::size_t workers) : budget_(budget), workers_(workers) {}

    /// Call before each frame, with the scene about to be submitted. Returns true if some size has
    /// long been at most half of its peak: the caller must then shrink the scene's own arrays.
    bool before_frame(const Scene& scene, std::size_t buffers_in_use);
    /// Call after each frame that succeeds. It is taken to have done what was wanted.
    void after_frame(const Totals& before, const Totals& now, std::size_t fixed_bytes,
                     const StreamPool& pool) noexcept;

    /// Whether the next frame should drop the cached streams that no view needs.
    [[nodiscard]] bool wants_eviction() const { return evict_; }
    /// Whether it should move the cache into a new pool.
    [[nodiscard]] bool wants_new_pool() const { return new_pool_; }
    /// Whether it should also free the spare capacity of all its arrays.
    [[nodiscard]] bool wants_shrinking() const { return shrink_; }
    /// Grows whenever a new pool is wanted. Frame buffers of an earlier era are not used again.
    [[nodiscard]] std::uint64_t era() const { return era_; }

private:
    /// One size, in bytes, and its peak since the last shrinking.
    struct Gauge {
        std::size_t peak = 0;
        std::size_t low_frames = 0;

        /// Returns whether it has been low for long enough.
        bool observe(std::size_t bytes);
    };

    void decide_eviction(const Totals& before, const Totals& now, std::size_t fixed_bytes);

    std::size_t budget_;
    std::size_t workers_;
    Gauge scene_;
    Gauge lists_;
    Gauge buffers_;
    Gauge pool_;
    std::size_t pool_demand_ = 0;   ///< The bytes of the pool that the last frame had a use for.
    std::size_t idle_rewrites_ = 0; ///< Unneeded volumes that were moved along in frames.

    bool evict_ = false;
    bool new_pool_ = false;
    bool shrink_ = false;
    std::uint64_t era_ = 0;
};

} // namespace shadowvol::detail
