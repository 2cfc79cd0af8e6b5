// View factors, against their closed forms.

#include "suns/site.hpp"

namespace test::suns {
namespace {

constexpr double right_angle = std::numbers::pi / 2;
constexpr double view_error = 0.002;
/// Half the length of what stands for an endless street or row.
constexpr double endless = 1e4;

class SkyView : public testing::Test, protected Site {
protected:
    double view_at(const sv::Vector3d& point, const sv::Vector3d& normal,
                   const sv::Sky& sky = sky_above) {
        double view = -1;
        query.sky_at(service.snapshot(), sky, {point.data(), 1}, {&view, 1}, {normal.data(), 1});
        return view;
    }

    /// A street along Z that is 2 wide, between walls that are 3 high. Their fronts face it.
    void add_canyon(const sv::Pose& pose = sv::Pose::Identity()) {
        add(demo::sheet(), pose * place({0, 0, 0}, {1, 1, endless}));
        for (const double side : {-1.0, 1.0}) {
            add(demo::sheet(),
                pose * place({side, 1.5, 0}, {1.5, 1, endless}, {0, 0, side * right_angle}));
        }
    }
};

TEST_F(SkyView, AStreetCanyon) {
    const sv::Pose pose = place({3e5, 0, -4e6}, {1, 1, 1}, {0.3, 0.5, -0.2});
    add_canyon(pose);
    const sv::Sky sky{.axis = 7 * pose.linear().col(1)};
    // Hottel's crossed strings.
    const double diagonal = std::hypot(2, 3);
    const sv::SkyViews views = query.sky(service.snapshot(), sky);
    EXPECT_NEAR(views.totals[0].front, (diagonal - 3) / 2, view_error);
    EXPECT_NEAR(views.totals[0].back, 0, 1e-9);
    EXPECT_NEAR(views.totals[0].area, 4 * endless, 1e-6);
    for (const std::size_t wall : {1, 2}) {
        EXPECT_NEAR(views.totals[wall].front, (2 + 3 - diagonal) / 6, view_error);
        EXPECT_NEAR(views.totals[wall].back, 0.5, 1e-4);
    }
    for (const double x : {0.0, 0.5, -0.9}) {
        const double wanted = ((1 - x) / std::hypot(1 - x, 3) + (1 + x) / std::hypot(1 + x, 3)) / 2;
        EXPECT_NEAR(view_at(pose * sv::Vector3d(x, 0, 0), sky.axis, sky), wanted, view_error) << x;
    }
}

TEST_F(SkyView, APointThatIsALittleInsideItsWallStandsOnIt) {
    add_canyon();
    for (const double x : {-1.0, -1.003}) {
        EXPECT_NEAR(view_at({x, 1, 0}, {1, 0, 0}), (1 - std::sqrt(0.5)) / 2, view_error) << x;
    }
    EXPECT_NEAR(view_at({-1, 1, 0}, {-1, 0, 0}), 0.5, 1e-12);
}

TEST_F(SkyView, APointOnASlopeHasTheSlopeInItsView) {
    add(demo::sheet(), place({0, 0, 0}, {-endless, 1, endless}, {0, 0, 0.6}));
    EXPECT_NEAR(view_at({0, 0, 0}, {-std::sin(0.6), std::cos(0.6), 0}), (1 + std::cos(0.6)) / 2,
                view_error);
    EXPECT_NEAR(view_at({0, 0, 0}, {0, 1, 0}), (1 + std::cos(0.6)) / 2, view_error);
}

TEST_F(SkyView, RowsOfPanels) {
    constexpr double tilt = 0.5;
    constexpr double pitch = 3;
    for (int row = 0; row < 3; ++row) {
        add(demo::sheet(), place({pitch * row, 0, 0}, {1, 1, endless}, {0, 0, tilt}));
    }
    const sv::SkyViews views = query.sky(service.snapshot(), sky_above, std::array{ids[1]});
    ASSERT_EQ(views.totals.size(), 1U);
    const auto crossed = [&](double side) {
        return (2 + pitch - std::hypot(pitch - side * 2 * std::cos(tilt), 2 * std::sin(tilt))) / 4;
    };
    EXPECT_NEAR(views.totals[0].front, crossed(1), view_error);
    EXPECT_NEAR(views.totals[0].back, crossed(-1), view_error);
}

TEST_F(SkyView, APlateBesideAPlanet) {
    add(demo::sheet());
    for (const double orbit : {1.06, 6.6, 200.0}) { // In the planet's radii.
        const double half_angle = std::asin(1 / orbit);
        const double root = std::sqrt(orbit * orbit - 1);
        const double edge_on = (std::atan(1 / root) - root / (orbit * orbit)) / std::numbers::pi;
        const sv::Sky beside{.axis = {1, 0, 0}, .half_angle = half_angle};
        const sv::Sky below{.axis = {0, -1, 0}, .half_angle = half_angle};
        EXPECT_NEAR(query.sky(service.snapshot(), beside).totals[0].front / edge_on, 1, 1e-4);
        EXPECT_NEAR(query.sky(service.snapshot(), below).totals[0].back * orbit * orbit, 1, 1e-4);
        EXPECT_NEAR(view_at({0, 0, 0}, {0, -1, 0}, beside) / edge_on, 1, 1e-6);
        EXPECT_NEAR(view_at({0, 0, 0}, {0, -1, 0}, below) * orbit * orbit, 1, 1e-9);
        EXPECT_EQ(view_at({0, 0, 0}, {0, 1, 0}, below), 0);
    }
    // Tilted, so that the horizon cuts the disc off centre.
    const sv::Vector3d normal(std::sin(1.1), std::cos(1.1), 0);
    double sum = 0;
    for (int ring = 0; ring < 300; ++ring) {
        for (int step = 0; step < 300; ++step) {
            const double polar = (ring + 0.5) / 300;
            const double cosine =
                normal.y() * std::cos(polar) +
                normal.x() * std::sin(polar) * std::cos((step + 0.5) * std::numbers::pi / 300);
            sum += std::max(cosine, 0.0) * std::sin(polar) * 2 / (300 * 300);
        }
    }
    EXPECT_NEAR(view_at({0, 1, 0}, normal, {.axis = {0, 1, 0}, .half_angle = 1}), sum, 1e-5);
}

TEST_F(SkyView, ASmallTileUnderAFarRoofOrUnderSlats) {
    const sv::OccluderId tile = add(demo::sheet(), place({0, 0, 0}, {1e-3, 1, 1e-3}));
    const sv::OccluderId roof = add(demo::sheet(), place({0, 1, 0}));
    const double hidden = 4 / std::numbers::pi * std::sqrt(0.5) * std::atan(std::sqrt(0.5));
    EXPECT_NEAR(query.sky(service.snapshot(), sky_above, {&tile, 1}).triangles[0].front, 1 - hidden,
                view_error);
    service.remove(roof);

    demo::Mesh slats;
    double wanted = 1;
    for (int i = -100; i < 100; ++i) {
        const double x = 0.03 * i;
        slats.append(demo::sheet(), place({x + 0.007, 1, 0}, {0.007, 1, 100}));
        wanted -= ((x + 0.014) / std::hypot(x + 0.014, 1) - x / std::hypot(x, 1)) / 2;
    }
    add(slats);
    EXPECT_NEAR(view_at({0, 0, 0}, {0, 1, 0}), wanted, view_error);
}

TEST_F(SkyView, SidesFollowTheUsersWindingAndCoveredFacesSeeNothing) {
    // Half of a tile lies under a smaller one.
    demo::Mesh tile = demo::sheet();
    std::swap(tile.indices[3], tile.indices[4]);
    tile.indices.insert(tile.indices.end(), {0, 0, 0});
    add(tile, place({0, 0, 0}, {-1e-3, 1, 1e-3}));
    add(demo::sheet(), place({0, 1, 0}));
    const double open = 1 - 4 / std::numbers::pi * std::sqrt(0.5) * std::atan(std::sqrt(0.5));
    const sv::Sky rough{.axis = {0, 1, 0}, .tolerance = 0.005};
    sv::SkyViews views = query.sky(service.snapshot(), rough);
    EXPECT_NEAR(views.triangles[0].front, open, rough.tolerance);
    EXPECT_NEAR(views.triangles[1].back, open, rough.tolerance);
    EXPECT_EQ(views.triangles[0].back + views.triangles[1].front + views.triangles[2].area, 0);

    add(demo::sheet(), place({5e-4, 0, 0}, {5e-4, 1, 1e-3}));
    views = query.sky(service.snapshot(), rough);
    EXPECT_NEAR(views.totals[0].front + views.totals[0].back, open / 2, rough.tolerance);
    EXPECT_NEAR(views.totals[2].front, open, rough.tolerance);
}

TEST_F(SkyView, OnlyOccludersOnItsLayersHideIt) {
    EXPECT_NEAR(view_at({0, 0, 0}, {0, 1, 0}), 1, 1e-12);
    const sv::OccluderId box = add(demo::cube());
    add(demo::sheet(), place({0, 0, 0}, {0.1, 1, 0.1}));
    service.set_occluder(box, {.mesh = service.occluder(box).mesh, .layers = 1});
    for (const std::uint32_t layers : {1U, 2U}) {
        const sv::Sky sky{.axis = {0, 1, 0}, .layers = layers};
        EXPECT_NEAR(view_at({0, 0, 0}, {0, 1, 0}, sky), layers - 1, 1e-12);
        EXPECT_NEAR(query.sky(service.snapshot(), sky, {&ids[1], 1}).totals[0].front, layers - 1,
                    1e-6);
    }
}

} // namespace
} // namespace test::suns
