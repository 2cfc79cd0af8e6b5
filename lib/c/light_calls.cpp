// The C functions that find where light falls: the queries.

#include "c/query_config.hpp"

#include <shadowvol/area_query.hpp>
#include <shadowvol/point_query.hpp>

namespace shadowvol::detail::c {

SHADOWVOL_C_HANDLE(sv_point_query, PointQuery);
SHADOWVOL_C_HANDLE(sv_area_query, AreaQuery);

// Areas are lent, not copied.
static_assert(sizeof(sv_lit_area) == sizeof(LitArea) &&
              offsetof(sv_lit_area, projected_centroid) == offsetof(LitArea, projected_centroid));

} // namespace shadowvol::detail::c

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
