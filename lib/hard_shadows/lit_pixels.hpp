#pragma once

#include "cull/frustum.hpp"
#include "raster/surfaces.hpp"

namespace shadowvol::detail::sensing {

/// For each of up to 32 lights, the pixels that it may still light: a bit for each, tile by tile.
/// Shadows only ever clear bits, so they may do it in any order and side by side.
class LitPixels {
public:
    static constexpr std::size_t lights_per_layer = 32;

    /// Where one light shines, shadows aside.
    struct LightReach {
        std::uint32_t bit; ///< In the mask.
        bool shines;
        bool everywhere;
        Reach reach;
        Hull hull; ///< Around the reach.
    };

    /// Its memory, which can be used again.
    struct Storage {
        std::vector<LightReach> lights;
        std::vector<std::uint64_t> words;
    };

    /// Starts each light with the surfaces in its range and cone.
    LitPixels(std::span<const FrameLight* const> lights, const Frustum& frustum,
              const Camera& camera, const Surfaces& surfaces, Team& team, Storage& storage);

    // Relaxed: a stale word only costs work on pixels that are dark already.

    /// `light` is an index into the constructor's `lights`.
    [[nodiscard]] std::uint64_t lit(std::size_t light, std::size_t block, std::size_t tile) {
        return word(light, block, tile).load(std::memory_order_relaxed);
    }

    void darken(std::size_t light, std::size_t block, std::size_t tile, std::uint64_t pixels) {
        if (pixels != 0) {
            word(light, block, tile).fetch_and(~pixels, std::memory_order_relaxed);
        }
    }

    /// Fills an image of one word a pixel.
    void write(Team& team, std::uint32_t* image) const;

private:
    static LightReach reach_of(const FrameLight& light, const Frustum& frustum,
                               const Camera& camera);

    [[nodiscard]] std::size_t first_word(std::size_t light, std::size_t block) const {
        return (block * lights_.size() + light) * parts;
    }

    std::atomic_ref<std::uint64_t> word(std::size_t light, std::size_t block, std::size_t tile) {
        return std::atomic_ref(words_[first_word(light, block) + tile]);
    }

    const Surfaces* surfaces_;
    std::span<const LightReach> lights_;
    std::span<std::uint64_t> words_;
};

} // namespace shadowvol::detail::sensing
