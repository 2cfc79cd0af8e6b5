#include "support/closure.hpp"
#include "support/helpers.hpp"

#include <set>

namespace test {
namespace {

using demo::Mesh;

/// The outward normal of a side, from its first three vertices.
Eigen::Vector3f normal_of(std::span<const sv::Vector4f> side) {
    return (side[1] - side[0]).head<3>().cross(side[2].head<3>());
}

TEST(Volume, OfACubeUnderAPointLight) {
    const sv::EdgeSet cube = demo::cube().build();
    const sv::Volume volume(cube, {0, 10, 0, 2});
    const sv::Vector4f light(0, 5, 0, 1);
    EXPECT_EQ(volume.light(), light);
    ASSERT_EQ(volume.silhouette().size(), 4U);
    ASSERT_EQ(volume.sides().size(), 16U);
    for (std::size_t i = 0; i < 4; ++i) {
        const sv::Vector4f a = cube.points()[volume.silhouette()[i].a].homogeneous();
        const sv::Vector4f b = cube.points()[volume.silhouette()[i].b].homogeneous();
        const std::array<sv::Vector4f, 4> quad{a, b, b - light, a - light};
        EXPECT_TRUE(std::ranges::equal(volume.sides().subspan(4 * i, 4), quad));
        EXPECT_GT(normal_of(quad).dot(a.head<3>()), 0.0F);
    }
    EXPECT_EQ(volume.cap().size(), 6U);
    EXPECT_EQ(volume.boot().size(), 30U);
    for (const std::uint32_t point : volume.cap()) {
        EXPECT_EQ(cube.points()[point].y(), 1.0F);
    }
}

TEST(Volume, OfACubeUnderADirectionalLight) {
    const sv::EdgeSet cube = demo::cube().build();
    const sv::Volume volume(cube, {3, 4, 12, 0});
    ASSERT_EQ(volume.silhouette().size(), 6U);
    ASSERT_EQ(volume.sides().size(), 18U);
    for (std::size_t i = 0; i < 6; ++i) {
        const std::span<const sv::Vector4f> side = volume.sides().subspan(3 * i, 3);
        EXPECT_TRUE(side[2].isApprox(sv::Vector4f(-3, -4, -12, 0) / 13));
        EXPECT_GT(normal_of(side).dot(side[0].head<3>()), 0.0F);
    }
    EXPECT_EQ(volume.cap().size(), 18U);
    EXPECT_TRUE(volume.boot().empty());
}

TEST(Volume, OfAnOpenMeshHoldsEveryTriangleAtBothEnds) {
    const sv::EdgeSet quad = demo::sheet().build();
    for (const double height : {2.0, -2.0}) {
        const sv::Volume volume(quad, {0, height, 0, 1});
        EXPECT_EQ(volume.silhouette().size(), 4U);
        EXPECT_EQ(volume.cap().size(), 6U);
        EXPECT_EQ(volume.boot().size(), 6U);
    }
}

TEST(Volume, AroundAnEnclosedLightHasNoSides) {
    const sv::Volume volume(demo::cube().build(), {0.1, 0.2, 0.3, 1});
    EXPECT_TRUE(volume.silhouette().empty());
    EXPECT_EQ(volume.cap().size(), 36U);
    EXPECT_EQ(volume.boot().size(), 36U);
}

TEST(Volume, IsClosedUnderLightsOnTheMeshItself) {
    for (const Mesh& mesh : {demo::cube(), demo::cup(4), demo::sheet(2)}) {
        const sv::EdgeSet edge_set = mesh.build();
        // In a face's plane, on a face, on an edge, on a vertex, parallel to faces, very far.
        for (const sv::Vector4d& light : {sv::Vector4d(5, 1, 0, 1),
                                          {0.2, 1, 0.3, 1},
                                          {0.2, 0, 0.3, 1},
                                          {1, 1, 0, 1},
                                          {1, 1, 1, 1},
                                          {0, 1, 0, 0},
                                          {1, 0, 1, 0},
                                          {1e300, 1e299, 0, 1},
                                          {1e-300, 0, 0, 0}}) {
            EXPECT_TRUE(is_closed(edge_set, sv::Volume(edge_set, light))) << light.transpose();
        }
    }
}

TEST(Volume, IsClosedForRandomSoupsAndLights) {
    for (unsigned seed = 0; seed < 300; ++seed) {
        Random random(seed);
        const sv::EdgeSet edge_set =
            (seed % 2 == 0 ? random.dirty_mesh() : random.soup(1 + random.below(200))).build();
        for (const sv::InstructionSet set : instruction_sets()) {
            EXPECT_TRUE(is_closed(edge_set, sv::Volume(edge_set, random.light(), set))) << seed;
        }
    }
}

TEST(Volume, ClosureCheckSeesAMissingSide) {
    const sv::EdgeSet cube = demo::cube().build();
    const sv::Volume volume(cube, {1, 5, 2, 1});
    EXPECT_FALSE(is_closed(cube.points(), volume.light(), volume.sides().subspan(4), volume.cap(),
                           volume.boot()));
}

TEST(Volume, IsTheSameForReorderedAndFlippedTriangles) {
    for (unsigned seed = 0; seed < 100; ++seed) {
        Random random(seed);
        Mesh mesh; // Turned, so that no light lies in a triangle's plane.
        mesh.append(random.dirty_mesh(), random.pose(0.5));
        const sv::Vector4d light = (random.vector(1) + sv::Vector3d(0, 6, 0)).homogeneous();
        const auto shadow = [&](const Mesh& source) {
            const sv::EdgeSet edge_set = source.build();
            const sv::Volume volume(edge_set, light);
            const auto has_area = [&](std::span<const std::uint32_t> t) {
                const auto point = [&](int c) { return edge_set.points()[t[c]]; };
                return (point(1) - point(0)).cross(point(2) - point(0)).norm() > 1e-5F;
            };
            // The caps' directed edges fix the sides and the boot.
            std::multiset<sv::Segment> edges;
            for (std::size_t i = 0; i < volume.cap().size(); ++i) {
                const auto triangle = volume.cap().subspan(i - i % 3, 3);
                if (has_area(triangle)) {
                    edges.insert({triangle[i % 3], triangle[(i + 1) % 3]});
                }
            }
            EXPECT_TRUE(is_closed(edge_set, volume));
            return edges;
        };
        EXPECT_TRUE(shadow(mesh) == shadow(random.shuffled(random.flipped(mesh, 0.5)))) << seed;
    }
}

TEST(Volume, NamesWhatIsWrongWithItsLight) {
    const auto lighting = [](const sv::Vector4d& light) { return [=] { sv::Volume({}, light); }; };
    using enum sv::ErrorCode;
    EXPECT_TRUE(
        throws(invalid_argument, {"light", "(0, 0, 0, 0)", "direction"}, lighting({0, 0, 0, 0})));
    EXPECT_TRUE(throws(invalid_argument, {"light", "nan", "finite"}, lighting({0, NAN, 0, 1})));
    EXPECT_TRUE(throws(invalid_argument, {"light", "w = -1"}, lighting({0, 1, 0, -1})));
}

} // namespace
} // namespace test
