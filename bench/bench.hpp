#pragma once

#include "common/model.hpp"

#include <shadowvol/shadowvol.hpp>

#include <benchmark/benchmark.h>

#include <map>

namespace bench {

namespace sv = shadowvol;

/// A mesh as both engines get it: one indexed list, scaled to reach 1, with no repeated vertex.
struct Subject {
    explicit Subject(const demo::Mesh& source);

    std::vector<sv::Vector3f> points;
    std::vector<std::uint32_t> indices;
    sv::EdgeSet edge_set;

    [[nodiscard]] std::size_t triangles() const { return indices.size() / 3; }
};

/// The meshes that the targets are set on.
inline const std::vector<std::string> standard_set{"horse", "cat",   "asteroid-high",
                                                   "duck",  "Wuson", "AC14-FZK-Haus"};

/// Loads a mesh on first use: one of the standard set, a user's, or "torus-<triangles>".
const Subject& subject(const std::string& name);
/// Loads a user's file for subject(), and returns the name to ask for.
std::string add_user_model(const std::string& path);

/// Seeded point lights all round a Subject, 2.5 to 8 from its centre.
const std::vector<sv::Vector4d>& lights();

/// Something that tumbles in place.
struct Body {
    std::size_t mesh;
    sv::Vector3d position;
    sv::Vector3d spin;

    [[nodiscard]] sv::Pose pose(std::size_t step) const;
};

/// Bodies scattered over a square of ground, one to every 16 square units.
std::vector<Body> scatter(std::size_t count, std::size_t meshes);

/// The standard scene: 1,000 instances of these under the 8 lights.
inline const std::vector<std::string> crowd_meshes{"horse", "cat", "duck", "Wuson"};
constexpr std::size_t crowd_size = 1000;
std::vector<sv::Vector4d> crowd_lights();

/// A few wavy variants of a mesh's points, to cycle through.
std::vector<std::vector<sv::Vector3f>> deformations(const Subject& mesh);
constexpr std::size_t deforming_lights = 4;

sv::InstructionSet widest_set();
/// What both engines are held to in areas/, points/ and discs/.
inline sv::InstructionSet query_set = sv::InstructionSet::automatic;
/// Powers of two, then the number of cores.
std::vector<int> thread_counts();

inline std::string paired_name(const std::string& group, const std::string& engine,
                               const std::string& mesh, bool capped) {
    return group + "/" + engine + "/" + mesh + (capped ? "/capped" : "/sides");
}

/// Registers a benchmark. One that throws is skipped, with the reason.
benchmark::internal::Benchmark* add(const std::string& name,
                                    std::function<void(benchmark::State&)> body);

/// Reports the time that `work` takes as one iteration of a benchmark that uses manual time.
void time_manually(benchmark::State& state, const std::function<void()>& work);

void add_silhouette_benchmarks(const std::vector<std::string>& meshes);
void add_build_benchmarks();
void add_ogre_benchmarks(const std::vector<std::string>& meshes);

/// The median, over repetitions, of each benchmark's seconds and of its counters. A counter's key
/// is "<benchmark>:<counter>".
using Results = std::map<std::string, double>;

/// Prints the table of ratios, and draws the silhouette ones as SVG if `chart_path` is not empty.
void print_ratios(const Results& results, const std::vector<std::string>& meshes,
                  const std::string& chart_path);

} // namespace bench
