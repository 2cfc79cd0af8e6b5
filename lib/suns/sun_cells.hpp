#pragma once

#include "suns/sun_set.hpp"

namespace shadowvol::detail::suns {

/// Suns that are near each other, in direction and in the poses that they come with.
struct Cell {
    std::uint32_t first; ///< In SunCells::order().
    std::uint32_t end;
    /// Its children inherit this, so sums over one group can be compared from level to level.
    std::uint32_t group;
};

/// The suns that have a weight, divided among the cells of one level of a k-d tree.
class SunCells {
public:
    static constexpr std::uint32_t groups = 32;

    /// No cell is wider than `width` along any axis, in radians. The set must outlive it.
    SunCells(const SunSet& set, double width);

    /// Divides every cell whose suns differ into cells of about half its width. Each sun keeps its
    /// place within its old cell's range of order().
    void refine();

    [[nodiscard]] Members order() const { return order_; }
    /// Sorted by group.
    [[nodiscard]] std::span<const Cell> cells() const { return cells_; }

private:
    /// The coordinate along which a cell is widest. The first three are its directions'.
    struct Side {
        std::size_t axis = 0;
        double low = 0.0;
        double width = 0.0;
    };

    /// Turns one moved mesh's transform into twelve numbers that change about as an angle does.
    struct Gauge {
        [[nodiscard]] Eigen::Matrix<double, 3, 4> read(const Pose& transform) const;

        Eigen::Vector3d centre; ///< Of the mesh's bounds.
        double per_stretch;
        double per_length;
    };

    [[nodiscard]] std::span<std::uint32_t> members(const Cell& cell) {
        return std::span(order_).subspan(cell.first, cell.end - cell.first);
    }
    [[nodiscard]] double coordinate(std::uint32_t sun, std::size_t axis) const;
    /// It need not be the very widest, if it is wider than `enough`.
    [[nodiscard]] Side widest(const Cell& cell, double enough);
    /// The halves on either side of `at`. Neither is empty.
    std::array<Cell, 2> cut(const Cell& cell, const Side& side, double at);
    /// Adds the pieces of a cell that are no wider than `width`.
    void divide(const Cell& cell, double width);

    const SunSet* set_;
    std::vector<Gauge> gauges_; ///< One for each of a sun's transforms.
    std::vector<std::uint32_t> order_;
    std::vector<Cell> cells_;
    std::vector<Eigen::Array<double, 3, 4>> lows_, highs_; ///< Scratch, for each gauge.
};

} // namespace shadowvol::detail::suns
