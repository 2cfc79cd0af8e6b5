// Tables and sums over many suns.

#include "suns/site.hpp"
#include "support/allocations.hpp"

namespace test::suns {
namespace {

class ManySuns : public testing::Test, protected Site {
protected:
    /// Holds each occluder's merged sums to its exact ones. Returns how many were merged.
    std::size_t expect_within(const sv::Suns& suns, const sv::SumConfig& config = {}) {
        const sv::Frame frame = service.snapshot();
        sv::SunQuery other = query_on(2);
        const sv::SceneAreas exact = other.sum(frame, suns, {.tolerance = 0, .lit_areas = true});
        const sv::SceneAreas found = query.sum(frame, suns, config);
        std::size_t merged = 0;
        for (std::size_t i = 0; i < ids.size(); ++i) {
            SCOPED_TRACE(i);
            const double allowed = config.tolerance * exact.totals[i].projected_area;
            EXPECT_NEAR(found.totals[i].projected_area, exact.totals[i].projected_area, allowed);
            EXPECT_NEAR(found.total_sides[i].back_projected_area,
                        exact.total_sides[i].back_projected_area, allowed);
            if (config.lit_areas) {
                EXPECT_NEAR(found.totals[i].lit_area, exact.totals[i].lit_area,
                            config.tolerance * exact.totals[i].lit_area);
            } else {
                EXPECT_TRUE(std::isnan(found.totals[i].lit_area));
            }
            merged += found.totals[i].projected_area != exact.totals[i].projected_area ? 1 : 0;
        }
        return merged;
    }

    /// Rows along Z that are 2 wide and 5 apart.
    void add_trackers(int rows, double half_length) {
        for (int row = 0; row < rows; ++row) {
            demo::Mesh module;
            module.append(demo::sheet(), place({0, 0, 0}, {1, 1, half_length}));
            add(module, place({5.0 * row, 2, 0}));
        }
    }

    const demo::Year year;
    const sv::Suns hours{.directions = year.directions, .weights = year.weights};
};

TEST_F(ManySuns, TheTableHasAreaQuerysBitsUnderEachPose) {
    add_town(4);
    Random random(1);
    const std::vector moved{ids[3], ids[1]};
    const std::vector chosen{ids[1], ids[0], ids[4]};
    const std::vector<sv::Vector3d> directions{
        {1, 2, 3}, {0, 1e-200, 0}, {-3, 1, 0}, {1, -1, 0}, {5, 1, 5}};
    std::vector<sv::Pose> poses(2 * directions.size());
    std::ranges::generate(poses, [&] { return random.pose(8); });
    const sv::LightId light = service.add_light(sv::Light::point({0, 9, 0}));
    const sv::Frame start = service.snapshot();
    sv::AreaQuery single({.executor = thread_executor(1)});
    for (const bool shared : {false, true}) {
        sv::Suns suns{
            .directions = directions, .angular_radius = shared ? 0.0 : 0.005, .moved = moved};
        (shared ? suns.motions : suns.poses) = std::span(poses).first(shared ? 5 : 10);
        std::vector<sv::LitArea> totals(15);
        std::vector<sv::LitSides> sides(15);
        query.table(start, suns, totals, sides, chosen);
        std::vector<sv::LitArea> wanted;
        std::vector<sv::LitSides> wanted_sides;
        for (std::size_t sun = 0; sun < directions.size(); ++sun) {
            sv::Light source = sv::Light::directional(directions[sun]);
            source.angular_radius = suns.angular_radius;
            service.set_light(light, source);
            for (std::size_t i = 0; i < moved.size(); ++i) {
                service.set_pose(moved[i],
                                 shared ? sv::Pose(start.occluder(moved[i]).pose * poses[sun])
                                        : poses[2 * sun + i]);
            }
            for (const sv::OccluderId id : chosen) {
                const sv::OccluderAreas areas = single.measure(service.snapshot(), light, id);
                wanted.push_back(areas.total);
                wanted_sides.push_back(areas.total_sides);
            }
        }
        EXPECT_EQ(bytes_of(totals), bytes_of(wanted));
        EXPECT_EQ(bytes_of(sides), bytes_of(wanted_sides));
    }
}

TEST_F(ManySuns, RowsOfTrackersGetTheirClosedForm) {
    add_trackers(3, 10);
    std::vector<sv::Vector3d> directions;
    std::vector<double> weights;
    std::vector<sv::Pose> motions;
    double wanted = 0;
    for (int i = 0; i < 3000; ++i) {
        const double zenith = (i - 1499.5) * 1e-3;
        const double tilt = std::clamp(zenith, -1.0, 1.0);
        directions.emplace_back(-std::sin(zenith), std::cos(zenith), 0);
        weights.push_back(1 + i % 3);
        motions.emplace_back(Eigen::AngleAxisd(tilt, Eigen::Vector3d::UnitZ()));
        // A row catches its own width of the beam, or all that passes its neighbour.
        wanted += weights.back() * 20 * std::min(2 * std::cos(zenith - tilt), 5 * std::cos(zenith));
    }
    const sv::Suns suns{
        .directions = directions, .weights = weights, .moved = ids, .motions = motions};
    for (const double tolerance : {0.0, 0.001}) {
        const sv::SceneAreas sums = query.sum(service.snapshot(), suns, {.tolerance = tolerance});
        EXPECT_NEAR(sums.total_sides[1].front_projected_area / wanted, 1,
                    std::max(tolerance, 1e-6));
        EXPECT_EQ(sums.total_sides[1].back_projected_area, 0);
        EXPECT_EQ(sums.totals[1].area, 40);
    }
}

TEST_F(ManySuns, WithNoToleranceASumIsThatOfEachSun) {
    add(demo::sheet(2), place({0, 0, 0}, {4, 1, 4}));
    demo::Mesh dirty = Random(2).flipped(demo::cube(), 0.5);
    dirty.indices.insert(dirty.indices.begin(), {0, 0, 1});
    add(dirty, place({0, 1, 0}, {-1, 1, 2}));
    add(demo::cube(), place({0, 0, 0}, {1, 0, 1}));
    const sv::LightId light = service.add_light({});
    const sv::SceneAreas sums = query.sum(service.snapshot(),
                                          {.directions = std::span(year.directions).first(200),
                                           .weights = std::span(year.weights).first(200)},
                                          {.tolerance = 0, .lit_areas = true});
    ASSERT_EQ(std::vector(sums.starts.begin(), sums.starts.end()),
              (std::vector<std::size_t>{0, 8, 21, 33}));

    using Numbers = Eigen::Matrix<double, 12, 1>;
    const auto numbers = [](const sv::LitArea& area, const sv::LitSides& sides) -> Numbers {
        return (Numbers() << area.lit_area, area.projected_area, area.lit_area * area.lit_centroid,
                area.projected_area * area.projected_centroid,
                Eigen::Vector4d(&sides.front_lit_area))
            .finished();
    };
    std::vector<Numbers> wanted(33, Numbers::Zero());
    sv::AreaQuery single({.executor = thread_executor(1)});
    for (std::size_t sun = 0; sun < 200; ++sun) {
        service.set_light(light, sv::Light::directional(year.directions[sun]));
        const sv::SceneAreas areas = single.measure_all(service.snapshot(), light);
        for (std::size_t i = 0; i < wanted.size(); ++i) {
            wanted[i] += year.weights[sun] * numbers(areas.triangles[i], areas.triangle_sides[i]);
            ASSERT_NEAR(sums.triangles[i].area, areas.triangles[i].area, 1e-12);
        }
    }
    Numbers cube = Numbers::Zero();
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        EXPECT_LT((numbers(sums.triangles[i], sums.triangle_sides[i]) - wanted[i]).norm(), 1e-10)
            << i;
        cube += i >= 8 && i < 21 ? wanted[i] : Numbers::Zero();
    }
    EXPECT_GT(cube[1], 100);
    EXPECT_LT((numbers(sums.totals[1], sums.total_sides[1]) - cube).norm(), 1e-9);
}

TEST_F(ManySuns, ATownsSumsAreMergedWithinTheTolerance) {
    add_town(9);
    EXPECT_GE(expect_within(hours), 8U);
    EXPECT_GE(expect_within(hours, {.tolerance = 0.01, .lit_areas = true}), 8U);
}

TEST_F(ManySuns, LouvresAndShaftsOfLightAreWithinItToo) {
    // A roof of upright slats that are thirty times as deep as their gaps, over a floor and a desk.
    demo::Mesh slats;
    for (int i = -10; i <= 10; ++i) {
        slats.append(demo::sheet(),
                     place({0.02 * i, 1, 0}, {0.3, 1, 1}, {0, 0, std::numbers::pi / 2}));
    }
    const sv::Pose heading = place({0, 0, 0}, {1, 1, 1}, {0, 0.4, 0});
    add(slats, heading);
    add(demo::sheet(), heading * place({0, 0.69, 0}, {0.2, 1, 0.3}));
    add(demo::sheet(), heading * place({0, 0, -0.5}, {0.01, 1, 0.01}));
    // A tile at the bottom of a well, which the sun reaches for a few hours of the year.
    const sv::Vector3d aim =
        *std::ranges::max_element(year.directions, {}, [](const sv::Vector3d& way) {
            return way.dot(sv::Vector3d(0, 3, 2));
        });
    const sv::Pose well = place({9, 2, 0}, {1, 1, 1},
                                std::acos(aim.y()) * sv::Vector3d::UnitY().cross(aim).normalized());
    add(demo::cup(8), well * place({0, 0, 0}, {0.04, 2, 0.04}));
    add(demo::sheet(), well * place({0, -1.9, 0}, {0.01, 1, 0.01}));
    expect_within(hours);
    EXPECT_GT(query.sum(service.snapshot(), hours, {}, {&ids[4], 1}).totals[0].projected_area, 0);
}

TEST_F(ManySuns, WindowsBehindLouvresOfAnyPitchAreWithinItToo) {
    for (const int count : {2, 5, 9}) {
        const sv::Pose facade =
            place({0, -50.0 * count, -1e3 * count}, {1, 1, 1}, {0, 0.2 * count, 0});
        demo::Mesh slats;
        for (int i = 0; i <= count; ++i) {
            slats.append(demo::sheet(), place({0, 2.0 * i / count - 1, 0.3}, {1, 1, 1.0 / count}));
        }
        add(slats, facade);
        add(demo::sheet(), facade * place({0, 0, 0}, {0.5, 1, 0.3}, {std::numbers::pi / 2, 0, 0}));
    }
    EXPECT_GE(expect_within(hours), 4U);
}

TEST_F(ManySuns, TenTimesTheSunsTakeAFewBytesEach) {
    add(demo::sheet());
    add(demo::sheet(), place({0, 1, 0}));
    query = query_on(1);
    const sv::Frame frame = service.snapshot();
    const auto peak_for = [&](const demo::Year& given) {
        const sv::Suns suns{.directions = given.directions, .weights = given.weights};
        std::vector<sv::LitArea> totals(given.weights.size());
        std::vector<sv::PointSum> sums(1);
        take_peak_bytes();
        const std::size_t before = live_bytes();
        query.table(frame, suns, totals, {}, {ids.data(), 1});
        std::ignore = query.sum(frame, suns);
        query.sum_at(frame, suns, std::span(given.directions).first(1), sums);
        return take_peak_bytes() - before;
    };
    const std::size_t usual = peak_for(demo::Year(3));
    const demo::Year tenfold(30);
    EXPECT_LT(peak_for(tenfold), usual + 16 * tenfold.weights.size());
}

TEST_F(ManySuns, OneSunOnManyThreadsKeepsTheOrderAskedFor) {
    add_town(4);
    std::ranges::reverse(ids);
    const auto row_on = [&](int threads) {
        std::vector<sv::LitArea> totals(ids.size());
        query_on(threads).table(service.snapshot(), {std::span(year.directions).subspan(3, 1)},
                                totals, {}, ids);
        return totals;
    };
    EXPECT_EQ(row_on(4).back().area, 1600);
    EXPECT_EQ(bytes_of(row_on(4)), bytes_of(row_on(1)));
}

TEST_F(ManySuns, SunsAreMergedOnlyWithThoseOfLikePoses) {
    add_trackers(3, 3);
    const std::vector<sv::Pose> motions = year.tracking(0.4);
    std::vector<sv::Pose> poses;
    for (std::size_t sun = 0; sun < motions.size(); ++sun) {
        for (int row = 0; row < 3; ++row) {
            const bool stowed = row == 1 && sun % 7 == 0; // For the wind.
            poses.push_back(place({5.0 * row, 2, 0}) *
                            (stowed ? sv::Pose::Identity() : motions[sun]));
        }
    }
    sv::Suns suns = hours;
    suns.moved = ids;
    suns.poses = poses;
    expect_within(suns);
    suns.poses = {};
    suns.motions = motions;
    EXPECT_EQ(expect_within(suns), 3U);
}

TEST_F(ManySuns, RepeatedAndWeightlessSunsAreSummedExactly) {
    add(demo::sheet());
    std::vector<sv::Vector3d> directions(1000, {0, 3, 4});
    std::vector<double> weights(1000, 0.0);
    const sv::Suns suns{.directions = directions, .weights = weights};
    EXPECT_EQ(query.sum(service.snapshot(), suns).totals[0].projected_area, 0);
    EXPECT_EQ(query.sum(service.snapshot(), {}).totals[0].area, 4);
    std::fill_n(weights.begin(), 900, 2.0);
    directions.back() = {0, -1, 0};
    EXPECT_NEAR(query.sum(service.snapshot(), suns).totals[0].projected_area, 1800 * 4 * 0.6, 1e-3);
}

TEST_F(ManySuns, PointsSumTheirShares) {
    add_town(4);
    const std::vector<sv::Vector3d> points{{-5, 0, -5}, {-5, 0, -5}, {0, 30, 0}, {-15, -0.002, -9}};
    const std::vector<sv::Vector3d> normals{{0, 5, 0}, {0, -1, 0}, {0, 0, 0}, {0, 1, 0}};
    const sv::Suns suns{.directions = std::span(year.directions).first(300),
                        .weights = std::span(year.weights).first(300),
                        .angular_radius = 0.02};
    std::vector<sv::PointSum> sums(4, {9, 9});
    query.sum_at(service.snapshot(), suns, points, sums, normals);

    std::vector<sv::PointSum> wanted(4);
    sv::PointQuery single({.executor = thread_executor(1)});
    const sv::LightId light = service.add_light({});
    for (std::size_t sun = 0; sun < 300; ++sun) {
        sv::Light source = sv::Light::directional(year.directions[sun]);
        source.angular_radius = suns.angular_radius;
        service.set_light(light, source);
        std::vector<float> shares(4);
        single.shares(service.snapshot(), light, points, shares, normals);
        for (std::size_t i = 0; i < 4; ++i) {
            const double cosine =
                i == 2 ? 1 : std::max(normals[i].normalized().dot(year.directions[sun]), 0.0);
            wanted[i].visible += year.weights[sun] * shares[i];
            wanted[i].projected += year.weights[sun] * shares[i] * cosine;
        }
    }
    for (std::size_t i = 0; i < 4; ++i) {
        EXPECT_NEAR(sums[i].visible, wanted[i].visible, 1e-9) << i;
        EXPECT_NEAR(sums[i].projected, wanted[i].projected, 1e-9) << i;
    }
    EXPECT_GT(sums[3].projected, 1);
    EXPECT_LT(sums[3].visible, sums[2].visible);
}

TEST_F(ManySuns, ResultsAreTheSameBitsOnAnyThreadsAndInstructions) {
    add_town(3);
    const sv::Frame frame = service.snapshot();
    const std::vector<sv::Vector3d> points{{-5, 0, -9}, {5, 0, -6}};
    const std::vector<sv::Vector3d> normals(2, {0, 1, 0});
    const sv::Sky sky{.axis = {0, 1, 0}, .tolerance = 0.01};
    const auto results = [&](sv::SunQuery own) {
        std::vector<sv::PointSum> sums(2);
        std::vector<double> views(2);
        own.sum_at(frame, hours, points, sums, normals);
        own.sky_at(frame, sky, points, views, normals);
        std::vector all{bytes_of(sums), bytes_of(views)};
        all.push_back(bytes_of(own.sum(frame, hours, {.lit_areas = true}).triangles));
        all.push_back(bytes_of(own.sum(frame, {.directions = points}).triangle_sides));
        all.push_back(bytes_of(own.sky(frame, sky).triangles));
        return all;
    };
    const auto wanted = results(query_on(1));
    int threads = 2;
    for (const sv::InstructionSet set : instruction_sets()) {
        EXPECT_EQ(results(query_on(threads, set)), wanted) << threads;
        threads += 3;
    }
}

} // namespace
} // namespace test::suns
