// The C functions that cast rays.

#include "c/query_config.hpp"

#include <shadowvol/ray_query.hpp>

namespace shadowvol::detail::c {

SHADOWVOL_C_HANDLE(sv_ray_query, RayQuery);

// Hits are written straight into the caller's array.
static_assert(sizeof(sv_ray_hit) == sizeof(RayHit) &&
              offsetof(sv_ray_hit, triangle) == offsetof(RayHit, triangle) &&
              offsetof(sv_ray_hit, normal) == offsetof(RayHit, normal));

namespace {

VectorSpan required_vectors(const char* name, const double* xyz, std::size_t count) {
    return {required(name, xyz, 3 * count).data(), count};
}

/// Calls cast(origins), with one vector if the caller gave one.
template <class Cast>
void with_origins(const char* name, const double* xyz, std::size_t count, const Cast& cast) {
    const VectorSpan origins = required_vectors(name, xyz, count);
    if (count == 1) {
        cast(Vector3d(xyz));
    } else {
        cast(origins);
    }
}

} // namespace
} // namespace shadowvol::detail::c

sv_status sv_ray_query_create(const sv_query_config* config, sv_ray_query* query) {
    return capi::guarded([&] { capi::create(query, capi::read_config(config)); });
}

sv_status sv_ray_query_destroy(sv_ray_query query) {
    return capi::destroy(query);
}

sv_status sv_ray_query_cast(sv_ray_query query, sv_frame frame, const double* origins,
                            size_t origin_count, const double* directions, size_t count,
                            double min_distance, double max_distance, uint32_t layers,
                            sv_ray_hit* hits) {
    return capi::guarded([&] {
        capi::with_origins("origins", origins, origin_count, [&](const auto& from) {
            capi::object(query)->cast(
                *capi::object(frame), from, capi::required_vectors("directions", directions, count),
                capi::required("hits", reinterpret_cast<sv::RayHit*>(hits), count),
                {min_distance, max_distance, layers});
        });
    });
}

sv_status sv_ray_query_blocked(sv_ray_query query, sv_frame frame, const double* starts,
                               size_t start_count, const double* ends, size_t count,
                               uint32_t layers, uint8_t* blocked) {
    return capi::guarded([&] {
        capi::with_origins("starts", starts, start_count, [&](const auto& from) {
            capi::object(query)->blocked(*capi::object(frame), from,
                                         capi::required_vectors("ends", ends, count),
                                         capi::required("blocked", blocked, count), layers);
        });
    });
}
