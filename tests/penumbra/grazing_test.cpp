// Soft pixels on faces that the eye, or the light, sees nearly edge on.

#include "penumbra/sampler.hpp"

#include <shadowvol/sensor.hpp>

namespace test::grazing {
namespace {

/// A small image, so that the eye's rays through one tile differ widely.
struct Images {
    Images(SampledScene& scene, const sv::Light& light, const sv::View& view) {
        const sv::LightId id = scene.service.add_light(light);
        const sv::ViewId view_id = scene.service.add_view(view);
        const sv::Frame frame = next_frame(scene.service);
        sv::Sensor sensor({.width = 48, .height = 36, .executor = thread_executor(1)});
        sensor.render(frame, view_id);
        own.assign(sensor.shares(id).begin(), sensor.shares(id).end());
        sensor.render(frame, view_id, std::vector(sensor.depth().begin(), sensor.depth().end()));
        given.assign(sensor.shares(id).begin(), sensor.shares(id).end());
    }

    [[nodiscard]] int differences() const {
        int count = 0;
        for (std::size_t i = 0; i < own.size(); ++i) {
            count += std::abs(own[i] - given[i]) > 0.01F ? 1 : 0;
        }
        return count;
    }

    [[nodiscard]] std::ptrdiff_t partial() const {
        return std::ranges::count_if(own, [](float x) { return x > 0.02F && x < 0.98F; });
    }

    std::vector<float> own;
    std::vector<float> given; ///< On the depth of the first, with no normals.
};

TEST(Grazing, ASunOnTheHorizonDoesNotShineThroughAWall) {
    for (int seed = 0; seed < 12; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        demo::Mesh yard;
        yard.append(demo::sheet(), demo::place({0, 0, 0}, {3, 1, 3}));
        yard.append(demo::sheet(), demo::place({2, 0, 0}, {9, 1, 9}, {0, 0, std::numbers::pi / 2}));
        yard.append(demo::torus(24, 12), demo::place({-2, 1, -2}, {0.2, 0.2, 0.2}));
        const sv::Pose world = seed % 2 == 0 ? sv::Pose::Identity() : random.pose(3);
        SampledScene scene;
        scene.add(yard, world);
        const sv::Vector3d way(1, seed % 3 * 5e-8, random.real(-0.3, 0.3));
        const Images images(scene, sun(world.linear() * way, 0.02),
                            camera(world * sv::Vector3d(-2, 2, 0.3), world.translation()));
        EXPECT_EQ(std::ranges::max(images.own), 0.0F);
        EXPECT_EQ(std::ranges::max(images.given), 0.0F);
    }
}

TEST(Grazing, AFaceThatIsSeenAtASlantKeepsItsSide) {
    std::ptrdiff_t partial = 0;
    for (int seed = 0; seed < 12; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        SampledScene scene;
        scene.add(demo::sheet(), demo::place({0, 0, 0}, {4, 1, 4}));
        scene.add(demo::cube(), demo::place({0, 0.5, 0}, {0.5, 0.5, 1}));
        const double side = seed % 2 == 0 ? 1 : -1;
        const Images images(scene, sun({0.1 * side, 1, 0.3}, 0.3),
                            camera({side * random.real(0.7, 0.9), 1.3, 3}, random.vector(0.5)));
        EXPECT_EQ(images.differences(), 0);
        partial += images.partial();
    }
    EXPECT_GT(partial, 500);
}

TEST(Grazing, TheSunSetsOnLevelGroundThatHasSlightCreases) {
    std::ptrdiff_t partial = 0;
    int differences = 0;
    for (int seed = 0; seed < 6; ++seed) {
        Random random(seed);
        const demo::Mesh ground = demo::surface({14, 14}, [&](double u, double v) {
            return sv::Vector3d(4 * u - 2, random.real(0, 6e-4), 2 - 4 * v);
        });
        SampledScene scene;
        scene.add(ground);
        const Images images(scene, sun({1, 0, random.real(-1, 1)}, 0.02), camera({1, 2, 2}));
        differences += images.differences();
        partial += images.partial();
    }
    EXPECT_EQ(differences, 0);
    EXPECT_GT(partial, 2000);
}

} // namespace
} // namespace test::grazing
