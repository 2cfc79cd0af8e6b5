#pragma once

// What the cache holds.

#include "cache/stream_pool.hpp"
#include "cull/culler.hpp"

namespace shadowvol::detail {

/// A block of the pool, which is never written again once its frame is published.
struct Stream {
    std::span<std::uint32_t> words;
    std::uint64_t key = 0;  ///< Zero for no stream.
    std::uint64_t born = 0; ///< The frame that wrote it.

    explicit operator bool() const { return key != 0; }
    [[nodiscard]] std::size_t bytes() const { return words.size_bytes(); }
    [[nodiscard]] std::size_t footprint() const { return StreamPool::footprint(words.size()); }
};

/// One occluder's volume under one light. A pair that no view has needed has none.
///
/// Streams depend only on the shape and the local light, so those two are the key of the cache.
struct CachedVolume {
    Vector4f local_light = Vector4f::Zero();
    std::uint32_t light_slot = 0;
    std::uint32_t light_generation = 0;
    Stream sides{};
    Stream caps{}; ///< Facing bits, or the cap's indices followed by the boot's.
    SideCounts side_counts{};
    std::uint32_t cap_indices = 0;
    std::uint32_t two_sided_triangles = 0;
    bool two_sided = false;
    /// Whether its sides came from the trees of a settled deformation. Those round their planes
    /// differently, and caps that come later must be decided by the same planes.
    bool settled = false;
    bool needs_sides = false;
    bool needs_caps = false;
};

/// What a volume takes besides its streams, and what a draw takes: in the cache and in a frame.
constexpr std::size_t volume_bytes = sizeof(CachedVolume) + sizeof(FrameVolume);
constexpr std::size_t draw_bytes = sizeof(Draw) + sizeof(VolumeDraw);

/// All that the cache knows of one occluder slot.
struct CacheEntry {
    /// A block of the pool: the volumes by ascending light slot, then their draws.
    std::uint32_t* block = nullptr;
    std::uint64_t shape_key = 0;
    /// The last frame in which its volumes changed, or moved within Frame::volumes().
    std::uint64_t changed_at = 0;
    std::uint32_t generation = 0; ///< The occluder's.
    std::uint32_t volume_count = 0;
    std::uint32_t draw_count = 0;
    std::uint32_t pair_count = 0;
    std::uint32_t first_volume = 0; ///< In Frame::volumes().
    ViewFlags views = 0;            ///< Those that draw it.
    bool degenerate = false;

    [[nodiscard]] std::span<CachedVolume> volumes() const {
        return {reinterpret_cast<CachedVolume*>(block), volume_count};
    }
    [[nodiscard]] std::span<Draw> draws() const {
        return {reinterpret_cast<Draw*>(volumes().data() + volume_count), draw_count};
    }
    [[nodiscard]] std::size_t block_words() const {
        return divide_up(volume_count * sizeof(CachedVolume) + draw_count * sizeof(Draw),
                         sizeof(std::uint32_t));
    }
};

/// Sums over the whole cache, or one worker's changes to them. A change may wrap.
struct Totals {
    std::size_t pairs = 0;
    std::size_t degenerate_occluders = 0;
    std::size_t volumes = 0;
    std::size_t needed_volumes = 0;
    std::size_t capped_volumes = 0;
    std::size_t sides = 0;
    std::size_t draws = 0;
    std::size_t z_fail_draws = 0;
    std::size_t stream_bytes = 0;     ///< As a consumer sees them.
    std::size_t footprint = 0;        ///< What those take in the pool.
    std::size_t needed_footprint = 0; ///< The part of that which some view needs.

    // These count from the first frame on, so a frame's own work is a difference.
    std::size_t light_tests = 0;
    std::size_t computed_silhouettes = 0;
    std::size_t written_bytes = 0;
    std::size_t volume_changes = 0; ///< Occluders whose volumes changed.
    std::size_t draw_changes = 0;   ///< Occluders whose draws, or number of volumes, changed.
    std::size_t count_changes = 0;  ///< Occluders whose number of volumes changed.

    Totals& operator+=(const Totals& other) {
        for (const auto field :
             {&Totals::pairs, &Totals::degenerate_occluders, &Totals::volumes,
              &Totals::needed_volumes, &Totals::capped_volumes, &Totals::sides, &Totals::draws,
              &Totals::z_fail_draws, &Totals::stream_bytes, &Totals::footprint,
              &Totals::needed_footprint, &Totals::light_tests, &Totals::computed_silhouettes,
              &Totals::written_bytes, &Totals::volume_changes, &Totals::draw_changes,
              &Totals::count_changes}) {
            this->*field += other.*field;
        }
        return *this;
    }

    /// What counts against the budget.
    [[nodiscard]] std::size_t needed_bytes() const {
        return needed_volumes * volume_bytes + draws * draw_bytes + needed_footprint;
    }
    /// What is only cached, and can be evicted instead.
    [[nodiscard]] std::size_t idle_bytes() const {
        return (volumes - needed_volumes) * volume_bytes + footprint - needed_footprint;
    }
    /// About what the pool holds for one frame.
    [[nodiscard]] std::size_t pool_bytes() const {
        return volumes * sizeof(CachedVolume) + draws * sizeof(Draw) + footprint;
    }
};

} // namespace shadowvol::detail
