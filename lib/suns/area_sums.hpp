#pragma once

#include "suns/receivers.hpp"
#include "suns/sun_team.hpp"

namespace shadowvol::detail::suns {

/// Sums for each triangle of some receivers, and after those for each receiver.
struct AreaSums {
    std::vector<LitArea> areas;
    std::vector<LitSides> sides;
};

/// Sums the receivers' areas over the suns, merging as many as the tolerance allows.
AreaSums sum_areas(SunTeam& team, const SunSet& set, const Receivers& receivers,
                   const SumConfig& config, Progress& progress);

} // namespace shadowvol::detail::suns
