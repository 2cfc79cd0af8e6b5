#pragma once

#include "mesh/mesh_data.hpp"
#include "scene/table.hpp"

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

/// The shape of a mesh in a scene: deformed, or at rest.
inline const Shape& shape_of(const Scene& scene, std::uint32_t mesh_slot) {
    const Shape* deformed = scene.deformations[mesh_slot].get();
    return deformed != nullptr ? *deformed
                               : Access::data(scene.meshes.in_slot(mesh_slot)->edge_set).rest;
}

} // namespace shadowvol::detail
