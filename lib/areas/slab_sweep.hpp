#pragma once

// Sums a face's lit part from left to right, in slabs within which no segment starts, ends or
// crosses another. Each slab orders its segments by itself, so those that coincide can miscount
// only the sliver between them.

#include "areas/polygons.hpp"

#include <optional>

namespace shadowvol::detail::areas {

/// The part of a face between two values of y, moved down so that it starts at y = 0.
struct Band {
    /// Its counterpart of `inner_sample`.
    [[nodiscard]] Point2 sample() const {
        return {inner_sample.x * (width - inner_sample.y * height), inner_sample.y * height};
    }

    double width = 1.0; ///< At y = 0. The face's far side is where x + y is that.
    double height = 1.0;
};

/// One worker's memory for sweeping.
class SlabSweep {
public:
    /// The moments of the part of a band whose count is zero. `base` is the constant that
    /// count_at() leaves out. Gives up if many segments lie over each other.
    std::optional<Moments> measure(std::span<const Segment> segments, const Band& band, int base);

private:
    using Ends = std::array<double, 2>; ///< At a slab's left and right.

    /// A segment, from left to right.
    struct Run {
        Point2 left;
        double end_x;
        double slope;
        int weight;      ///< Of crossing it upward.
        int end_on_side; ///< The same if it ends on the side y = 0, or else 0.
        Ends y;
    };

    void sum_slab(const Ends& x, const Ends& top, int base);

    std::vector<Run> waiting_;
    std::vector<Run> active_;
    Moments sum_;
    std::size_t steps_ = 0;
};

} // namespace shadowvol::detail::areas
