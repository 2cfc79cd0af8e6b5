#pragma once

#include "volume/lit_shape.hpp"

#include <shadowvol/scene.hpp>

namespace shadowvol::detail {

/// A block of the pool, which is never written again once its frame is published.
struct Stream {
    std::span<std::uint32_t> words;
    std::uint64_t key = 0;  ///< Zero for no stream.
    std::uint64_t born = 0; ///< The frame that wrote it.

    explicit operator bool() const { return key != 0; }
    [[nodiscard]] std::size_t bytes() const { return words.size_bytes(); }
};

/// A light and an occluder that it reaches, with their volume if a view has needed it.
///
/// Streams depend only on the shape and the local light, so those two are the key of the cache.
struct Pair {
    OccluderId occluder;
    LightId light;
    Vector4f local_light = Vector4f::Zero();
    std::uint64_t shape_key = 0;
    Stream sides;
    Stream caps; ///< Facing bits, or the cap's indices followed by the boot's.
    SideCounts side_counts;
    std::uint32_t cap_indices = 0;
    std::uint32_t two_sided_triangles = 0;
    std::uint16_t draw_count = 0;
    bool two_sided = false;
    bool has_volume = false;
    bool needs_sides = false; ///< In the frame that last planned it.
    bool needs_caps = false;

    /// What counts against the budget. Streams that are only cached can be evicted instead.
    [[nodiscard]] std::size_t needed_bytes() const {
        return (needs_sides ? sides.bytes() : 0) + (needs_caps ? caps.bytes() : 0);
    }
};

/// The streams that a pair lacks.
struct PairJob {
    Pair* pair;
    std::uint32_t mesh_slot;
    bool sides; ///< Search for the silhouette.
    bool caps;
};

} // namespace shadowvol::detail
