// One mesh and one light on one core, through the functions that the service's jobs call.

#include "bench.hpp"
#include "support/float_mode.hpp"
#include "volume/homogeneous.hpp"

namespace bench {
namespace {

using namespace shadowvol::detail;

/// From a light in double precision to streams that are ready to draw.
void run_silhouette(benchmark::State& state, const std::string& name, sv::InstructionSet set,
                    sv::StreamLayout layout, bool capped) {
    const MeshData& mesh = Access::data(subject(name).edge_set);
    const Kernels& kernels = select_kernels(set);
    std::vector<std::uint32_t> scratch(LitShape::side_capacity(mesh));
    std::vector<std::uint32_t> edges(scratch.size());
    std::vector<std::uint32_t> facing(LitShape::facing_words(mesh));
    const bool compact = layout == sv::StreamLayout::compact;
    std::vector<sv::Vector4f> vertices(compact ? 0 : 4 * scratch.size());
    std::vector<std::uint32_t> indices(compact ? 0 : 2 * mesh.triangles.size());

    const DefaultFloatMode float_mode;
    const std::span<const sv::Vector4d> all_lights = lights();
    std::size_t next = 0;
    std::size_t sides = 0;
    for ([[maybe_unused]] auto iteration : state) {
        const sv::Vector4f light = local_light(all_lights[next], mesh);
        next = next + 1 == all_lights.size() ? 0 : next + 1;
        const LitShape lit(mesh, mesh.rest, kernels, light, may_enclose(mesh.rest, light));
        const std::span found(scratch.data(), lit.find_sides(nullptr, scratch.data()).total());
        if (capped) {
            lit.find_facing(lit.all_words(), facing.data());
        }
        if (compact) {
            std::copy(found.begin(), found.end(), edges.begin());
        } else {
            expand_sides(lit, found, vertices.data());
        }
        if (capped && !compact) {
            const CapCounts counts = count_caps(lit, facing.data(), lit.all_words());
            expand_caps(lit, facing.data(), lit.all_words(), indices.data(),
                        indices.data() + counts.cap);
        }
        sides += found.size();
        benchmark::ClobberMemory();
    }
    state.counters["sides"] = {static_cast<double>(sides), benchmark::Counter::kAvgIterations};
    state.counters["triangles"] = static_cast<double>(subject(name).triangles());
}

void run_build(benchmark::State& state, const std::string& name) {
    const Subject& mesh = subject(name);
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(
            sv::EdgeSet::build({.positions = mesh.points, .indices = mesh.indices}));
    }
    state.counters["bytes_per_triangle"] =
        static_cast<double>(mesh.edge_set.memory_bytes()) / static_cast<double>(mesh.triangles());
}

} // namespace

void add_silhouette_benchmarks(const std::vector<std::string>& meshes) {
    const auto add_engine = [&](const std::string& engine, sv::InstructionSet set,
                                sv::StreamLayout layout) {
        for (const std::string& mesh : meshes) {
            for (const bool capped : {false, true}) {
                add(paired_name("silhouette", engine, mesh, capped), [=](benchmark::State& state) {
                    run_silhouette(state, mesh, set, layout, capped);
                });
            }
        }
    };
    using enum sv::InstructionSet;
    add_engine("shadowvol", automatic, sv::StreamLayout::compact);
    for (const sv::InstructionSet set : {baseline, avx2}) {
        if (sv::is_supported(set) && set != widest_set()) {
            add_engine(std::string("shadowvol-") + sv::to_string(set), set,
                       sv::StreamLayout::compact);
        }
    }
    add_engine("shadowvol-homogeneous", automatic, sv::StreamLayout::homogeneous);
}

void add_build_benchmarks() {
    std::vector<std::string> meshes = standard_set;
    meshes.insert(meshes.end(), {"torus-20000", "torus-200000", "torus-2000000"});
    for (const std::string& mesh : meshes) {
        add("build/shadowvol/" + mesh, [=](benchmark::State& state) { run_build(state, mesh); });
    }
}

sv::InstructionSet widest_set() {
    return select_kernels(sv::InstructionSet::automatic).instruction_set;
}

} // namespace bench
