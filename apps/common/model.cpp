#include "common/model.hpp"

#include "common/readers/crash_report.hpp"
#include "common/readers/readers.hpp"
#include "common/text.hpp"

#include <filesystem>

namespace demo {
namespace {

Model read_model(const std::string& path, Detail detail) {
    static const std::map<std::string, void (*)(std::string, ModelBuilder&)> readers{
        {".3mf", read_3mf}, {".dae", read_collada}, {".glb", read_gltf}, {".gltf", read_gltf},
        {".obj", read_obj}, {".off", read_off},     {".ply", read_ply},  {".stl", read_stl}};
    const CrashReport report(path + ": cannot read it: its reader crashed, so export "
                                    "the model again, or in another format");
    std::string bytes = read_file(path);
    const auto found = readers.find(
        bytes.starts_with("glTF\2") ? ".glb" // Also under names such as .vrm.
                                    : lower_case(std::filesystem::path(path).extension().string()));
    ModelBuilder builder(path, detail);
    (found == readers.end() ? read_with_assimp : found->second)(std::move(bytes), builder);
    return builder.finish();
}

} // namespace

Mesh Model::flattened() const {
    Mesh all;
    for (const Instance& instance : instances) {
        all.append(meshes[instance.mesh], instance.pose);
    }
    return all;
}

Model load_model(const std::string& path, Axes axes, Detail detail) {
    Model model;
    try {
        model = read_model(path, detail);
    } catch (const std::exception& error) {
        throw std::runtime_error(path + ": cannot read it: " + error.what());
    }
    if (model.instances.empty()) {
        throw std::runtime_error(path + ": it has no triangles");
    }
    if (axes == Axes::own) {
        sv::Pose to_file = sv::Pose::Identity();
        to_file.linear() = upright(model.up).linear().transpose() / model.unit;
        for (Model::Instance& instance : model.instances) {
            instance.pose = to_file * instance.pose;
        }
    }
    for (std::string& warning : model.warnings) {
        warning.insert(0, path + ": ");
    }
    return model;
}

sv::Pose upright(int up) {
    sv::Pose pose = sv::Pose::Identity();
    if (up == 0) {
        pose.linear() << 0, -1, 0, 1, 0, 0, 0, 0, 1;
    } else if (up == 2) {
        pose.linear() << 1, 0, 0, 0, 0, 1, 0, -1, 0;
    }
    return pose;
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
