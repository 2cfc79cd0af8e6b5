// The C functions for meshes, cameras and the service.

#include "c/structs.hpp"

#include <shadowvol/service.hpp>

namespace shadowvol::detail::c {

/// A service, and room for the arguments of set_poses() that C holds as plain numbers.
struct ServiceObject : Service {
    using Service::Service;

    std::vector<OccluderId> ids;
    std::vector<Pose> poses;
};

SHADOWVOL_C_HANDLE(sv_edge_set, EdgeSet);
SHADOWVOL_C_HANDLE(sv_service, ServiceObject);

template <>
struct Mirror<sv_lens> {
    using Cpp = Lens;
    static constexpr const char* name = "sv_lens";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.depth, cpp.depth);
        pair(c.fov_y, cpp.fov_y);
        pair(c.aspect, cpp.aspect);
        pair(c.z_near, cpp.z_near);
        pair(c.z_far, cpp.z_far);
    }
};

template <>
struct Mirror<sv_service_config> {
    using Cpp = ServiceConfig;
    static constexpr const char* name = "sv_service_config";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.max_threads, cpp.jobs.max_threads);
        pair(c.instruction_set, cpp.instruction_set);
        pair(c.delivery, cpp.delivery);
        pair(c.layout, cpp.streams.layout);
        pair(c.cache, cpp.streams.cache);
        pair(c.cull_by_light, cpp.culling.by_light);
        pair(c.cull_by_view, cpp.culling.by_view);
        pair(c.batch_triangles, cpp.jobs.batch_triangles);
        pair(c.split_triangles, cpp.jobs.split_triangles);
        pair(c.budget_bytes, cpp.streams.budget_bytes);
    }
};

namespace {

sv_mesh_source default_source() {
    sv_mesh_source source{};
    source.position_type = SV_FLOAT;
    source.weld = MeshSource{}.weld;
    return source;
}

sv_texture default_texture() {
    sv_texture texture{};
    texture.channels = Texture{}.channels;
    return texture;
}

/// An array that may be left out.
std::span<const float> optional(const float* first, std::size_t count) {
    return {first, first == nullptr ? 0 : count};
}

Positions positions_of(const void* first, std::size_t count, std::size_t stride, int type) {
    if (type == SV_FLOAT) {
        return {static_cast<const float*>(first), count, stride == 0 ? 3 * sizeof(float) : stride};
    }
    if (type != SV_DOUBLE) {
        reject("position_type is ", type, ": give SV_FLOAT or SV_DOUBLE");
    }
    return {static_cast<const double*>(first), count, stride == 0 ? 3 * sizeof(double) : stride};
}

Indices indices_of(const void* first, std::size_t count, int type) {
    switch (type) {
    case SV_UINT16: return {static_cast<const std::uint16_t*>(first), count};
    case SV_INT32: return {static_cast<const std::int32_t*>(first), count};
    case SV_UINT32: return {static_cast<const std::uint32_t*>(first), count};
    case SV_INT64: return {static_cast<const std::int64_t*>(first), count};
    case SV_UINT64: return {static_cast<const std::uint64_t*>(first), count};
    default:
        if (type != SV_NONE || first != nullptr || count != 0) {
            reject("index_type is ", type, ": give the type of the indices, such as SV_UINT32");
        }
        return {};
    }
}

Vector3d vector_of(const char* name, const double* xyz) {
    return Vector3d(&required(name, xyz));
}

void write_matrix(const Matrix4d& matrix, double* result) {
    std::copy_n(matrix.data(), matrix.size(), &required("the result", result));
}

/// Gives the caller the id that add() returns. It is not called if the id would be lost.
template <class CId, class Add>
sv_status adding(CId* id, const Add& add) {
    return guarded([&] {
        CId& result = required("id", id);
        assign(result, add());
    });
}

sv_status acquiring(sv_service service, sv_frame* frame, Frame (FrameQueue::*acquire)() const) {
    return guarded([&] {
        required("frame", frame) = {};
        // Only the queue is held while waiting, so that destroying the service ends the wait.
        const FrameQueue queue = object(service)->frames();
        if (Frame next = (queue.*acquire)()) {
            create(frame, std::move(next));
        }
    });
}

} // namespace
} // namespace shadowvol::detail::c

sv_status sv_mesh_source_defaults(sv_mesh_source* source, size_t size) {
    return capi::guarded([&] { capi::write(capi::default_source(), source, size); });
}

sv_status sv_edge_set_build(const sv_mesh_source* source, sv_edge_set* edge_set) {
    return capi::guarded([&] {
        const sv_mesh_source s = capi::completed("sv_mesh_source", source, capi::default_source());
        const sv::MeshSource mesh{
            .positions = capi::positions_of(s.positions, s.vertex_count, s.stride, s.position_type),
            .indices = capi::indices_of(s.indices, s.index_count, s.index_type),
            .weld = s.weld,
            .weld_distance = s.weld_distance,
            .normals = capi::optional(s.normals, 3 * s.vertex_count),
            .texcoords = capi::optional(s.texcoords, 2 * s.vertex_count),
            .colours = capi::optional(s.colours, 4 * s.vertex_count)};
        capi::create(edge_set, sv::EdgeSet::build(mesh));
    });
}

sv_status sv_edge_set_report(sv_edge_set edge_set, sv_mesh_report* report, size_t size) {
    return capi::guarded([&] {
        const auto held = capi::object(edge_set);
        const sv::MeshReport& found = held->report();
        capi::write({.size = size,
                     .welded_vertices = found.welded_vertices,
                     .degenerate_triangles = found.degenerate_triangles,
                     .duplicate_triangles = found.duplicate_triangles,
                     .flipped_triangles = found.flipped_triangles,
                     .closed_parts = found.closed_parts,
                     .open_parts = found.open_parts,
                     .border_edges = found.border_edges.size(),
                     .non_manifold_edges = found.non_manifold_edges.size()},
                    report, size);
    });
}

sv_status sv_edge_set_destroy(sv_edge_set edge_set) {
    return capi::destroy(edge_set);
}

sv_status sv_occluder_defaults(sv_occluder* occluder, size_t size) {
    return capi::write_defaults(occluder, size);
}

sv_status sv_light_defaults(sv_light* light, size_t size) {
    return capi::write_defaults(light, size);
}

sv_status sv_view_defaults(sv_view* view, size_t size) {
    return capi::write_defaults(view, size);
}

sv_status sv_texture_defaults(sv_texture* texture, size_t size) {
    return capi::guarded([&] { capi::write(capi::default_texture(), texture, size); });
}

sv_status sv_material_defaults(sv_material* material, size_t size) {
    return capi::write_defaults(material, size);
}

sv_status sv_lens_defaults(sv_lens* lens, size_t size) {
    return capi::write_defaults(lens, size);
}

sv_status sv_service_config_defaults(sv_service_config* config, size_t size) {
    return capi::write_defaults(config, size);
}

sv_status sv_look_at(const double* eye, const double* target, const double* up, double* pose) {
    return capi::guarded([&] {
        const sv::Pose result =
            sv::look_at(capi::vector_of("eye", eye), capi::vector_of("target", target),
                        capi::vector_of("up", up));
        capi::write_matrix(result.matrix(), pose);
    });
}

sv_status sv_perspective(const sv_lens* lens, double* projection) {
    return capi::guarded(
        [&] { capi::write_matrix(sv::perspective(capi::read(lens)), projection); });
}

sv_status sv_model_view(const sv_view* view, const double* pose, const double* origin,
                        double* model_view) {
    return capi::guarded([&] {
        const sv::Pose placed(sv::Matrix4d(&capi::required("pose", pose)));
        capi::write_matrix(
            sv::model_view(capi::read(view), placed, capi::vector_of("origin", origin)),
            model_view);
    });
}

sv_status sv_service_create(const sv_service_config* config, sv_service* service) {
    return capi::guarded([&] { capi::create(service, capi::read_config(config)); });
}

sv_status sv_service_destroy(sv_service service) {
    return capi::destroy(service);
}

sv_status sv_add_mesh(sv_service service, sv_edge_set edge_set, sv_mesh_id* id) {
    return capi::adding(id,
                        [&] { return capi::object(service)->add_mesh(*capi::object(edge_set)); });
}

sv_status sv_deform(sv_service service, sv_mesh_id id, const void* positions, size_t vertex_count,
                    size_t stride, int32_t position_type) {
    return sv_deform_with_normals(service, id, positions, vertex_count, stride, position_type,
                                  nullptr);
}

sv_status sv_deform_with_normals(sv_service service, sv_mesh_id id, const void* positions,
                                 size_t vertex_count, size_t stride, int32_t position_type,
                                 const float* normals) {
    return capi::guarded([&] {
        capi::object(service)->deform(
            capi::id_of(id), capi::positions_of(positions, vertex_count, stride, position_type),
            capi::optional(normals, 3 * vertex_count));
    });
}

sv_status sv_remove_mesh(sv_service service, sv_mesh_id id) {
    return capi::guarded([&] { capi::object(service)->remove(capi::id_of(id)); });
}

sv_status sv_add_texture(sv_service service, const sv_texture* texture, sv_texture_id* id) {
    return capi::adding(id, [&] {
        const sv_texture t = capi::completed("sv_texture", texture, capi::default_texture());
        return capi::object(service)->add_texture(
            {.width = t.width,
             .height = t.height,
             .channels = t.channels,
             .texels = capi::required("sv_texture.texels", t.texels, t.byte_count),
             .cube = t.cube,
             .srgb = t.srgb});
    });
}

sv_status sv_remove_texture(sv_service service, sv_texture_id id) {
    return capi::guarded([&] { capi::object(service)->remove(capi::id_of(id)); });
}

sv_status sv_add_material(sv_service service, const sv_material* material, sv_material_id* id) {
    return capi::adding(id,
                        [&] { return capi::object(service)->add_material(capi::read(material)); });
}

sv_status sv_get_material(sv_service service, sv_material_id id, sv_material* material,
                          size_t size) {
    return capi::writing(material, size,
                         [&] { return capi::object(service)->material(capi::id_of(id)); });
}

sv_status sv_set_material(sv_service service, sv_material_id id, const sv_material* material) {
    return capi::guarded(
        [&] { capi::object(service)->set_material(capi::id_of(id), capi::read(material)); });
}

sv_status sv_remove_material(sv_service service, sv_material_id id) {
    return capi::guarded([&] { capi::object(service)->remove(capi::id_of(id)); });
}

sv_status sv_add_occluder(sv_service service, const sv_occluder* occluder, sv_occluder_id* id) {
    return capi::adding(id,
                        [&] { return capi::object(service)->add_occluder(capi::read(occluder)); });
}

sv_status sv_get_occluder(sv_service service, sv_occluder_id id, sv_occluder* occluder,
                          size_t size) {
    return capi::writing(occluder, size,
                         [&] { return capi::object(service)->occluder(capi::id_of(id)); });
}

sv_status sv_set_occluder(sv_service service, sv_occluder_id id, const sv_occluder* occluder) {
    return capi::guarded(
        [&] { capi::object(service)->set_occluder(capi::id_of(id), capi::read(occluder)); });
}

sv_status sv_set_poses(sv_service service, const sv_occluder_id* ids, const double* poses,
                       size_t count) {
    return capi::guarded([&] {
        const auto held = capi::object(service);
        const std::span given = capi::required("ids", ids, count);
        const std::span numbers = capi::required("poses", poses, 16 * count);
        held->ids.resize(count);
        held->poses.resize(count);
        for (std::size_t i = 0; i < count; ++i) {
            held->ids[i] = capi::id_of(given[i]);
            std::copy_n(&numbers[16 * i], 16, held->poses[i].data());
        }
        held->set_poses(held->ids, held->poses);
    });
}

sv_status sv_remove_occluder(sv_service service, sv_occluder_id id) {
    return capi::guarded([&] { capi::object(service)->remove(capi::id_of(id)); });
}

sv_status sv_add_light(sv_service service, const sv_light* light, sv_light_id* id) {
    return capi::adding(id, [&] { return capi::object(service)->add_light(capi::read(light)); });
}

sv_status sv_get_light(sv_service service, sv_light_id id, sv_light* light, size_t size) {
    return capi::writing(light, size,
                         [&] { return capi::object(service)->light(capi::id_of(id)); });
}

sv_status sv_set_light(sv_service service, sv_light_id id, const sv_light* light) {
    return capi::guarded(
        [&] { capi::object(service)->set_light(capi::id_of(id), capi::read(light)); });
}

sv_status sv_remove_light(sv_service service, sv_light_id id) {
    return capi::guarded([&] { capi::object(service)->remove(capi::id_of(id)); });
}

sv_status sv_add_view(sv_service service, const sv_view* view, sv_view_id* id) {
    return capi::adding(id, [&] { return capi::object(service)->add_view(capi::read(view)); });
}

sv_status sv_get_view(sv_service service, sv_view_id id, sv_view* view, size_t size) {
    return capi::writing(view, size, [&] { return capi::object(service)->view(capi::id_of(id)); });
}

sv_status sv_set_view(sv_service service, sv_view_id id, const sv_view* view) {
    return capi::guarded(
        [&] { capi::object(service)->set_view(capi::id_of(id), capi::read(view)); });
}

sv_status sv_remove_view(sv_service service, sv_view_id id) {
    return capi::guarded([&] { capi::object(service)->remove(capi::id_of(id)); });
}

sv_status sv_snapshot(sv_service service, sv_frame* frame) {
    return capi::guarded([&] { capi::create(frame, capi::object(service)->snapshot()); });
}

sv_status sv_detach(sv_service service) {
    return capi::guarded([&] { capi::object(service)->frames().detach(); });
}

sv_status sv_attach(sv_service service) {
    return capi::guarded([&] { capi::object(service)->frames().attach(); });
}

sv_status sv_submit(sv_service service, uint64_t* number) {
    return capi::guarded([&] {
        const std::uint64_t submitted = capi::object(service)->submit();
        if (number != nullptr) {
            *number = submitted;
        }
    });
}

sv_status sv_wait(sv_service service, uint64_t number) {
    return capi::guarded([&] { capi::object(service)->wait(number); });
}

sv_status sv_acquire(sv_service service, sv_frame* frame) {
    return capi::acquiring(service, frame, &sv::FrameQueue::acquire);
}

sv_status sv_try_acquire(sv_service service, sv_frame* frame) {
    return capi::acquiring(service, frame, &sv::FrameQueue::try_acquire);
}

sv_status sv_interrupt(sv_service service) {
    return capi::guarded([&] { capi::object(service)->frames().interrupt(); });
}
