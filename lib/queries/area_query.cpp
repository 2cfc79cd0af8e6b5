#include "areas/face_integrator.hpp"
#include "mesh/mesh_data.hpp"
#include "queries/checks.hpp"
#include "simd/dispatch.hpp"
#include "support/fail.hpp"

namespace shadowvol::detail::areas {
namespace {

const AreaKernels& kernels_for(InstructionSet set) {
    return SHADOWVOL_SELECT_KERNELS(set, area_kernels);
}

} // namespace
} // namespace shadowvol::detail::areas

namespace shadowvol {

struct AreaQuery::State {
    explicit State(const QueryConfig& config)
        : tolerance(0.1 * config.disc_tolerance),
          team("QueryConfig.max_threads", config.max_threads, config.executor),
          stage(detail::areas::kernels_for(config.instruction_set)), receivers(team.size()) {}

    OccluderAreas measure(const Frame& frame, const FrameLight& light,
                          const FrameOccluder& occluder) {
        const detail::MeshData& data = detail::Access::data(frame.mesh(occluder.mesh).edge_set);
        stage.set(frame, light);
        const detail::areas::Receiver* receiver =
            stage.aim_at(frame, &occluder - frame.occluders().data(), team);
        const std::size_t faces = data.triangle_count();
        if (receiver == nullptr || faces < data.source_triangle_count) {
            triangles.clear(); // The jobs will not write them all.
        }
        triangles.resize(data.source_triangle_count);
        if (receiver == nullptr) {
            return {.triangles = triangles};
        }

        // The runs depend on the mesh alone, and so the sums do. Each culls all the edges, so
        // there must not be many; but counts are handed on only within one, so none may be short.
        const std::size_t shortest = receiver->soft ? 16 : 512;
        const std::size_t jobs = std::clamp<std::size_t>(faces / shortest, 1, 128);
        tallies.resize(jobs);
        team.run(jobs, [&](std::size_t job, std::size_t worker) {
            const auto start = [&](std::size_t i) {
                return static_cast<std::uint32_t>(faces * i / jobs);
            };
            tallies[job] = receivers[worker].measure(*receiver, start(job), start(job + 1),
                                                     tolerance, triangles);
        });
        detail::areas::AreaSum total;
        for (const detail::areas::AreaSum& tally : tallies) {
            total.add(tally);
        }
        return {total.in_world(*receiver->instance), triangles};
    }

    double tolerance;
    detail::Team team;
    detail::areas::Stage stage;
    std::vector<detail::areas::FaceIntegrator> receivers; ///< One for each worker.
    std::vector<detail::areas::AreaSum> tallies;          ///< One for each job.
    std::vector<LitArea> triangles;
};

AreaQuery::AreaQuery(const QueryConfig& config) {
    detail::checked(config);
    state_ =
        detail::allocating("making an area query", [&] { return std::make_unique<State>(config); });
}

AreaQuery::AreaQuery(AreaQuery&& other) noexcept = default;
AreaQuery& AreaQuery::operator=(AreaQuery&& other) noexcept = default;
AreaQuery::~AreaQuery() = default;

OccluderAreas AreaQuery::measure(const Frame& frame, LightId light, OccluderId occluder) {
    State& state = detail::state_of("AreaQuery", state_);
    const FrameLight& source = frame.light(light);
    const FrameOccluder& receiver = frame.occluder(occluder);
    const detail::DefaultFloatMode float_mode;
    return detail::allocating("measuring lit areas",
                              [&] { return state.measure(frame, source, receiver); });
}

} // namespace shadowvol
