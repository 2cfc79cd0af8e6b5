#pragma once

#include "common/shapes.hpp"

#include <string>

namespace demo {

/// A model file's triangle meshes, and the nodes that place them.
struct Model {
    struct Instance {
        std::size_t mesh;
        sv::Pose pose;
    };

    std::vector<Mesh> meshes;
    std::vector<std::string> names; ///< One for each mesh.
    std::vector<Instance> instances;

    /// All instances as one mesh.
    [[nodiscard]] Mesh flattened() const;
};

/// Reads any format that Assimp does. Throws if the file is unreadable or has no triangles.
Model load_model(const std::string& path);

Eigen::AlignedBox3d bounds_of(const Mesh& mesh, const sv::Pose& pose = sv::Pose::Identity());

/// The mesh, moved and scaled so that its bounds are centred and reach 1 on their longest axis.
Mesh normalized(const Mesh& mesh);

} // namespace demo
