// Receivers with so many occluders over them that the hidden ones are passed over.

#include "lit_scene.hpp"

namespace test::areas {
namespace {

using sv::Vector3d;

/// A pile that is lit as separate occluders must be as it is in one mesh.
class Piles : public ::testing::TestWithParam<unsigned> {};

TEST_P(Piles, AreLitAsOneMeshIs) {
    Random random(GetParam());
    const demo::Mesh dart{{{-1, 0, -1}, {0.2, 0, -0.2}, {1, 0, 1}, {1, 0.05, -1}},
                          {0, 1, 3, 1, 2, 3}};
    const demo::Mesh fold{{{-1, 0, -1}, {1, 0, 1}, {1, 0, -1}, {0.5, 0.01, -0.8}},
                          {0, 1, 2, 1, 0, 3}};
    demo::Mesh slab;
    slab.append(demo::cube(), demo::place({0, 0, 0}, {1, 0.005, 1}));
    const std::array shapes{demo::sheet(), demo::sheet(), slab, slab, dart, fold};
    const sv::Pose whole = random.pose(3);
    const double disorder = 0.1 * (GetParam() % 3);

    LitScene apart(query_config(2, 0.03));
    LitScene joined(query_config(2, 0.03));
    demo::Mesh all;
    for (int i = 0; i < 70; ++i) {
        const demo::Mesh& shape = shapes[random.below(shapes.size())];
        const sv::Pose pose =
            whole * demo::place(Vector3d(0, 0.03 * i, 0) + random.vector(disorder),
                                Vector3d::Ones() + random.vector(disorder),
                                random.vector(disorder / 4));
        demo::Mesh placed;
        placed.append(shape, pose);
        i % 2 == 0 ? apart.add(placed) : apart.add(shape, pose);
        all.append(placed);
    }
    joined.add(all);

    const Vector3d way = Vector3d(0, 1, 0) + random.vector(0.5);
    sv::Light sun = sv::Light::directional(whole.linear() * way);
    sv::Light lamp = sv::Light::point(whole * (5 * way));
    for (const bool soft : {false, true}) {
        sun.angular_radius = soft ? 0.05 : 0.0;
        lamp.radius = soft ? 0.1 : 0.0;
        for (const sv::Light& light : {sun, lamp}) {
            const auto measure = [&](LitScene& scene) {
                scene.shine(light);
                return scene.query.measure_all(scene.frame, scene.light).triangles;
            };
            const std::span found = measure(apart);
            const std::span wanted = measure(joined);
            ASSERT_EQ(found.size(), wanted.size());
            for (std::size_t t = 0; t < found.size(); ++t) {
                ASSERT_NEAR(found[t].projected_area, wanted[t].projected_area,
                            (soft ? 4e-3 : 0.0) * wanted[t].area + 1e-4)
                    << t << " under " << light.position.transpose() << ", soft " << soft;
            }
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Seeded, Piles, ::testing::Values(0U, 1U, 20U, 59U));

// The nearest plate hides the disc's centre, or does not. Each further one hides a little more.
TEST(Crowds, APlateHidesOnlyWhatIsInItsUmbra) {
    for (const double first : {-0.9, 0.1}) {
        LitScene scene;
        const sv::OccluderId speck = scene.add(demo::sheet(), level({0, 0, 0}, 0.001, 0.001));
        for (int i = 0; i < 60; ++i) {
            const double height = 1 + 0.1 * i;
            scene.add(demo::sheet(),
                      level({0.1 * height * (first + 0.01 * i) - 2, height, 0}, 2, 2));
        }
        expect_mean_of_hard_suns(scene, speck, {0, 1, 0}, 0.1, 1000, 4e-3);
    }
}

TEST(Crowds, APlateThatCastsNothingHidesNothing) {
    LitScene scene;
    const sv::OccluderId floor = scene.add(demo::sheet());
    const sv::MeshId plate = scene.service.add_mesh(demo::sheet().build());
    for (int i = 1; i <= 60; ++i) {
        scene.service.add_occluder(
            {.mesh = plate, .pose = demo::place({0, 0.01 * i, 0}), .layers = i < 60 ? 2U : 1U});
    }
    sv::Light sun = sv::Light::directional({1, 1, 0});
    sun.layers = 1;
    scene.shine(sun);
    EXPECT_NEAR(scene.total(floor).lit_area, 2 * 0.6, fine);
}

} // namespace
} // namespace test::areas
