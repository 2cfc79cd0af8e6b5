#include "common/prop.hpp"

#include <map>

namespace demo {
namespace {

using Textures = std::map<const Texture*, sv::TextureId>;

template <class Vector>
std::span<const float> numbers_of(const std::vector<Vector>& vectors) {
    static_assert(sizeof(Vector) == Vector::SizeAtCompileTime * sizeof(float));
    return {reinterpret_cast<const float*>(vectors.data()),
            vectors.size() * Vector::SizeAtCompileTime};
}

sv::EdgeSet edge_set_of(const Mesh& mesh, const Look& look) {
    return sv::EdgeSet::build({.positions = mesh.points,
                               .indices = mesh.indices,
                               .normals = look.normals,
                               .texcoords = numbers_of(look.texcoords),
                               .colours = numbers_of(look.colours)});
}

sv::MaterialId add_material(sv::Service& service, const Look& look, sv::Material material,
                            Textures& textures) {
    const Texture* image = look.material.texture.get();
    if (image != nullptr || !look.colours.empty()) {
        material.colour.setOnes();
    }
    if (look.material.colour) {
        material.colour = look.material.colour->cast<double>();
    }
    if (image != nullptr && !textures.contains(image)) {
        textures[image] = service.add_texture({.width = image->width,
                                               .height = image->height,
                                               .channels = 4,
                                               .texels = image->pixels,
                                               .srgb = true});
    }
    material.texture = textures[image];
    return service.add_material(material);
}

} // namespace

Prop Prop::read(const std::string& path, Axes axes, Detail detail) {
    const auto start = std::chrono::steady_clock::now();
    Prop prop{.name = path, .model = load_model(path, axes, detail)};
    prop.read_time = std::chrono::steady_clock::now() - start;
    return prop;
}

void Prop::place(sv::Service& service, const sv::Pose& pose, const sv::Material& plain) {
    std::size_t mesh = 0;
    try {
        const Look no_look;
        Textures textures;
        std::vector<sv::Occluder> kinds;
        const auto start = std::chrono::steady_clock::now();
        for (; mesh < model.meshes.size(); ++mesh) {
            const Look& look = model.looks.empty() ? no_look : model.looks[mesh];
            edge_sets.push_back(edge_set_of(model.meshes[mesh], look));
            kinds.push_back({.mesh = service.add_mesh(edge_sets.back()),
                             .material = add_material(service, look, plain, textures)});
        }
        build_time = std::chrono::steady_clock::now() - start;
        for (const Model::Instance& instance : model.instances) {
            mesh = instance.mesh;
            kinds[mesh].pose = pose * instance.pose;
            occluders.push_back(service.add_occluder(kinds[mesh]));
        }
    } catch (const sv::Error& error) {
        throw std::runtime_error(name + ": mesh " + std::to_string(mesh) + " \"" +
                                 model.names[mesh] + "\": " + error.what());
    }
}

} // namespace demo
