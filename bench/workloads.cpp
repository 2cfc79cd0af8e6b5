#include "bench.hpp"
#include "common/samples.hpp"

#include <filesystem>
#include <random>

namespace bench {
namespace {

std::map<std::string, Subject>& loaded() {
    static std::map<std::string, Subject> subjects;
    return subjects;
}

const std::map<std::string, std::string>& model_paths() {
    static const std::map<std::string, std::string> paths{
        {"horse", "glmark2/models/horse.3ds"},
        {"cat", "glmark2/models/cat.3ds"},
        {"asteroid-high", "glmark2/models/asteroid-high.3ds"},
        {"duck", "assimp/models/Collada/duck.dae"},
        {"Wuson", "assimp/models/OBJ/WusonOBJ.obj"},
        {"AC14-FZK-Haus", "assimp/models/IFC/AC14-FZK-Haus.ifc"}};
    return paths;
}

demo::Mesh load(const std::string& name) {
    if (const auto path = model_paths().find(name); path != model_paths().end()) {
        return demo::load_model(demo::sample_path(path->second)).flattened();
    }
    const int triangles = std::stoi(name.substr(name.find('-') + 1));
    int rows = static_cast<int>(std::sqrt(triangles / 5.0));
    while (triangles % (2 * rows) != 0) {
        --rows;
    }
    return demo::torus(triangles / (2 * rows), rows, 0.35, triangles > 10'000 ? 0.1 : 0.0);
}

sv::Vector3d random_direction(std::mt19937& random) {
    std::normal_distribution<double> normal;
    return sv::Vector3d{normal(random), normal(random), normal(random)}.normalized();
}

} // namespace

Subject::Subject(const demo::Mesh& source) {
    // Sharing vertices lets OGRE, whose indices have 16 bits, take more of the meshes.
    const demo::Mesh mesh = demo::normalized(source);
    const sv::EdgeSet welded = mesh.build();
    points.assign(welded.points().begin(), welded.points().end());
    for (const std::uint32_t index : mesh.indices) {
        indices.push_back(welded.vertex_points()[index]);
    }
    edge_set = sv::EdgeSet::build({.positions = points, .indices = indices});
}

const Subject& subject(const std::string& name) {
    const auto found = loaded().find(name);
    return found != loaded().end() ? found->second
                                   : loaded().try_emplace(name, load(name)).first->second;
}

std::string add_user_model(const std::string& path) {
    const demo::Mesh mesh = demo::load_model(path).flattened();
    std::string name = std::filesystem::path(path).stem();
    while (model_paths().contains(name) || loaded().contains(name)) {
        name += "+"; // Another file has this stem.
    }
    loaded().try_emplace(name, mesh);
    return name;
}

const std::vector<sv::Vector4d>& lights() {
    // Too many for a branch predictor to learn.
    static const std::vector<sv::Vector4d> all = [] {
        std::mt19937 random(1); // Every run must get the same lights.
        std::uniform_real_distribution<double> distance(2.5, 8.0);
        std::vector<sv::Vector4d> result(4096);
        for (sv::Vector4d& light : result) {
            const sv::Vector3d direction = random_direction(random);
            light = (distance(random) * direction).homogeneous();
        }
        return result;
    }();
    return all;
}

sv::Pose Body::pose(std::size_t step) const {
    return demo::place(position, sv::Vector3d::Ones(),
                       spin * (1.0 + 0.05 * static_cast<double>(step)));
}

std::vector<Body> scatter(std::size_t count, std::size_t meshes) {
    std::mt19937 random(2); // Every run must get the same scene.
    const double reach = 2.0 * std::sqrt(static_cast<double>(count));
    std::uniform_real_distribution<double> across(-reach, reach);
    std::vector<Body> bodies(count);
    for (std::size_t i = 0; i < count; ++i) {
        bodies[i] = {i % meshes, sv::Vector3d{across(random), 1.5, across(random)},
                     random_direction(random)};
    }
    return bodies;
}

std::vector<sv::Vector4d> crowd_lights() {
    std::vector<sv::Vector4d> result(8);
    for (int i = 0; i < 8; ++i) {
        result[i] = {40 * std::cos(0.8 * i), 15.0 + i, 40 * std::sin(0.8 * i), 1.0};
    }
    return result;
}

std::vector<std::vector<sv::Vector3f>> deformations(const Subject& mesh) {
    std::vector<std::vector<sv::Vector3f>> frames(7, mesh.points);
    float phase = 0.0F;
    for (std::vector<sv::Vector3f>& points : frames) {
        phase += 0.9F;
        for (sv::Vector3f& point : points) {
            point.y() += 0.1F * std::sin(4.0F * point.x() + 3.0F * point.z() + phase);
        }
    }
    return frames;
}

benchmark::internal::Benchmark* add(const std::string& name,
                                    std::function<void(benchmark::State&)> body) {
    const auto guarded = [body = std::move(body)](benchmark::State& state) {
        try {
            body(state);
        } catch (const std::exception& error) {
            state.SkipWithError(error.what());
        }
    };
    return benchmark::RegisterBenchmark(name.c_str(), guarded)->Unit(benchmark::kMicrosecond);
}

void time_manually(benchmark::State& state, const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    state.SetIterationTime(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

} // namespace bench
