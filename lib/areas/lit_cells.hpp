#pragma once

// Finds where a face is lit by splitting it along its segments, in a random order (Paterson and
// Yao, "Efficient binary space partitions for hidden-surface removal and solid modeling", 1990).
// Only the cells on the way to the current one are stored, and a cell that is surely dark is not
// split. Rounding can miscount only a cell so thin that its area does not matter.

#include "areas/slab_sweep.hpp"

#include <functional>

namespace shadowvol::detail::areas {

/// What is left of a Segment in one cell.
struct CellSegment {
    Point2 a;
    Point2 b;
    Line2 line; ///< The whole segment's, positive on its left.
    int weight;
};

/// One worker's memory for for_each_lit_cell() and sum_lit_bands().
struct CellScratch {
    PolygonStack polygons;
    std::vector<CellSegment> segments;
    std::vector<Segment> bands;
    std::vector<std::size_t> band_ends;
    SlabSweep sweep;
};

/// A convex, anticlockwise polygon, and the count at one point of it.
struct CountedPolygon {
    std::span<const Point2> corners;
    Point2 sample;
    int count;
};

/// Calls visit(cell) for convex cells that tile the part of a polygon with a count of zero. The
/// visitor may change its cell, and split it on the same stack.
void for_each_lit_cell(std::span<const Segment> segments, const CountedPolygon& whole,
                       CellScratch& scratch, const std::function<void(const Polygon2&)>& visit);

} // namespace shadowvol::detail::areas
