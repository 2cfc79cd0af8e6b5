// Faces that were modelled in one plane, and that rounding has parted.

#include "lit_scene.hpp"

#include <shadowvol/point_query.hpp>

namespace test::areas {
namespace {

using std::numbers::pi;
using sv::Vector3d;

/// A rectangle in the plane y = `depth`, from (left, low) to (right, high) in x and z.
demo::Mesh upright(const Eigen::Vector4d& sides, double depth = 0.0) {
    return {{{sides[0], depth, sides[2]},
             {sides[1], depth, sides[2]},
             {sides[1], depth, sides[3]},
             {sides[0], depth, sides[3]}},
            {0, 1, 2, 0, 2, 3}};
}

/// As a file with six decimals would hold it.
demo::Mesh as_written(const demo::Mesh& mesh, const sv::Pose& pose) {
    demo::Mesh placed;
    placed.append(mesh, pose);
    for (Vector3d& point : placed.points) {
        point = (point * 1e6).array().round() / 1e6;
    }
    return placed;
}

demo::Mesh as_floats(const demo::Mesh& mesh, const sv::Pose& pose) {
    demo::Mesh placed;
    placed.append(mesh, pose);
    for (Vector3d& point : placed.points) {
        for (double& coordinate : point) {
            const volatile auto rounded = static_cast<float>(coordinate);
            coordinate = rounded;
        }
    }
    return placed;
}

/// Sums the lit areas of the frame's triangles in pairs.
std::vector<double> lit_quads(LitScene& scene) {
    const std::span triangles = scene.query.measure_all(scene.frame, scene.light).triangles;
    std::vector<double> quads;
    for (std::size_t t = 0; t < triangles.size(); t += 2) {
        quads.push_back(triangles[t].lit_area + triangles[t + 1].lit_area);
    }
    return quads;
}

/// What a point sees of the scene's light, which must be the same with no normal.
float share_at(LitScene& scene, const Vector3d& point, const Vector3d& normal) {
    sv::PointQuery query(query_config());
    const float share = query.share(scene.frame, scene.light, point, normal);
    EXPECT_EQ(query.share(scene.frame, scene.light, point), share);
    return share;
}

TEST(CoincidentAreas, AWindowLiesOnItsWallAtAnyHeadingAndSlant) {
    const std::array parts{upright({0.5, 3.5, 0.2, 2.2}), upright({0, 8, 0, 2.7})};
    for (int turn = 0; turn < 120; ++turn) {
        SCOPED_TRACE(turn);
        const sv::Pose pose = demo::place({0.1 * turn, -3, 1}, {1, 1, 1},
                                          {turn % 5 == 0 ? 0.4 : 0.0, 0, 0.05 * turn});
        const std::size_t window = turn % 2; // Which of the two is added first.
        LitScene scene;
        demo::Mesh both;
        for (const demo::Mesh& part : {parts[window], parts[1 - window]}) {
            if (turn % 3 == 0) {
                both.append(as_written(part, pose));
            } else if (turn % 3 == 1 || part.points == parts[1].points) {
                scene.add(as_written(part, pose));
            } else {
                scene.add(part, pose);
            }
        }
        scene.add(both);
        const Vector3d on_window = pose * Vector3d(1.7, 0, 1.3);
        const auto toward_light = [&](const sv::Light& light) -> Vector3d {
            const Vector3d way = light.position.head<3>() - light.position.w() * on_window;
            return std::copysign(1.0, way.dot(pose.linear().col(1))) * pose.linear().col(1);
        };
        const sv::Light lamp = sv::Light::point(pose * Vector3d(3, -5, 2));
        for (const sv::Light& light :
             {sv::Light::directional(pose.linear() * Vector3d(0, -1, 0.6)),
              sv::Light::directional(pose.linear() * Vector3d(1, 0.01, 0.6)), lamp}) {
            scene.shine(light);
            const std::vector<double> lit = lit_quads(scene);
            EXPECT_NEAR(lit[window], 6, 2e-4);
            EXPECT_NEAR(lit[1 - window], 21.6 - 6, 5e-4);
            EXPECT_EQ(share_at(scene, on_window, toward_light(light)), 1);
        }
        scene.sun(pose.linear() * Vector3d(0, -1, 0.6), 0.00465);
        EXPECT_NEAR(lit_quads(scene)[window], 6, 2e-4);
        EXPECT_EQ(share_at(scene, on_window, -pose.linear().col(1)), 1);
    }
}

// As from a GLB or a binary STL, or from an OBJ that a modeller wrote.
TEST(CoincidentAreas, AWindowLiesOnItsWallInDoublesThatOnceWereFloats) {
    for (int turn = 0; turn < 60; ++turn) {
        const sv::Pose pose =
            demo::place(Vector3d(10, 6, 0) * turn, {1, 1, 1}, {0, 0, 0.1 * turn + 0.05});
        LitScene scene;
        for (const demo::Mesh& part : {upright({0, 12, 0, 6}), upright({8, 9.5, 3.8, 5})}) {
            const demo::Mesh stored = as_floats(part, pose);
            scene.add(turn % 2 == 0 ? stored : as_written(stored, sv::Pose::Identity()));
        }
        scene.sun(pose.linear() * Vector3d(0, -1, 0.2));
        EXPECT_NEAR(lit_quads(scene)[1], 1.8, 1e-3) << turn;
    }
}

// A small part of a large array of vertices, most of which no triangle uses.
TEST(CoincidentAreas, AWindowLiesOnItsWallAmongUnusedVertices) {
    for (int turn = 0; turn < 20; ++turn) {
        const sv::Pose pose = demo::place({500, 300, 0}, {1, 1, 1}, {0, 0, 0.3 * turn + 0.05});
        LitScene scene;
        for (const demo::Mesh& part : {upright({0, 12, 0, 6}), upright({8, 9.5, 3.8, 5})}) {
            demo::Mesh stored{std::vector(1, Vector3d(0.1, 0.2, 0.3)), {}};
            stored.append(as_floats(part, pose));
            stored.points.resize(1000, stored.points[0]);
            scene.add(stored);
        }
        scene.sun(pose.linear() * Vector3d(0, -1, 0.2));
        EXPECT_NEAR(lit_quads(scene)[1], 1.8, 1e-3) << turn;
    }
}

TEST(CoincidentAreas, AMarkLiesOnAChipOfFiveMillimetresInAFileOfMetres) {
    Random random(3);
    for (int round = 0; round < 40; ++round) {
        const sv::Pose pose = demo::place(random.vector(0.1), {1, 1, 1}, random.vector(3));
        LitScene scene;
        scene.add(as_written(upright({0, 0.005, 0, 0.005}), pose));
        scene.add(as_written(upright({0.001, 0.003, 0.001, 0.002}), pose));
        scene.sun(pose.linear() * Vector3d(0.1, -1, 0.2));
        EXPECT_NEAR(lit_quads(scene)[1], 2e-6, 1e-8) << round;
        EXPECT_EQ(share_at(scene, pose * Vector3d(0.002, 0, 0.0015), -pose.linear().col(1)), 1);
    }
}

TEST(CoincidentAreas, FacesAMillimetreApartStillShadeEachOther) {
    const sv::Pose pose = demo::place({20, 30, 0}, {1, 1, 1}, {0, 0, 0.3});
    LitScene scene;
    scene.add(as_written(upright({1, 4, 1, 3}, 0.001), pose));
    scene.add(as_written(upright({0, 10, 0, 4}), pose));
    scene.sun(pose.linear() * Vector3d(0.2, -1, 0.6));
    EXPECT_EQ(lit_quads(scene)[0], 0);
    EXPECT_NEAR(lit_quads(scene)[1], 40, 1e-4);
}

// The door is in small triangles, which the wall's umbra would hide. A canopy shades both.
TEST(CoincidentAreas, ADoorInAClosedHouseUnderACanopy) {
    Random random(1);
    for (int house = 0; house < 40; ++house) {
        const double y = std::round(random.real(-200, 200)) / 10;
        const double depth = std::round(random.real(40, 120)) / 10;
        demo::Mesh door;
        door.append(demo::sheet(4), demo::place({1.55, y, 1.1}, {0.45, 1, 1}));
        demo::Mesh walls;
        walls.append(demo::cube(), demo::place({6.15, y + depth / 2, 1.5}, {6.15, depth / 2, 1.5}));
        walls.append(demo::cube(), demo::place({2, y - 0.25, 2.3}, {2, 0.25, 0.1}));
        LitScene scene;
        scene.add(walls);
        const sv::OccluderId id = scene.add(door);
        scene.sun({0.15, -1, 1.2});
        EXPECT_NEAR(scene.total(id).lit_area, 0.9 * (2.2 - 0.5 * 1.2 - 0.1), 2e-5) << y;
        EXPECT_EQ(share_at(scene, {1.5, y, 1.55}, {0, -1, 0}), 1) << y;
        EXPECT_EQ(share_at(scene, {1.5, y, 1.65}, {0, -1, 0}), 0) << y;
    }
}

TEST(CoincidentAreas, ACellPosedOnALevelRoof) {
    for (int tenths = 20; tenths < 120; ++tenths) {
        const double height = tenths / 10.0;
        demo::Mesh roof;
        roof.append(demo::sheet(), level({0, height, 0}, 5, 5));
        LitScene scene;
        const sv::OccluderId below = scene.add(roof);
        const sv::OccluderId cell =
            scene.add(demo::sheet(), demo::place({0, height, 0}, Vector3d::Constant(0.08)));
        scene.sun({1, tenths % 2 == 0 ? 1.0 : 1e9, 0});
        EXPECT_NEAR(scene.total(cell).lit_area, 0.0256, 1e-8) << height;
        EXPECT_NEAR(scene.total(below).lit_area, 100 - 0.0256, 1e-5) << height;
    }
}

// The larger patch has the smaller triangles, and the middle one is a closed tile's top.
TEST(CoincidentAreas, ALabelOnATileInASlopingFloor) {
    Random random(2);
    for (int round = 0; round < 60; ++round) {
        const sv::Pose pose = demo::place(random.vector(round), {1, 1, 1}, random.vector(3));
        LitScene scene;
        const sv::OccluderId floor = scene.add(as_written(demo::sheet(9), pose));
        const sv::OccluderId tile =
            scene.add(as_written(demo::cube(), pose * demo::place({0, -0.1, 0}, {0.4, 0.1, 0.4})));
        const sv::OccluderId label =
            scene.add(as_written(demo::sheet(), pose * demo::place({0.1, 0, 0}, {0.02, 1, 0.01})));
        scene.sun(pose.linear() * Vector3d(0.3, 1, 0.2), round % 2 * sun_radius);
        EXPECT_NEAR(scene.total(label).lit_area, 8e-4, 2e-7) << round;
        EXPECT_NEAR(scene.total(tile).lit_area, 0.64 - 8e-4, 2e-5) << round;
        EXPECT_NEAR(scene.total(floor).lit_area, 4 - 0.64, 2e-5) << round;
    }
}

// A tetrahedron that is flatter than rounding. Its base and its top are equal patches, so the base,
// which comes first, is on top from either side.
TEST(CoincidentAreas, ASolidWithNoThicknessHasNoInside) {
    LitScene scene;
    const sv::OccluderId id = scene.add({{{0, 0, 0}, {2, 0, 0}, {0, 0, 2}, {0.5, 4e-7, 0.5}},
                                         {0, 1, 2, 0, 3, 1, 1, 3, 2, 2, 3, 0}});
    for (const double up : {1.0, -1.0}) {
        scene.sun({0, up, 0.3});
        const sv::OccluderAreas areas = scene.measure(id);
        EXPECT_NEAR(areas.total.lit_area, 2, 1e-5) << up;
        EXPECT_NEAR(areas.triangles[0].lit_area, 2, 1e-5) << up;
    }
}

TEST(CoincidentAreas, OfEqualsTheFirstAddedWinsWhateverIsRemoved) {
    LitScene scene;
    const sv::OccluderId car = scene.add(demo::sheet(), level({100, 0, 0}, 1, 1));
    const sv::OccluderId first = scene.add(demo::sheet());
    const sv::OccluderId second = scene.add(demo::sheet(2), level({0.5, 0, 0}, 1, 1));
    for (const bool removed : {false, true}) {
        if (removed) {
            scene.service.remove(car);
        }
        scene.sun({1, 1, 0});
        EXPECT_NEAR(scene.total(first).lit_area, 4, fine);
        EXPECT_NEAR(scene.total(second).lit_area, 1, fine);
    }
}

TEST(EdgeOnAreas, ATurnedWallIsUnlitFromTheZenith) {
    // No corner is above another, so rounding tilts every triangle.
    const demo::Mesh wall{{{0, 0, 0}, {8, 0, 0.5}, {5, 0, 6}, {3, 0, 3}, {2.9, 0, 3.1}},
                          {0, 1, 3, 1, 2, 3, 3, 2, 4}};
    for (int degrees = 1; degrees < 90; degrees += 4) {
        LitScene scene;
        const sv::Pose pose = demo::place({-1.5, 4.8, 0}, {1, 1, 1}, {0, 0, degrees * pi / 180});
        const sv::OccluderId id = scene.add(as_written(wall, pose));
        scene.sun({0, 0, 1});
        EXPECT_EQ(scene.total(id).lit_area, 0) << degrees;
        scene.shine(sv::Light::point(pose * Vector3d(4, 0, 9)));
        EXPECT_EQ(scene.total(id).lit_area, 0) << degrees;
        scene.sun(pose.linear() * Vector3d(0, 0.002, 1));
        EXPECT_NEAR(scene.total(id).lit_area / scene.total(id).area, 1, 1e-3) << degrees;
    }
}

} // namespace
} // namespace test::areas
