#pragma once

#include "areas/geometry.hpp"
#include "areas/kernels.hpp"
#include "support/assert.hpp"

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
        SHADOWVOL_ASSERT(list.count + list_slack <= list.stride);
        for (std::size_t row = 0; row < list_rows; ++row) {
            list.rows[row * list.stride + list.count] = row < 3 ? box.low[row] : box.high[row - 3];
        }
        list.numbers[list.count++] = number;
    }

    /// Keeps the edges whose boxes have a point from `low` to `high` along `normal`, in their first
    /// two coordinates.
    void keep_in_slab(const std::array<float, 2>& normal, float low, float high) {
        const auto at = [&](std::size_t i, bool highest) {
            const auto term = [&](std::size_t axis) {
                const std::size_t row = axis + ((normal[axis] > 0.0F) == highest ? 3 : 0);
                return normal[axis] * list.rows[row * list.stride + i];
            };
            return term(0) + term(1);
        };
        keep_if([&](std::size_t i) { return !(at(i, true) < low || at(i, false) > high); });
    }

    /// Keeps the edges for whose place in the list keep() is true.
    template <class Keep>
    void keep_if(const Keep& keep) {
        std::size_t kept = 0;
        for (std::size_t i = 0; i < list.count; ++i) {
            if (keep(i)) {
                for (std::size_t row = 0; row < list_rows; ++row) {
                    list.rows[row * list.stride + kept] = list.rows[row * list.stride + i];
                }
                list.numbers[kept++] = list.numbers[i];
            }
        }
        list.count = kept;
    }

    EdgeBoxes list{}; ///< It lasts until the next reset().

private:
    std::vector<std::uint32_t> numbers_;
    std::vector<float> rows_;
};

} // namespace shadowvol::detail::areas
