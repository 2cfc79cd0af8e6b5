#pragma once

#include "areas/projector.hpp"

namespace shadowvol::detail::areas {

/// One worker's memory for measure_under_disc().
struct DiscScratch {
    /// A stack of lists: the edges that may shade the face, then each smaller subtriangle.
    std::vector<std::uint32_t> edges;
    std::vector<Segment> segments;
    PlaneSweep sweep;
};

/// Measures a face under a light with a disc: the mean, over a lattice of the disc's points, of the
/// exact areas that each lights. It gets as many points as its own penumbras need. `edges` index
/// the Receiver's, and `tolerance` is a share of the face.
Exposure measure_under_disc(const Receiver& receiver, const ShadedFace& target,
                            std::span<const std::uint32_t> edges, double tolerance,
                            DiscScratch& scratch);

} // namespace shadowvol::detail::areas
