#include "support/world.hpp"

#include "support/closure.hpp"

#include <bit>

namespace test {
namespace {

struct Expanded {
    std::vector<sv::Vector4f> sides;
    std::vector<std::uint32_t> cap;
    std::vector<std::uint32_t> boot;
};

/// Decodes compact streams as docs/architecture.md describes them.
Expanded expand(const sv::FrameVolume& volume, const sv::FrameMesh& mesh) {
    const std::span<const std::uint32_t> corners = mesh.edge_set.triangles();
    const sv::Vector4f& light = volume.local_light;
    Expanded result;
    for (const std::uint32_t word : volume.edges) {
        const auto end = [&](std::uint32_t step) -> sv::Vector4f {
            return mesh.points[corners[3 * (word >> 3U) + ((word >> 1U & 3U) + step) % 3]]
                .homogeneous();
        };
        const sv::Vector4f a = end(word & 1U);
        const sv::Vector4f b = end(1 - (word & 1U));
        result.sides.insert(result.sides.end(), {a, b, b * light.w() - light});
        if (light.w() != 0.0F) {
            result.sides.emplace_back(a - light);
        }
    }
    for (std::size_t t = 0; t < (volume.facing.empty() ? 0 : corners.size() / 3); ++t) {
        const bool lit = (volume.facing[t / 32] >> (t % 32) & 1U) != 0;
        const auto add = [&](std::vector<std::uint32_t>& list, bool as_it_is) {
            if (as_it_is || t < volume.two_sided_triangles) {
                list.insert(list.end(), {corners[3 * t], corners[3 * t + (as_it_is ? 1 : 2)],
                                         corners[3 * t + (as_it_is ? 2 : 1)]});
            }
        };
        add(result.cap, lit);
        if (light.w() != 0.0F) {
            add(result.boot, !lit);
        }
    }
    return result;
}

const char* fault_of(const sv::Frame& frame, const sv::FrameVolume& volume) {
    const sv::FrameOccluder& occluder = frame.occluder(volume.occluder);
    const sv::FrameMesh& mesh = frame.mesh(occluder.mesh);
    Eigen::Vector4d light = occluder.pose.matrix().inverse() * frame.light(volume.light).position;
    light.head<3>() -= mesh.edge_set.origin() * light.w();
    if (!light.normalized().isApprox(volume.local_light.cast<double>().normalized(), 1e-5)) {
        return "its light is not the frame's";
    }
    Expanded streams{{volume.sides.begin(), volume.sides.end()},
                     {volume.cap.begin(), volume.cap.end()},
                     {volume.boot.begin(), volume.boot.end()}};
    if (frame.layout() == sv::StreamLayout::compact) {
        streams = expand(volume, mesh);
    }
    if (volume.caps_key == 0) {
        return nullptr;
    }
    for (std::size_t i = 0; i < streams.cap.size(); i += 3) {
        const auto point = [&](std::size_t c) -> Eigen::Vector3d {
            return mesh.points[streams.cap[i + c]].cast<double>();
        };
        const Eigen::Vector3d normal = (point(1) - point(0)).cross(point(2) - point(0));
        if (normal.dot(light.head<3>() - point(0) * light.w()) < -1e-4 * light.norm()) {
            return "a cap triangle faces away from the light";
        }
    }
    const std::ptrdiff_t doubled =
        std::ptrdiff_t{volume.doubled_sides} * (light.w() == 0.0 ? 3 : 4);
    const std::vector<sv::Vector4f> again(streams.sides.end() - doubled, streams.sides.end());
    streams.sides.insert(streams.sides.end(), again.begin(), again.end());
    return is_closed(mesh.points, volume.local_light, streams.sides, streams.cap, streams.boot)
               ? nullptr
               : "it is open";
}

/// Whether the stats, which the library keeps as running sums, are what the frame adds up to.
bool stats_add_up(const sv::Frame& frame) {
    sv::FrameStats sums;
    for (const sv::FrameVolume& volume : frame.volumes()) {
        sums.capped_volumes += volume.caps_key != 0 ? 1 : 0;
        sums.sides +=
            volume.edges.size() + volume.sides.size() / (volume.local_light.w() == 0.0F ? 3 : 4);
        sums.stream_bytes += volume.edges.size_bytes() + volume.facing.size_bytes() +
                             volume.sides.size_bytes() + volume.cap.size_bytes() +
                             volume.boot.size_bytes();
    }
    std::vector<bool> needed(frame.volumes().size(), frame.views().empty());
    for (const sv::FrameView& view : frame.views()) {
        for (const sv::FrameLight& light : frame.lights()) {
            for (const sv::VolumeDraw& draw : frame.draw_list(view.id, light.id).draws) {
                ++(draw.z_fail ? sums.z_fail_draws : sums.z_pass_draws);
                needed.at(draw.volume) = frame.volumes()[draw.volume].light == light.id;
            }
        }
    }
    const sv::FrameStats& stats = frame.stats();
    return stats.capped_volumes == sums.capped_volumes && stats.sides == sums.sides &&
           stats.stream_bytes == sums.stream_bytes && stats.z_fail_draws == sums.z_fail_draws &&
           stats.z_pass_draws == sums.z_pass_draws &&
           stats.computed_silhouettes + stats.cached_silhouettes == needed.size() &&
           stats.pairs - stats.culled_pairs ==
               static_cast<std::size_t>(std::count(needed.begin(), needed.end(), true));
}

} // namespace

std::vector<std::uint32_t> drawn_by(const sv::Frame& frame) {
    std::vector<std::uint32_t> words;
    for (const sv::FrameView& view : frame.views()) {
        for (const sv::FrameLight& light : frame.lights()) {
            const sv::DrawList& list = frame.draw_list(view.id, light.id);
            words.insert(words.end(), {list.visible ? 1U : 0U,
                                       std::bit_cast<std::uint32_t>(list.reach_max.sum())});
            for (const sv::VolumeDraw& draw : list.draws) {
                const sv::FrameVolume& volume = frame.volumes()[draw.volume];
                words.insert(words.end(), {volume.occluder.slot, volume.light.slot,
                                           volume.doubled_sides, volume.two_sided_triangles,
                                           std::bit_cast<std::uint32_t>(volume.local_light.sum()),
                                           (draw.z_fail ? 4U : 0U) + (draw.cap ? 2U : 0U) +
                                               (draw.boot ? 1U : 0U)});
                words.insert(words.end(), volume.edges.begin(), volume.edges.end());
                if (draw.cap || draw.boot) {
                    for (const auto stream : {volume.facing, volume.cap, volume.boot}) {
                        words.insert(words.end(), stream.begin(), stream.end());
                    }
                }
            }
        }
    }
    return words;
}

::testing::AssertionResult is_consistent(const sv::Frame& frame) {
    if (!stats_add_up(frame)) {
        return ::testing::AssertionFailure() << "frame " << frame.number() << " has wrong stats";
    }
    for (const sv::FrameVolume& volume : frame.volumes()) {
        if (const char* fault = fault_of(frame, volume)) {
            return ::testing::AssertionFailure()
                   << "frame " << frame.number() << ", occluder " << volume.occluder.slot
                   << ", light " << volume.light.slot << ": " << fault;
        }
    }
    return ::testing::AssertionSuccess();
}

RandomWorld::RandomWorld(unsigned seed, const sv::ServiceConfig& config, std::size_t most_occluders)
    : service(config), random_(seed), most_occluders_(most_occluders) {
    for (int i = 0; i < 3; ++i) {
        add_mesh();
        lights_.push_back(service.add_light(random_light()));
    }
    while (occluders_.size() < most_occluders * 3 / 4) {
        add_occluder();
    }
    views_.push_back(service.add_view(random_view()));
}

template <class Id>
Id RandomWorld::take(std::vector<Id>& ids) {
    std::swap(ids[random_.below(ids.size())], ids.back());
    const Id id = ids.back();
    ids.pop_back();
    return id;
}

template <class Id>
Id RandomWorld::pick(const std::vector<Id>& ids) {
    return ids[random_.below(ids.size())];
}

sv::Light RandomWorld::random_light() {
    sv::Light light{.position = random_.light()};
    if (random_.chance(0.5)) {
        light.range = random_.real(2, 9);
    }
    if (random_.chance(0.3)) {
        light.axis = random_.vector(1);
        light.half_angle = random_.real(0.2, 2.5);
    }
    return light;
}

sv::View RandomWorld::random_view() {
    sv::View view = camera(random_.vector(7));
    view.keep_caps = random_.chance(0.5);
    return view;
}

void RandomWorld::add_mesh() {
    const demo::Mesh mesh = random_.dirty_mesh();
    meshes_.push_back(service.add_mesh(mesh.build()));
    sources_[meshes_.back()] = mesh;
}

void RandomWorld::remove_mesh() {
    const sv::MeshId mesh = take(meshes_);
    for (auto& [id, used] : occluders_) {
        if (used == mesh) {
            used = pick(meshes_);
            service.set_occluder(id, {.mesh = used, .pose = random_.pose(6)});
        }
    }
    service.remove(mesh);
    sources_.erase(mesh);
}

void RandomWorld::deform() {
    const sv::MeshId mesh = pick(meshes_);
    const double bend = random_.real(-0.6, 0.6);
    std::vector<sv::Vector3d> points = sources_[mesh].points;
    for (sv::Vector3d& point : points) {
        point.y() += bend * point.x() * point.x();
    }
    service.deform(mesh, points);
}

void RandomWorld::add_occluder() {
    const sv::MeshId mesh = pick(meshes_);
    const sv::Occluder occluder{
        .mesh = mesh, .pose = random_.pose(6), .in_depth_buffer = random_.chance(0.9)};
    occluders_.emplace_back(service.add_occluder(occluder), mesh);
}

void RandomWorld::edit() {
    const bool grow = random_.chance(0.5);
    switch (random_.below(12)) {
    case 0: return meshes_.size() < (grow ? 6U : 2U) ? add_mesh() : remove_mesh();
    case 1: return deform();
    case 2:
    case 3:
        return occluders_.size() < (grow ? most_occluders_ : 2U)
                   ? add_occluder()
                   : service.remove(take(occluders_).first);
    case 4:
        return lights_.size() < (grow ? 5U : 2U)
                   ? lights_.push_back(service.add_light(random_light()))
                   : service.remove(take(lights_));
    case 5: {
        const sv::LightId light = pick(lights_);
        return service.set_light(light, random_light());
    }
    case 6:
        return views_.size() < (grow ? 3U : 1U) ? views_.push_back(service.add_view(random_view()))
                                                : service.remove(take(views_));
    case 7: return views_.empty() ? void() : service.set_view(views_[0], random_view());
    default: {
        const sv::OccluderId occluder = pick(occluders_).first;
        return service.set_pose(occluder, random_.pose(6));
    }
    }
}

} // namespace test
