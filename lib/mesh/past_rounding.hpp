#pragma once

// Finds signs that a mesh's positions were rounded before we got them: to floats, or to a file's
// six decimals.

#include <shadowvol/edge_set.hpp>

namespace shadowvol::detail {

/// The most by which a number moves when it is rounded to a float, as a share of it.
constexpr double float_rounding = 0x1p-24;
/// The same for a file that keeps six decimals, in its units.
constexpr double decimal_rounding = 0.5e-6;

/// What a sample of a mesh's positions shows.
struct PastRounding {
    /// Most are within `decimal_rounding` of a float, as all small numbers are. Readers of float
    /// formats often hand on doubles.
    bool to_floats = false;
    bool to_decimals = false; ///< All have six decimals.
};

/// Whether a point has no more than six decimals, as a float or a double would hold them.
bool has_six_decimals(const Eigen::Vector3d& point);

/// Samples the vertices that have a point in `vertex_points`, which numbers `point_count` of them.
PastRounding find_past_rounding(const Positions& positions,
                                std::span<const std::uint32_t> vertex_points,
                                std::size_t point_count);

} // namespace shadowvol::detail
