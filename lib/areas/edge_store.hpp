#pragma once

#include "areas/geometry.hpp"
#include "areas/kernels.hpp"

#include <vector>

namespace shadowvol::detail::areas {

/// The memory of an EdgeBoxes.
class EdgeStore {
public:
    /// Empties the list, and makes room for `count` edges.
    void reset(std::size_t count) {
        // An odd number of cache lines, so that the rows do not evict each other.
        const std::size_t stride = (((count + list_slack) / 16 + 1) | 1U) * 16;
        if (numbers_.size() < stride) {
            rows_.resize(list_rows * stride);
            numbers_.resize(stride);
        }
        list = {numbers_.data(), rows_.data(), stride, 0};
    }

    void add(std::uint32_t number, const CullBox& box) {
        for (std::size_t row = 0; row < list_rows; ++row) {
            list.rows[row * list.stride + list.count] = row < 3 ? box.low[row] : box.high[row - 3];
        }
        list.numbers[list.count++] = number;
    }

    EdgeBoxes list{}; ///< It lasts until the next reset().

private:
    std::vector<std::uint32_t> numbers_;
    std::vector<float> rows_;
};

} // namespace shadowvol::detail::areas
