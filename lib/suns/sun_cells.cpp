#include "suns/sun_cells.hpp"

#include "support/cancel.hpp"

#include <algorithm>

namespace shadowvol::detail::suns {
namespace {

/// A child is cut again if it is wider than this share of its parent. It is over a half, so that a
/// cell along a line usually has just two children.
constexpr double widest_child = 0.7;
/// Suns that differ by less are the same, to rounding.
constexpr double least_width = 1e-12;

double inverse_or_one(double size) {
    return std::isnormal(size) ? 1.0 / size : 1.0;
}

} // namespace

Eigen::Matrix<double, 3, 4> SunCells::Gauge::read(const Pose& transform) const {
    Eigen::Matrix<double, 3, 4> result;
    result.leftCols<3>() = per_stretch * transform.linear();
    result.col(3) = per_length * (transform * centre);
    return result;
}

SunCells::SunCells(const SunSet& set, double width) : set_(&set), order_(set.weighted()) {
    if (order_.empty()) {
        return;
    }
    // A motion that all share is judged by the first that it moves.
    const std::span<const Pose> transforms = set.transforms(order_[0]);
    for (std::size_t i = 0; i < transforms.size(); ++i) {
        const FrameMesh& mesh = set.frame().mesh(set.frame().occluder(set.given().moved[i]).mesh);
        const Eigen::AlignedBox3d bounds = mesh.points.empty()
                                               ? Eigen::AlignedBox3d(Eigen::Vector3d::Zero())
                                               : mesh.bounds.cast<double>();
        const double stretch = transforms[i].linear().colwise().norm().maxCoeff();
        gauges_.push_back({mesh.edge_set.origin() + bounds.center(), inverse_or_one(stretch),
                           inverse_or_one(0.5 * stretch * bounds.sizes().norm())});
    }
    divide({0, static_cast<std::uint32_t>(order_.size()), 0}, width);
    // Errors are estimated from the spread of the groups, so each should have some cells.
    for (std::size_t before = 0;
         cells_.size() < std::size_t{2} * groups && cells_.size() > before;) {
        before = cells_.size();
        refine();
    }
    for (std::uint32_t i = 0; i < cells_.size(); ++i) {
        cells_[i].group = i % groups;
    }
    std::ranges::sort(cells_, {},
                      [](const Cell& cell) { return std::pair(cell.group, cell.first); });
}

void SunCells::refine() {
    for (const Cell& cell : std::exchange(cells_, {})) {
        const Side side = widest(cell, std::numeric_limits<double>::infinity());
        if (!(side.width > least_width)) {
            cells_.push_back(cell);
            continue;
        }
        // At the mean, so that each half's merged sun differs from the whole's.
        double weight = 0.0;
        double moment = 0.0;
        for (const std::uint32_t sun : members(cell)) {
            weight += set_->weight(sun);
            moment += set_->weight(sun) * (coordinate(sun, side.axis) - side.low);
        }
        for (const Cell& half : cut(cell, side, side.low + moment / weight)) {
            divide(half, widest_child * side.width);
        }
    }
}

double SunCells::coordinate(std::uint32_t sun, std::size_t axis) const {
    if (axis < 3) {
        return set_->direction(sun)(static_cast<Eigen::Index>(axis));
    }
    const std::size_t gauge = (axis - 3) / 12;
    return gauges_[gauge].read(set_->transforms(sun)[gauge]).data()[(axis - 3) % 12];
}

SunCells::Side SunCells::widest(const Cell& cell, double enough) {
    check_cancelled();
    Side side;
    const auto consider = [&](std::size_t first_axis, const auto& low, const auto& high) {
        for (Eigen::Index i = 0; i < low.size(); ++i) {
            if (const double width = high.data()[i] - low.data()[i]; width > side.width) {
                side = {first_axis + static_cast<std::size_t>(i), low.data()[i], width};
            }
        }
    };
    Eigen::AlignedBox3d box;
    for (const std::uint32_t sun : members(cell)) {
        box.extend(set_->direction(sun));
    }
    consider(0, box.min(), box.max());
    if (side.width > enough) {
        return side;
    }
    constexpr double endless = std::numeric_limits<double>::infinity();
    lows_.assign(gauges_.size(), Eigen::Array<double, 3, 4>::Constant(endless));
    highs_.assign(gauges_.size(), Eigen::Array<double, 3, 4>::Constant(-endless));
    for (const std::uint32_t sun : members(cell)) {
        const std::span<const Pose> transforms = set_->transforms(sun);
        for (std::size_t i = 0; i < gauges_.size(); ++i) {
            const Eigen::Array<double, 3, 4> reading = gauges_[i].read(transforms[i]);
            lows_[i] = lows_[i].min(reading);
            highs_[i] = highs_[i].max(reading);
        }
    }
    for (std::size_t i = 0; i < gauges_.size(); ++i) {
        consider(3 + 12 * i, lows_[i], highs_[i]);
    }
    return side;
}

std::array<Cell, 2> SunCells::cut(const Cell& cell, const Side& side, double at) {
    const std::span<std::uint32_t> suns = members(cell);
    const auto upper = std::partition(suns.begin(), suns.end(), [&](std::uint32_t sun) {
        return coordinate(sun, side.axis) <= at;
    });
    // Their order decides a sum's rounding, so it must not be left to the standard library.
    std::sort(suns.begin(), upper);
    std::sort(upper, suns.end());
    auto lower = static_cast<std::size_t>(upper - suns.begin());
    if (lower == 0 || lower == suns.size()) { // `at` has rounded to an end, or overflowed.
        lower = suns.size() / 2;
    }
    const auto middle = static_cast<std::uint32_t>(cell.first + lower);
    return {{{cell.first, middle, cell.group}, {middle, cell.end, cell.group}}};
}

void SunCells::divide(const Cell& cell, double width) {
    for (std::vector<Cell> open{cell}; !open.empty();) {
        const Cell next = open.back();
        open.pop_back();
        if (const Side side = widest(next, width); side.width > std::max(width, least_width)) {
            const auto [lower, upper] = cut(next, side, side.low + 0.5 * side.width);
            open.insert(open.end(), {upper, lower});
        } else {
            cells_.push_back(next);
        }
    }
}

} // namespace shadowvol::detail::suns
