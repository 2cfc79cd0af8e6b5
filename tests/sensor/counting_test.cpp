// The counting kernels take short cuts through blocks, tiles and cells. None may change a pixel.

#include "hard_shadows/count_kernels.hpp"
#include "support/helpers.hpp"

#include <numbers>

namespace shadowvol::detail::sensing {
namespace {

/// One block of rough surfaces, and seeded loops of sides over it.
class Counting {
public:
    static constexpr float first_pixel = -31.5F;

    Counting(InstructionSet set, std::size_t loops, std::size_t sides_each, test::Random& random)
        : kernels_(&SHADOWVOL_SELECT_KERNELS(set, count_kernels)) {
        const auto any = [&](double reach) {
            return static_cast<float>(random.real(-reach, reach));
        };
        const double tilt = random.chance(0.5) ? 0.01 : 0.0; // With none, a tile fills its box.
        // The mesh's coordinates are already angle, u and v.
        wedge_ = {.anchor = {},
                  .from_anchor = {{0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
                  .from_screen = {{any(0.4 * tilt), any(0.4 * tilt), 0, 1},
                                  {0.02F, any(tilt), 0, any(1.5)},
                                  {any(tilt), 0.02F, 0, 0},
                                  {any(0.002), any(0.002), 1, 0}},
                  .sign = 1.0F,
                  .edge_angle = random.chance(0.5) ? 2e-4F : 2e-2F,
                  .eye_count = random.chance(0.25) ? 1 : 0};
        for (std::size_t tile = 0; tile < parts; ++tile) {
            const float level = any(0.3);
            std::generate_n(block_.q[tile], parts, [&] { return level + any(0.03); });
            block_.range.low[tile] = std::ranges::min(block_.q[tile]);
            block_.range.high[tile] = std::ranges::max(block_.q[tile]);
        }
        for (std::size_t loop = 0; loop < loops; ++loop) {
            add_loop(sides_each, random);
        }
        const SideKernels& sides = SHADOWVOL_SELECT_KERNELS(set, side_kernels);
        const std::size_t total = ends_.size() / 2;
        for (std::size_t first = 0; first < total; first += SideList::capacity) {
            sides.project(wedge_,
                          {nullptr, nullptr, ends_[0].data(), 8, first,
                           std::min(SideList::capacity, total - first), total},
                          lists_.emplace_back());
            sides.order(lists_.back());
        }
    }

    /// With one cell, no tile is settled as a whole.
    [[nodiscard]] std::vector<CountTile> count(std::size_t tiles_per_cell) const {
        std::vector<CountTile> tiles;
        tiles.reserve(parts);
        for (std::size_t t = 0; t < parts; ++t) {
            tiles.push_back({block_.q[t], place(t % tile_size * tile_size),
                             place(t - t % tile_size), block_.range.low[t], block_.range.high[t],
                             (t + 1) % tiles_per_cell == 0, ~std::uint64_t{0}, 0, 0});
        }
        const auto scratch = std::make_unique<CountScratch>();
        kernels_->count({&wedge_, shadow, lists_.data(), lists_.size(), tiles.data(), tiles.size()},
                        *scratch);
        return tiles;
    }

    [[nodiscard]] bool is_spared() const {
        Nearness range{};
        range.low[0] = std::ranges::min(block_.range.low);
        range.high[0] = std::ranges::max(block_.range.high);
        return lists_.size() == 1 && kernels_->lit_blocks(wedge_, shadow, lists_[0], range,
                                                          first_pixel, first_pixel, 1) == 1;
    }

    /// By the definition, in doubles.
    [[nodiscard]] bool is_dark(const CountTile& tile, std::size_t pixel) const {
        const std::size_t row = pixel / tile_size;
        const Vector4d surface(tile.x + static_cast<double>(pixel % tile_size),
                               tile.y + static_cast<double>(row), tile.q[pixel], 1.0);
        const Vector4d forms =
            Eigen::Matrix<float, 4, 4, Eigen::RowMajor>::Map(wedge_.from_screen[0]).cast<double>() *
            surface;
        const Vector3d at = forms.tail<3>() / forms[0];
        int layers = wedge_.eye_count;
        for (std::size_t i = 0; i < ends_.size(); i += 2) {
            const std::array<float, 4>& a = ends_[i];
            const std::array<float, 4>& b = ends_[i + 1];
            if ((a[0] <= at[0]) != (b[0] <= at[0])) {
                const double share = (at[0] - a[0]) / (b[0] - a[0]);
                const bool crossed =
                    at[1] < a[1] + share * (b[1] - a[1]) && at[2] > a[2] + share * (b[2] - a[2]);
                layers += !crossed ? 0 : a[0] < b[0] ? 1 : -1;
            }
        }
        return layers > 0 && std::abs(at[0]) <= wedge_angle;
    }

private:
    static constexpr float endless = std::numeric_limits<float>::infinity();
    static constexpr EpipolarBox shadow{{-wedge_angle, -endless, -endless},
                                        {wedge_angle, endless, endless}};

    static float place(std::size_t pixels) { return first_pixel + static_cast<float>(pixels); }

    void add_loop(std::size_t sides, test::Random& random) {
        const Vector3d centre = random.vector(0.6) + Vector3d(wedge_.from_screen[1][3], 0, 0);
        const Vector3d size = random.vector(0.8);
        const auto point = [&](std::size_t i) {
            const double turn =
                2 * std::numbers::pi * static_cast<double>(i % sides) / static_cast<double>(sides);
            const Vector3f at = (centre + size.cwiseProduct(Vector3d(std::cos(turn), std::sin(turn),
                                                                     0.3 * std::sin(turn + 1))))
                                    .cast<float>();
            return std::array{at.x(), at.y(), at.z(), 1.0F};
        };
        for (std::size_t i = 0; i < sides; ++i) {
            ends_.insert(ends_.end(), {point(i), point(i + 1)});
        }
    }

    Block block_{};
    const CountKernels* kernels_;
    Wedge wedge_{};
    std::vector<std::array<float, 4>> ends_;
    std::vector<SideList> lists_;
};

struct Tally {
    std::size_t settled_dark = 0;
    std::size_t spared = 0;
    std::size_t unsure = 0;
};

void check(const Counting& counting, Tally& tally) {
    const std::vector<CountTile> plain = counting.count(parts);
    const std::vector<CountTile> quick = counting.count(tile_size);
    const bool spared = counting.is_spared();
    tally.spared += spared ? 1 : 0;
    for (std::size_t t = 0; t < parts; ++t) {
        ASSERT_EQ(quick[t].unsure, plain[t].unsure) << t;
        ASSERT_EQ(quick[t].dark & ~quick[t].unsure, plain[t].dark & ~plain[t].unsure) << t;
        ASSERT_FALSE(spared && (plain[t].dark | plain[t].unsure) != 0) << t;
        const std::size_t pixel = t * 11 % parts;
        if ((plain[t].unsure >> pixel & 1U) == 0) {
            ASSERT_EQ((plain[t].dark >> pixel & 1U) != 0, counting.is_dark(plain[t], pixel)) << t;
        }
        tally.settled_dark += quick[t].asked == 0 && quick[t].dark != 0 ? 1 : 0;
        tally.unsure += plain[t].unsure != 0 ? 1 : 0;
    }
}

TEST(Counting, SettlesOnlyWhatEveryPixelWouldAgreeWith) {
    for (const InstructionSet set : test::instruction_sets()) {
        test::Random random(1);
        Tally tally;
        for (std::size_t trial = 0; trial < 120; ++trial) {
            SCOPED_TRACE(trial);
            check(Counting(set, 1 + trial % 2, trial % 3 == 0 ? 200 : 4, random), tally);
        }
        EXPECT_GT(tally.settled_dark, 100U);
        EXPECT_GT(tally.spared, 0U);
        EXPECT_GT(tally.unsure, 100U);
    }
}

TEST(Counting, TakesMoreSidesThanItCanHoldAtOnce) {
    for (const InstructionSet set : test::instruction_sets()) {
        test::Random random(2);
        Tally tally;
        check(Counting(set, 12, NearbySides::capacity / 2, random), tally);
        EXPECT_GT(tally.unsure, 0U);
    }
}

} // namespace
} // namespace shadowvol::detail::sensing
