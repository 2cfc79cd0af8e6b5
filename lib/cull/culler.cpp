#include "cull/culler.hpp"

namespace shadowvol::detail {

void Culler::begin(const Scene& scene, const LightsAndViews& lights_and_views) {
    scene_ = &scene;
    lights_and_views_ = &lights_and_views;
    // Any worker may get the busiest occluder, so each makes room for it.
    constexpr std::size_t most_reserved_draws = 65'536;
    make_room(light_slots_, scene.lights.items().size());
    make_room(verdict_.pairs, scene.lights.items().size());
    make_room(verdict_.draws, std::min(lights_and_views.lists().size(), most_reserved_draws));
    occluder_parts_.resize(scene.views.items().size());
}

Verdict& Culler::cull(std::size_t slot) {
    const FrameOccluder* occluder = scene_->occluders.in_slot(slot);
    verdict_.occluder = occluder;
    verdict_.mesh = nullptr;
    verdict_.degenerate = occluder != nullptr && is_flat(occluder->pose.linear());
    verdict_.pairs.clear();
    verdict_.draws.clear();
    verdict_.needed_pairs = 0;
    verdict_.light_tests = 0;
    verdict_.views = 0;
    if (occluder == nullptr || verdict_.degenerate) {
        return verdict_;
    }
    const FrameMesh& mesh = *scene_->meshes.in_slot(occluder->mesh.slot);
    if (const MeshData& data = Access::data(mesh.edge_set); !data.triangles.empty()) {
        verdict_.mesh = &data;
        Placement placement(occluder->pose, mesh.edge_set.origin(), mesh.bounds);
        verdict_.box = placement.box();
        verdict_.light_tests =
            lights_and_views_->lights().find(placement, occluder->layers, light_slots_);
        if (!light_slots_.empty()) {
            add_pairs(mesh, placement);
        }
    }
    return verdict_;
}

void Culler::add_pairs(const FrameMesh& mesh, Placement& placement) {
    const std::span<const Frustum> frustums = lights_and_views_->frustums();
    placement.inverse = placement.linear.inverse();
    for (std::size_t view = 0; view < frustums.size(); ++view) {
        occluder_parts_[view] = frustums[view].prepare(placement);
    }
    const Vector3d origin = mesh.edge_set.origin();
    const Deformation* deformation = scene_->shapes[mesh.id.slot].deformation.get();
    const Shape& shape = deformation != nullptr ? deformation->shape : verdict_.mesh->rest;
    const bool has_closed_part = verdict_.mesh->open_triangles < verdict_.mesh->triangle_count();

    for (const std::uint32_t slot : light_slots_) {
        const std::size_t index = scene_->lights.index_in(slot);
        const FrameLight& light = scene_->lights.items()[index];
        Eigen::Vector4d local = placement.to_local(light.position);
        const Vector4f rounded = local_light(local, origin);
        if (!rounded.allFinite()) {
            continue; // Beyond even a double's range in the occluder's space.
        }
        // A closed part's lit side alone is wrong inside it, if it is turned inside out or cuts
        // through itself. That matters if the light is inside, or if the inside can be seen: when
        // the part is not drawn, or a near plane opens it.
        Pair& pair = verdict_.pairs.emplace_back(
            Pair{.local_light = rounded,
                 .light_slot = slot,
                 .light_generation = light.id.generation,
                 .draws = 0,
                 .needs_sides = frustums.empty(),
                 .needs_caps = frustums.empty(),
                 .two_sided = !verdict_.occluder->in_depth_buffer || may_enclose(shape, rounded)});
        local.head<3>() -= placement.local_centre * local.w();
        add_draws(index, local, pair);
        pair.two_sided = pair.two_sided && has_closed_part;
        verdict_.needed_pairs += pair.needs_sides ? 1 : 0;
    }
}

void Culler::add_draws(std::size_t light_index, const Eigen::Vector4d& offset, Pair& pair) {
    const Occluder& occluder = *verdict_.occluder;
    const std::span<const FrameView> views = scene_->views.items();
    const std::size_t lights = scene_->lights.items().size();
    for (std::size_t view = 0; view < views.size(); ++view) {
        const Frustum::OccluderPart& part = occluder_parts_[view];
        VolumeDraw draw;
        if ((views[view].layers & occluder.layers) == 0 ||
            !lights_and_views_->frustums()[view].classify(
                lights_and_views_->light_parts()[view * lights + light_index], part, offset,
                occluder.in_depth_buffer, draw)) {
            continue;
        }
        // A point light may be so far away that it is a direction in the occluder's space.
        const bool boot = draw.boot && pair.local_light.w() != 0.0F;
        const int flags =
            (draw.z_fail ? Draw::z_fail : 0) | (draw.cap ? Draw::cap : 0) | (boot ? Draw::boot : 0);
        verdict_.draws.push_back({.volume = 0,
                                  .light_slot = static_cast<std::uint16_t>(pair.light_slot),
                                  .view_slot = static_cast<std::uint8_t>(views[view].id.slot),
                                  .flags = static_cast<std::uint8_t>(flags)});
        verdict_.views |= view_flag(views[view].id.slot);
        ++pair.draws;
        pair.needs_sides = true;
        pair.needs_caps = pair.needs_caps || draw.cap || boot || views[view].keep_caps;
        pair.two_sided = pair.two_sided || part.cut;
    }
}

} // namespace shadowvol::detail
