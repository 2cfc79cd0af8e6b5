#include "lit_scene.hpp"

#include <shadowvol/point_query.hpp>

namespace test::areas {
namespace {

#include "example_definitions.inc"

using std::numbers::pi;
using sv::Vector3d;

void expect_near(const Vector3d& got, const Vector3d& wanted, double error = fine) {
    EXPECT_LT((got - wanted).norm(), error) << got.transpose() << " is not " << wanted.transpose();
}

TEST(Areas, TheManualsSpacecraft) {
#include "example_statements.inc"
    EXPECT_NEAR(panel.area, 3.0, fine);
    EXPECT_NEAR(panel.lit_area, 2.5, fine);
    EXPECT_NEAR(watts, 2406, 0.5);
    // The cube is pushed through its centre. Then the wing, whose lit part is centred at x = 2.25.
    const double root = std::sqrt(0.5);
    const Vector3d on_wing =
        -4.54 * 2.5 * root * (0.8 * sun + Vector3d(0, 0, 0.4 * root + 0.2 / 3));
    expect_near(1e6 * load.force, -4.54 * 2 * root * sun + on_wing, 1e-5);
    expect_near(1e6 * load.torque, {0, -2.25 * on_wing.z(), 0}, 1e-5);
    expect_near(1e6 * load.force, {9.08, 0, -11.89}, 0.007);
    EXPECT_NEAR(1e6 * load.torque.y(), 16.53, 0.005);

#include "example_points.inc"
    EXPECT_EQ(shares[0], 0.0F);
    EXPECT_NEAR(shares[1], 0.5, 1e-3);
    EXPECT_EQ(shares[2], 1.0F);
}

TEST(Areas, AnOverhangShadesAWallDownToItsSlope) {
    LitScene scene;
    demo::Mesh house;
    house.append(demo::sheet(4), demo::place({0, 0, 0}, {1, 1, 1}, {pi / 2, 0, 0}));
    house.append(demo::sheet(), level({0, 1, 0.25}, 8, 0.25));
    const sv::OccluderId id = scene.add(house);
    for (const double slope : {0.3, 1.0, 2.0, 3.9, 5.0}) {
        scene.sun({0.4, slope, 1});
        double lit = 0;
        double moment = 0;
        for (const sv::LitArea& triangle : scene.measure(id).triangles.first(32)) {
            lit += triangle.lit_area;
            moment += triangle.lit_area * triangle.lit_centroid.y();
        }
        const double height = std::max(2 - 0.5 * slope, 0.0);
        EXPECT_NEAR(lit, 2 * height, fine);
        EXPECT_NEAR(moment, 2 * height * (height / 2 - 1), fine);
    }
}

TEST(Areas, ALouvrePassesWhatFallsBetweenItsSlats) {
    LitScene scene;
    demo::Mesh slats;
    for (int i = -200; i <= 200; ++i) {
        slats.append(demo::sheet(),
                     demo::place({i / 64.0, 1, 0}, {1 / 64.0, 1, 4}, {0, 0, pi / 2}));
    }
    scene.add(slats);
    const sv::OccluderId floor = scene.add(demo::sheet());
    for (const double slope : {0.0, 0.125, 0.31, 0.5, 0.7}) {
        scene.sun({slope, 1, 0.2});
        EXPECT_NEAR(scene.total(floor).lit_area, 4 * std::max(1 - 2 * slope, 0.0), fine) << slope;
    }
}

// The plate is a grid whose lines run along the box's foot, and along its shadow.
TEST(Areas, ABoxOnAPlateInAnyWorld) {
    const std::array worlds{sv::Pose(sv::Pose::Identity()),
                            demo::place({6.4e6, -2e6, 1e5}, {1, 1, 1}, {0.3, 1, 2}),
                            demo::place({1, 2, 3}, {-1e-3, 1e-3, 1e-3}, {2, 1, 0}),
                            demo::place({0, 0, 0}, Vector3d::Constant(1e5), {1, 1, 1})};
    for (const sv::Pose& world : worlds) {
        LitScene scene;
        demo::Mesh plate;
        plate.append(demo::sheet(8), level({0, -1, 0}, 4, 4));
        const sv::OccluderId box = scene.add(demo::cube(), world);
        const sv::OccluderId floor = scene.add(plate, world);
        const double unit = world.linear().col(0).squaredNorm();
        for (const auto& [x, z] : {std::pair(0.0, 0.0), {1.0, 0.0}, {0.5, 0.5}, {0.37, 0.81}}) {
            const Vector3d sun(x, 1, z);
            scene.sun(world.linear() * sun);
            const double shadow = 4 * (1 + x + z);
            const sv::LitArea lit = scene.total(floor);
            EXPECT_NEAR(lit.area / unit, 64, fine);
            EXPECT_NEAR(lit.lit_area / unit, 64 - shadow, fine);
            const Vector3d centroid(x * shadow / (64 - shadow), -1, z * shadow / (64 - shadow));
            expect_near(world.inverse() * lit.lit_centroid, centroid);
            EXPECT_NEAR(scene.total(box).lit_area / unit, 4 + (x > 0 ? 4 : 0) + (z > 0 ? 4 : 0),
                        fine);
            EXPECT_NEAR(scene.total(box).projected_area / unit, shadow / sun.norm(), fine);
        }
        // From below, the box's base comes first, and the plate gives up that much.
        scene.sun(world.linear() * Vector3d(0.2, -1, 0.1));
        EXPECT_NEAR(scene.total(box).lit_area / unit, 4, fine);
        EXPECT_NEAR(scene.total(floor).lit_area / unit, 60, fine);
    }
}

TEST(Areas, AConvexBodyShowsHalfOfItsFacesProjections) {
    Random random(1);
    LitScene scene;
    const demo::Mesh ball = random.flipped(demo::sphere(20), 0.3);
    const sv::Pose pose = random.pose(5);
    const sv::OccluderId id = scene.add(ball, pose);
    for (int i = 0; i < 5; ++i) {
        const Vector3d sun = random.vector(1).normalized();
        double projected = 0;
        for (std::size_t t = 0; t < ball.indices.size(); t += 3) {
            const auto at = [&](std::size_t c) { return pose * ball.points[ball.indices[t + c]]; };
            projected += std::abs((at(1) - at(0)).cross(at(2) - at(0)).dot(sun)) / 4;
        }
        scene.sun(sun);
        const sv::LitArea lit = scene.total(id);
        EXPECT_NEAR(lit.projected_area, projected, fine);
        expect_near((lit.projected_centroid - pose.translation()).cross(sun), Vector3d::Zero());
    }
}

TEST(Areas, CoincidentFacesCountOnceFromEitherSide) {
    LitScene scene;
    demo::Mesh twice = demo::sheet();
    twice.append(demo::sheet()); // Repeats, which are dropped.
    twice.append(demo::sheet(4), level({1, 0, 0}, 1, 1));
    const sv::OccluderId first = scene.add(twice);
    const sv::OccluderId second = scene.add(demo::sheet(2), level({2, 0, 0}, 1, 1));
    for (const double y : {1.0, -1.0, 1e-6}) {
        scene.sun({0.3, y, 0.5});
        const sv::OccluderAreas areas = scene.measure(first);
        ASSERT_EQ(areas.triangles.size(), 36U);
        EXPECT_NEAR(areas.triangles[0].lit_area + areas.triangles[1].lit_area, 4, fine);
        EXPECT_EQ(areas.triangles[2].area + areas.triangles[3].area, 0);
        EXPECT_NEAR(areas.total.area, 8, fine);
        EXPECT_NEAR(areas.total.lit_area, 6, fine);
        EXPECT_NEAR(scene.total(second).lit_area, 2, fine);
    }
    scene.sun({1, 0, 1});
    EXPECT_EQ(scene.total(first).lit_area, 0);
    expect_near(scene.total(first).lit_centroid, Vector3d::Zero());
}

TEST(Areas, APileOfAnyHeightIsDarkBelow) {
    LitScene scene;
    demo::Mesh pile;
    for (int i = 0; i < 512; ++i) {
        pile.append(demo::sheet(), level({0, 1 + i / 512.0, 0}, 0.5, 0.5));
    }
    const sv::OccluderId sheets = scene.add(pile);
    const sv::OccluderId floor = scene.add(demo::sheet());
    scene.sun({0, 1, 0});
    EXPECT_NEAR(scene.total(floor).lit_area, 3, fine);
    EXPECT_NEAR(scene.total(sheets).lit_area, 1, fine);
}

TEST(Areas, FarCastersAndFarLamps) {
    LitScene scene;
    demo::Mesh mapped; // In map coordinates, so it has an origin of its own.
    mapped.append(demo::sheet(4), level({5e5, 0, 4e6}, 1, 1));
    scene.add(demo::cube(), demo::place({5e5 + 1e6 + 0.25, 3.8e8, 4e6}, Vector3d::Constant(1e6)));
    const sv::OccluderId floor = scene.add(mapped);
    scene.sun({0, 1, 0});
    EXPECT_NEAR(scene.total(floor).lit_area, 2.5, fine);
    expect_near(scene.total(floor).lit_centroid, {5e5 - 0.375, 0, 4e6});

    scene.add(demo::sheet(), level({5e5, 0.5, 4e6}, 0.25, 0.25));
    scene.shine(sv::Light::point({-1e11, 1e11, 4e6}));
    EXPECT_NEAR(scene.total(floor).lit_area, 3.75, fine);
    EXPECT_NEAR(scene.total(floor).projected_area, 3.75 * std::sqrt(0.5), 1e-5);
}

TEST(Areas, LayersDecideWhatCastsAndViewsDoNot) {
    LitScene scene;
    scene.service.add_view(camera({100, 0, 0}, {200, 0, 0}));
    const sv::MeshId cube = scene.service.add_mesh(demo::cube().build());
    const sv::OccluderId ghost =
        scene.service.add_occluder({.mesh = cube, .pose = demo::place({0, 3, 0}), .layers = 2});
    const sv::OccluderId flat = scene.add(demo::cube(), demo::place({0, 9, 0}, {1, 0, 1}));
    const sv::OccluderId empty = scene.add({});
    const sv::OccluderId floor = scene.add(demo::sheet(), level({0, 0, 0}, 2, 2));
    sv::Light other = sv::Light::directional({0, 1, 0});
    other.layers = 1;
    const sv::LightId through = scene.service.add_light(other);
    scene.sun({0, 1, 0});
    EXPECT_NEAR(scene.total(floor).lit_area, 12, fine);
    EXPECT_NEAR(scene.query.measure(scene.frame, through, floor).total.lit_area, 16, fine);
    EXPECT_NEAR(scene.query.measure(scene.frame, through, ghost).total.lit_area, 8, fine);
    EXPECT_NEAR(scene.total(ghost).lit_area, 4, fine);
    EXPECT_EQ(scene.measure(flat).triangles.size(), 12U);
    EXPECT_EQ(scene.measure(flat).triangles[0].area, 0);
    EXPECT_TRUE(scene.measure(empty).triangles.empty());
}

TEST(Areas, ALampInsideABoxLightsOnlyItsInside) {
    LitScene scene;
    const sv::OccluderId room = scene.add(demo::cube());
    const sv::OccluderId floor = scene.add(demo::sheet(), level({0, -2, 0}, 4, 4));
    scene.shine(sv::Light::point({0.2, 0.9, -0.4}));
    EXPECT_NEAR(scene.total(room).lit_area, 24, fine);
    EXPECT_EQ(scene.total(floor).lit_area, 0);
    // On a corner, and on an edge, it is just outside. The floor is lit beyond the box's sides.
    scene.shine(sv::Light::point({1, 1, 1}));
    EXPECT_NEAR(scene.total(floor).lit_area, 64 - 5 * 5, 1e-5);
    scene.shine(sv::Light::point({1, 1, 0}));
    EXPECT_NEAR(scene.total(floor).lit_area, 3 * 8, 1e-5);
}

// On a disc of radius r under a lamp at height h, the cosine sums to 2 pi h (hypot(r, h) - h).
TEST(Areas, RangesAndConesEndTheLight) {
    LitScene scene;
    const sv::OccluderId floor = scene.add(demo::sheet(), level({0, 0, 0}, 2, 2));
    const Vector3d lamp(0.3, 0.5, -0.2);
    const double error = 1e-5 * 8;
    for (const sv::Light& light : {sv::Light::point(lamp, std::hypot(1.2, 0.5)),
                                   sv::Light::spot(lamp, {0, -1, 0}, std::atan2(1.2, 0.5), 9)}) {
        scene.shine(light);
        const sv::LitArea lit = scene.total(floor);
        EXPECT_NEAR(lit.lit_area, pi * 1.44, error);
        EXPECT_NEAR(lit.projected_area, pi * (1.3 - 0.5), error);
        expect_near(lit.projected_centroid, {0.3, 0, -0.2}, error);
    }
    scene.shine(sv::Light::spot(lamp, {0, 1, 0}, pi - std::atan2(0.1, 0.5)));
    EXPECT_NEAR(scene.total(floor).lit_area, 16 - pi * 0.01, error);

    scene.add(demo::sheet(), level({0.3, 0.25, -0.2}, 0.1, 0.2));
    scene.shine(sv::Light::point(lamp, 1.3));
    EXPECT_NEAR(scene.total(floor).lit_area, pi * 1.44 - 0.4 * 0.8, error);
}

TEST(Areas, NoThreadCountInstructionSetOrEarlierCallChangesABit) {
    const auto run = [](int threads, bool used,
                        sv::InstructionSet set = sv::InstructionSet::automatic) {
        sv::QueryConfig config = query_config(threads, 0.25);
        config.instruction_set = set;
        LitScene scene(config);
        const sv::OccluderId knot = scene.add(demo::knot(90, 8));
        const sv::OccluderId ring = scene.add(demo::torus(30, 8), demo::place({0.2, 0, 0}));
        std::vector<sv::LitArea> all;
        for (const double radius : {0.0, 0.002, 0.5}) {
            if (used) {
                scene.shine(sv::Light::point({1, 2, 3}));
                scene.measure(ring);
            }
            scene.sun({0.3, 1, 0.6}, radius);
            const sv::OccluderAreas areas = scene.measure(knot);
            all.insert(all.end(), areas.triangles.begin(), areas.triangles.end());
            all.push_back(areas.total);
        }
        const auto bytes = std::as_bytes(std::span(all));
        return std::vector(bytes.begin(), bytes.end());
    };
    const std::vector<std::byte> alone = run(1, false);
    EXPECT_TRUE(run(2, true) == alone);
    EXPECT_TRUE(run(5, false) == alone);
    for (const sv::InstructionSet set : instruction_sets()) {
        EXPECT_TRUE(run(1, false, set) == alone) << sv::to_string(set);
    }
}

TEST(Areas, BadInputIsNamedAndLosesNothing) {
    using enum sv::ErrorCode;
    for (const double tolerance : {0.0, 0.3, std::nan("")}) {
        EXPECT_TRUE(throws(invalid_argument, {"QueryConfig.disc_tolerance", "0.25"},
                           [&] { const sv::AreaQuery query(query_config(1, tolerance)); }));
    }
    EXPECT_TRUE(throws(invalid_argument, {"QueryConfig.max_threads", "-1"},
                       [] { const sv::AreaQuery query({.max_threads = -1}); }));

    LitScene scene;
    const sv::OccluderId sheet = scene.add(demo::sheet());
    const sv::OccluderId gone = scene.add(demo::cube());
    scene.service.remove(gone);
    scene.sun({0, 1, 0});
    const sv::OccluderAreas areas = scene.measure(sheet);
    EXPECT_TRUE(throws(invalid_handle, {"occluder"}, [&] { scene.measure(gone); }));
    EXPECT_TRUE(throws(invalid_handle, {"occluder"}, [&] { scene.measure({}); }));
    EXPECT_TRUE(throws(invalid_handle, {"light"}, [&] {
        static_cast<void>(scene.query.measure(scene.frame, LitScene().light, sheet));
    }));
    scene.frame = {};
    EXPECT_THROW(scene.measure(sheet), sv::Error);
    const sv::AreaQuery moved = std::move(scene.query);
    EXPECT_NEAR(areas.triangles[1].lit_area, 2, fine);
}

} // namespace
} // namespace test::areas
