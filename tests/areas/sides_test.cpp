#include "lit_scene.hpp"

namespace test::areas {
namespace {

using std::numbers::pi;
using sv::Vector3d;

/// The direction that a triangle's front faces, among its mesh's points.
Vector3d front_of(const demo::Mesh& mesh, std::size_t t) {
    const auto at = [&](std::size_t c) { return mesh.points[mesh.indices[3 * t + c]]; };
    return (at(1) - at(0)).cross(at(2) - at(0));
}

// The EdgeSet turns these triangles to agree with each other, which must not show.
TEST(AreaSides, FollowTheHostsWindingUnderAnyPose) {
    Random random(1);
    demo::Mesh mesh = demo::sphere(4);
    mesh.append(demo::sheet(3), level({0, -2, 0}, 3, 3));
    mesh = random.flipped(mesh, 0.5);
    for (const double mirror : {1.0, -1.0}) {
        LitScene scene;
        const sv::Pose pose = demo::place({1, 2, 3}, {mirror, 2, 1}, {0.3, 1, 2});
        const sv::OccluderId id = scene.add(mesh, pose);
        for (const double w : {0.0, 1.0}) {
            const sv::Vector4d local(2, 5, 1, w);
            scene.shine({.position = pose.matrix() * local});
            const sv::OccluderAreas areas = scene.measure(id);
            double back = 0;
            for (std::size_t t = 0; t < mesh.triangles(); ++t) {
                const Vector3d toward = local.head<3>() - w * mesh.points[mesh.indices[3 * t]];
                const double front = front_of(mesh, t).dot(toward) > 0 ? 1 : 0;
                const sv::LitArea& lit = areas.triangles[t];
                const sv::LitSides& sides = areas.triangle_sides[t];
                EXPECT_EQ(sides.front_lit_area, front * lit.lit_area);
                EXPECT_EQ(sides.back_lit_area, (1 - front) * lit.lit_area);
                EXPECT_EQ(sides.front_projected_area, front * lit.projected_area);
                EXPECT_EQ(sides.back_projected_area, (1 - front) * lit.projected_area);
                back += sides.back_projected_area;
            }
            EXPECT_GT(back, 1);
            EXPECT_NEAR(areas.total_sides.back_projected_area, back, fine);
            EXPECT_NEAR(areas.total_sides.front_lit_area + areas.total_sides.back_lit_area,
                        areas.total.lit_area, fine);
        }
    }
}

TEST(AreaSides, ASettingDiscLightsBoth) {
    LitScene scene;
    const demo::Mesh sheet = demo::sheet();
    const sv::OccluderId id = scene.add(sheet);
    constexpr double radius = 0.01;
    scene.sun(Vector3d::UnitX() + 0.5 * radius * front_of(sheet, 0).normalized(), radius);
    const sv::LitSides sides = scene.measure(id).total_sides;
    // The segment of a unit disc beyond a chord at one half, and its moment about that chord.
    const double share = 1.0 / 3 - std::sqrt(0.75) / (2 * pi);
    const double moment = 2 * std::pow(0.75, 1.5) / (3 * pi) - 0.5 * share;
    EXPECT_NEAR(sides.back_lit_area, 4 * share, 4e-3);
    EXPECT_NEAR(sides.front_lit_area, 4 * (1 - share), 4e-3);
    EXPECT_NEAR(sides.back_projected_area, 4 * radius * moment, 4e-5);
    EXPECT_NEAR(sides.front_projected_area, 4 * radius * (moment + 0.5), 4e-5);
}

TEST(AllAreas, AreTheBitsThatSingleCallsGive) {
    const auto same = [](const auto& a, const auto& b) {
        return std::ranges::equal(std::as_bytes(a), std::as_bytes(b));
    };
    Random random(2);
    LitScene scene(query_config(3, 0.25));
    const sv::MeshId cube = scene.service.add_mesh(demo::cube().build());
    for (int i = 0; i < 30; ++i) {
        scene.service.add_occluder({.mesh = cube, .pose = random.pose(4)});
        if (i == 10) {
            scene.add({});
            scene.add(demo::knot(90, 8));
            scene.add(demo::cube(), demo::place({0, 0, 0}, {1, 0, 1}));
        }
    }
    sv::AreaQuery single(query_config(1, 0.25));
    for (const double radius : {0.0, 0.002}) {
        scene.sun({0.3, 1, 0.6}, radius);
        const sv::SceneAreas all = scene.query.measure_all(scene.frame, scene.light);
        ASSERT_EQ(all.totals.size(), 33U);
        EXPECT_EQ(all.starts.back(), all.triangles.size());
        for (std::size_t i = 0; i < all.totals.size(); ++i) {
            const sv::OccluderAreas one =
                single.measure(scene.frame, scene.light, scene.frame.occluders()[i].id);
            EXPECT_TRUE(same(all.totals.subspan(i, 1), std::span(&one.total, 1))) << i;
            EXPECT_TRUE(same(all.total_sides.subspan(i, 1), std::span(&one.total_sides, 1))) << i;
            EXPECT_TRUE(same(all[i].triangles, one.triangles)) << i;
            EXPECT_TRUE(same(all[i].triangle_sides, one.triangle_sides)) << i;
        }
        EXPECT_GT(all.totals[12].lit_area, 0);
    }
}

} // namespace
} // namespace test::areas
