#pragma once

#include "hard_shadows/casting.hpp"
#include "hard_shadows/shadow_method.hpp"
#include "raster/scratch_pool.hpp"

namespace shadowvol::detail::sensing {

struct ShadowScratch;

/// Finds which lights reach each surface.
///
/// A small shadow is one job from start to end. A large one, in pixels or in sides, is put off: its
/// sides are then projected in parallel, and it is cast by one job for each region of the image.
class ShadowCounter {
public:
    /// The team and the surfaces must outlive it.
    ShadowCounter(InstructionSet set, Team& team, const Surfaces& surfaces);

    /// Fills the mask: an image of one word a pixel for every 32 light slots.
    ShadowTally count(const Frame& frame, const Camera& camera, std::span<std::uint32_t> mask);

private:
    ShadowKernels kernels_;
    Team* team_;
    const Surfaces* surfaces_;
    std::shared_ptr<ScratchPool<ShadowScratch>> pool_;
};

} // namespace shadowvol::detail::sensing
