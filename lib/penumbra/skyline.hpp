#pragma once

// Under a low sun, most discs that a terrain's edges cross lie wholly behind some hill. A ray that
// is over a relief in one place, and under it in another, has gone through it. So it is enough to
// know how high the ridges ahead of each point stand.

#include "bvh/rays.hpp"
#include "penumbra/outline_kernels.hpp"
#include "penumbra/umbra_kernels.hpp"

#include <span>
#include <vector>

namespace shadowvol::detail::penumbra {

class Casters;
struct Caster;

/// One occluder's, under one light.
class Skyline {
public:
    /// `edges` are those of its outline.
    void build(const RayKernels& rays, const Casters& casters, const Caster& caster,
               std::span<const LooseEdge> edges);

    /// Null unless the occluder is a relief, and steep enough to hide the sun from itself.
    [[nodiscard]] const SkylineTable* table() const { return found_ ? &table_ : nullptr; }

private:
    bool found_ = false;
    SkylineTable table_{};
    std::vector<float> heights_;
};

} // namespace shadowvol::detail::penumbra
