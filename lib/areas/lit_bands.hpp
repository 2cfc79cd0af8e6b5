#pragma once

#include "areas/lit_cells.hpp"

namespace shadowvol::detail::areas {

/// The moments of the part of a face whose count is zero, for any segments. `base` is the constant
/// that count_at() leaves out. The face is cut into level bands, so that few segments lie over
/// each other in one, and each is swept. Where that cannot be, it is split into cells.
Moments sum_lit_bands(std::span<const Segment> segments, int base, CellScratch& scratch);

} // namespace shadowvol::detail::areas
