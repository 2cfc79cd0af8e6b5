#include "bvh/mesh_bvh.hpp"
#include "jobs/team.hpp"
#include "penumbra/visibility.hpp"
#include "queries/checks.hpp"
#include "queries/point_arrays.hpp"

#include <shadowvol/point_query.hpp>

namespace shadowvol {
namespace detail {
namespace {

/// Each thread sorts up to this many points at a time, which bounds the memory that a call takes,
constexpr std::size_t most_sorted = std::size_t{1} << 18U;
/// and no fewer than this, or scattered points would have no neighbours.
constexpr std::size_t least_sorted = std::size_t{1} << 15U;
constexpr std::size_t points_per_job = 128;
/// Under a light with no disc.
constexpr std::size_t hard_points_per_job = 1024;

/// The side of its surface from which a point with no normal sees a disc that is setting on it: a
/// lamp's own, or under a sun the outside of a closed part and the upper side of a sheet. That is
/// the one toward the positive end of the nearest axis, whichever the host takes to be up.
Eigen::Vector3d seen_side(const Standing& standing, const Eigen::Vector3d& to_light,
                          bool directional) {
    Eigen::Index axis = 0;
    standing.normal.cwiseAbs().maxCoeff(&axis);
    const double side = !directional      ? standing.normal.dot(to_light)
                        : standing.closed ? 1.0
                                          : standing.normal[axis];
    return std::copysign(1.0, side) * standing.normal;
}

/// The share of a light with a disc that a caller's point sees.
float disc_share(penumbra::Visibility& visibility, const penumbra::Casters& casters,
                 const SurfaceFinder& surfaces, SurfacePoint point) {
    const LightSpace& space = casters.space();
    const auto measure = [&] {
        penumbra::ShadedSurface surface{point.surface};
        surface.up = (space.axes() * surface.up.cast<double>()).cast<float>();
        return visibility.share({&casters, all_layers}, space.from_world(point.position), surface);
    };
    if (point.surface.is_normal) {
        // A point that is under its surface sees next to nothing, so only such a one is raised.
        const float share = measure();
        const auto standing = share < 0.5F
                                  ? surfaces.under(point.position, point.surface.up.cast<double>())
                                  : std::nullopt;
        if (!standing || standing->rise.norm() <= standing->rounding) {
            return share;
        }
        point.position += standing->rise;
        return measure();
    }
    const LightCone cone = space.cone_from(space.from_world(point.position));
    const Eigen::Vector3d to_light = space.axes().transpose() * cone.axis;
    if (const auto standing = surfaces.through(point.position, to_light)) {
        if (std::abs(standing->normal.dot(to_light)) < cone.sine) {
            point.surface = PointSurface(seen_side(*standing, to_light, space.directional()));
            return disc_share(visibility, casters, surfaces, point);
        }
        point.position += standing->rise;
    }
    return measure();
}

} // namespace
} // namespace detail

using namespace detail;

struct PointQuery::State {
    explicit State(const QueryConfig& config)
        : reach(config.surface_reach),
          team("QueryConfig.max_threads", config.max_threads, config.executor),
          kernels(&SHADOWVOL_SELECT_KERNELS(config.instruction_set, cast_kernels)),
          visibilities(team.size(), {config.instruction_set, config.disc_tolerance}),
          builder(config.instruction_set, &team), sorters(team.size()) {}

    const SurfaceFinder& surfaces_of(const Frame& frame) {
        if (frame_key != frame.key()) {
            refit_large_meshes(frame, team);
            surfaces.emplace(Instances::of(frame), reach);
            frame_key = frame.key();
        }
        return *surfaces;
    }

    /// Sorts a stretch of the points on each thread, and then calls visit(stretch, its order, first
    /// place, count, worker) for runs of that order.
    template <class Visit>
    void for_each_sorted(const LightSpace& space, const PointArrays& arrays, std::size_t per_job,
                         const Visit& visit) {
        const std::size_t count = arrays.shares.size();
        const std::size_t jobs = divide_up(count, per_job);
        const std::size_t jobs_per_stretch =
            std::max(divide_up(jobs, sorters.size()), least_sorted / per_job);
        const std::size_t length = jobs_per_stretch * per_job;
        team.run(divide_up(count, length), [&](std::size_t i, std::size_t /*worker*/) {
            sorters[i].sort(space, arrays.run(i * length, length));
        });
        team.run_apart(jobs, [&](std::size_t job, std::size_t worker) {
            const std::size_t i = job / jobs_per_stretch;
            const std::size_t first = job % jobs_per_stretch * per_job;
            const PointArrays stretch = arrays.run(i * length, length);
            visit(stretch, sorters[i].order(), first,
                  std::min(per_job, stretch.shares.size() - first), worker);
        });
    }

    void shade_hard(const Frame& frame, const Light& light, const PointArrays& arrays) {
        const Instances& instances = Instances::of(frame);
        const LightSpace space(light, instances.origin(), instances.bounds());
        const RayCaster caster(frame, *kernels, 0.0);
        const SurfaceFinder& finder = surfaces_of(frame);
        const std::size_t count = arrays.shares.size();
        if (count <= hard_points_per_job || arrays.are_in_order()) {
            team.run_apart(divide_up(count, hard_points_per_job), [&](std::size_t job,
                                                                      std::size_t) {
                const PointArrays own = arrays.run(job * hard_points_per_job, hard_points_per_job);
                HardPoints(caster, finder, light, space)
                    .shade(own.points, own.normals, own.shares.data(), own.shares.size(),
                           std::identity());
            });
            return;
        }
        for_each_sorted(space, arrays, hard_points_per_job,
                        [&](const PointArrays& own, const MortonOrder& order, std::size_t first,
                            std::size_t size, std::size_t /*worker*/) {
                            HardPoints(caster, finder, light, space)
                                .shade(own.points, own.normals, own.shares.data(), size,
                                       [&](std::size_t k) { return order[first + k]; });
                        });
    }

    void shade_soft(const Frame& frame, const FrameLight& light, const PointArrays& arrays) {
        const SurfaceFinder& finder = surfaces_of(frame);
        const penumbra::Casters& casters = penumbra::Casters::of(frame, light);
        const std::size_t count = arrays.shares.size();
        if (count == 1) {
            arrays.shares[0] = disc_share(visibilities.front(), casters, finder, arrays[0]);
            return;
        }
        if (count > points_per_job) {
            casters.prepare_largest(builder, all_layers);
        }
        for_each_sorted(casters.space(), arrays, points_per_job,
                        [&](const PointArrays& own, const MortonOrder& order, std::size_t first,
                            std::size_t size, std::size_t worker) {
                            // Fetched in a loop of their own, so that the cache misses overlap.
                            std::array<SurfacePoint, points_per_job> fetched;
                            for (std::size_t k = 0; k < size; ++k) {
                                fetched[k] = own[order[first + k]];
                            }
                            for (std::size_t k = 0; k < size; ++k) {
                                own.shares[order[first + k]] =
                                    disc_share(visibilities[worker], casters, finder, fetched[k]);
                            }
                        });
    }

    void shade(const Frame& frame, const FrameLight& light, const PointArrays& arrays) {
        if (has_disc(light)) {
            shade_soft(frame, light, arrays);
        } else {
            shade_hard(frame, light, arrays);
        }
    }

    double reach;
    Team team;
    const CastKernels* kernels;
    std::vector<penumbra::Visibility> visibilities; ///< One for each worker.
    penumbra::DiscSilhouetteBuilder builder;
    std::uint64_t frame_key = 0;
    std::optional<SurfaceFinder> surfaces; ///< Of that frame.
    std::vector<PointSorter> sorters;      ///< One for each thread.
};

PointQuery::PointQuery(const QueryConfig& config)
    : state_(allocating("making a point query",
                        [&] { return std::make_unique<State>(checked(config)); })) {}

PointQuery::PointQuery(PointQuery&& other) noexcept = default;
PointQuery& PointQuery::operator=(PointQuery&& other) noexcept = default;
PointQuery::~PointQuery() = default;

void PointQuery::shares(const Frame& frame, LightId light, VectorSpan points,
                        std::span<float> shares, VectorSpan normals) {
    if (shares.size() != points.size()) {
        reject("shares holds ", shares.size(), " numbers: give one for each of the ", points.size(),
               " points");
    }
    if (normals.size() != 0 && normals.size() != points.size()) {
        reject("normals holds ", normals.size(), " vectors: give one for each of the ",
               points.size(), " points, or none");
    }
    const DefaultFloatMode float_mode;
    State& state = state_of("PointQuery", state_);
    check_vectors("points", points, &state.team);
    check_vectors("normals", normals, &state.team);
    const FrameLight& source = frame.light(light);
    allocating("finding the shares of points", [&] {
        const PointArrays all{points.data(), normals.size() == 0 ? nullptr : normals.data(),
                              shares};
        const std::size_t per_round = most_sorted * state.sorters.size();
        for (std::size_t first = 0; first < points.size(); first += per_round) {
            state.shade(frame, source, all.run(first, per_round));
        }
    });
}

float PointQuery::share(const Frame& frame, LightId light, const Vector3d& point,
                        const Vector3d& normal) {
    require_finite("point", point);
    require_finite("normal", normal);
    const DefaultFloatMode float_mode;
    float share = 0.0F;
    allocating("finding the share of a point", [&] {
        state_of("PointQuery", state_)
            .shade(frame, frame.light(light), {point.data(), normal.data(), {&share, 1}});
    });
    return share;
}

} // namespace shadowvol
