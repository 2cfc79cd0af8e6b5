#pragma once

// The share of a disc that a point sees steps where another surface cuts or covers its face, and
// nearly so under an edge that is close. So a face is first split there, and no sample need find
// those places.

#include "areas/side_shadows.hpp"

namespace shadowvol::detail::areas {

/// A shadow whose SweptEdge::penumbra is narrower than this is a step.
constexpr double sharp_penumbra = 0.03;

/// A convex quadrilateral in a subtriangle. A triangle's sharpest corner is both first and last.
struct Piece {
    /// Maps the unit square to it, and gives a weight in proportion to the area there. Points crowd
    /// toward its sides, where shares change fastest, and where the weight falls to zero. So what
    /// is weighted is periodic, which a lattice needs.
    [[nodiscard]] std::pair<Point2, double> place(const Point2& at) const;

    std::array<Point2, 4> corners;
    Point2 centroid;
    double area;  ///< As a share of the subtriangle's.
    Point2 shift; ///< For its lattice. It has nothing in common with any other piece's.
};

/// One worker's memory for splitting.
class Pieces {
public:
    /// Tiles a subtriangle, smallest first. They last until the next call.
    std::span<const Piece> split(const LitSlice& lit, const SweptSlice& swept, SideShadows& shadows,
                                 CellScratch& cells);

private:
    void find_steps(const LitSlice& lit, const SweptSlice& swept, SideShadows& shadows);
    void add(const LitSlice& lit, const std::array<Point2, 4>& corners);

    std::vector<Segment> steps_;
    std::vector<Piece> pieces_;
};

} // namespace shadowvol::detail::areas
