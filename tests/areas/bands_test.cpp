// Sweeping a face in bands against splitting it into cells, which shares no step with it.

#include "areas/incidence.hpp"
#include "areas/lit_bands.hpp"
#include "support/helpers.hpp"

namespace test::area_bands {
namespace {

namespace inner = sv::detail::areas;

/// The outlines of squares and diamonds on a grid, so that many edges and corners coincide.
std::vector<inner::Segment> outlines(Random& random, int count, double grid) {
    std::vector<inner::Segment> segments;
    for (int i = 0; i < count; ++i) {
        const double x = std::round(random.real(-0.1, 1) * grid) / grid + 0.001;
        const double y = std::round(random.real(-0.1, 1) * grid) / grid + 0.002;
        const double size = static_cast<double>(1 + random.below(3)) / grid;
        const double lean = random.chance(0.5) ? 0.0 : size;
        const std::array<inner::Homogeneous, 4> corners{{{x, y, 1},
                                                         {x + size, y + lean, 1},
                                                         {x + size - lean, y + size + lean, 1},
                                                         {x - lean, y + size, 1}}};
        for (std::size_t c = 0; c < 4; ++c) {
            inner::add_segment(corners[c], corners[(c + 1) % 4], 1, {}, segments);
        }
    }
    return segments;
}

TEST(AreaBands, GiveWhatCellsDo) {
    Random random(1);
    inner::CellScratch scratch;
    for (int round = 0; round < 200; ++round) {
        const int count = 1 << round % 11;
        const std::vector segments = outlines(random, count, random.real(2, 6) * std::sqrt(count));
        const int base = round % 3 - 1;
        inner::Moments wanted;
        inner::for_each_lit_cell(segments,
                                 {inner::face_corners, inner::inner_sample,
                                  base + inner::count_at(segments, inner::inner_sample)},
                                 scratch, [&](const inner::Polygon2& cell) {
                                     inner::add_to(wanted,
                                                   inner::moments_of(scratch.polygons[cell]), 1.0);
                                 });
        const inner::Moments found = inner::sum_lit_bands(segments, base, scratch);
        EXPECT_NEAR(found.sum, wanted.sum, 1e-10) << round;
        EXPECT_NEAR(found.x, wanted.x, 1e-10) << round;
        EXPECT_NEAR(found.y, wanted.y, 1e-10) << round;
    }
    EXPECT_GT(scratch.band_ends.capacity(), 4U);
}

// As the shadows of many aligned edges are, along a wall's own edge.
TEST(AreaBands, LinesThatOnlyRoundingPartsAreOneLine) {
    Random random(2);
    inner::CellScratch scratch;
    for (int round = 0; round < 200; ++round) {
        const double y = random.real(0.1, 0.3);
        const auto nearly = [&] { return y + random.real(-2e-16, 2e-16); };
        std::vector<inner::Segment> segments(40);
        for (inner::Segment& segment : segments) {
            segment = {{0, nearly()}, {1 - y, nearly()}, -1};
        }
        EXPECT_NEAR(inner::sum_lit_bands(segments, 40, scratch).sum, (1 - y) * (1 - y), 1e-12);
        EXPECT_NEAR(inner::sum_lit_bands(segments, 41, scratch).sum, 0, 1e-12);
    }
}

} // namespace
} // namespace test::area_bands
