#pragma once

#include "areas/beam_tracer.hpp"
#include "areas/exposed_faces.hpp"

namespace shadowvol::detail::areas {

/// What is known of an exposed face's count of blockers.
struct FaceCount {
    unsigned spoiled = 0; ///< A bit for each edge sample that must not be used.
    std::uint32_t first_segment = 0;
    std::uint32_t segments = 0;
    bool finished = false;      ///< Whether it has been recorded already.
    int base = 0;               ///< The constant that count_at() leaves out.
    std::array<int, 4> rises{}; ///< count_at() at its three edge samples, and at its inner one.
};

/// One worker's memory for measure_hard().
struct HardScratch {
    FaceGroup group{};
    std::vector<FaceCount> counts;
    std::vector<Segment> group_segments;
    std::vector<Segment> segments;
    /// Like ExposedFaces::indices(), until a face is counted.
    std::vector<std::uint32_t> uncounted;
    std::vector<std::uint32_t> queue;
    std::vector<std::uint32_t> sorted;
    CellScratch cells;
    BeamTracer beams;
    /// A beam that gives up is wasted, and its neighbours' likely would be. So after each, a few
    /// more faces than last time are not tried.
    std::size_t beams_to_skip = 0;
    std::size_t beams_last_skipped = 0;
    std::size_t rays = 0; ///< How many it has ever cast.
};

/// Measures faces under a light with no disc. It need not record those that are dark.
void measure_hard(ExposedFaces& exposed, HardScratch& scratch, const RecordExposure& record);

} // namespace shadowvol::detail::areas
