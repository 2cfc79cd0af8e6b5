#include "bvh/mesh_bvh.hpp"
#include "jobs/team.hpp"
#include "queries/checks.hpp"
#include "rays/ray_caster.hpp"
#include "support/sizes.hpp"

#include <shadowvol/ray_query.hpp>

namespace shadowvol {
namespace detail {
namespace {

/// Products of a few lengths must fit a double.
constexpr double longest_ray = 1e100;

void check_one_each(const char* field, std::size_t size, const char* other, std::size_t count) {
    if (size != count) {
        reject(field, " has a size of ", size, ": give one for each of the ", count, " ", other);
    }
}

} // namespace
} // namespace detail

using namespace detail;

struct RayQuery::State {
    explicit State(const QueryConfig& config)
        : reach(config.surface_reach),
          team("QueryConfig.max_threads", config.max_threads, config.executor),
          kernels(&SHADOWVOL_SELECT_KERNELS(config.instruction_set, cast_kernels)) {}

    void check(const char* field, VectorSpan vectors, double least = 0.0) {
        check_lengths(field, vectors, least, longest_ray, &team);
    }

    /// Calls cast(caster, some rays) for all of them.
    template <class Cast>
    void run(const Frame& frame, CastRays rays, bool to_ends, const Cast& cast) {
        allocating("casting rays", [&] {
            if (frame_key != frame.key()) {
                refit_large_meshes(frame, team);
                frame_key = frame.key();
            }
            const RayCaster caster(frame, *kernels, reach);
            rays.order = caster.order_for(rays, to_ends);
            constexpr std::size_t each = RayCaster::most_rays;
            team.run_apart(divide_up(rays.count, each), [&](std::size_t job, std::size_t) {
                CastRays some = rays;
                some.first = job * each;
                some.count = std::min(each, rays.count - job * each);
                cast(caster, some);
            });
        });
    }

    void cast(const Frame& frame, const double* origins, std::size_t stride, VectorSpan directions,
              std::span<RayHit> hits, const RayFilter& filter) {
        check_one_each("hits", hits.size(), "directions", directions.size());
        check("directions", directions, 1.0 / longest_ray);
        if (!(filter.min_distance >= 0.0 && filter.min_distance <= filter.max_distance)) {
            reject("RayFilter.min_distance is ", filter.min_distance, " and max_distance is ",
                   filter.max_distance, ": give 0 <= min_distance <= max_distance");
        }
        run(frame,
            {origins, stride, directions.data(), hits.size(), filter.min_distance,
             filter.max_distance, filter.layers},
            false, [&](const RayCaster& with, const CastRays& some) {
                with.first_hits(some, hits.data());
            });
    }

    void blocked(const Frame& frame, const double* starts, std::size_t stride, VectorSpan ends,
                 std::span<std::uint8_t> out, std::uint32_t layers) {
        check_one_each("blocked", out.size(), "ends", ends.size());
        check("ends", ends);
        run(frame, {starts, stride, ends.data(), out.size(), 0.0, 1.0, layers}, true,
            [&](const RayCaster& with, const CastRays& some) { with.any_hits(some, out.data()); });
    }

    double reach;
    Team team;
    const CastKernels* kernels;
    std::uint64_t frame_key = 0;
};

RayQuery::RayQuery(const QueryConfig& config)
    : state_(allocating("making a ray query",
                        [&] { return std::make_unique<State>(checked(config)); })) {}

RayQuery::RayQuery(RayQuery&& other) noexcept = default;
RayQuery& RayQuery::operator=(RayQuery&& other) noexcept = default;
RayQuery::~RayQuery() = default;

void RayQuery::cast(const Frame& frame, VectorSpan origins, VectorSpan directions,
                    std::span<RayHit> hits, const RayFilter& filter) {
    const DefaultFloatMode float_mode;
    check_one_each("origins", origins.size(), "directions", directions.size());
    State& state = state_of("RayQuery", state_);
    state.check("origins", origins);
    state.cast(frame, origins.data(), 3, directions, hits, filter);
}

void RayQuery::cast(const Frame& frame, const Vector3d& origin, VectorSpan directions,
                    std::span<RayHit> hits, const RayFilter& filter) {
    const DefaultFloatMode float_mode;
    State& state = state_of("RayQuery", state_);
    state.check("origin", {origin.data(), 1});
    state.cast(frame, origin.data(), 0, directions, hits, filter);
}

void RayQuery::blocked(const Frame& frame, VectorSpan starts, VectorSpan ends,
                       std::span<std::uint8_t> blocked, std::uint32_t layers) {
    const DefaultFloatMode float_mode;
    check_one_each("starts", starts.size(), "ends", ends.size());
    State& state = state_of("RayQuery", state_);
    state.check("starts", starts);
    state.blocked(frame, starts.data(), 3, ends, blocked, layers);
}

void RayQuery::blocked(const Frame& frame, const Vector3d& start, VectorSpan ends,
                       std::span<std::uint8_t> blocked, std::uint32_t layers) {
    const DefaultFloatMode float_mode;
    State& state = state_of("RayQuery", state_);
    state.check("start", {start.data(), 1});
    state.blocked(frame, start.data(), 0, ends, blocked, layers);
}

} // namespace shadowvol
