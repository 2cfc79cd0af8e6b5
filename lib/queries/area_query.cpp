#include "areas/area_meter.hpp"
#include "mesh/mesh_data.hpp"
#include "queries/checks.hpp"
#include "support/fail.hpp"

namespace shadowvol {

struct AreaQuery::State {
    explicit State(const QueryConfig& config)
        : team("QueryConfig.max_threads", config.max_threads, config.executor),
          meter(config.instruction_set, 0.1 * config.disc_tolerance, team) {}

    SceneAreas measure(const Frame& frame, const FrameLight& light,
                       std::span<const FrameOccluder> occluders) {
        const detail::DefaultFloatMode float_mode;
        return detail::allocating("measuring lit areas", [&] {
            starts.assign(1, 0);
            for (const FrameOccluder& occluder : occluders) {
                const EdgeSet& edge_set = frame.mesh(occluder.mesh).edge_set;
                starts.push_back(starts.back() +
                                 detail::Access::data(edge_set).source_triangle_count);
            }
            totals.resize(occluders.size());
            total_sides.resize(occluders.size());
            triangles.resize(starts.back());
            triangle_sides.resize(starts.back());
            meter.measure(frame, light, occluders,
                          [this](std::size_t i) -> detail::areas::OccluderResults {
                              const std::size_t count = starts[i + 1] - starts[i];
                              return {&totals[i],
                                      &total_sides[i],
                                      {std::span(triangles).subspan(starts[i], count),
                                       std::span(triangle_sides).subspan(starts[i], count)}};
                          });
            return SceneAreas{totals, total_sides, starts, triangles, triangle_sides};
        });
    }

    detail::Team team;
    detail::areas::AreaMeter meter;
    std::vector<LitArea> totals;
    std::vector<LitSides> total_sides;
    std::vector<std::size_t> starts;
    std::vector<LitArea> triangles;
    std::vector<LitSides> triangle_sides;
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
    return state.measure(frame, source, {&frame.occluder(occluder), 1})[0];
}

SceneAreas AreaQuery::measure_all(const Frame& frame, LightId light) {
    State& state = detail::state_of("AreaQuery", state_);
    const FrameLight& source = frame.light(light);
    return state.measure(frame, source, frame.occluders());
}

} // namespace shadowvol
