#include "areas/lit_bands.hpp"

#include "areas/incidence.hpp"
#include "support/cancel.hpp"
#include "support/sizes.hpp"

#include <numeric>

namespace shadowvol::detail::areas {
namespace {

/// Bands are made so that about this many segments lie over each other in one,
constexpr double wanted_depth = 4.0;
/// and none is swept in which more than this many would.
constexpr double most_depth = 16.0;
/// A face with this count in its middle is likely to be mostly dark, which cells pass over.
constexpr int deep_count = 4;
/// The bands reach this share of one past the last segment. It is near no simple fraction, so no
/// border runs where a regular pattern would have a segment.
constexpr double overhang = 0.0318309886;
/// Segments that span less of y are one band: rounding would put some of them on its borders.
constexpr double least_extent = 1e-4;

/// How some segments are spread over a face.
struct Spread {
    explicit Spread(std::span<const Segment> segments) {
        for (const auto& [a, b, weight] : segments) {
            low = {lesser(lesser(a.x, b.x), low.x), lesser(lesser(a.y, b.y), low.y)};
            high = {greater(greater(a.x, b.x), high.x), greater(greater(a.y, b.y), high.y)};
            length = {length.x + std::abs(b.x - a.x), length.y + std::abs(b.y - a.y)};
        }
    }

    /// The mean number of them that an upright line meets.
    [[nodiscard]] double depth() const {
        return high.x > low.x ? length.x / (high.x - low.x) : 0.0;
    }
    /// The same for a level line.
    [[nodiscard]] double breadth() const {
        return high.y > low.y ? length.y / (high.y - low.y) : 0.0;
    }

    Point2 low{1.0, 1.0};
    Point2 high{0.0, 0.0};
    Point2 length{0.0, 0.0}; ///< The sum of theirs along each axis.
};

/// Bands of one height, but that the first and last go on to the face's ends.
class Bands {
public:
    Bands(const Spread& spread, std::size_t count)
        : count_(count), start_(spread.low.y),
          height_((spread.high.y - start_) / (static_cast<double>(count) - overhang)) {}

    [[nodiscard]] double border(std::size_t i) const {
        return i == 0 ? 0.0 : i == count_ ? 1.0 : start_ + static_cast<double>(i) * height_;
    }

    [[nodiscard]] Band operator[](std::size_t i) const {
        return {1.0 - border(i), border(i + 1) - border(i)};
    }

    /// Calls visit(band, part) for a segment's part in each, as that Band has it.
    template <class Visit>
    void split(const Segment& segment, const Visit& visit) const {
        const auto& [a, b, weight] = segment;
        const std::size_t last = holding(b.y);
        Point2 from = a;
        for (std::size_t band = holding(a.y);; band = band < last ? band + 1 : band - 1) {
            const double y = border(band < last ? band + 1 : band);
            const Point2 to =
                band == last ? b : Point2{a.x + (b.x - a.x) * ((y - a.y) / (b.y - a.y)), y};
            const double shift = border(band);
            visit(band, Segment{{from.x, from.y - shift}, {to.x, to.y - shift}, weight});
            if (band == last) {
                return;
            }
            from = to;
        }
    }

private:
    [[nodiscard]] std::size_t holding(double y) const {
        return std::min(static_cast<std::size_t>((y - start_) / height_), count_ - 1);
    }

    std::size_t count_;
    double start_;
    double height_;
};

Moments sum_cells(std::span<const Segment> segments, const Band& band, int base,
                  CellScratch& scratch) {
    const double shoulder = band.width - band.height;
    const std::array<Point2, 4> corners{
        {{0.0, 0.0}, {band.width, 0.0}, {shoulder, band.height}, {0.0, band.height}}};
    Moments sum;
    for_each_lit_cell(
        segments, {corners, band.sample(), base + count_at(segments, band.sample())}, scratch,
        [&](const Polygon2& cell) { add_to(sum, moments_of(scratch.polygons[cell]), 1.0); });
    return sum;
}

Moments sum_band(std::span<const Segment> segments, const Band& band, int base,
                 CellScratch& scratch) {
    const std::optional<Moments> swept = scratch.sweep.measure(segments, band, base);
    return swept ? *swept : sum_cells(segments, band, base, scratch);
}

} // namespace

Moments sum_lit_bands(std::span<const Segment> segments, int base, CellScratch& scratch) {
    const Spread spread(segments);
    // With this many bands, their borders would split each segment about once.
    const double affordable = static_cast<double>(segments.size()) / spread.breadth();
    if (spread.depth() > most_depth * affordable ||
        base + count_at(segments, inner_sample) >= deep_count) {
        return sum_cells(segments, {}, base, scratch);
    }
    const auto count =
        static_cast<std::size_t>(std::min(spread.depth() / wanted_depth, affordable));
    if (count < 2 || spread.high.y - spread.low.y < least_extent) {
        return sum_band(segments, {}, base, scratch);
    }

    const Bands bands(spread, count);
    std::vector<std::size_t>& ends = scratch.band_ends;
    ends.assign(count + 1, 0);
    for (const Segment& segment : segments) {
        bands.split(segment, [&](std::size_t band, const Segment&) { ++ends[band + 1]; });
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    Segment* parts = room_for(scratch.bands, ends.back());
    for (const Segment& segment : segments) {
        bands.split(segment,
                    [&](std::size_t band, const Segment& part) { parts[ends[band]++] = part; });
    }

    Moments sum;
    for (std::size_t i = 0, first = 0; i < count; first = ends[i++]) {
        check_cancelled();
        const std::span own(parts + first, parts + ends[i]);
        const Band band = bands[i];
        const Moments lit = sum_band(own, band, base, scratch);
        add_to(sum, {lit.sum, lit.x, lit.y + bands.border(i) * lit.sum}, 1.0);
        if (i + 1 < count) { // The count is handed on at a point of their border.
            const double x = inner_sample.x * bands[i + 1].width;
            base += count_at(own, {x, band.height}) -
                    count_at({parts + ends[i], parts + ends[i + 1]}, {x, 0.0});
        }
    }
    return sum;
}

} // namespace shadowvol::detail::areas
