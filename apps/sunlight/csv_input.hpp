#pragma once

#include <array>
#include <string>
#include <vector>

namespace sunlight {

/// The rows of a CSV file with columns x, y and z.
struct VectorTable {
    std::vector<std::array<double, 3>> vectors{};
    std::vector<std::array<double, 3>> normals{}; ///< If it has columns for those too.
    std::vector<double> weights{};    ///< Likewise, if they were asked for. None is negative.
    std::vector<std::size_t> lines{}; ///< Where each row is in the file, from 1.
};

/// Throws with the file, the line and the cause. There is at least one row, and all are finite.
VectorTable read_vectors(const std::string& path, bool with_weights = false);

/// Throws in the same way if one of a table's vectors is zero. `what` is its kind: "a normal".
void refuse_zero(const std::string& path, const std::vector<std::array<double, 3>>& vectors,
                 const std::vector<std::size_t>& lines, const std::string& what);

} // namespace sunlight
