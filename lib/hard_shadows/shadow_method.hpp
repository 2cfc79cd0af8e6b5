#pragma once

// One occluder's shadow can be found in three ways, whose costs grow with different things. The
// choice reads only the mesh and the surfaces: never a clock, a cache or another thread's progress.
// So the mask does not depend on those.

#include <shadowvol/frame.hpp>

namespace shadowvol::detail::sensing {

enum class ShadowMethod : std::uint8_t {
    rays,      ///< One for each pixel. It suits a shadow of few pixels.
    triangles, ///< The mesh is passed over a grid of the pixels. It suits a ragged silhouette.
    sides,     ///< The volume is counted. Only this needs the silhouette.
};

/// How many shadows a render found in each way. Tests read it.
struct ShadowTally {
    std::size_t by_rays = 0;
    std::size_t by_triangles = 0;
    std::size_t by_sides = 0;
    std::size_t split = 0; ///< Those that were shared out among several jobs.
};

/// Where one method becomes quicker than another, for one mesh.
class MethodCosts {
public:
    /// For the silhouette that the mesh has on average, over all directions of a light.
    explicit MethodCosts(const FrameMesh& mesh);
    /// For one that has been found.
    MethodCosts(const FrameMesh& mesh, std::size_t sides);

    /// Rays are the quickest for a shadow on some tiles if it may hold up to this many pixels.
    [[nodiscard]] std::size_t most_rays(std::size_t tiles) const {
        return tiles < least_counted_tiles_ ? rays_for_triangles_ : rays_for_sides_;
    }
    /// Sides are quicker than triangles for one that may touch this many tiles or more.
    [[nodiscard]] std::size_t least_counted_tiles() const { return least_counted_tiles_; }

private:
    std::size_t rays_for_sides_; ///< As many rays as take the time of that method.
    std::size_t rays_for_triangles_;
    std::size_t least_counted_tiles_;
};

} // namespace shadowvol::detail::sensing
