// The C functions that read a frame.

#include "c/structs.hpp"

namespace shadowvol::detail::c {
namespace {

// Draws are lent, not copied.
static_assert(sizeof(sv_volume_draw) == sizeof(VolumeDraw) &&
              offsetof(sv_volume_draw, boot) == offsetof(VolumeDraw, boot));

template <class Item>
const Item& item_at(std::span<const Item> items, std::size_t index) {
    if (index >= items.size()) {
        reject("index is ", index, ": keep it below the frame's count, ", items.size());
    }
    return items[index];
}

template <class CId, class Item>
sv_status listing(sv_frame frame, std::span<const Item> (Frame::*list)() const, std::size_t index,
                  CId* id) {
    return guarded([&] {
        const auto held = object(frame);
        assign(required("id", id), item_at(((*held).*list)(), index).id);
    });
}

} // namespace
} // namespace shadowvol::detail::c

sv_status sv_frame_release(sv_frame frame) {
    return capi::destroy(frame);
}

sv_status sv_frame_describe(sv_frame frame, sv_frame_info* info, size_t size) {
    return capi::guarded([&] {
        const auto held = capi::object(frame);
        capi::write({.size = size,
                     .number = held->number(),
                     .dropped_frames = held->stats().dropped_frames,
                     .layout = static_cast<std::int32_t>(held->layout()),
                     .meshes = held->meshes().size(),
                     .occluders = held->occluders().size(),
                     .lights = held->lights().size(),
                     .views = held->views().size(),
                     .volumes = held->volumes().size()},
                    info, size);
    });
}

sv_status sv_frame_mesh_id(sv_frame frame, size_t index, sv_mesh_id* id) {
    return capi::listing(frame, &sv::Frame::meshes, index, id);
}

sv_status sv_frame_occluder_id(sv_frame frame, size_t index, sv_occluder_id* id) {
    return capi::listing(frame, &sv::Frame::occluders, index, id);
}

sv_status sv_frame_light_id(sv_frame frame, size_t index, sv_light_id* id) {
    return capi::listing(frame, &sv::Frame::lights, index, id);
}

sv_status sv_frame_view_id(sv_frame frame, size_t index, sv_view_id* id) {
    return capi::listing(frame, &sv::Frame::views, index, id);
}

sv_status sv_frame_mesh(sv_frame frame, sv_mesh_id id, sv_mesh_data* mesh, size_t size) {
    return capi::guarded([&] {
        const auto held = capi::object(frame);
        const sv::FrameMesh& found = held->mesh(capi::id_of(id));
        const sv::EdgeSet& edge_set = found.edge_set;
        sv_mesh_data data{.size = size,
                          .origin = {},
                          .points = reinterpret_cast<const float*>(found.points.data()),
                          .point_count = found.points.size(),
                          .triangles = edge_set.triangles().data(),
                          .source_triangles = edge_set.source_triangles().data(),
                          .triangle_count = edge_set.triangles().size() / 3,
                          .vertex_points = edge_set.vertex_points().data(),
                          .vertex_count = edge_set.vertex_points().size(),
                          .points_key = found.points_key,
                          .triangles_key = found.triangles_key};
        capi::assign(data.origin, edge_set.origin());
        capi::write(data, mesh, size);
    });
}

sv_status sv_frame_occluder(sv_frame frame, sv_occluder_id id, sv_occluder* occluder, size_t size) {
    return capi::writing(occluder, size,
                         [&] { return capi::object(frame)->occluder(capi::id_of(id)); });
}

sv_status sv_frame_material(sv_frame frame, sv_material_id id, sv_material* material, size_t size) {
    return capi::writing(material, size,
                         [&] { return capi::object(frame)->material(capi::id_of(id)); });
}

sv_status sv_frame_light(sv_frame frame, sv_light_id id, sv_light* light, size_t size) {
    return capi::writing(light, size, [&] { return capi::object(frame)->light(capi::id_of(id)); });
}

sv_status sv_frame_view(sv_frame frame, sv_view_id id, sv_view* view, size_t size) {
    return capi::writing(view, size, [&] { return capi::object(frame)->view(capi::id_of(id)); });
}

sv_status sv_frame_volume(sv_frame frame, size_t index, sv_volume* volume, size_t size) {
    return capi::guarded([&] {
        const auto held = capi::object(frame);
        const sv::FrameVolume& found = capi::item_at(held->volumes(), index);
        sv_volume result{};
        capi::assign(result.occluder, found.occluder);
        capi::assign(result.light, found.light);
        capi::assign(result.local_light, found.local_light);
        result.doubled_sides = found.doubled_sides;
        result.two_sided_triangles = found.two_sided_triangles;
        result.sides_key = found.sides_key;
        result.caps_key = found.caps_key;
        capi::lend(found.edges, &result.edges, &result.edge_count);
        capi::lend(found.facing, &result.facing, &result.facing_count);
        result.sides = reinterpret_cast<const float*>(found.sides.data());
        result.side_vertex_count = found.sides.size();
        capi::lend(found.cap, &result.cap, &result.cap_count);
        capi::lend(found.boot, &result.boot, &result.boot_count);
        capi::write(result, volume, size);
    });
}

sv_status sv_frame_draw_list(sv_frame frame, sv_view_id view, sv_light_id light, sv_draw_list* list,
                             size_t size) {
    return capi::guarded([&] {
        const auto held = capi::object(frame);
        const sv::DrawList& found = held->draw_list(capi::id_of(view), capi::id_of(light));
        sv_draw_list result{};
        result.visible = found.visible;
        capi::assign(result.reach_min, found.reach_min);
        capi::assign(result.reach_max, found.reach_max);
        capi::lend(found.draws, &result.draws, &result.draw_count);
        capi::write(result, list, size);
    });
}
