#include "hard_shadows/view_volumes.hpp"

#include "bvh/instances.hpp"
#include "support/bits.hpp"

namespace shadowvol::detail::sensing {
namespace {

constexpr std::size_t culled_per_job = 256;

Placement placement_of(const FrameOccluder& occluder, const FrameMesh& mesh) {
    Placement placement(occluder.pose, mesh.edge_set.origin(), mesh.bounds);
    placement.inverse = placement.linear.inverse();
    return placement;
}

} // namespace

Vector4f ViewVolume::local_light() const {
    return built != nullptr
               ? built->local_light
               : detail::local_light(placement_of(*occluder, *mesh).to_local(light->position),
                                     mesh->edge_set.origin());
}

void ViewVolumes::list_built(const Frame& frame, const FrameView& view,
                             std::span<const FrameLight* const> lights) {
    for (std::uint32_t i = 0; i < lights.size(); ++i) {
        const std::span draws = frame.draw_list(view.id, lights[i]->id).draws;
        reserve_spare(volumes_, volumes_.size() + draws.size());
        for (const VolumeDraw& draw : draws) {
            const FrameVolume& volume = frame.volumes()[draw.volume];
            const FrameOccluder& occluder = frame.occluder(volume.occluder);
            volumes_.push_back(
                {&occluder, &frame.mesh(occluder.mesh), lights[i], &volume, i, false});
        }
    }
    std::ranges::sort(volumes_, {}, [](const ViewVolume& volume) {
        return std::tuple(volume.mesh, volume.occluder, volume.light_index);
    });
}

void ViewVolumes::cull(const Frame& frame, const FrameView& view, const Frustum& frustum,
                       std::span<const FrameLight* const> lights, Team& team) {
    const std::span occluders = frame.occluders();
    culled_.assign(occluders.size(), {});
    std::array<Frustum::LightPart, 32> parts;
    std::uint32_t everywhere = 0;
    for (std::uint32_t i = 0; i < lights.size(); ++i) {
        const Light& light = *lights[i];
        DrawList unused;
        parts[i] = frustum.prepare(light, unused);
        if (light.position.w() == 0.0 || std::isinf(light.range)) {
            everywhere |= 1U << i;
        } else if (parts[i].visible) {
            const Instances& instances = Instances::of(frame);
            instances.for_each_near(light.position.head<3>(), light.range,
                                    [&](const Instance& near) {
                                        culled_[near.occluder - occluders.data()].lights |= 1U << i;
                                    });
        }
    }

    const auto classify = [&](const FrameOccluder& occluder, CulledOccluder& culled) {
        const std::uint32_t reached = std::exchange(culled.lights, 0) | everywhere;
        if (reached == 0 || (occluder.layers & view.layers) == 0) {
            return;
        }
        const FrameMesh& mesh = frame.mesh(occluder.mesh);
        if (mesh.edge_set.triangles().empty() || is_flat(occluder.pose.linear())) {
            return;
        }
        const Placement placement = placement_of(occluder, mesh);
        const Frustum::OccluderPart part = frustum.prepare(placement);
        culled = {&occluder, &mesh, 0, part.cut};
        for_each_bit(reached, [&](std::size_t i) {
            Eigen::Vector4d offset = placement.to_local(lights[i]->position);
            offset.head<3>() -= placement.local_centre * offset.w();
            VolumeDraw unused;
            const bool casts = (occluder.layers & lights[i]->layers) != 0 && offset.allFinite() &&
                               frustum.classify(parts[i], part, offset, true, unused);
            culled.lights |= static_cast<std::uint32_t>(casts) << i;
        });
    };
    team.run(divide_up(occluders.size(), culled_per_job), [&](std::size_t job, std::size_t) {
        const std::size_t end = std::min((job + 1) * culled_per_job, occluders.size());
        for (std::size_t i = job * culled_per_job; i < end; ++i) {
            classify(occluders[i], culled_[i]);
        }
    });

    std::erase_if(culled_, [](const CulledOccluder& culled) { return culled.lights == 0; });
    std::ranges::sort(culled_, {}, [](const CulledOccluder& culled) {
        return std::pair(culled.mesh, culled.occluder);
    });
    for (const CulledOccluder& culled : culled_) {
        reserve_spare(volumes_, volumes_.size() + lights.size());
        for_each_bit(culled.lights, [&](std::size_t light) {
            volumes_.push_back({culled.occluder, culled.mesh, lights[light], nullptr,
                                static_cast<std::uint32_t>(light), culled.shows_inside});
        });
    }
}

std::span<const ViewVolume> ViewVolumes::find(const Frame& frame, const FrameView& view,
                                              const Frustum& frustum,
                                              std::span<const FrameLight* const> lights,
                                              Team& team) {
    SHADOWVOL_ASSERT(lights.size() <= 32);
    volumes_.clear();
    if (FrameAccess::data(frame).snapshot) {
        cull(frame, view, frustum, lights, team);
    } else {
        list_built(frame, view, lights);
    }
    return volumes_;
}

} // namespace shadowvol::detail::sensing
