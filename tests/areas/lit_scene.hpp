#pragma once

#include "support/world.hpp"

#include <shadowvol/area_query.hpp>
#include <shadowvol/cancel.hpp>

namespace test::areas {

/// The error allowed on a few square units, with no disc.
constexpr double fine = 2e-6;

/// A level rectangle.
inline sv::Pose level(const sv::Vector3d& centre, double half_x, double half_z) {
    return demo::place(centre, {half_x, 1, half_z});
}

inline sv::QueryConfig query_config(int threads = 1, double disc_tolerance = 0.01) {
    return {.executor = thread_executor(threads), .disc_tolerance = disc_tolerance};
}

/// A service with one light and no view, and a query that lasts as long.
struct LitScene {
    explicit LitScene(const sv::QueryConfig& config = query_config())
        : service(on_threads(1)), light(service.add_light({})), query(config) {}

    sv::OccluderId add(const demo::Mesh& mesh, const sv::Pose& pose = sv::Pose::Identity()) {
        return service.add_occluder({.mesh = service.add_mesh(mesh.build()), .pose = pose});
    }

    /// Submits the scene under this light.
    void shine(const sv::Light& source) {
        service.set_light(light, source);
        frame = {};
        frame = next_frame(service);
    }

    void sun(const sv::Vector3d& toward, double angular_radius = 0.0) {
        sv::Light source = sv::Light::directional(toward);
        source.angular_radius = angular_radius;
        shine(source);
    }

    sv::OccluderAreas measure(sv::OccluderId id) { return query.measure(frame, light, id); }
    sv::LitArea total(sv::OccluderId id) { return measure(id).total; }

    sv::Service service;
    sv::LightId light;
    sv::AreaQuery query;
    sv::Frame frame;
};

constexpr double sun_radius = 0.00465;
inline const sv::Pose askew = demo::place({0, 0, 0}, {1, 1, 1}, {0.5, 0.8, 0.3});

/// As CAD exports it, with each triangle as long as the whole. It is 4 long and 0.4 wide.
inline demo::Mesh turned_cylinder(int triangles) {
    demo::Mesh turned;
    turned.append(demo::surface({triangles / 2, 1, true},
                                [](double u, double v) {
                                    const double turn = 2 * std::numbers::pi * u;
                                    return sv::Vector3d(0.2 * std::cos(turn), 4 * v - 2,
                                                        0.2 * std::sin(turn));
                                }),
                  askew);
    return turned;
}

/// The mean of hard suns on a spiral is slow, but shares nothing with the query's own sampling.
inline void expect_mean_of_hard_suns(LitScene& scene, sv::OccluderId id, const sv::Vector3d& toward,
                                     double radius, int suns = 2400, double error = 1e-3) {
    const sv::Vector3d sun = toward.normalized();
    const sv::Vector3d across = sun.unitOrthogonal();
    std::vector<sv::Vector3d> mean;
    for (int i = 0; i < suns; ++i) {
        const double cosine = 1 - (1 - std::cos(radius)) * (i + 0.5) / suns;
        const Eigen::AngleAxisd turn((i + 0.5) * std::numbers::pi * (3 - std::sqrt(5.0)), sun);
        scene.sun(cosine * sun + std::sqrt(1 - cosine * cosine) * (turn * across));
        const sv::OccluderAreas areas = scene.measure(id);
        mean.resize(areas.triangles.size(), sv::Vector3d::Zero());
        for (std::size_t t = 0; t < mean.size(); ++t) {
            mean[t][0] += areas.triangles[t].lit_area / suns;
            mean[t][1] += areas.triangles[t].projected_area / suns;
            mean[t][2] += areas.triangle_sides[t].back_projected_area / suns;
        }
    }
    scene.sun(sun, radius);
    const sv::OccluderAreas areas = scene.measure(id);
    for (std::size_t t = 0; t < mean.size(); ++t) {
        const sv::LitArea& lit = areas.triangles[t];
        const sv::Vector3d got(lit.lit_area, lit.projected_area,
                               areas.triangle_sides[t].back_projected_area);
        EXPECT_LE((got - mean[t]).cwiseAbs().maxCoeff(), error * lit.area)
            << "triangle " << t << " under " << toward.transpose() << " has "
            << got.transpose() / lit.area << ", not " << mean[t].transpose() / lit.area;
    }
}

} // namespace test::areas
