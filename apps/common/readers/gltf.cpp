#include "common/readers/gltf_file.hpp"
#include "common/readers/readers.hpp"
#include "common/readers/statements.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace demo {
namespace {

enum Mode : std::uint8_t { triangle_list = 4, triangle_strip, triangle_fan };

void check_required(const Field& extension) {
    const std::string name = extension.text();
    // The first five are read, and the rest cannot change a shape.
    for (const char* known :
         {"KHR_mesh_quantization", "KHR_draco_mesh_compression", "EXT_meshopt_compression",
          "EXT_mesh_gpu_instancing", "KHR_node_visibility", "KHR_materials_", "KHR_texture_",
          "EXT_texture_", "MSFT_texture_", "KHR_lights_", "KHR_technique"}) {
        if (name.starts_with(known)) {
            return;
        }
    }
    throw std::runtime_error("it requires the extension " + name +
                             ", which is not read: export it without");
}

sv::Pose pose_of(const double* translation, const double* rotation, const double* scale) {
    sv::Pose pose = sv::Pose::Identity();
    pose.linear() = Eigen::Quaterniond(rotation).normalized().toRotationMatrix() *
                    sv::Vector3d(scale).asDiagonal();
    pose.translation() = sv::Vector3d(translation);
    return pose;
}

sv::Pose pose_of(const double* matrix) {
    sv::Pose pose = sv::Pose::Identity();
    pose.affine() = Eigen::Matrix4d::Map(matrix).topRows<3>();
    return pose;
}

sv::Pose local_pose(const Field& node) {
    if (node["matrix"]) {
        return pose_of(node["matrix"].numbers(std::vector<double>(16)).data());
    }
    return pose_of(node["translation"].numbers({0, 0, 0}).data(),
                   node["rotation"].numbers({0, 0, 0, 1}).data(),
                   node["scale"].numbers({1, 1, 1}).data());
}

void add_faces(const Vertices& vertices, std::size_t mode, Polygons& result) {
    const std::size_t count = vertices.indices ? vertices.indices->count() : result.points.size();
    Polygons::Run& run = result.runs[0];
    const auto add_face = [&](std::array<std::size_t, 3> corners, std::size_t size) {
        run.sizes.push_back(static_cast<std::uint32_t>(size));
        for (const std::size_t i : std::span(corners).first(size)) {
            run.corners.push_back(vertices.indices ? to_whole(*(*vertices.indices)[i]).value_or(-1)
                                                   : static_cast<std::int64_t>(i));
        }
    };
    for (std::size_t i = 0; mode == triangle_list && i < count; i += 3) {
        add_face({i, i + 1, i + 2}, std::min<std::size_t>(3, count - i));
    }
    for (std::size_t i = 0; mode != triangle_list && i + 2 < count; ++i) {
        add_face(mode == triangle_strip ? std::array{i, i + 1 + i % 2, i + 2 - i % 2}
                                        : std::array<std::size_t, 3>{i + 1, i + 2, 0},
                 3);
    }
}

/// Moves each vertex by its joints' poses, blended by its weights.
void skin(const Field& primitive, const Vertices& vertices, const std::vector<sv::Pose>& joints,
          Polygons& result) {
    std::vector<std::pair<const Elements*, const Elements*>> sets;
    for (const auto& [name, numbers] : vertices.attributes) {
        if (name.starts_with("JOINTS_")) {
            const std::string weights = "WEIGHTS_" + name.substr(name.find('_') + 1);
            primitive["attributes"][weights].require(vertices.attributes.contains(weights),
                                                     "an accessor's number");
            sets.emplace_back(&numbers, &vertices.attributes.at(weights));
        }
    }
    for (std::size_t i = 0; i < result.points.size(); ++i) {
        Eigen::Matrix4d blend = Eigen::Matrix4d::Zero();
        for (std::size_t k = 0; k < 4 * sets.size(); ++k) {
            const double joint = (*sets[k / 4].first)[i][k % 4];
            const double weight = (*sets[k / 4].second)[i][k % 4];
            if (weight != 0.0) {
                primitive.require(joint >= 0 && joint < static_cast<double>(joints.size()),
                                  "bound only to joints that its skin has");
                blend += weight * joints[static_cast<std::size_t>(joint)].matrix();
            }
        }
        result.skin(i, blend, joints[0]);
    }
}

class GltfReader {
public:
    GltfReader(GltfFile& file, ModelBuilder& builder)
        : file_(&file), builder_(&builder), nodes_(file["nodes"]) {
        for (const Field& node : nodes_.items()) {
            for (const Field& child : node["children"].items()) {
                parents_.emplace(nodes_.at(child).path(), node);
            }
        }
    }

    /// Places a node and all below it.
    void place(const Field& node, const sv::Pose& parent) {
        if (!open_.insert(node.path()).second) {
            throw node.error("is its own ancestor");
        }
        if (node["extensions"]["KHR_node_visibility"]["visible"].flag(true)) {
            const sv::Pose pose = parent * local_pose(node);
            if (node["mesh"]) {
                place_mesh(node, pose);
            }
            for (const Field& child : node["children"].items()) {
                place(nodes_.at(child), pose);
            }
        }
        open_.erase(node.path());
    }

private:
    void place_mesh(const Field& node, const sv::Pose& pose) {
        const Field mesh = (*file_)["meshes"].at(node["mesh"]);
        const Field weights = node["weights"] ? node["weights"] : mesh["weights"];
        const std::vector<sv::Pose> joints = joint_poses(node);
        const std::vector<sv::Pose> instances = instance_poses(node);
        ModelBuilder::Part part{node["name"].text()};
        for (const Field& primitive : mesh["primitives"].items()) {
            // The joints place a skinned mesh, and its node does not.
            const bool skinned = !joints.empty() && primitive["attributes"]["JOINTS_0"];
            const auto [meshes, is_new] =
                meshes_.try_emplace(primitive.path() + (skinned ? node.path() : weights.path()));
            if (is_new) {
                Polygons polygons = read_primitive(primitive, weights, skinned ? &joints : nullptr);
                polygons.runs[0].name = mesh["name"].text();
                meshes->second = builder_->add_meshes(polygons);
            }
            for (const sv::Pose& instance : instances) {
                builder_->place(meshes->second, skinned ? instance : pose * instance, part);
            }
        }
    }

    [[nodiscard]] sv::Pose world_pose(Field node) const {
        sv::Pose pose = local_pose(node);
        for (std::size_t depth = 0; parents_.contains(node.path()); ++depth) {
            if (depth > parents_.size()) {
                throw node.error("is its own ancestor");
            }
            node = parents_.at(node.path());
            pose = local_pose(node) * pose;
        }
        return pose;
    }

    std::vector<sv::Pose> joint_poses(const Field& node) {
        std::vector<sv::Pose> poses;
        if (!node["skin"]) {
            return poses;
        }
        const Field source = (*file_)["skins"].at(node["skin"]);
        for (const Field& joint : source["joints"].items()) {
            poses.push_back(world_pose(nodes_.at(joint)));
        }
        if (const Field index = source["inverseBindMatrices"]) {
            const Elements matrices = file_->accessor(index, 16);
            index.require(matrices.count() >= poses.size(), "a matrix for each joint");
            for (std::size_t i = 0; i < poses.size(); ++i) {
                poses[i] = poses[i] * pose_of(matrices[i]);
            }
        }
        return poses;
    }

    /// Within the node. Without instancing there is one, which changes nothing.
    std::vector<sv::Pose> instance_poses(const Field& node) {
        const Field attributes = node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
        std::optional<std::size_t> count;
        const auto read = [&](const char* name, const std::vector<double>& absent) {
            if (!attributes[name]) {
                return Elements{absent.size(), absent};
            }
            Elements given = file_->accessor(attributes[name], absent.size());
            attributes.require(count.value_or(given.count()) == given.count(), "of one count");
            count = given.count();
            return given;
        };
        const Elements moves = read("TRANSLATION", {0, 0, 0});
        const Elements turns = read("ROTATION", {0, 0, 0, 1});
        const Elements scales = read("SCALE", {1, 1, 1});
        std::vector<sv::Pose> poses;
        for (std::size_t i = 0; i < count.value_or(1); ++i) {
            poses.push_back(pose_of(moves[i % moves.count()], turns[i % turns.count()],
                                    scales[i % scales.count()]));
        }
        return poses;
    }

    Polygons read_primitive(const Field& primitive, const Field& weights,
                            const std::vector<sv::Pose>* joints) {
        Polygons result{.runs = {{}}};
        const std::size_t mode = primitive["mode"].size(triangle_list);
        primitive["mode"].require(mode <= triangle_fan, "from 0 to 6");
        if (mode < triangle_list || !primitive["attributes"]["POSITION"]) {
            return result;
        }
        std::map<std::string, std::size_t> wanted{{"POSITION", 3}};
        for (int set = 0;
             joints != nullptr && primitive["attributes"]["JOINTS_" + std::to_string(set)]; ++set) {
            wanted["JOINTS_" + std::to_string(set)] = wanted["WEIGHTS_" + std::to_string(set)] = 4;
        }
        Mapping mapping;
        if (builder_->wants_looks()) {
            mapping = read_material(primitive["material"], result.runs[0].material);
            wanted.insert({{"NORMAL", 3}, {"COLOR_0", 3}, {mapping.attribute, 2}});
        }
        Vertices vertices = file_->vertices(primitive, wanted);
        const std::size_t count = vertices.attributes.at("POSITION").count();
        for (const auto& [name, values] : vertices.attributes) {
            primitive["attributes"][name].require(values.count() >= count, "as long as POSITION");
        }
        morph(primitive, weights, vertices);
        for (const auto& [name, values] : vertices.attributes) {
            for (std::size_t i = 0; i < count; ++i) {
                const double* v = values[i];
                if (name == "POSITION") {
                    result.points.emplace_back(v);
                } else if (name == "NORMAL") {
                    result.normals.emplace_back(v[0], v[1], v[2]);
                } else if (name == "COLOR_0") {
                    result.colours.emplace_back(v[0], v[1], v[2], values.width > 3 ? v[3] : 1.0);
                } else if (name == mapping.attribute) {
                    result.texcoords.push_back(mapping.apply(v[0], v[1]));
                }
            }
        }
        if (joints != nullptr) {
            skin(primitive, vertices, *joints, result);
        }
        add_faces(vertices, mode, result);
        return result;
    }

    /// Adds each morph target, times its weight.
    void morph(const Field& primitive, const Field& weights, Vertices& vertices) {
        const std::vector<Field> targets = primitive["targets"].items();
        const std::vector<Field> amounts = weights.items();
        for (std::size_t t = 0; t < std::min(targets.size(), amounts.size()); ++t) {
            const double amount = amounts[t].number(0.0);
            for (auto& [name, values] : vertices.attributes) {
                if (amount == 0.0 || !targets[t][name]) {
                    continue;
                }
                const Elements shifts = file_->accessor(targets[t][name], 1);
                targets[t][name].require(shifts.count() == values.count(), "as long as " + name);
                const std::size_t width = std::min(values.width, shifts.width);
                for (std::size_t i = 0; i < values.count() * width; ++i) {
                    values.numbers[i / width * values.width + i % width] +=
                        amount * shifts[i / width][i % width];
                }
            }
        }
    }

    /// Which texture coordinates a material uses, and its KHR_texture_transform.
    struct Mapping {
        [[nodiscard]] Eigen::Vector2f apply(double u, double v) const {
            const double c = std::cos(angle);
            const double s = std::sin(angle);
            return {offset[0] + c * scale[0] * u + s * scale[1] * v,
                    offset[1] - s * scale[0] * u + c * scale[1] * v};
        }

        std::string attribute = "TEXCOORD_0";
        std::vector<double> offset{0, 0};
        std::vector<double> scale{1, 1};
        double angle = 0.0;
    };

    Mapping read_material(const Field& index, Material& material) {
        if (!index) {
            return {};
        }
        const Field source = (*file_)["materials"].at(index);
        const Field old = source["extensions"]["KHR_materials_pbrSpecularGlossiness"];
        const Field pbr = source["pbrMetallicRoughness"];
        const Field colour = old ? old["diffuseFactor"] : pbr["baseColorFactor"];
        const Field use = old ? old["diffuseTexture"] : pbr["baseColorTexture"];
        material.colour = Eigen::Vector4d(colour.numbers({1, 1, 1, 1}).data()).cast<float>();
        if (source["alphaMode"].text() != "BLEND") {
            material.colour->w() = 1.0F;
        }
        if (use) {
            const Field texture = (*file_)["textures"].at(use["index"]);
            material.texture = builder_->texture(texture.path(), [&] {
                texture["source"].require(static_cast<bool>(texture["source"]), "a PNG or JPEG");
                return file_->image((*file_)["images"].at(texture["source"]));
            });
        }
        const Field change = use["extensions"]["KHR_texture_transform"];
        return {"TEXCOORD_" + std::to_string(change["texCoord"].size(use["texCoord"].size(0))),
                change["offset"].numbers({0, 0}), change["scale"].numbers({1, 1}),
                change["rotation"].number(0.0)};
    }

    GltfFile* file_;
    ModelBuilder* builder_;
    Field nodes_;
    std::map<std::string, Field> parents_; ///< By their children's paths.
    std::set<std::string> open_;           ///< The paths of the nodes that are being placed.
    /// By the paths of their primitive and of what deforms it.
    std::map<std::string, std::vector<std::size_t>> meshes_;
};

} // namespace

void read_gltf(std::string bytes, ModelBuilder& builder) {
    GltfFile file(bytes, builder);
    if (file.is_version_1()) {
        read_with_assimp(std::move(bytes), builder);
        return;
    }
    std::ranges::for_each(file["extensionsRequired"].items(), check_required);
    if (file["scenes"].items().empty()) {
        throw std::runtime_error("it has no scene");
    }
    const Field scene =
        file["scene"] ? file["scenes"].at(file["scene"]) : file["scenes"].items()[0];
    GltfReader reader(file, builder);
    for (const Field& root : scene["nodes"].items()) {
        reader.place(file["nodes"].at(root), sv::Pose::Identity());
    }
    builder.check_rounding(false);
}

} // namespace demo
