#pragma once

#include "scene/table.hpp"
#include "scene/texture_layout.hpp"
#include "volume/deform.hpp"

#include <shadowvol/service.hpp>

namespace shadowvol::detail {

/// Which shape a mesh has now.
struct MeshShape {
    /// Null at rest. Only the submitting thread copies or drops this pointer.
    std::shared_ptr<Deformation> deformation;
    /// Changes with every deform(). It is half of the key of each cached volume.
    std::uint64_t key = 0;
};

struct SceneMaterial : Material {
    MaterialId id{};
};

struct SceneTexture {
    std::shared_ptr<const MipmapView> mipmap; ///< It owns what it points to.
    TextureId id{};
};

/// The scene: the service edits one, and each frame holds a copy.
struct Scene {
    explicit Scene(std::uint32_t number)
        : service(number), meshes("mesh", max_occluders, number),
          occluders("occluder", max_occluders, number), lights("light", max_lights, number),
          views("view", max_views, number), materials("material", max_occluders, number),
          textures("texture", max_occluders, number) {}

    [[nodiscard]] const MeshData& mesh_in(std::uint32_t slot) const {
        return Access::data(meshes.in_slot(slot)->edge_set);
    }

    /// What a copy takes, less the meshes' own data, which it shares.
    [[nodiscard]] std::size_t bytes() const {
        return meshes.bytes() + occluders.bytes() + lights.bytes() + views.bytes() +
               materials.bytes() + textures.bytes();
    }

    /// The same, with each table at its largest since it was last shrunk.
    [[nodiscard]] std::size_t most_bytes() const {
        return meshes.most_bytes() + occluders.most_bytes() + lights.most_bytes() +
               views.most_bytes() + materials.most_bytes() + textures.most_bytes();
    }

    /// Counts the edits to all its tables.
    [[nodiscard]] std::uint64_t revision() const {
        return meshes.revision() + occluders.revision() + lights.revision() + views.revision() +
               materials.revision() + textures.revision();
    }

    std::uint32_t service; ///< As in its handles.
    Table<FrameMesh> meshes;
    Table<FrameOccluder> occluders;
    Table<FrameLight> lights;
    Table<FrameView> views;
    Table<SceneMaterial> materials;
    Table<SceneTexture> textures;
    BigVector<MeshShape> shapes; ///< By mesh slot.
};

} // namespace shadowvol::detail
