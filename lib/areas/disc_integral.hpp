#pragma once

#include "areas/share_integral.hpp"

namespace shadowvol::detail::areas {

/// One point of a lattice: its weight, and the shares that it finds lit.
struct DiscSample {
    double weight;
    double lit;
    double projected;
};

/// One worker's memory for measure_under_disc().
struct DiscScratch {
    SweptSlice swept;
    SideShadows shadows;
    ShareIntegral shares;
    std::vector<DiscSample> samples;
    std::vector<double> residuals;
    CellScratch cells;
};

/// Measures a face under a light with a disc. That is an integral over the face and the disc. Where
/// penumbras are thin beside the face, it takes exact areas from a lattice of the disc's points.
/// Where they are wide, it takes the shares that points of the face see. `edges` index the
/// Receiver's, and `tolerance` is a share of the face.
Exposure measure_under_disc(const Receiver& receiver, const ShadedFace& target,
                            std::span<const std::uint32_t> edges, double tolerance,
                            DiscScratch& scratch);

} // namespace shadowvol::detail::areas
