#include "areas/lit_polygons.hpp"

namespace shadowvol::detail::areas {
namespace {

/// A smaller area is a crack that rounding has left between two shadows.
constexpr double crack = 1e-13;

} // namespace

void LitPolygons::reset(std::span<const Point2> corners) {
    pieces_.assign(1, {{}, corners.size()});
    std::ranges::transform(corners, pieces_[0].corners.begin(), [](const Point2& corner) {
        return FacePoint{corner.x, corner.y, 0.0};
    });
}

bool LitPolygons::subtract(std::span<const Line2> borders, std::size_t most) {
    const auto keep = [](SmallPolygon& piece, const Line2& line) {
        piece.clip([&](const FacePoint& p) { return line.at({p.x, p.y}); });
    };
    kept_.clear();
    for (SmallPolygon piece : pieces_) {
        const auto misses = [&](const Line2& line) {
            return std::none_of(piece.corners.begin(), piece.corners.begin() + piece.size,
                                [&](const FacePoint& p) {
                                    return line.at({p.x, p.y}) > 0.0;
                                });
        };
        if (std::ranges::any_of(borders, misses)) {
            kept_.push_back(piece);
            continue;
        }
        if (piece.size + borders.size() >= SmallPolygon::room) {
            return false;
        }
        SmallPolygon hidden = piece;
        for (const Line2& line : borders) {
            keep(hidden, line);
        }
        if (!(hidden.area() > crack)) {
            kept_.push_back(piece);
            continue;
        }
        for (const Line2& line : borders) {
            SmallPolygon beside = piece;
            keep(beside, line.flipped());
            if (beside.area() > crack) {
                kept_.push_back(beside);
            }
            keep(piece, line);
        }
    }
    if (kept_.size() > most) {
        return false;
    }
    std::swap(pieces_, kept_);
    return true;
}

} // namespace shadowvol::detail::areas
