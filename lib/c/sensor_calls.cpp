// The C functions of the sensor.

#include "c/structs.hpp"

#include <shadowvol/sensor.hpp>

namespace shadowvol::detail::c {

/// A sensor, and room for the parts of a batch that C holds in structs of its own.
struct SensorObject : Sensor {
    using Sensor::Sensor;

    std::vector<View> views;
    std::vector<OccluderId> occluder_ids;
    std::vector<LightId> light_ids;
    std::vector<Light> light_values;
};

SHADOWVOL_C_HANDLE(sv_sensor, SensorObject);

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
        pair(c.colour, cpp.colour);
        pair(c.srgb, cpp.srgb);
        pair(c.barycentrics, cpp.barycentrics);
        pair(c.samples, cpp.samples);
    }
};

namespace {

/// Reads an array of structs, which are as far apart as the caller's header made them long.
template <class CStruct>
void read_all(const char* name, const CStruct* first, std::size_t count,
              std::vector<typename Mirror<CStruct>::Cpp>& values) {
    values.clear();
    const auto* bytes = reinterpret_cast<const std::byte*>(required(name, first, count).data());
    for (std::size_t i = 0; i < count; ++i) {
        values.push_back(read(reinterpret_cast<const CStruct*>(bytes + i * first->size)));
    }
}

template <class CId, class Id>
void read_ids(const char* name, const CId* first, std::size_t count, std::vector<Id>& ids) {
    ids.clear();
    for (const CId id : required(name, first, count)) {
        ids.push_back(id_of(id));
    }
}

void render_batch(SensorObject& sensor, const Frame& frame, const sv_batch& batch) {
    const std::size_t states = batch.state_count;
    if (states > max_batch_states) {
        fail(ErrorCode::limit_exceeded, "sv_batch.state_count is ", states, ", over the limit of ",
             max_batch_states, ": split the batch");
    }
    if (states > 0 && batch.pixel_count == 0) {
        reject("sv_batch.pixel_count is 0: give the pixels of all its states together");
    }
    read_all("sv_batch.views", batch.views, states, sensor.views);
    read_ids("sv_batch.occluders", batch.occluders, batch.occluder_count, sensor.occluder_ids);
    read_ids("sv_batch.lights", batch.lights, batch.light_count, sensor.light_ids);
    read_all("sv_batch.light_values", batch.light_values, states * batch.light_count,
             sensor.light_values);
    // Poses are the bulk of a batch, so they are borrowed.
    static_assert(sizeof(Pose) == 16 * sizeof(double) && alignof(Pose) == alignof(double));
    const std::span poses = required("sv_batch.poses", reinterpret_cast<const Pose*>(batch.poses),
                                     states * batch.occluder_count);
    const auto image = [&](auto* first, std::size_t each) {
        return std::span(first, first == nullptr ? 0 : each * batch.pixel_count);
    };
    sensor.render_batch(
        frame, {sensor.views, sensor.occluder_ids, poses, sensor.light_ids, sensor.light_values},
        {image(batch.colour, 3), image(batch.depth, 1), image(batch.slots, 1),
         batch.top_row_first});
}

} // namespace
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

sv_status sv_sensor_colour(sv_sensor sensor, const uint8_t** colour, size_t* count) {
    return capi::guarded([&] { capi::lend(capi::object(sensor)->colour(), colour, count); });
}

sv_status sv_sensor_barycentrics(sv_sensor sensor, const float** weights, size_t* count) {
    return capi::guarded([&] { capi::lend(capi::object(sensor)->barycentrics(), weights, count); });
}

sv_status sv_batch_defaults(sv_batch* batch, size_t size) {
    return capi::guarded([&] { capi::write(sv_batch{}, batch, size); });
}

sv_status sv_sensor_render_batch(sv_sensor sensor, sv_frame frame, const sv_batch* batch) {
    return capi::guarded([&] {
        capi::render_batch(*capi::object(sensor), *capi::object(frame),
                           capi::completed("sv_batch", batch, sv_batch{}));
    });
}
