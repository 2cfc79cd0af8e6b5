#include "common/readers/assimp.hpp"

#include "common/text.hpp"

#include <assimp/DefaultIOSystem.h>
#include <assimp/Importer.hpp>
#include <assimp/commonMetaData.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <algorithm>
#include <cstring>
#include <sstream>

namespace demo {
namespace {

constexpr unsigned assimp_steps = aiProcess_Triangulate | aiProcess_ValidateDataStructure;

/// Notes which files a model is spread over.
class NotingFiles : public Assimp::DefaultIOSystem {
public:
    explicit NotingFiles(std::vector<std::string>& opened) : opened_(&opened) {}

    Assimp::IOStream* Open(const char* path, const char* mode) override {
        Assimp::IOStream* stream = DefaultIOSystem::Open(path, mode);
        if (stream != nullptr) {
            opened_->emplace_back(path);
        }
        return stream;
    }

private:
    std::vector<std::string>* opened_;
};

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

Eigen::Matrix4d matrix_of(const aiNode& node) {
    return Eigen::Matrix<ai_real, 4, 4, Eigen::RowMajor>::Map(&node.mTransformation.a1)
        .cast<double>();
}

void add_instances(const aiNode& node, sv::Pose pose, Model& model) {
    pose.matrix() *= matrix_of(node);
    const std::size_t part = model.parts.size();
    for (const unsigned mesh : std::span(node.mMeshes, node.mNumMeshes)) {
        if (model.meshes[mesh].triangles() == 0) {
            continue;
        }
        model.instances.push_back({mesh, pose, part});
        if (model.parts.size() == part) {
            // Assimp makes up names such as <STL_BINARY> and nodes[3].
            const std::string name = node.mName.C_Str();
            const bool made_up = name.empty() || name[0] == '<' || name.starts_with("nodes[");
            model.parts.push_back(made_up ? model.names[mesh] : name);
        }
    }
    for (const aiNode* child : std::span(node.mChildren, node.mNumChildren)) {
        add_instances(*child, pose, model);
    }
}

/// Whether Assimp has used the root node to turn the file to +Y up and to change its unit.
bool root_is_converted(const aiScene& scene) {
    aiString format;
    if (scene.mMetaData == nullptr || !scene.mMetaData->Get(AI_METADATA_SOURCE_FORMAT, format)) {
        return false;
    }
    const std::array names{"Collada", "3DS", "ASE", "DXF", "IFC"};
    return std::any_of(names.begin(), names.end(), [&](const char* name) {
        return std::strstr(format.C_Str(), name) != nullptr;
    });
}

void warn_of_rounding(Model& model) {
    Eigen::AlignedBox3d box;
    for (const Model::Instance& instance : model.instances) {
        box.extend(bounds_of(model.meshes[instance.mesh], instance.pose));
    }
    const double reach = box.min().cwiseAbs().cwiseMax(box.max().cwiseAbs()).maxCoeff();
    const double step = reach * std::numeric_limits<float>::epsilon();
    if (!box.isEmpty() && step > 1e-5 * box.diagonal().norm()) {
        std::ostringstream warning;
        warning << "this format is read as floats, and " << reach
                << " from the origin they are up to " << step
                << " apart: move the model nearer, or export it as OBJ or PLY";
        model.warnings.push_back(warning.str());
    }
}

/// Throws on the files that Assimp would misread in silence. Returns warnings.
std::vector<std::string> screen(const std::string& path, std::string_view extension) {
    if (extension == ".ifc" || extension == ".dxf") {
        const std::string last = extension == ".ifc" ? "END-ISO-10303-21" : "EOF";
        if (decoded(read_file(path)).rfind(last) == std::string::npos) {
            throw std::runtime_error("the file ends early, before " + last);
        }
    } else if (extension == ".gltf" || extension == ".glb") {
        const std::string bytes = read_file(path);
        if (bytes.find("\"EXT_mesh_gpu_instancing\"") != std::string::npos) {
            throw std::runtime_error("EXT_mesh_gpu_instancing is not supported: export it with a "
                                     "node for each instance");
        }
        if (bytes.find("\"KHR_mesh_quantization\"") != std::string::npos) {
            return {"KHR_mesh_quantization is not supported, so positions that are integers are "
                    "misread: export them as floats"};
        }
    }
    return {};
}

Model model_of(const aiScene* scene, const Assimp::Importer& importer, Axes axes) {
    if (scene == nullptr) {
        throw std::runtime_error(importer.GetErrorString());
    }
    Model model;
    for (const aiMesh* mesh : std::span(scene->mMeshes, scene->mNumMeshes)) {
        model.meshes.push_back(triangles_of(*mesh));
        model.names.emplace_back(mesh->mName.C_Str());
    }
    const Eigen::Vector3d height = matrix_of(*scene->mRootNode).row(1).head<3>();
    if (root_is_converted(*scene) && height.norm() > 0.0) {
        height.cwiseAbs().maxCoeff(&model.up);
        model.unit = height.norm();
    }
    sv::Pose to_file = sv::Pose::Identity();
    if (axes == Axes::own) {
        to_file.linear() = upright(model.up).linear().transpose() / model.unit;
    }
    add_instances(*scene->mRootNode, to_file, model);
    warn_of_rounding(model);
    return model;
}

} // namespace

Model read_with_assimp(const std::string& path, std::string_view extension, Axes axes) {
    const std::vector<std::string> warnings = screen(path, extension);
    std::vector<std::string> opened;
    Assimp::Importer importer;
    importer.SetIOHandler(std::make_unique<NotingFiles>(opened).release());
    // Otherwise a file with only bones or empty nodes is given a mesh that it does not have.
    importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
    importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, true);
    Model model = model_of(importer.ReadFile(path, assimp_steps), importer, axes);
    model.files = opened;
    model.warnings.insert(model.warnings.end(), warnings.begin(), warnings.end());
    return model;
}

// Assimp knows a binary STL by its exact length, and takes any other for text.
Model read_binary_stl(std::string_view bytes) {
    constexpr std::size_t header = 84;
    constexpr std::size_t facet = 50;
    if (bytes.size() < header) {
        throw std::runtime_error("the file ends early, in its header");
    }
    std::uint32_t declared = 0;
    std::memcpy(&declared, &bytes[header - sizeof declared], sizeof declared);
    const std::size_t held = (bytes.size() - header) / facet;
    const std::size_t length = header + declared * facet;
    const std::string counts =
        "it declares " + std::to_string(declared) + " triangles, but has " + std::to_string(held);
    if (held < declared) {
        throw std::runtime_error("the file ends early: " + counts);
    }
    if ((bytes.size() - length) % facet == 0 &&
        bytes.find_first_not_of(bytes.back(), length) != std::string_view::npos) {
        throw std::runtime_error(counts);
    }
    Assimp::Importer importer;
    return model_of(importer.ReadFileFromMemory(bytes.data(), length, assimp_steps, "stl"),
                    importer, Axes::own);
}

} // namespace demo
