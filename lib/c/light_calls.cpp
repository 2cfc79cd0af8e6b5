// The C functions that find where light falls: the sensor and the queries.

#include "c/query_config.hpp"

#include <shadowvol/area_query.hpp>
#include <shadowvol/point_query.hpp>
#include <shadowvol/sensor.hpp>

namespace shadowvol::detail::c {

SHADOWVOL_C_HANDLE(sv_sensor, Sensor);
SHADOWVOL_C_HANDLE(sv_point_query, PointQuery);
SHADOWVOL_C_HANDLE(sv_area_query, AreaQuery);

// Areas are lent, not copied.
static_assert(sizeof(sv_lit_area) == sizeof(LitArea) &&
              offsetof(sv_lit_area, projected_centroid) == offsetof(LitArea, projected_centroid));

template <>
struct Mirror<sv_sensor_config> {
    using Cpp = SensorConfig;
    static constexpr const char* name = "sv_sensor_config";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.width, cpp.width);
        pair(c.height, cpp.height);
        pair(c.max_threads, cpp.max_threads);
        pair(c.instruction_set, cpp.instruction_set);
        pair(c.depth_bias, cpp.depth_bias);
        pair(c.disc_tolerance, cpp.disc_tolerance);
    }
};

} // namespace shadowvol::detail::c

sv_status sv_sensor_config_defaults(sv_sensor_config* config, size_t size) {
    return capi::write_defaults(config, size);
}

sv_status sv_sensor_create(const sv_sensor_config* config, sv_sensor* sensor) {
    return capi::guarded([&] { capi::create(sensor, capi::read_config(config)); });
}

sv_status sv_sensor_destroy(sv_sensor sensor) {
    return capi::destroy(sensor);
}

sv_status sv_sensor_render(sv_sensor sensor, sv_frame frame, sv_view_id view) {
    return capi::guarded(
        [&] { capi::object(sensor)->render(*capi::object(frame), capi::id_of(view)); });
}

sv_status sv_sensor_render_depth(sv_sensor sensor, sv_frame frame, sv_view_id view,
                                 const float* depth, size_t count, int32_t encoding) {
    return capi::guarded([&] {
        capi::object(sensor)->render(*capi::object(frame), capi::id_of(view),
                                     capi::required("depth", depth, count),
                                     static_cast<sv::DepthEncoding>(encoding));
    });
}

sv_status sv_sensor_mask(sv_sensor sensor, const uint32_t** words, size_t* count) {
    return capi::guarded([&] { capi::lend(capi::object(sensor)->mask(), words, count); });
}

sv_status sv_sensor_lit(sv_sensor sensor, sv_light_id light, const uint8_t** lit, size_t* count) {
    return capi::guarded(
        [&] { capi::lend(capi::object(sensor)->lit(capi::id_of(light)), lit, count); });
}

sv_status sv_sensor_shares(sv_sensor sensor, sv_light_id light, const float** shares,
                           size_t* count) {
    return capi::guarded(
        [&] { capi::lend(capi::object(sensor)->shares(capi::id_of(light)), shares, count); });
}

sv_status sv_sensor_depth(sv_sensor sensor, const float** depth, size_t* count) {
    return capi::guarded([&] { capi::lend(capi::object(sensor)->depth(), depth, count); });
}

sv_status sv_sensor_normals(sv_sensor sensor, const float** normals, size_t* count) {
    return capi::guarded([&] { capi::lend(capi::object(sensor)->normals(), normals, count); });
}

sv_status sv_sensor_occluders(sv_sensor sensor, const uint32_t** slots, size_t* count) {
    return capi::guarded([&] { capi::lend(capi::object(sensor)->occluders(), slots, count); });
}

sv_status sv_sensor_triangles(sv_sensor sensor, const uint32_t** triangles, size_t* count) {
    return capi::guarded([&] { capi::lend(capi::object(sensor)->triangles(), triangles, count); });
}

sv_status sv_query_config_defaults(sv_query_config* config, size_t size) {
    return capi::write_defaults(config, size);
}

sv_status sv_point_query_create(const sv_query_config* config, sv_point_query* query) {
    return capi::guarded([&] { capi::create(query, capi::read_config(config)); });
}

sv_status sv_point_query_destroy(sv_point_query query) {
    return capi::destroy(query);
}

sv_status sv_point_query_shares(sv_point_query query, sv_frame frame, sv_light_id light,
                                const double* points, const double* normals, size_t count,
                                float* shares) {
    return capi::guarded([&] {
        capi::object(query)->shares(*capi::object(frame), capi::id_of(light),
                                    {capi::required("points", points, 3 * count).data(), count},
                                    capi::required("shares", shares, count),
                                    {normals, normals == nullptr ? 0 : count});
    });
}

sv_status sv_area_query_create(const sv_query_config* config, sv_area_query* query) {
    return capi::guarded([&] { capi::create(query, capi::read_config(config)); });
}

sv_status sv_area_query_destroy(sv_area_query query) {
    return capi::destroy(query);
}

sv_status sv_area_query_measure(sv_area_query query, sv_frame frame, sv_light_id light,
                                sv_occluder_id occluder, sv_lit_area* total,
                                const sv_lit_area** triangles, size_t* count) {
    return capi::guarded([&] {
        sv_lit_area& sum = capi::required("total", total);
        const sv::OccluderAreas areas = capi::object(query)->measure(
            *capi::object(frame), capi::id_of(light), capi::id_of(occluder));
        std::memcpy(&sum, static_cast<const void*>(&areas.total), sizeof sum);
        if (triangles != nullptr) {
            *triangles = reinterpret_cast<const sv_lit_area*>(areas.triangles.data());
        }
        if (count != nullptr) {
            *count = areas.triangles.size();
        }
    });
}
