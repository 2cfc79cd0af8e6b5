// Penumbras of edges so close that the rounding of a large mesh's floats would shift them.

#include "penumbra/sampler.hpp"

#include <shadowvol/point_query.hpp>
#include <shadowvol/sensor.hpp>

namespace test::close_up {
namespace {

constexpr double sun_radius = 0.00465;
const sv::Vector3d corner(480, 30, -470);

/// Two metres of rough, sloping ground in a corner of a mesh that is a kilometre wide.
demo::Mesh rough_corner(Random& random) {
    demo::Mesh mesh = demo::surface({8, 8}, [&](double u, double v) -> sv::Vector3d {
        const sv::Vector3d bump(2 * u - 1, 0.2 * u + random.real(0, 0.04), 1 - 2 * v);
        // To multiples of a power of two, which floats hold exactly.
        return ((corner + bump) * 4096).array().round() / 4096;
    });
    mesh.append(demo::sheet(), demo::place({-500, -30, 500}));
    return mesh;
}

struct Plane {
    Plane(const demo::Mesh& mesh, std::size_t triangle)
        : a(mesh.points[mesh.indices[3 * triangle]]),
          ab(mesh.points[mesh.indices[3 * triangle + 1]] - a),
          ac(mesh.points[mesh.indices[3 * triangle + 2]] - a), normal(ab.cross(ac).normalized()) {
        normal *= normal.y() < 0 ? -1 : 1;
    }

    sv::Vector3d a, ab, ac, normal;
};

/// Aims lights from points on the ground past nearby edges, and counts those in penumbra.
int check_ground(SampledScene& scene, Random& random) {
    constexpr std::size_t ground = 128;
    const sv::LightId id = scene.service.add_light({});
    sv::PointQuery query({.max_threads = 1});
    int partial = 0;
    for (int i = 0; i < 400; ++i) {
        const Plane on(scene.world, random.below(ground));
        const sv::Vector3d point =
            on.a + random.real(0.05, 0.45) * on.ab + random.real(0.05, 0.45) * on.ac;
        const Plane past(scene.world, random.below(ground));
        const sv::Vector3d way =
            (past.a + 0.5 * past.ab - point).normalized() + random.vector(0.5 * sun_radius);
        const sv::Light light =
            i % 2 == 0 ? sun(way, sun_radius) : ball(point + 50 * way, 50 * sun_radius);
        scene.service.set_light(id, light);
        const sv::Frame frame = next_frame(scene.service);
        const double expected = scene.share(light, point, on.normal, 1e-9);
        // Rounding may have left a caller's point just under the mesh, or just over it.
        const sv::Vector3d off = 2e-5 * on.normal;
        EXPECT_NEAR(query.share(frame, id, point - off, on.normal), expected, 0.01) << i;
        EXPECT_NEAR(query.share(frame, id, point + off, on.normal),
                    scene.share(light, point + off, on.normal, 0), 0.01)
            << i;
        if (way.dot(on.normal) > 2 * sun_radius) {
            EXPECT_NEAR(query.share(frame, id, point), expected, 0.01) << i;
        }
        partial += expected > 0.02 && expected < 0.98 ? 1 : 0;
    }
    return partial;
}

TEST(CloseUp, PointsOnWideGroundMatchRaysPastNearbyRidges) {
    Random random(1);
    for (const sv::Pose& pose :
         {sv::Pose::Identity(), demo::place({3e4, 0, 9}, {-1, 1.5, 0.8}, {0, 2, 0.1})}) {
        SampledScene scene;
        scene.add(rough_corner(random), pose);
        EXPECT_GT(check_ground(scene, random), 15);
    }
}

TEST(CloseUp, APointStandsOnTheHighestOfFacesThatCoincide) {
    Random random(2);
    const demo::Mesh ground = rough_corner(random);
    demo::Mesh layered = ground;
    layered.append(ground, demo::place({0, -0x1p-17, 0}));
    SampledScene scene;
    scene.add(layered);
    scene.add(ground);
    EXPECT_GT(check_ground(scene, random), 15);
}

TEST(CloseUp, AKerbOnASlopeOfTwoHugeTrianglesHasItsPenumbra) {
    demo::Mesh mesh = demo::sheet();
    for (sv::Vector3d& point : mesh.points) {
        point *= 512;
    }
    // The top of the kerb runs along z, at x = 300.
    mesh.append(demo::cube(), demo::place({301, 0, 0}, {1, 0.125, 512}));
    const sv::Pose pose = demo::place({0, 0, 0}, {1, 1, 1}, {0.3, 0.9, 0.2});
    SampledScene scene;
    scene.add(mesh, pose);
    const sv::LightId light =
        scene.service.add_light(sun(pose.linear() * sv::Vector3d(1, 1, 0), sun_radius));
    const sv::Frame frame = next_frame(scene.service);
    sv::PointQuery query({.max_threads = 1});
    for (int step = -6; step <= 6; ++step) {
        const double run = 0.125 / std::tan(std::numbers::pi / 4 + 0.2 * step * sun_radius);
        EXPECT_NEAR(
            query.share(frame, light, pose * sv::Vector3d(300 - run, 0, 77), pose.linear().col(1)),
            beyond(0.2 * step), 2e-3);
    }
}

TEST(CloseUp, PixelsFromFarAwayMatchRaysAtTheirCentres) {
    constexpr std::size_t size = 128;
    constexpr double zoom = 500;
    Random random(3);
    SampledScene scene;
    scene.add(rough_corner(random));
    const sv::Light light = sun({1, 0.23, 0.3}, sun_radius);
    const sv::LightId id = scene.service.add_light(light);
    sv::View view{.pose = sv::look_at(corner + sv::Vector3d(-200, 300, 100), corner),
                  .projection = sv::perspective({.fov_y = 2 * std::atan(1 / zoom)})};
    const sv::ViewId view_id = scene.service.add_view(view);
    const sv::Frame frame = next_frame(scene.service);
    sv::Sensor own({.width = size, .height = size, .max_threads = 1});
    sv::Sensor given({.width = size, .height = size, .max_threads = 1});
    own.render(frame, view_id);
    sv::Sensor biased({.width = size, .height = size, .max_threads = 1, .depth_bias = 64});
    given.render(frame, view_id, own.depth());
    biased.render(frame, view_id);
    int partial = 0;
    for (std::size_t i = 0; i < size * size; ++i) {
        const float share = own.shares(id)[i];
        if (share == std::round(share)) {
            continue;
        }
        const std::size_t row = i / size;
        const Eigen::Array2d at = (Eigen::Array2d(i % size, row) + 0.5) * 2 / size - 1;
        const sv::Vector3d way = view.pose.linear() * sv::Vector3d(at.x(), at.y(), -zoom);
        const Plane on(scene.world, own.triangles()[i]);
        const sv::Vector3d eye = view.pose.translation();
        const sv::Vector3d point = eye + way * (on.normal.dot(on.a - eye) / on.normal.dot(way));
        const double expected = scene.share(light, point, on.normal, 1e-9);
        EXPECT_NEAR(share, expected, 0.01) << i;
        EXPECT_NEAR(given.shares(id)[i], expected, 0.01) << i;
        EXPECT_NEAR(biased.shares(id)[i], expected, 0.01) << i;
        ++partial;
    }
    EXPECT_GT(partial, 40);
}

TEST(CloseUp, ABallThatDipsIntoAWideFloorDoesNotShineThroughIt) {
    const sv::Pose pose = demo::place({0, 0, 0}, {500, 1, 500}, {0.08, 0.16, 0.24});
    const Eigen::Matrix3d turn = pose.rotation();
    SampledScene scene;
    scene.add(demo::sheet(), pose);
    const sv::Light light = ball(turn * sv::Vector3d(0.3, 0.2, 0.1), 0.4);
    const sv::LightId id = scene.service.add_light(light);
    const sv::Frame frame = next_frame(scene.service);
    sv::PointQuery query({.max_threads = 1});
    for (int i = 0; i < 150; ++i) {
        const double angle = 0.042 * i;
        const sv::Vector3d point =
            turn * sv::Vector3d(0.3 + 0.7 * std::cos(angle), 0, 0.1 + 0.7 * std::sin(angle));
        EXPECT_NEAR(query.share(frame, id, point, turn.col(1)),
                    scene.share(light, point, turn.col(1), 1e-9), 0.01);
    }
}

TEST(CloseUp, ALongThinBarIsLitToItsEnds) {
    for (int i = 1; i <= 6; ++i) {
        const sv::Pose pose =
            demo::place({0, 0, 0}, {0.001, 0.07, 2.5}, sv::Vector3d(0.1, 0.05, 0.2) * i);
        demo::Mesh bar;
        bar.append(demo::cube(), pose);
        SampledScene scene;
        scene.add(bar);
        const sv::Vector3d way = pose.rotation() * sv::Vector3d(0.9, 0.5, 0.43);
        const std::array lights{scene.service.add_light(sun(way, 0)),
                                scene.service.add_light(sun(way, sun_radius))};
        const sv::Frame frame = next_frame(scene.service);
        sv::PointQuery query({.max_threads = 1});
        Random random(i);
        for (int k = 0; k < 200; ++k) {
            const sv::Vector3d point =
                pose * sv::Vector3d(random.real(-0.9, 0.9), 1, random.real(-0.99, 0.99));
            ASSERT_EQ(query.share(frame, lights[k % 2], point, pose.rotation().col(1)), 1.0F);
        }
    }
}

TEST(CloseUp, ABiasedPixelOnAWallIsNotTakenToTheGroundBehindIt) {
    SampledScene scene;
    scene.add(demo::sheet(), demo::place({0, 0, 0}, {500, 1, 500}));
    const sv::OccluderId box = scene.add(demo::cube(), demo::place({0, 0.5, 0}, {0.5, 0.5, 0.5}));
    const sv::LightId light = scene.service.add_light(sun({0.9, 0.5, 0.43}, sun_radius));
    const sv::ViewId view =
        scene.service.add_view({.pose = sv::look_at({-4, 7, 6.5}, {0, 0, 0.5}),
                                .projection = sv::perspective({.fov_y = 0.002})});
    const sv::Frame frame = next_frame(scene.service);
    for (const float bias : {64.0F, 2000.0F}) {
        sv::Sensor sensor({.width = 64, .height = 64, .max_threads = 1, .depth_bias = bias});
        sensor.render(frame, view);
        ASSERT_GT(std::ranges::count(sensor.occluders(), box.slot), 1000);
        EXPECT_EQ(std::ranges::count(sensor.shares(light), 1.0F), 64 * 64);
    }
}

TEST(CloseUp, ABiasDoesNotMoveALampsPenumbra) {
    SampledScene scene;
    const sv::OccluderId floor = scene.add(demo::sheet(), demo::place({0, 0, 0}, {9, 1, 9}));
    scene.add(demo::sheet(), demo::place({0, 1, 0}));
    const sv::LightId light = scene.service.add_light(ball({-1, 2, 0.3}, 0.05));
    // The bias lifts the floor over all of this one.
    const sv::LightId setting = scene.service.add_light(ball({12, 0, 1}, 0.001));
    const sv::ViewId view =
        scene.service.add_view({.pose = sv::look_at({25, 20, 9}, {3, 0, 0}),
                                .projection = sv::perspective({.fov_y = 0.08})});
    const sv::Frame frame = next_frame(scene.service);
    sv::Sensor plain({.width = 64, .height = 64, .max_threads = 1});
    sv::Sensor biased({.width = 64, .height = 64, .max_threads = 1, .depth_bias = 2000});
    plain.render(frame, view);
    biased.render(frame, view);
    int partial = 0;
    for (std::size_t i = 0; i < plain.shares(light).size(); ++i) {
        const float share = plain.shares(light)[i];
        ASSERT_NEAR(biased.shares(light)[i], share, 0.01) << i;
        partial += share > 0.1F && share < 0.9F ? 1 : 0;
        if (biased.occluders()[i] == floor.slot) {
            ASSERT_NEAR(biased.shares(setting)[i], 0.5, 0.01) << i;
        }
    }
    EXPECT_GT(partial, 50);
}

} // namespace
} // namespace test::close_up
