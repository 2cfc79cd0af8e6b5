// Points that were measured on surfaces, and so are seldom quite on them.

#include "penumbra/sampler.hpp"

namespace test::surface_points {
namespace {

using Vectors = std::vector<sv::Vector3d>;
constexpr double sun_radius = 0.00465;

std::vector<float> shares_of(SampledScene& scene, const sv::Light& light, const Vectors& points,
                             const Vectors& normals, double reach = 0) {
    const sv::LightId id = scene.service.add_light(light);
    std::vector<float> shares(points.size());
    sv::PointQuery({.executor = thread_executor(1), .surface_reach = reach})
        .shares(scene.service.snapshot(), id, points, shares, normals);
    scene.service.remove(id);
    return shares;
}

/// The share of the points that are lit, which must be the same under a sun, a disc and a lamp.
double lit_share(SampledScene& scene, const sv::Vector3d& toward, const Vectors& points,
                 const Vectors& normals, double reach = 0) {
    std::vector<double> results;
    for (const sv::Light& light :
         {sun(toward, 0), sun(toward, sun_radius), ball(points[0] + 1000 * toward, 0)}) {
        const std::vector<float> shares = shares_of(scene, light, points, normals, reach);
        results.push_back(std::reduce(shares.begin(), shares.end(), 0.0) /
                          static_cast<double>(shares.size()));
        EXPECT_NEAR(results.back(), results.front(), 1e-3) << results.size();
    }
    return results.front();
}

/// On the top of a square of 2 units.
Vectors points_on(const sv::Pose& pose, double height = 0) {
    Random random(1);
    Vectors points(300);
    for (sv::Vector3d& point : points) {
        point = pose * sv::Vector3d(random.real(-0.9, 0.9), height, random.real(-0.9, 0.9));
    }
    return points;
}

TEST(SurfacePoints, AreLitWhenWrittenToTheMillimetreOrInFloats) {
    const sv::Pose pose = demo::place({100, 3, -80}, {5, 5, 5}, {1.2, 0.7, 0.1});
    SampledScene scene;
    scene.add(demo::cube(), pose);
    const sv::Vector3d normal = pose.linear().col(1).normalized();
    const sv::Vector3d toward = normal + 0.3 * pose.linear().col(0);
    Vectors millimetres = points_on(pose, 1);
    Vectors floats = millimetres;
    for (std::size_t i = 0; i < floats.size(); ++i) {
        millimetres[i] = (1000 * millimetres[i]).array().round() / 1000;
        floats[i] = (floats[i] * 0x1p17).array().round() * 0x1p-17;
    }
    const Vectors normals(floats.size(), normal);
    EXPECT_EQ(lit_share(scene, toward, millimetres, normals), 1);
    EXPECT_EQ(lit_share(scene, toward, floats, normals), 1);
}

TEST(SurfacePoints, AShelfStillShadesAndTheReachCanGrow) {
    const Vectors normals(300, sv::Vector3d::UnitY());
    const sv::Pose floor = demo::place({0, 0, 0}, {5, 1, 5});
    SampledScene scene;
    scene.add(demo::sheet(), floor);
    EXPECT_EQ(lit_share(scene, {0.1, 1, 0}, points_on(floor, -0.03), normals), 0);
    EXPECT_EQ(lit_share(scene, {0.1, 1, 0}, points_on(floor, -0.03), normals, 0.05), 1);
    scene.add(demo::sheet(), demo::place({0, 0.02, 0}, {5, 1, 5}));
    EXPECT_EQ(lit_share(scene, {0.1, 1, 0}, points_on(floor, -0.001), normals), 0);
    EXPECT_EQ(lit_share(scene, {0.1, 1, 0}, points_on(floor, 0.019), normals), 1);
}

TEST(SurfacePoints, AreLitOnACellThatIsPosedOnARoof) {
    for (int i = 0; i < 20; ++i) {
        const double height = 2.5 + 0.137 * i;
        demo::Mesh house;
        house.append(demo::cube(), demo::place({0, height / 2, 0}, {5, height / 2, 4}));
        const sv::Pose cell = demo::place({1, height, 1}, {0.08, 1, 0.08});
        SampledScene scene;
        scene.add(house);
        scene.add(demo::sheet(), cell);
        EXPECT_EQ(lit_share(scene, {0.3, 1, 0.2}, points_on(cell), Vectors(300, {0, 1, 0})), 1);
        EXPECT_EQ(lit_share(scene, {0.3, 1, 0.2}, points_on(cell), {}), 1);
    }
}

TEST(SurfacePoints, TheSensorsOwnDepthAndNormalsAreLitWhereItsPixelsAre) {
    SampledScene scene;
    scene.add(demo::cube(), demo::place({100, 0, 100}, {5, 5, 5}, {0.3, 0.5, 0.1}));
    const sv::View view = camera({115, 12, 110}, {100, 0, 100});
    const sv::ViewId view_id = scene.service.add_view(view);
    const sv::LightId light = scene.service.add_light(sun({1, 1, 0.7}, 0));
    sv::Sensor sensor({.width = 40, .height = 30, .max_threads = 1});
    sensor.render(scene.service.snapshot(), view_id);
    Vectors points;
    Vectors normals;
    for (std::size_t i = 0; i < sensor.depth().size(); ++i) {
        const std::size_t row = i / 40;
        const sv::Vector3d way((static_cast<double>(i % 40) - 19.5) / 20 / view.projection(0, 0),
                               (static_cast<double>(row) - 14.5) / 15 / view.projection(1, 1), -1);
        if (sensor.lit(light)[i] != 0) {
            points.emplace_back(view.pose * (sensor.depth()[i] * way));
            normals.emplace_back(sensor.normals()[i].cast<double>());
        }
    }
    EXPECT_GT(points.size(), 100U);
    EXPECT_EQ(lit_share(scene, {1, 1, 0.7}, points, normals), 1);
}

TEST(SurfacePoints, WithNoNormalSeeTheSunSetBehindTheirFloor) {
    for (const bool solid : {false, true}) {
        SampledScene scene;
        scene.add(solid ? demo::cube() : demo::sheet(),
                  demo::place({0, solid ? -1.0 : 0.0, 0}, {50, 1, 50}));
        for (const double radii : {0.6, 0.0, -0.37}) {
            const sv::Light light = sun({1, radii * sun_radius, 0}, sun_radius);
            EXPECT_NEAR(shares_of(scene, light, {{0.3, 0, 0.2}}, {})[0], beyond(-radii), 0.01);
        }
    }
}

} // namespace
} // namespace test::surface_points
