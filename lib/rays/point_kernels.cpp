#include "rays/point_kernels.hpp"

#include "rays/triangle_pass.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace shadowvol::detail {
namespace {

using namespace wide;
using PointGrid = ReceiverGrid<PointScratch>;

/// A ray takes about as long as searching this many registers of a grid.
constexpr std::size_t tests_per_ray = 256;

/// Settles in floats the pairs that are far from any doubt, and asks the client about the rest.
class PointJudge {
public:
    PointJudge(const PointGrid& grid, const PointClient& client, const PointPass& pass)
        : grid_(grid), client_(client), pass_(pass) {}

    void begin(std::size_t leaf) { leaf_ = leaf; }

    template <class Pairs>
    [[nodiscard]] std::uint32_t shades(const ProjectedBlock& block, const Pairs& pairs,
                                       Ints near) const {
        const auto own = [&](int k) { return pairs.of_receivers(grid_.field(k)); };
        const Barycentrics at(block, pairs, own(0), own(1));
        Floats size{};
        for (int c = 0; c < 3; ++c) {
            size += abs(at.da[c]) + abs(at.db[c]);
        }
        // No weight is further off, since no corner is further off than the pad.
        const float pad = pass_.projection.pad;
        const Floats error = pad * (size + 2.0F * pad);
        const std::uint32_t covered = bits(near & ((at.least() >= -error) | (at.most() <= error)));
        if (covered == 0) {
            return 0;
        }
        const Floats area = at.weight[0] + at.weight[1] + at.weight[2];
        Floats dz[3];
        Floats gap{}; // How far beyond the triangle's plane the point is, times the area.
        Floats gap_error{};
        for (int c = 0; c < 3; ++c) {
            dz[c] = own(2) - pairs.of_triangles(block.corner[c][2]);
            gap += at.weight[c] * dz[c];
            gap_error += error * (abs(dz[c]) + pad) + pad * abs(at.weight[c]);
        }
        gap = area < 0.0F ? -gap : gap;
        const Ints has_area = abs(area) > 3.0F * error;
        // The normal's other two components, or more.
        const auto tilt = [&](const Floats(&d)[3]) {
            return abs((d[1] - d[0]) * (dz[2] - dz[0]) - (d[2] - d[0]) * (dz[1] - dz[0]));
        };
        const Floats normal = abs(area) + tilt(at.da) + tilt(at.db) + 6.0F * error +
                              8.0F * pad * (abs(dz[0]) + abs(dz[1]) + abs(dz[2]));
        const Floats clear = gap - gap_error;
        const float nearby = 2.0F * client_.nearby;
        std::uint32_t dark = covered & bits(((at.least() > error) | (at.most() < -error)) &
                                            (clear > nearby * normal) &
                                            (clear * own(3) > nearby * (abs(area) + 3.0F * error)));
        const bool one_receiver = pairs.receiver_in(1) == pairs.receiver_in(0);
        for (std::uint32_t left = covered & ~dark & ~bits(has_area & (gap < -gap_error));
             left != 0 && !(one_receiver && dark != 0);) {
            const std::uint32_t lane = pop(left);
            const auto place = static_cast<std::uint32_t>(leaf_ * lanes + pairs.triangle_in(lane));
            const auto point = static_cast<std::uint32_t>(grid_.field(4)[pairs.receiver_in(lane)]);
            dark |= static_cast<std::uint32_t>(client_.shades(client_.context, place, point))
                    << lane;
        }
        return dark;
    }

private:
    const PointGrid& grid_;
    const PointClient& client_;
    const PointPass& pass_;
    std::size_t leaf_ = 0;
};

bool shade_points(PointScratch& scratch, std::size_t count, const PointClient& client, bool* dark) {
    PointGrid grid(scratch, count);
    const std::size_t most_tests = tests_per_ray * count;
    for (PointPass pass{}; grid.tests <= most_tests && client.next(client.context, pass);) {
        PointJudge judge(grid, client, pass);
        TrianglePass visitor(pass.projection, *pass.tree, grid, judge, most_tests);
        traverse_near_first(*pass.tree, visitor);
    }
    for (std::size_t i = 0; i < count; ++i) {
        dark[i] = grid.is_dark(i);
    }
    return grid.tests <= most_tests;
}

} // namespace

const PointKernels SHADOWVOL_KERNELS(point_kernels){shade_points};

} // namespace shadowvol::detail
// NOLINTEND(modernize-avoid-c-arrays)
