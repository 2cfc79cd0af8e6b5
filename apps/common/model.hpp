#pragma once

#include "common/shapes.hpp"

#include <memory>
#include <optional>
#include <string>

namespace demo {

/// Eight-bit RGBA pixels, top row first. The colours are sRGB.
struct Texture {
    int width = 0;
    int height = 0;
    std::vector<std::uint8_t> pixels{};
};

/// What a file says of a surface's colour, which is the product of these.
struct Material {
    std::optional<Eigen::Vector4f> colour{};  ///< Linear RGBA. None if the file gives none.
    std::shared_ptr<const Texture> texture{}; ///< May be null. Materials share them.
};

/// How a mesh is shaded. Each list is empty, or has an entry for each of the mesh's points.
struct Look {
    Material material{};                    ///< It has a texture only if there are `texcoords`.
    std::vector<Eigen::Vector3f> normals{}; ///< Of unit length, in the mesh's coordinates.
    /// (0, 0) is the texture's top left corner and (1, 1) its bottom right. It repeats beyond.
    std::vector<Eigen::Vector2f> texcoords{};
    std::vector<Eigen::Vector4f> colours{}; ///< Linear RGBA, which multiplies the material's.
};

/// A model file's triangle meshes, and the nodes that place them.
struct Model {
    struct Instance {
        std::size_t mesh;
        sv::Pose pose;
        std::size_t part = 0; ///< An index into `parts`.
    };

    std::vector<Mesh> meshes;
    std::vector<std::string> names;  ///< One for each mesh.
    std::vector<Instance> instances; ///< In the file's order.
    /// The names of the nodes, objects, groups or solids that have triangles. Some may be empty.
    std::vector<std::string> parts{};
    /// The axis that the file or its format says is up, or else y: 0 for x, 1 for y, 2 for z.
    int up = 1;
    /// What a length in the file is multiplied by under Axes::y_up.
    double unit = 1.0;
    std::vector<std::string> files{};    ///< All that were read for it.
    std::vector<std::string> warnings{}; ///< What its user should be told.
    std::vector<Look> looks{};           ///< One for each mesh under Detail::looks, or else none.

    /// All instances as one mesh.
    [[nodiscard]] Mesh flattened() const;
};

/// The coordinates to give a model in.
enum class Axes {
    y_up, ///< The formats that say what is up are turned, and those with a unit are scaled.
    own,  ///< The file's.
};

/// How much of a file to read.
enum class Detail {
    shape, ///< Only its triangles.
    looks, ///< Also Model::looks. A part then has a mesh for each of its materials.
};

/// Throws, naming the file, if it is unreadable or has no triangles. If a reader crashes, it prints
/// that instead, and exits with 1. Call it on one thread at a time.
Model load_model(const std::string& path, Axes axes = Axes::y_up, Detail detail = Detail::shape);

/// The exact turn that brings an axis, numbered as Model::up, to +Y.
sv::Pose upright(int up);

Eigen::AlignedBox3d bounds_of(const Mesh& mesh, const sv::Pose& pose = sv::Pose::Identity());

/// The mesh, moved and scaled so that its bounds are centred and reach 1 on their longest axis.
Mesh normalized(const Mesh& mesh);

} // namespace demo
