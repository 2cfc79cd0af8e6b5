#pragma once

#include "suns/receivers.hpp"
#include "suns/sky_lattice.hpp"
#include "suns/sun_team.hpp"

namespace shadowvol::detail::suns {

/// The view from each triangle of the receivers, and after those from each receiver.
std::vector<SkyView> triangle_views(SunTeam& team, const Frame& frame, const SkyLattice& lattice,
                                    const Receivers& receivers, Progress& progress);

} // namespace shadowvol::detail::suns
