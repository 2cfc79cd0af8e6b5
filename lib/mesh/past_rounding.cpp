#include "mesh/past_rounding.hpp"

#include "mesh/source_reader.hpp"
#include "support/rounding.hpp"

#include <algorithm>

namespace shadowvol::detail {

bool has_six_decimals(const Eigen::Vector3d& point) {
    return std::all_of(point.data(), point.data() + 3, [](double coordinate) {
        auto rounded = static_cast<float>(coordinate);
        keep_rounded(rounded);
        // A few roundings of whichever it is. No large float can show that it has more decimals.
        const double error = rounded == coordinate ? 2.0 * float_rounding : 0x1p-50;
        const double units = coordinate / (2.0 * decimal_rounding);
        return std::abs(units - std::rint(units)) <= error * std::abs(units);
    });
}

PastRounding find_past_rounding(const Positions& positions,
                                std::span<const std::uint32_t> vertex_points,
                                std::size_t point_count) {
    constexpr std::size_t samples = 64;
    constexpr double leeway = 1.002; // A decimal is not exactly a double.
    std::ptrdiff_t votes = 0;
    bool to_decimals = true;
    for (std::size_t vertex = 0; vertex < positions.size(); ++vertex) {
        if (vertex_points[vertex] == EdgeSet::no_point) {
            continue;
        }
        const Eigen::Vector3d given = positions.is_double() ? position_at<double>(positions, vertex)
                                                            : position_at<float>(positions, vertex);
        Eigen::Vector3f rounded = given.cast<float>();
        keep_rounded(rounded);
        const double moved = (rounded.cast<double>() - given).cwiseAbs().maxCoeff();
        votes += moved <= leeway * decimal_rounding ? 1 : -1;
        to_decimals = to_decimals && has_six_decimals(given);
        vertex += point_count / samples;
    }
    return {votes > 0, to_decimals};
}

} // namespace shadowvol::detail
