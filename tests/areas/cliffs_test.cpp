// The right values in scenes that are easy to make slow. bench/areas/cost_bench.cpp times them.

#include "lit_scene.hpp"

#include <shadowvol/point_query.hpp>

namespace test::areas {
namespace {

using std::numbers::pi;
using sv::Vector3d;

TEST(AreaCliffs, RowsOfModulesUnderALowSunsDisc) {
    demo::Mesh rows;
    for (int i = 0; i < 12; ++i) {
        rows.append(demo::sheet(), demo::place({5.5 * (i % 4), 1.5, 1.12 * (i % 3)}, {1.1, 1, 0.55},
                                               {0, 0, -pi / 3}));
    }
    LitScene scene;
    expect_mean_of_hard_suns(scene, scene.add(rows), {0.99, std::tan(3 * pi / 180), 0.1},
                             sun_radius);
}

// The disc sets on two faces in three, and shadows run along them from end to end.
TEST(AreaCliffs, ATerraceUnderTheSunsDiscAlongEachAxis) {
    demo::Mesh terrace;
    for (int i = 0; i < 3; ++i) {
        terrace.append(demo::cube(), demo::place({2.5 * i, 0.003 * i, 0}));
        terrace.append(demo::cube(), demo::place({2.5 * i, 0.4, 1}, {0.3, 0.1, 0.004}));
    }
    LitScene scene;
    const sv::OccluderId id = scene.add(terrace);
    for (int axis = 0; axis < 3; ++axis) {
        expect_mean_of_hard_suns(scene, id, Vector3d::Unit(axis), sun_radius, 5000);
    }
}

// Penumbras run from a fifth of a triangle's width to fifty times it, on a face that the disc is
// setting on and on one that it is not.
TEST(AreaCliffs, SmallTrianglesInAWidePenumbra) {
    Random random(1);
    LitScene scene;
    demo::Mesh leaves;
    for (int i = 0; i < 4; ++i) {
        leaves.append(demo::cube(), demo::place(Vector3d(0, 8, 0) + random.vector(0.8),
                                                {0.3, 0.2, 0.3}, random.vector(3)));
    }
    scene.add(leaves);
    demo::Mesh chips;
    for (const double size : {2.0, 0.3, 0.06, 0.01}) {
        for (const double tilt : {0.3, 1.53}) {
            chips.append(demo::sheet(),
                         demo::place({size * 2, size == 2.0 ? -4.0 : 0.0, 0.3 * (tilt - 1)},
                                     Vector3d::Constant(size), {tilt, 0, 0}));
        }
    }
    const sv::Pose mirrored = demo::place({0, 0, 0}, {-1, 1, 1.5});
    expect_mean_of_hard_suns(scene, scene.add(chips, mirrored), {0, 1, 0}, 0.09, 30'000);
}

TEST(AreaCliffs, ACraftUnderAPlanetsDisc) {
    demo::Mesh craft = demo::torus(10, 5);
    craft.append(demo::cube(), demo::place({0, 0.5, 0}, {0.3, 0.8, 0.3}));
    craft.append(demo::sheet(2), level({0, -0.6, 0}, 2, 0.7));
    for (const auto& [radius, tolerance] : {std::pair(1.4, 0.03), {0.4, 0.03}, {1.19, 0.25}}) {
        LitScene scene(query_config(1, tolerance));
        expect_mean_of_hard_suns(scene, scene.add(craft), {0.3, 1, 0.5}, radius,
                                 static_cast<int>(200 / tolerance), 0.1 * tolerance);
    }
}

// It touches the ceiling, then a wall too, and then hangs in a fitting that passes through it.
TEST(AreaCliffs, ABulbThatCutsSurfacesLightsARoomAsItsPointsSay) {
    const demo::Mesh cube = demo::cube();
    const sv::Pose pose = demo::place({0, 1.25, 0}, {2.5, 1.25, 2});
    for (const Vector3d& place : {Vector3d(0.1, 2.47, 0.2), {2.48, 2.47, 0.2}, {0.1, 2, 0.2}}) {
        SCOPED_TRACE(place.transpose());
        LitScene scene;
        const sv::OccluderId room = scene.add(cube, pose);
        scene.add(cube, demo::place({0.13, 2.02, 0.2}, {0.04, 0.01, 0.03}, {0.3, 0.2, 0.5}));
        sv::Light bulb = sv::Light::point(place);
        bulb.radius = 0.05;
        scene.shine(bulb);
        const sv::OccluderAreas areas = scene.measure(room);
        EXPECT_LT(areas.total.lit_area, 0.95 * areas.total.area);
        sv::PointQuery query(query_config(1, 0.002));
        for (std::size_t t = 0; t < cube.triangles(); ++t) {
            const auto at = [&](std::size_t c) {
                return pose * cube.points[cube.indices[3 * t + c]];
            };
            const Vector3d inward = (at(2) - at(0)).cross(at(1) - at(0)).normalized();
            constexpr int count = 2584; // A Fibonacci lattice.
            double mean = 0;
            for (int i = 0; i < count; ++i) {
                const double along = (i * 1597 % count + 0.5) / count;
                const Vector3d point = at(0) + std::sqrt((i + 0.5) / count) *
                                                   (at(1) - at(0) + along * (at(2) - at(1)));
                mean += query.share(scene.frame, scene.light, point, inward) / double{count};
            }
            EXPECT_NEAR(areas.triangle_sides[t].back_lit_area / areas.triangles[t].area, mean, 2e-3)
                << t;
        }
    }
}

TEST(AreaCliffs, ARimAcrossLongThinTriangles) {
    LitScene scene;
    const sv::OccluderId strip = scene.add(demo::surface(
        {400, 1}, [](double u, double v) { return Vector3d(0.5 * u - 0.25, 0, 8 * v - 4); }));
    for (const sv::Light& light : {sv::Light::point({0, 1, 0.3}, std::sqrt(2.0)),
                                   sv::Light::spot({0, 1, 0.3}, {0, -1, 0}, pi / 4, 9)}) {
        scene.shine(light);
        EXPECT_NEAR(scene.total(strip).lit_area, 2 * std::asin(0.25) + 0.5 * std::sqrt(0.9375),
                    4e-5);
    }
}

TEST(AreaCliffs, ATurnedCylinderOfLongTriangles) {
    LitScene scene;
    const sv::OccluderId id = scene.add(turned_cylinder(2000));
    scene.sun(askew.linear() * Vector3d(0.6, 0, 0.8));
    EXPECT_NEAR(scene.total(id).projected_area, 0.4 * 4, 2e-5);
}

TEST(AreaCliffs, AStackOfPlates) {
    constexpr int count = 256;
    demo::Mesh plates;
    for (int i = 0; i < count; ++i) {
        plates.append(demo::sheet(), demo::place({0, 0.25 + 1.0 * i / count, 0}));
    }
    LitScene scene;
    const sv::OccluderId stack = scene.add(plates);
    const sv::OccluderId floor = scene.add(demo::sheet(), level({0, 0, 0}, 4, 4));
    scene.sun({0.7, 1, 0.4});
    const double shadow = 4 + (count - 1) * (4 - (2 - 0.7 / count) * (2 - 0.4 / count));
    EXPECT_NEAR(scene.total(stack).lit_area, shadow, 1e-4);
    EXPECT_NEAR(scene.total(floor).lit_area, 64 - shadow, 1e-5);
}

TEST(AreaCliffs, AFloorOfTwoTrianglesUnderBoxesAndADisc) {
    demo::Mesh boxes;
    for (int i = 0; i < 17 * 19; ++i) {
        boxes.append(demo::cube(), demo::place({5.0 * (i % 17 - 8), 1, 5.0 * (i % 19 - 9)}));
    }
    LitScene scene;
    scene.add(boxes);
    const sv::OccluderId floor = scene.add(demo::sheet(), level({0, 0, 0}, 50, 50));
    scene.sun({0.5, 1, 0.25}, sun_radius);
    EXPECT_NEAR(scene.total(floor).lit_area, 1e4 - 17 * 19 * 4 * 1.75, 0.1);
}

TEST(AreaCliffs, CrossedSlats) {
    constexpr int count = 128;
    demo::Mesh slats;
    for (int i = 0; i < count; ++i) {
        const double at = (2.0 * i + 1) / count - 1;
        slats.append(demo::sheet(), level({at, 1, 0}, 0.25 / count, 2));
        slats.append(demo::sheet(), level({0, 1.125, at}, 2, 0.25 / count));
    }
    LitScene scene;
    scene.add(slats);
    const sv::OccluderId floor = scene.add(demo::sheet(), level({0, 0, 0}, 4, 4));
    scene.sun({0.7, 1, 0.4});
    EXPECT_NEAR(scene.total(floor).lit_area, 64 - (2 + 2 - 0.25), 1e-5);
}

// Each call is on new meshes, so that it is also stopped while it prepares them.
TEST(AreaCliffs, ACallThatIsCancelledAnywhereLeavesTheQueryUsable) {
    for (const double radius : {0.0, sun_radius, 1.4}) {
        LitScene scene(query_config(radius == sun_radius ? 3 : 1, 0.25));
        std::optional<double> wanted;
        for (int allowed = 0, asked = 1; asked > allowed / 2; allowed = 2 * allowed + 1) {
            const sv::OccluderId knot = scene.add(demo::knot(20, 4));
            const sv::OccluderId floor = scene.add(demo::sheet(2), level({0, 0, 0}, 2, 2));
            scene.sun({0.3, 1, 0.6}, radius);
            const auto lit = [&] {
                const sv::SceneAreas areas = scene.query.measure_all(scene.frame, scene.light);
                return areas.totals[0].lit_area + areas.totals[1].lit_area;
            };
            asked = 0;
            try {
                const sv::CancelWhen stop([&] { return asked++ >= allowed; });
                lit();
                EXPECT_GT(allowed, 0);
                asked = 0;
            } catch (const sv::Error& error) {
                EXPECT_EQ(error.code(), sv::ErrorCode::cancelled);
            }
            const double found = lit();
            EXPECT_EQ(found, wanted.value_or(found)) << radius << ", " << allowed;
            wanted = found;
            scene.service.remove(knot);
            scene.service.remove(floor);
        }
    }
}

} // namespace
} // namespace test::areas
