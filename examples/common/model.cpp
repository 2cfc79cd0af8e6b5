#include "common/model.hpp"

#include <assimp/Importer.hpp>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

namespace demo {
namespace {

Mesh triangles_of(const aiMesh& source) {
    Mesh mesh;
    for (const aiVector3D& vertex : std::span(source.mVertices, source.mNumVertices)) {
        mesh.points.emplace_back(vertex.x, vertex.y, vertex.z);
    }
    for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
        if (face.mNumIndices == 3) {
            mesh.indices.insert(mesh.indices.end(), face.mIndices, face.mIndices + 3);
        }
    }
    return mesh;
}

void add_instances(const aiNode& node, sv::Pose pose, Model& model) {
    using Rows = Eigen::Matrix<ai_real, 4, 4, Eigen::RowMajor>;
    pose.matrix() *= Rows::Map(&node.mTransformation.a1).cast<double>();
    for (const unsigned mesh : std::span(node.mMeshes, node.mNumMeshes)) {
        if (model.meshes[mesh].triangles() > 0) {
            model.instances.push_back({mesh, pose});
        }
    }
    for (const aiNode* child : std::span(node.mChildren, node.mNumChildren)) {
        add_instances(*child, pose, model);
    }
}

} // namespace

Mesh Model::flattened() const {
    Mesh all;
    for (const Instance& instance : instances) {
        all.append(meshes[instance.mesh], instance.pose);
    }
    return all;
}

Model load_model(const std::string& path) {
    Assimp::Importer importer;
    // Otherwise a file with only bones or empty nodes is given a mesh that it does not have.
    importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
    const aiScene* scene =
        importer.ReadFile(path, aiProcess_Triangulate | aiProcess_ValidateDataStructure);
    if (scene == nullptr) {
        throw std::runtime_error(path + ": cannot read it: " + importer.GetErrorString());
    }
    Model model;
    for (const aiMesh* mesh : std::span(scene->mMeshes, scene->mNumMeshes)) {
        model.meshes.push_back(triangles_of(*mesh));
        model.names.emplace_back(mesh->mName.C_Str());
    }
    add_instances(*scene->mRootNode, sv::Pose::Identity(), model);
    if (model.instances.empty()) {
        throw std::runtime_error(path + ": it has no triangles");
    }
    return model;
}

Eigen::AlignedBox3d bounds_of(const Mesh& mesh, const sv::Pose& pose) {
    Eigen::AlignedBox3d box;
    for (const std::uint32_t index : mesh.indices) {
        box.extend(pose * mesh.points[index]);
    }
    return box;
}

Mesh normalized(const Mesh& mesh) {
    const Eigen::AlignedBox3d box = bounds_of(mesh);
    const double size = box.sizes().maxCoeff();
    const double scale = size > 0.0 ? 2.0 / size : 1.0;
    Mesh result;
    result.append(mesh, place(-scale * box.center(), sv::Vector3d::Constant(scale)));
    return result;
}

} // namespace demo
