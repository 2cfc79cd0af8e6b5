#pragma once

#include <shadowvol/executor.hpp>
#include <shadowvol/instruction_set.hpp>

#include <memory>

namespace shadowvol {

/// Everything that tunes a query.
struct QueryConfig {
    /// The most threads that work on a call, the caller's included: 1 to 1,024, or 0 for the
    /// executor's concurrency. It changes no result.
    int max_threads = 0;
    /// The host's job system. Null uses a oneTBB arena of the query's own.
    std::shared_ptr<Executor> executor{};
    /// Force a narrower set to measure. It changes no result.
    InstructionSet instruction_set = InstructionSet::automatic;
    /// Under a light with a disc, the error allowed in a point's share of it: 0.0001 to 0.25. A lit
    /// area may be off by a tenth as much of its triangle. A smaller error takes longer.
    double disc_tolerance = 0.01;
    /// How far a point with a normal may be from the surface that it stands on, in the world's
    /// units. Raise it for noisy surveys. 0 means 0.005, or a hundredth of an occluder's size if
    /// that is less. Surfaces closer together than this may be taken for each other. A ray's end
    /// also lies on a surface that is this close; for rays, 0 allows only for rounding.
    double surface_reach = 0.0;
};

} // namespace shadowvol
