#pragma once

#include "areas/polygons.hpp"

namespace shadowvol::detail::areas {

/// What is still lit of a convex polygon, as convex shadows are subtracted from it.
class LitPolygons {
public:
    /// Starts again, in the same memory. The corners run anticlockwise.
    void reset(std::span<const Point2> corners);

    /// Removes where all the lines are positive. If that would leave more than `most` pieces, or
    /// one with too many corners, it changes nothing and returns false.
    bool subtract(std::span<const Line2> borders, std::size_t most);

    [[nodiscard]] std::span<const SmallPolygon> pieces() const { return pieces_; }

private:
    std::vector<SmallPolygon> pieces_;
    std::vector<SmallPolygon> kept_;
};

} // namespace shadowvol::detail::areas
