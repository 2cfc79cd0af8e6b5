#pragma once

#include "support/world.hpp"

#include <shadowvol/area_query.hpp>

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

} // namespace test::areas
