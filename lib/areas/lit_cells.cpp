#include "areas/lit_cells.hpp"

#include "support/cancel.hpp"

#include <limits>
#include <random>

namespace shadowvol::detail::areas {
namespace {

/// A point this near a line is on it: some hundred roundings of a coordinate.
constexpr double on_line = 1e-13;
/// A cell with no more segments than this is split along one of them, with no search for better.
constexpr std::size_t few_segments = 6;
/// Splits are judged on at most about this many segments.
constexpr std::size_t judged_segments = 16;
/// One with more may take long enough to ask whether the call is cancelled.
constexpr std::size_t many_segments = 256;

/// A polygon, the segments in it, and the count at a point of it.
struct BspCell {
    Polygon2 polygon;
    std::size_t first;
    std::size_t end;
    Point2 sample;
    int count;
};

/// A point inside a convex polygon. Its weights are irrational, so no segment runs through it.
Point2 point_inside(std::span<const Point2> corners) {
    Point2 sum{0.0, 0.0};
    double total = 0.0;
    double weight = 1.0;
    for (const Point2& corner : corners) {
        sum = {sum.x + weight * corner.x, sum.y + weight * corner.y};
        total += weight;
        weight += inner_sample.x / total;
    }
    return {sum.x / total, sum.y / total};
}

class CellSplitter {
public:
    CellSplitter(CellScratch& scratch, const std::function<void(const Polygon2&)>& visit)
        : polygons_(scratch.polygons), segments_(scratch.segments), visit_(visit) {}

    void divide(const BspCell& cell) {
        if (is_dark(cell)) {
            return;
        }
        if (cell.first == cell.end) {
            visit_(cell.polygon);
            return;
        }
        if (cell.end - cell.first > many_segments) {
            check_cancelled();
        }
        const Line2 line = choose_split(cell);
        for (const Line2& side : {line, line.flipped()}) {
            const Polygon2 half = polygons_.clip(cell.polygon, side);
            if (half.size >= 3) {
                divide(part_of(cell, half, side));
            }
        }
    }

private:
    [[nodiscard]] std::span<const CellSegment> segments_of(const BspCell& cell) const {
        return std::span(segments_).subspan(cell.first, cell.end - cell.first);
    }

    /// A straight path from the cell's sample crosses each segment at most once.
    [[nodiscard]] bool is_dark(const BspCell& cell) const {
        int least = cell.count;
        for (const CellSegment& segment : segments_of(cell)) {
            if (least <= 0) {
                break;
            }
            least -=
                std::max(segment.line.at(cell.sample) > 0.0 ? segment.weight : -segment.weight, 0);
        }
        return least > 0;
    }

    /// A segment's own line, unless a line along an axis parts the segments more evenly, as it does
    /// those of a convex outline.
    Line2 choose_split(const BspCell& cell) {
        const std::span segments = segments_of(cell);
        const Line2 own = segments[random_() % segments.size()].line;
        if (segments.size() <= few_segments) {
            return own;
        }
        const std::size_t step = 1 + segments.size() / judged_segments;
        Point2 mean{0.0, 0.0};
        double judged = 0.0;
        for (std::size_t i = 0; i < segments.size(); i += step) {
            judged += 1.0;
            mean = mix(mean, mix(segments[i].a, segments[i].b, inner_sample.x), 1.0 / judged);
        }
        const auto cost = [&](const Line2& line) {
            std::array<int, 2> sizes{};
            for (std::size_t i = 0; i < segments.size(); i += step) {
                const double at_a = line.at(segments[i].a);
                const double at_b = line.at(segments[i].b);
                sizes[0] += greater(at_a, at_b) > on_line ? 1 : 0;
                sizes[1] += lesser(at_a, at_b) < -on_line ? 1 : 0;
            }
            // One that leaves all on one side might make no progress.
            return std::max(sizes[0], sizes[1]) < judged ? sizes[0] * sizes[0] + sizes[1] * sizes[1]
                                                         : std::numeric_limits<int>::max();
        };
        Line2 best = own;
        int least = cost(own);
        for (const Line2& line : {Line2{1.0, 0.0, -mean.x}, Line2{0.0, 1.0, -mean.y}}) {
            if (const int found = cost(line); found < least) {
                least = found;
                best = line;
            }
        }
        return best;
    }

    /// The cell for `half`, which is the part of another where `side` is positive.
    BspCell part_of(const BspCell& cell, const Polygon2& half, const Line2& side) {
        BspCell part{half, cell.end, cell.end, point_inside(polygons_[half]), cell.count};
        segments_.resize(std::max(segments_.size(), 2 * cell.end - cell.first));
        for (const CellSegment& segment : segments_of(cell)) {
            const bool ends_left = segment.line.at(part.sample) > 0.0;
            if (ends_left != (segment.line.at(cell.sample) > 0.0) &&
                (share_of(cell.sample, part.sample, segment.a) > 0.0) !=
                    (share_of(cell.sample, part.sample, segment.b) > 0.0)) {
                part.count += ends_left ? segment.weight : -segment.weight;
            }
            const double at_a = side.at(segment.a);
            const double at_b = side.at(segment.b);
            if (greater(at_a, at_b) > on_line) {
                CellSegment& kept = segments_[part.end++] = segment;
                if (lesser(at_a, at_b) < 0.0) {
                    (at_a < 0.0 ? kept.a : kept.b) =
                        mix(segment.a, segment.b, at_a / (at_a - at_b));
                }
            }
        }
        return part;
    }

    PolygonStack& polygons_;
    std::vector<CellSegment>& segments_;
    const std::function<void(const Polygon2&)>& visit_;
    std::minstd_rand random_; // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat.
};

} // namespace

void for_each_lit_cell(std::span<const Segment> segments, const CountedPolygon& whole,
                       CellScratch& scratch, const std::function<void(const Polygon2&)>& visit) {
    scratch.segments.resize(std::max(scratch.segments.size(), segments.size()));
    std::size_t kept = 0;
    for (const auto& [a, b, weight] : segments) {
        if (const double size = std::abs(b.x - a.x) + std::abs(b.y - a.y); size > on_line) {
            const Point2 left{(a.y - b.y) / size, (b.x - a.x) / size};
            scratch.segments[kept++] = {
                a, b, {left.x, left.y, -(left.x * a.x + left.y * a.y)}, weight};
        }
    }
    CellSplitter(scratch, visit)
        .divide({scratch.polygons.start_with(whole.corners), 0, kept, whole.sample, whole.count});
}

} // namespace shadowvol::detail::areas
