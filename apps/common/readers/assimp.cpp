#include "common/readers/readers.hpp"
#include "common/text.hpp"

#include <assimp/DefaultIOSystem.h>
#include <assimp/Importer.hpp>
#include <assimp/MemoryIOWrapper.h>
#include <assimp/commonMetaData.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <algorithm>
#include <cstring>

namespace demo {
namespace {

/// Serves the model from memory, and notes which other files it is spread over.
class ModelFiles : public Assimp::DefaultIOSystem {
public:
    ModelFiles(std::string_view bytes, ModelBuilder& builder) : bytes_(bytes), builder_(&builder) {}

    Assimp::IOStream* Open(const char* path, const char* mode) override {
        if (path == builder_->path()) {
            const auto* data = reinterpret_cast<const std::uint8_t*>(bytes_.data());
            return std::make_unique<Assimp::MemoryIOStream>(data, bytes_.size()).release();
        }
        Assimp::IOStream* stream = DefaultIOSystem::Open(path, mode);
        if (stream != nullptr) {
            builder_->model.files.emplace_back(path);
        }
        return stream;
    }

private:
    std::string_view bytes_;
    ModelBuilder* builder_;
};

Material material_of(const aiScene& scene, const aiMaterial& source, ModelBuilder& builder) {
    Material material;
    if (aiString path; source.GetTexture(aiTextureType_DIFFUSE, 0, &path) == AI_SUCCESS) {
        const aiTexture* embedded = scene.GetEmbeddedTexture(path.C_Str());
        if (embedded == nullptr) {
            material.texture = builder.texture(path.C_Str());
        } else if (embedded->mHeight == 0) { // It is an image file, of mWidth bytes.
            material.texture = builder.texture(path.C_Str(), [&] {
                return std::string(reinterpret_cast<const char*>(embedded->pcData),
                                   embedded->mWidth);
            });
        }
    }
    // A texture replaces the colour in these formats.
    if (aiColor4D colour; !material.texture &&
                          source.GetName() != aiString(AI_DEFAULT_MATERIAL_NAME) &&
                          source.Get(AI_MATKEY_COLOR_DIFFUSE, colour) == AI_SUCCESS) {
        material.colour = Eigen::Vector4f(colour.r, colour.g, colour.b, colour.a);
    }
    return material;
}

Polygons polygons_of(const aiScene& scene, const aiMesh& mesh, ModelBuilder& builder) {
    Polygons result{.runs = {{.name = mesh.mName.C_Str()}}};
    const bool looks = builder.wants_looks();
    for (unsigned i = 0; i < mesh.mNumVertices; ++i) {
        result.points.emplace_back(mesh.mVertices[i].x, mesh.mVertices[i].y, mesh.mVertices[i].z);
        if (looks && mesh.HasNormals()) {
            result.normals.emplace_back(mesh.mNormals[i].x, mesh.mNormals[i].y, mesh.mNormals[i].z);
        }
        if (looks && mesh.HasTextureCoords(0)) {
            const aiVector3D& uv = mesh.mTextureCoords[0][i];
            result.texcoords.emplace_back(uv.x, 1 - uv.y);
        }
        if (looks && mesh.HasVertexColors(0)) {
            const aiColor4D& colour = mesh.mColors[0][i];
            result.colours.push_back(from_srgb(colour.r, colour.g, colour.b, colour.a));
        }
    }
    Polygons::Run& run = result.runs[0];
    for (const aiFace& face : std::span(mesh.mFaces, mesh.mNumFaces)) {
        if (face.mNumIndices >= 3) { // The others are lines and points.
            run.sizes.push_back(face.mNumIndices);
            run.corners.insert(run.corners.end(), face.mIndices, face.mIndices + face.mNumIndices);
        }
    }
    if (looks && mesh.mMaterialIndex < scene.mNumMaterials) {
        run.material = material_of(scene, *scene.mMaterials[mesh.mMaterialIndex], builder);
    }
    return result;
}

Eigen::Matrix4d matrix_of(const aiMatrix4x4& matrix) {
    return Eigen::Matrix<ai_real, 4, 4, Eigen::RowMajor>::Map(&matrix.a1).cast<double>();
}

std::string format_of(const aiScene& scene) {
    aiString format;
    if (scene.mMetaData != nullptr) {
        scene.mMetaData->Get(AI_METADATA_SOURCE_FORMAT, format);
    }
    return format.C_Str();
}

/// In the other formats a skin is left as it was modelled: their bones may be on other axes.
bool is_posed(const aiScene& scene, const aiMesh& mesh) {
    const std::string format = mesh.HasBones() ? format_of(scene) : "";
    return format.find("Collada") != std::string::npos || format.find("FBX") != std::string::npos;
}

/// A mesh as its bones pose it in the world. A vertex that has none takes the pose of its node.
Polygons skinned(const aiScene& scene, const aiMesh& mesh, const sv::Pose& unbound,
                 ModelBuilder& builder) {
    std::vector<Eigen::Matrix4d> blends(mesh.mNumVertices, Eigen::Matrix4d::Zero());
    for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
        const aiNode* node = scene.mRootNode->FindNode(bone->mName);
        Eigen::Matrix4d pose =
            node != nullptr ? matrix_of(bone->mOffsetMatrix) : Eigen::Matrix4d(unbound.matrix());
        for (; node != nullptr; node = node->mParent) {
            pose = matrix_of(node->mTransformation) * pose;
        }
        for (const aiVertexWeight& share : std::span(bone->mWeights, bone->mNumWeights)) {
            blends[share.mVertexId] += double{share.mWeight} * pose;
        }
    }
    Polygons result = polygons_of(scene, mesh, builder);
    for (std::size_t i = 0; i < blends.size(); ++i) {
        result.skin(i, blends[i], unbound);
    }
    return result;
}

void place_node(const aiScene& scene, const aiNode& node, sv::Pose pose, ModelBuilder::Part& parent,
                const std::vector<std::vector<std::size_t>>& meshes, ModelBuilder& builder) {
    pose.matrix() *= matrix_of(node.mTransformation);
    // Assimp makes up names such as <3DSRoot>. In IFC, it gives a node to each shared shape of an
    // element.
    const std::string name = node.mName.C_Str();
    ModelBuilder::Part own{name.starts_with('<') ? "" : name};
    ModelBuilder::Part& part = name == "IfcMappedItem" ? parent : own;
    for (const unsigned mesh : std::span(node.mMeshes, node.mNumMeshes)) {
        if (const aiMesh& source = *scene.mMeshes[mesh]; is_posed(scene, source)) {
            builder.place(builder.add_meshes(skinned(scene, source, pose, builder)),
                          sv::Pose::Identity(), part);
        } else {
            builder.place(meshes[mesh], pose, part);
        }
    }
    for (const aiNode* child : std::span(node.mChildren, node.mNumChildren)) {
        place_node(scene, *child, pose, part, meshes, builder);
    }
}

/// Throws on text files that are cut short, of which Assimp would read a part in silence, and on
/// STEP, which it would take for a faulty IFC.
void screen(std::string_view bytes, const std::string& path) {
    const auto require_end = [&](const std::string& last) {
        if (decoded(std::string(bytes)).rfind(last) == std::string::npos) {
            throw std::runtime_error("the file ends early, before " + last);
        }
    };
    const std::string start = lower_case(decoded(std::string(bytes.substr(0, 65'536))));
    if (trimmed(start).starts_with("iso-10303-21")) {
        const std::size_t schema = start.find('\'', start.find("file_schema"));
        if (schema != std::string::npos && start.compare(schema + 1, 3, "ifc") != 0) {
            throw std::runtime_error("STEP is not read, since its surfaces are curved: export the "
                                     "model from your CAD program as STL, OBJ, 3MF or glTF");
        }
        require_end("END-ISO-10303-21");
    } else if (lower_case(path).ends_with(".dxf")) {
        require_end("EOF");
    }
}

} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): all readers have one signature.
void read_with_assimp(std::string bytes, ModelBuilder& builder) {
    screen(bytes, builder.path());
    Assimp::Importer importer;
    importer.SetIOHandler(std::make_unique<ModelFiles>(bytes, builder).release());
    // Otherwise a file with only bones or empty nodes is given a mesh that it does not have.
    importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
    importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, true);
    const aiScene* scene = importer.ReadFile(builder.path(), aiProcess_ValidateDataStructure);
    if (scene == nullptr) {
        const std::string cause = importer.GetErrorString();
        throw std::runtime_error(cause.starts_with("No suitable reader")
                                     ? "it is damaged, or in a format that is not read: export "
                                       "the model as glTF, OBJ, PLY, STL or 3MF"
                                     : cause);
    }
    std::vector<std::vector<std::size_t>> meshes;
    for (const aiMesh* mesh : std::span(scene->mMeshes, scene->mNumMeshes)) {
        meshes.push_back(is_posed(*scene, *mesh)
                             ? std::vector<std::size_t>()
                             : builder.add_meshes(polygons_of(*scene, *mesh, builder)));
    }
    ModelBuilder::Part root;
    place_node(*scene, *scene->mRootNode, sv::Pose::Identity(), root, meshes, builder);

    // For these formats, Assimp's root node turns the file to +Y up and changes its unit.
    const std::string format = format_of(*scene);
    const Eigen::Vector3d height = matrix_of(scene->mRootNode->mTransformation).row(1).head<3>();
    for (const char* name : {"Collada", "3DS", "ASE", "DXF", "IFC"}) {
        if (format.find(name) != std::string::npos && height.norm() > 0.0) {
            height.cwiseAbs().maxCoeff(&builder.model.up);
            builder.model.unit = height.norm();
        }
    }
    builder.check_rounding(true);
}

} // namespace demo
