#pragma once

#include "areas/side_shadows.hpp"

namespace shadowvol::detail::areas {

/// One point of a lattice: its weight, and the shares that it finds lit.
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

/// Measures a face under a light with a disc. That is an integral over the face and the disc, of
/// which one is taken exactly and the other by a lattice: exact areas from points of the disc where
/// penumbras are thin beside the face, and exact shares at points of the face where they are wide.
/// `edges` index the Receiver's, and `tolerance` is a share of the face.
Exposure measure_under_disc(const Receiver& receiver, const ShadedFace& target,
                            std::span<const std::uint32_t> edges, double tolerance,
                            DiscScratch& scratch);

} // namespace shadowvol::detail::areas
