// The C functions for areas: under one light, under many suns, and under the sky.

#include "c/query_config.hpp"

#include <shadowvol/sun_query.hpp>

namespace shadowvol::detail::c {

SHADOWVOL_C_HANDLE(sv_area_query, AreaQuery);
SHADOWVOL_C_HANDLE(sv_sun_query, SunQuery);

// Arrays are lent or filled in place, not copied.
static_assert(sizeof(sv_lit_area) == sizeof(LitArea) &&
              offsetof(sv_lit_area, projected_centroid) == offsetof(LitArea, projected_centroid));
static_assert(sizeof(sv_lit_sides) == sizeof(LitSides) &&
              offsetof(sv_lit_sides, front_projected_area) ==
                  offsetof(LitSides, front_projected_area));
static_assert(sizeof(sv_point_sum) == sizeof(PointSum) && sizeof(sv_sky_view) == sizeof(SkyView));
static_assert(sizeof(sv_occluder_id) == sizeof(OccluderId) && sizeof(Pose) == 16 * sizeof(double));

template <>
struct Mirror<sv_sum_config> {
    using Cpp = SumConfig;
    static constexpr const char* name = "sv_sum_config";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.lit_areas, cpp.lit_areas);
        pair(c.tolerance, cpp.tolerance);
    }
};

template <>
struct Mirror<sv_sky> {
    using Cpp = Sky;
    static constexpr const char* name = "sv_sky";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.axis, cpp.axis);
        pair(c.half_angle, cpp.half_angle);
        pair(c.layers, cpp.layers);
        pair(c.tolerance, cpp.tolerance);
    }
};

namespace {

/// A caller's array, as `count` of the C++ type that has its layout.
template <class Cpp, class CItem>
std::span<Cpp> array_of(const char* name, CItem* first, std::size_t count) {
    return {reinterpret_cast<Cpp*>(required(name, first, count).data()), count};
}

/// The same, where null means none.
template <class Cpp, class CItem>
std::span<Cpp> optional_array(CItem* first, std::size_t count) {
    return {reinterpret_cast<Cpp*>(first), first == nullptr ? 0 : count};
}

VectorSpan vectors_at(const char* name, const double* first, std::size_t count) {
    return {required(name, first, count).data(), count};
}

sv_suns default_suns() {
    sv_suns suns{};
    suns.layers = all_layers;
    return suns;
}

Suns read_suns(const sv_suns* given) {
    const sv_suns suns = completed("sv_suns", given, default_suns());
    return {.directions = vectors_at("sv_suns.directions", suns.directions, suns.count),
            .weights = optional_array<const double>(suns.weights, suns.count),
            .angular_radius = suns.angular_radius,
            .layers = suns.layers,
            .moved = array_of<const OccluderId>("sv_suns.moved", suns.moved, suns.moved_count),
            .poses = optional_array<const Pose>(suns.poses, suns.count * suns.moved_count),
            .motions = optional_array<const Pose>(suns.motions, suns.count)};
}

sv_scene_areas lent(const SceneAreas& areas) {
    return {.size = 0,
            .occluder_count = areas.totals.size(),
            .totals = reinterpret_cast<const sv_lit_area*>(areas.totals.data()),
            .total_sides = reinterpret_cast<const sv_lit_sides*>(areas.total_sides.data()),
            .starts = areas.starts.data(),
            .triangles = reinterpret_cast<const sv_lit_area*>(areas.triangles.data()),
            .triangle_sides = reinterpret_cast<const sv_lit_sides*>(areas.triangle_sides.data())};
}

/// Checks the caller's struct before get() does its work, and then fills it.
template <class CStruct, class Get>
sv_status lending(CStruct* result, std::size_t size, const Get& get) noexcept {
    return guarded([&] {
        required("the result", result);
        check_size("the result", size, sizeof(CStruct));
        write(get(), result, size);
    });
}

} // namespace
} // namespace shadowvol::detail::c

sv_status sv_frame_occluder_ids(sv_frame frame, sv_occluder_id* ids, size_t count) {
    return capi::guarded([&] {
        const auto held = capi::object(frame);
        if (count != held->occluders().size()) {
            sv::detail::reject("count is ", count, ": give the frame's ", held->occluders().size(),
                               " occluders");
        }
        std::ranges::transform(held->occluders(),
                               capi::array_of<sv::OccluderId>("ids", ids, count).begin(),
                               &sv::FrameOccluder::id);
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
    sv_occluder_areas areas{};
    sv_status status = capi::guarded([&] { capi::required("total", total); });
    if (status == SV_OK) {
        status = sv_area_query_measure_sides(query, frame, light, occluder, &areas, sizeof areas);
    }
    if (status == SV_OK) {
        *total = areas.total;
        if (triangles != nullptr) {
            *triangles = areas.triangles;
        }
        if (count != nullptr) {
            *count = areas.triangle_count;
        }
    }
    return status;
}

sv_status sv_area_query_measure_sides(sv_area_query query, sv_frame frame, sv_light_id light,
                                      sv_occluder_id occluder, sv_occluder_areas* areas,
                                      size_t size) {
    return capi::lending(areas, size, [&] {
        const sv::OccluderAreas found = capi::object(query)->measure(
            *capi::object(frame), capi::id_of(light), capi::id_of(occluder));
        sv_occluder_areas result{};
        std::memcpy(&result.total, static_cast<const void*>(&found.total), sizeof result.total);
        std::memcpy(&result.total_sides, &found.total_sides, sizeof result.total_sides);
        result.triangle_count = found.triangles.size();
        result.triangles = reinterpret_cast<const sv_lit_area*>(found.triangles.data());
        result.triangle_sides = reinterpret_cast<const sv_lit_sides*>(found.triangle_sides.data());
        return result;
    });
}

sv_status sv_area_query_measure_all(sv_area_query query, sv_frame frame, sv_light_id light,
                                    sv_scene_areas* areas, size_t size) {
    return capi::lending(areas, size, [&] {
        return capi::lent(
            capi::object(query)->measure_all(*capi::object(frame), capi::id_of(light)));
    });
}

sv_status sv_suns_defaults(sv_suns* suns, size_t size) {
    return capi::lending(suns, size, capi::default_suns);
}

sv_status sv_sum_config_defaults(sv_sum_config* config, size_t size) {
    return capi::write_defaults(config, size);
}

sv_status sv_sky_defaults(sv_sky* sky, size_t size) {
    return capi::write_defaults(sky, size);
}

sv_status sv_sun_query_create(const sv_query_config* config, sv_sun_query* query) {
    return capi::guarded([&] { capi::create(query, capi::read_config(config)); });
}

sv_status sv_sun_query_destroy(sv_sun_query query) {
    return capi::destroy(query);
}

sv_status sv_sun_query_on_progress(sv_sun_query query, bool (*report)(void* context, double done),
                                   void* context) {
    return capi::guarded([&] {
        capi::object(query)->on_progress([=](double done) {
            if (report != nullptr && !report(context, done)) {
                throw std::runtime_error("it returned false");
            }
        });
    });
}

sv_status sv_sun_query_table(sv_sun_query query, sv_frame frame, const sv_suns* suns,
                             const sv_occluder_id* occluders, size_t occluder_count,
                             sv_lit_area* totals, sv_lit_sides* sides, size_t count) {
    return capi::guarded([&] {
        capi::object(query)->table(
            *capi::object(frame), capi::read_suns(suns),
            capi::array_of<sv::LitArea>("totals", totals, count),
            capi::optional_array<sv::LitSides>(sides, count),
            capi::array_of<const sv::OccluderId>("occluders", occluders, occluder_count));
    });
}

sv_status sv_sun_query_sum(sv_sun_query query, sv_frame frame, const sv_suns* suns,
                           const sv_sum_config* config, const sv_occluder_id* occluders,
                           size_t occluder_count, sv_scene_areas* sums, size_t size) {
    return capi::lending(sums, size, [&] {
        return capi::lent(capi::object(query)->sum(
            *capi::object(frame), capi::read_suns(suns), capi::read_config(config),
            capi::array_of<const sv::OccluderId>("occluders", occluders, occluder_count)));
    });
}

sv_status sv_sun_query_sum_at(sv_sun_query query, sv_frame frame, const sv_suns* suns,
                              const double* points, const double* normals, size_t count,
                              sv_point_sum* sums) {
    return capi::guarded([&] {
        capi::object(query)->sum_at(*capi::object(frame), capi::read_suns(suns),
                                    capi::vectors_at("points", points, count),
                                    capi::array_of<sv::PointSum>("sums", sums, count),
                                    {normals, normals == nullptr ? 0 : count});
    });
}

sv_status sv_sun_query_sky(sv_sun_query query, sv_frame frame, const sv_sky* sky,
                           const sv_occluder_id* occluders, size_t occluder_count,
                           sv_sky_views* views, size_t size) {
    return capi::lending(views, size, [&] {
        const sv::SkyViews found = capi::object(query)->sky(
            *capi::object(frame), capi::read(sky),
            capi::array_of<const sv::OccluderId>("occluders", occluders, occluder_count));
        return sv_sky_views{.size = 0,
                            .occluder_count = found.totals.size(),
                            .totals = reinterpret_cast<const sv_sky_view*>(found.totals.data()),
                            .starts = found.starts.data(),
                            .triangles =
                                reinterpret_cast<const sv_sky_view*>(found.triangles.data())};
    });
}

sv_status sv_sun_query_sky_at(sv_sun_query query, sv_frame frame, const sv_sky* sky,
                              const double* points, const double* normals, size_t count,
                              double* views) {
    return capi::guarded([&] {
        capi::object(query)->sky_at(
            *capi::object(frame), capi::read(sky), capi::vectors_at("points", points, count),
            capi::required("views", views, count), capi::vectors_at("normals", normals, count));
    });
}
