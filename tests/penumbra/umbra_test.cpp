// Deep shadow, where many edges pass over a point's disc and few or none of them matter.

#include "penumbra/sampler.hpp"
#include "penumbra/steady.hpp"

#include <shadowvol/point_query.hpp>
#include <shadowvol/sensor.hpp>

namespace test::umbra {
namespace {

/// Two scenes with the same shadows, of which only the first has a triangle that casts an umbra.
class Twins {
public:
    /// Every share of the first is compared with the second's: in the sensor's own image, on that
    /// image's depth, and at some loose points.
    void compare(const sv::Light& light, const sv::View& view,
                 std::span<const sv::Vector3d> points) {
        std::array<std::vector<float>, 2> shares;
        for (std::size_t i = 0; i < 2; ++i) {
            sv::Service& service = scenes[i].service;
            const sv::LightId id = service.add_light(light);
            const sv::ViewId view_id = service.add_view(view);
            const sv::Frame frame = next_frame(service);
            shares[i].resize(points.size());
            sv::PointQuery({.max_threads = 1}).shares(frame, id, points, shares[i]);
            sv::Sensor sensor({.width = 60, .height = 45, .executor = thread_executor(1)});
            sensor.render(frame, view_id);
            std::ranges::copy(sensor.shares(id), std::back_inserter(shares[i]));
            sensor.render(frame, view_id,
                          std::vector(sensor.depth().begin(), sensor.depth().end()));
            std::ranges::copy(sensor.shares(id), std::back_inserter(shares[i]));
        }
        for (std::size_t i = 0; i < shares[0].size(); ++i) {
            ASSERT_NEAR(shares[0][i], shares[1][i], 0.01) << i;
            dim += shares[1][i] > 0.02F && shares[1][i] < 0.5F ? 1 : 0;
        }
    }

    std::array<SampledScene, 2> scenes;
    int dim = 0; ///< How many were partly lit, and so might have been taken for dark.
};

/// Rough, tilted ground over the square from -1 to 1 in x and z.
demo::Mesh hills(Random& random, int quads) {
    const sv::Vector3d tilt = random.vector(0.25);
    const sv::Vector3d wave = random.vector(9);
    return demo::surface({quads, quads}, [&](double u, double v) {
        sv::Vector3d point(2 * u - 1, 0, 1 - 2 * v);
        point.y() =
            tilt.dot(point) + 0.08 * std::sin(wave.dot(point)) + random.real(0, 0.4 / quads);
        return point;
    });
}

/// Compares some of a sensor's pixels with rays. Returns how many of them are dimly lit, and so
/// might have been taken for dark.
int check_pixels(SampledScene& scene, const sv::Light& light, const sv::View& view) {
    constexpr int side = 48;
    const sv::LightId id = scene.service.add_light(light);
    const sv::ViewId view_id = scene.service.add_view(view);
    sv::Sensor sensor({.width = side, .height = side, .executor = thread_executor(1)});
    sensor.render(scene.service.snapshot(), view_id);
    int dim = 0;
    for (int i = 0; i < side * side; i += 7) {
        if (std::isfinite(sensor.depth()[i])) {
            const double expected =
                scene.share(light, point_at(view, i, sensor.depth()[i], side, side),
                            sensor.normals()[i].cast<double>());
            EXPECT_NEAR(sensor.shares(id)[i], expected, 0.01) << i;
            dim += expected > 0.02 && expected < 0.5 ? 1 : 0;
        }
    }
    return dim;
}

/// From above, from a valley, from beneath and from beside the ground.
sv::View any_view(Random& random, const sv::Pose& world) {
    const sv::Vector3d reach(random.chance(0.5) ? 1 : 3, random.chance(0.5) ? 0.4 : 2, 1);
    sv::View view =
        camera(world * random.vector(1).cwiseProduct(reach), world * random.vector(0.2));
    view.projection = sv::perspective({.fov_y = 1.4, .z_near = random.chance(0.3) ? 1 : 0.01});
    if (random.chance(0.25)) {
        view.projection = Eigen::Vector4d(0.7, 0.7, -0.1, 1).asDiagonal();
        view.projection(2, 3) = random.chance(0.5) ? -1 : -1.1;
    }
    return view;
}

TEST(Umbras, GroundMatchesRaysFromAnySide) {
    int dim = 0;
    for (int seed = 0; seed < seeds(18); ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const sv::Pose world = seed % 2 == 0 ? sv::Pose::Identity() : random.pose(3);
        SampledScene scene;
        scene.add(hills(random, seed % 5 == 0 ? 4 : 16), world);
        // Water, which is under the ground in places, and reaches past it.
        scene.add(demo::sheet(), world * demo::place({0, -0.1, 0}, {1.2, 1, 1.2}));
        const double heading = seed % 7 == 0 ? 0 : random.real(0, 7);
        const sv::Vector3d way(std::cos(heading), random.real(-0.2, 0.35), std::sin(heading));
        dim += check_pixels(
            scene, sun(world.linear() * way, std::array{0.00465, 0.02, 0.08}[seed / 2 % 3]),
            any_view(random, world));
    }
    EXPECT_GT(dim, 40);
}

/// Level ground at the height `base`, with a ridge across it at x = 0.5.
demo::Mesh ridge(double base) {
    return demo::surface({40, 40}, [=](double u, double v) {
        const double height = base + std::max(0.4 - 2 * std::abs(u - 0.75), 0.0);
        return sv::Vector3d(2 * u - 1, height, 1 - 2 * v);
    });
}

sv::View view_down(const sv::Vector3d& eye, double z_near) {
    return {.pose = sv::look_at(eye, eye - sv::Vector3d(0, 1, 0.1)),
            .projection = sv::perspective({.z_near = z_near})};
}

// The border cuts the ridge off, and half of the sun shines past it.
TEST(Umbras, LightPassesBesideARidge) {
    SampledScene scene;
    scene.add(ridge(0));
    EXPECT_GT(check_pixels(scene, sun({1, 0.1, 0}, 0.05), view_down({-0.3, 0.2, 0.97}, 0.01)), 5);
}

// The eye is over the ground, but sees the water beneath it.
TEST(Umbras, LightPassesUnderGroundThatIsNotSeen) {
    for (const bool drawn : {false, true}) {
        SampledScene scene;
        scene.world.append(ridge(0.1));
        scene.service.add_occluder(
            {.mesh = scene.service.add_mesh(ridge(0.1).build()), .in_depth_buffer = drawn});
        scene.add(demo::sheet());
        EXPECT_GT(check_pixels(scene, sun({1, 0.08, 0}, 0.02),
                               view_down({-0.3, 1, 0}, drawn ? 0.95 : 0.01)),
                  5);
    }
}

TEST(Umbras, LightPassesBesideAnOverhang) {
    const std::array<Eigen::Vector2d, 4> fold{{{-1, 0.01}, {0.5, 0}, {0, 0.3}, {1, 0.29}}};
    const demo::Mesh shelf = demo::surface({3, 200}, [&](double u, double v) {
        const Eigen::Vector2d& at = fold[std::lround(3 * u)];
        return sv::Vector3d(at.x(), at.y(), 1 - 2 * v);
    });
    SampledScene scene;
    scene.add(shelf);
    EXPECT_GT(check_pixels(scene, sun({0.1, 0.4, 1}, 0.02), view_down({-0.07, 0.1, -0.3}, 0.01)),
              5);
}

TEST(Umbras, GroundThatIsDeformedIsTakenAsItIs) {
    sv::Service service;
    const sv::MeshId mesh = service.add_mesh(ridge(0).build());
    service.add_occluder({.mesh = mesh});
    const sv::LightId light = service.add_light(sun({1, 0.1, 0}, 0.00465));
    sv::PointQuery query({.max_threads = 1});
    EXPECT_EQ(query.share(next_frame(service), light, {-0.5, 0.01, 0}), 0.0F);
    demo::Mesh raised = ridge(0.5);
    raised.points[0].y() = -0.5; // Or it would only have moved.
    service.deform(mesh, raised.points);
    EXPECT_EQ(query.share(next_frame(service), light, {-0.5, 0.01, 0}), 1.0F);
}

/// Fine shapes in the cube from -1 to 1.
demo::Mesh furniture(Random& random) {
    demo::Mesh mesh;
    for (int i = 0; i < 6; ++i) {
        mesh.append(demo::torus(12, 6),
                    demo::place(random.vector(0.7), {0.2, 0.2, 0.2}, random.vector(2)));
    }
    return mesh;
}

TEST(Umbras, ARoofGivesTheSameSharesAsAnOccluderOfItsOwn) {
    int dim = 0;
    for (int seed = 0; seed < seeds(36); ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const sv::Pose world = seed % 2 == 0 ? sv::Pose::Identity() : random.pose(3);
        demo::Mesh roof;
        for (int i = 0; i < 3; ++i) {
            roof.append(demo::sheet(),
                        demo::place(random.vector(1), {1, 1, 0.6}, random.vector(1)));
        }
        const demo::Mesh rooms = furniture(random);
        demo::Mesh house = rooms;
        house.append(roof);
        Twins twins;
        twins.scenes[0].add(house, world);
        twins.scenes[1].add(rooms, world);
        twins.scenes[1].add(roof, world);
        for (SampledScene& scene : twins.scenes) {
            scene.add(demo::sheet(), world * demo::place({0, -1.5, 0}, {4, 1, 4}));
        }
        std::vector<sv::Vector3d> points(500);
        for (sv::Vector3d& point : points) {
            point = world * random.vector(1.5);
        }
        const sv::Vector3d way = random.vector(1) + sv::Vector3d(0, 1.1, 0);
        twins.compare(sun(world.linear() * way, std::array{0.00465, 0.05, 0.4}[seed / 2 % 3]),
                      camera(world * sv::Vector3d(2, 1, 4), world * sv::Vector3d(0, -1, 0)),
                      points);
        dim += twins.dim;
    }
    EXPECT_GT(dim, 3000);
}

TEST(Umbras, AreTheSameBitsAnywhereAndAllocateNothingOnceSteady) {
    Random random(2);
    SampledScene scene;
    scene.add(hills(random, 24), demo::place({0, -1, 0}, {4, 4, 4}));
    demo::Mesh house = furniture(random);
    house.append(demo::sheet(), demo::place({1, 0, 0}, {1, 1, 1}, {0, 0, 1.2}));
    scene.add(house);
    scene.service.add_light(sun({1, 0.25, 0.2}, 0.01));
    const sv::ViewId view = scene.service.add_view(camera({-1, 4, 3}));
    expect_steady_shares(next_frame(scene.service), view);
}

} // namespace
} // namespace test::umbra
