// The C functions that find where light falls: the queries.

#include "c/query_config.hpp"

#include <shadowvol/point_query.hpp>

namespace shadowvol::detail::c {

SHADOWVOL_C_HANDLE(sv_point_query, PointQuery);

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
