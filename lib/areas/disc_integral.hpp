#pragma once

#include "areas/side_shadows.hpp"

namespace shadowvol::detail::areas {

/// One point of a lattice over a disc: its weight, and what it lights.
struct DiscSample {
    double weight;
    double lit;
    double projected;
};

/// One worker's memory for measure_under_disc().
struct DiscScratch {
    SideShadows shadows;
    std::vector<DiscSample> samples;
    std::vector<double> residuals;
    CellScratch cells;
};

/// Measures a face under a light with a disc: the mean, over a lattice of the disc's points, of the
/// exact areas that each lights. It gets as many points as its own penumbras need. `edges` index
/// the Receiver's, and `tolerance` is a share of the face.
Exposure measure_under_disc(const Receiver& receiver, const ShadedFace& target,
                            std::span<const std::uint32_t> edges, double tolerance,
                            DiscScratch& scratch);

} // namespace shadowvol::detail::areas
