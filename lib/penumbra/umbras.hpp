#pragma once

// Under a roof, every edge of the rooms below crosses some point's disc, and none of them matters.
// So the points that one large triangle hides from all of the sun are set aside first.

#include "penumbra/umbra_kernels.hpp"

#include <vector>

namespace shadowvol::detail::penumbra {

class Casters;
struct Caster;

/// Finds the umbras of an occluder's large triangles. Only a directional light gives any.
void find_umbras(const Casters& casters, const Caster& caster, std::vector<UmbraBlock>& out);

} // namespace shadowvol::detail::penumbra
