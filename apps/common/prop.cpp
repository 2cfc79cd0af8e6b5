#include "common/prop.hpp"

namespace demo {

Prop Prop::read(const std::string& path, Axes axes) {
    const auto start = std::chrono::steady_clock::now();
    Prop prop{.name = path, .model = load_model(path, axes)};
    prop.read_time = std::chrono::steady_clock::now() - start;
    return prop;
}

void Prop::place(sv::Service& service, const sv::Pose& pose, std::uint64_t user_data) {
    std::size_t mesh = 0;
    try {
        std::vector<sv::MeshId> ids;
        const auto start = std::chrono::steady_clock::now();
        for (; mesh < model.meshes.size(); ++mesh) {
            ids.push_back(service.add_mesh(edge_sets.emplace_back(model.meshes[mesh].build())));
        }
        build_time = std::chrono::steady_clock::now() - start;
        for (const Model::Instance& instance : model.instances) {
            mesh = instance.mesh;
            occluders.push_back(service.add_occluder(
                {.mesh = ids[mesh], .pose = pose * instance.pose, .user_data = user_data}));
        }
    } catch (const sv::Error& error) {
        throw std::runtime_error(name + ": mesh " + std::to_string(mesh) + " \"" +
                                 model.names[mesh] + "\": " + error.what());
    }
}

} // namespace demo
