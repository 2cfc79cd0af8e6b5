#pragma once

#include "mesh/mesh_data.hpp"
#include "service/table.hpp"

#include <shadowvol/service.hpp>

namespace shadowvol::detail {

/// The scene: the service edits one, and each frame holds a snapshot.
struct Scene {
    explicit Scene(std::uint32_t service)
        : meshes("mesh", max_occluders, service), occluders("occluder", max_occluders, service),
          lights("light", max_lights, service), views("view", max_views, service) {}

    void catch_up(const Scene& source) {
        if (meshes.revision() != source.meshes.revision()) {
            deformations = source.deformations;
            meshes.catch_up(source.meshes);
        }
        occluders.catch_up(source.occluders);
        lights.catch_up(source.lights);
        views.catch_up(source.views);
    }

    Table<FrameMesh> meshes;
    Table<FrameOccluder> occluders;
    Table<FrameLight> lights;
    Table<FrameView> views;
    /// By mesh slot; null at rest. Only the submitting thread copies or drops these pointers.
    std::vector<std::shared_ptr<Shape>> deformations;
};

/// One frame buffer.
struct FrameData {
    FrameData(std::uint32_t service, StreamLayout stream_layout)
        : scene(service), layout(stream_layout) {}

    Scene scene;
    StreamLayout layout;
    std::uint64_t number = 0;
    std::uint64_t key = 0;
    std::any payload;
    std::vector<FrameVolume> volumes;
    std::vector<VolumeDraw> draws;
    std::vector<DrawList> lists; ///< For each view, one for each light.
    FrameStats stats;
};

} // namespace shadowvol::detail
