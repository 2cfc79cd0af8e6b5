#include "bvh/mesh_bvh.hpp"
#include "jobs/team.hpp"
#include "queries/checks.hpp"
#include "rays/ray_caster.hpp"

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

/// Rejects what check_vectors() does, and a vector that is too long or shorter than `least`.
void check_lengths(const char* field, VectorSpan vectors, double least) {
    const auto is_bad = [&](std::size_t i) {
        const double square = Eigen::Vector3d(vectors.data() + 3 * i).squaredNorm();
        return !(square >= least * least && square <= longest_ray * longest_ray);
    };
    for (std::size_t i = 0; i < vectors.size(); ++i) {
        if (vectors.data() == nullptr || is_bad(i)) {
            check_vectors(field, vectors);
            const double length = Eigen::Vector3d(vectors.data() + 3 * i).stableNorm();
            reject(field, "[", i, "] has a length of ", length, ": give one from ", least, " to ",
                   longest_ray);
        }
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

    /// Calls cast(caster, some rays, the number of their first) for all of them.
    template <class Cast>
    void run(const Frame& frame, const CastRays& rays, const Cast& cast) {
        allocating("casting rays", [&] {
            if (!caster || frame_key != frame.key()) {
                refit_large_meshes(frame, team);
                frame_key = 0;
                if (caster) {
                    caster->reset(frame, *kernels, reach);
                } else {
                    caster.emplace(frame, *kernels, reach);
                }
                frame_key = frame.key();
            }
            constexpr std::size_t each = RayCaster::most_rays;
            team.run(divide_up(rays.count, each), [&](std::size_t job, std::size_t) {
                CastRays some = rays;
                some.origins += job * each * rays.origin_stride;
                some.vectors += job * each * 3;
                some.count = std::min(each, rays.count - job * each);
                cast(*caster, some, job * each);
            });
        });
    }

    void cast(const Frame& frame, const double* origins, std::size_t stride, VectorSpan directions,
              std::span<RayHit> hits, const RayFilter& filter) {
        check_one_each("hits", hits.size(), "directions", directions.size());
        check_lengths("directions", directions, 1.0 / longest_ray);
        if (!(filter.min_distance >= 0.0 && filter.min_distance <= filter.max_distance)) {
            reject("RayFilter.min_distance is ", filter.min_distance, " and max_distance is ",
                   filter.max_distance, ": give 0 <= min_distance <= max_distance");
        }
        run(frame,
            {origins, stride, directions.data(), hits.size(), filter.min_distance,
             filter.max_distance, filter.layers},
            [&](const RayCaster& with, const CastRays& some, std::size_t first) {
                with.first_hits(some, &hits[first]);
            });
    }

    void blocked(const Frame& frame, const double* starts, std::size_t stride, VectorSpan ends,
                 std::span<std::uint8_t> out, std::uint32_t layers) {
        check_one_each("blocked", out.size(), "ends", ends.size());
        check_lengths("ends", ends, 0.0);
        run(frame, {starts, stride, ends.data(), out.size(), 0.0, 1.0, layers},
            [&](const RayCaster& with, const CastRays& some, std::size_t first) {
                with.any_hits(some, &out[first]);
            });
    }

    double reach;
    Team team;
    const CastKernels* kernels;
    std::uint64_t frame_key = 0;
    std::optional<RayCaster> caster; ///< For that frame.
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
    check_lengths("origins", origins, 0.0);
    state_of("RayQuery", state_).cast(frame, origins.data(), 3, directions, hits, filter);
}

void RayQuery::cast(const Frame& frame, const Vector3d& origin, VectorSpan directions,
                    std::span<RayHit> hits, const RayFilter& filter) {
    const DefaultFloatMode float_mode;
    check_lengths("origin", {origin.data(), 1}, 0.0);
    state_of("RayQuery", state_).cast(frame, origin.data(), 0, directions, hits, filter);
}

void RayQuery::blocked(const Frame& frame, VectorSpan starts, VectorSpan ends,
                       std::span<std::uint8_t> blocked, std::uint32_t layers) {
    const DefaultFloatMode float_mode;
    check_one_each("starts", starts.size(), "ends", ends.size());
    check_lengths("starts", starts, 0.0);
    state_of("RayQuery", state_).blocked(frame, starts.data(), 3, ends, blocked, layers);
}

void RayQuery::blocked(const Frame& frame, const Vector3d& start, VectorSpan ends,
                       std::span<std::uint8_t> blocked, std::uint32_t layers) {
    const DefaultFloatMode float_mode;
    check_lengths("start", {start.data(), 1}, 0.0);
    state_of("RayQuery", state_).blocked(frame, start.data(), 0, ends, blocked, layers);
}

} // namespace shadowvol
