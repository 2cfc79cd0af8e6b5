#include "bvh/mesh_bvh.hpp"
#include "queries/checks.hpp"
#include "suns/area_sums.hpp"
#include "suns/sky_rays.hpp"

namespace shadowvol {
namespace detail::suns {
namespace {

/// Beyond this a ray's squared length overflows.
constexpr double furthest_point = 1e100;

void check_points(VectorSpan points, VectorSpan normals, const char* results, std::size_t size,
                  bool needs_normals) {
    if (size != points.size()) {
        reject(results, " has a size of ", size, ": give one for each of the ", points.size(),
               " points");
    }
    if (normals.size() != points.size() && (needs_normals || normals.size() != 0)) {
        reject("normals holds ", normals.size(), " vectors: give one for each of the ",
               points.size(), needs_normals ? " points" : " points, or none");
    }
    check_vectors("points", points);
    check_vectors("normals", normals);
    for (std::size_t i = 0; i < 3 * points.size(); ++i) {
        if (std::abs(points.data()[i]) > furthest_point) {
            reject("points[", i / 3, "] has ", points.data()[i], " in ", "xyz"[i % 3],
                   ": give a magnitude of at most ", furthest_point);
        }
    }
}

/// Of unit length, or zero.
Eigen::Vector3d unit_normal(VectorSpan normals, std::size_t i) {
    return Eigen::Vector3d(normals.data() + 3 * i).stableNormalized();
}

void fill_table(SunTeam& team, const SunSet& set, const Receivers& receivers,
                std::span<LitArea> totals, std::span<LitSides> sides, Progress& progress) {
    const std::vector<std::uint32_t> order = set.all();
    const std::vector<std::uint32_t> all = receivers.all();
    progress.begin(1.0, order.size());
    team.run(set, SunPass(order), progress, [&](const Shot& shot) {
        team.measure(shot, receivers, all, [&](std::size_t i, const OccluderAreas& found) {
            totals[shot.number * receivers.size() + i] = found.total;
            if (!sides.empty()) {
                sides[shot.number * receivers.size() + i] = found.total_sides;
            }
        });
    });
}

/// A point is lit or not, so merging suns would move its sum by far more than it does an area's.
void sum_points(SunTeam& team, const SunSet& set, VectorSpan points, VectorSpan normals,
                std::span<PointSum> sums, Progress& progress) {
    struct Partial {
        std::vector<float> shares;
        std::vector<PointSum> sums;
    };
    std::vector<Partial> partials(team.slots());
    std::vector<Eigen::Vector3d> units(normals.size());
    for (std::size_t i = 0; i < units.size(); ++i) {
        units[i] = unit_normal(normals, i);
    }
    const auto measure = [&](const Shot& shot) {
        Partial& partial = partials[shot.slot];
        partial.shares.resize(sums.size());
        partial.sums.resize(sums.size());
        team.points(shot.worker).shares(shot.frame, shot.light, points, partial.shares, normals);
        const Eigen::Vector3d toward = shot.sun.light.position.head<3>();
        for (std::size_t i = 0; i < sums.size(); ++i) {
            const double visible = shot.sun.weight * partial.shares[i];
            const bool has_normal = !units.empty() && !units[i].isZero(0.0);
            partial.sums[i].visible += visible;
            partial.sums[i].projected +=
                visible * (has_normal ? std::max(units[i].dot(toward), 0.0) : 1.0);
        }
    };
    const auto commit = [&](std::size_t, std::size_t slot) {
        for (std::size_t i = 0; i < sums.size(); ++i) {
            const PointSum part = std::exchange(partials[slot].sums[i], {});
            sums[i].visible += part.visible;
            sums[i].projected += part.projected;
        }
    };
    const std::vector<std::uint32_t> order = set.weighted();
    std::ranges::fill(sums, PointSum{});
    progress.begin(1.0, order.size());
    team.run(set, SunPass(order), progress, measure, commit);
}

/// The view from each triangle of the receivers, and after those from each receiver.
std::vector<SkyView> view_triangles(Team& team, const SkyRays& rays, const Receivers& receivers,
                                    Progress& progress) {
    const std::vector<std::size_t>& starts = receivers.starts();
    std::vector<SkyView> views(receivers.triangles() + receivers.size());
    progress.begin(1.0, receivers.triangles());
    team.run(receivers.triangles(), [&](std::size_t job, std::size_t) {
        const auto receiver =
            static_cast<std::size_t>(std::ranges::upper_bound(starts, job) - starts.begin() - 1);
        if (job - starts[receiver] < receivers.faces(receiver)) {
            const WorldTriangle face = receivers.face(receiver, job - starts[receiver]);
            views[face.place] = rays.view_from(face);
        }
        progress.step();
    });
    for (std::size_t receiver = 0; receiver < receivers.size(); ++receiver) {
        SkyView& mean = views[receivers.triangles() + receiver];
        for (std::size_t i = starts[receiver]; i < starts[receiver + 1]; ++i) {
            mean.area += views[i].area;
            mean.front += views[i].area * views[i].front;
            mean.back += views[i].area * views[i].back;
        }
        if (mean.area > 0.0) {
            mean.front /= mean.area;
            mean.back /= mean.area;
        }
    }
    return views;
}

} // namespace
} // namespace detail::suns

struct SunQuery::State {
    explicit State(const QueryConfig& config) : team(detail::checked(config)) {}

    /// Runs work(progress) as one call.
    template <class Work>
    void run(const char* activity, const Work& work) {
        const detail::DefaultFloatMode float_mode;
        detail::suns::Progress progress(report);
        detail::allocating(activity, [&] { work(progress); });
        progress.finish();
    }

    detail::suns::SunTeam team;
    std::function<void(double)> report;
    std::vector<std::size_t> starts;
    detail::suns::AreaSums sums;
    std::vector<SkyView> views;
};

SunQuery::SunQuery(const QueryConfig& config)
    : state_(detail::allocating("making a sun query",
                                [&] { return std::make_unique<State>(config); })) {}

SunQuery::SunQuery(SunQuery&& other) noexcept = default;
SunQuery& SunQuery::operator=(SunQuery&& other) noexcept = default;
SunQuery::~SunQuery() = default;

void SunQuery::on_progress(std::function<void(double done)> report) {
    detail::state_of("SunQuery", state_).report = std::move(report);
}

void SunQuery::table(const Frame& frame, const Suns& suns, std::span<LitArea> totals,
                     std::span<LitSides> sides, std::span<const OccluderId> occluders) {
    State& state = detail::state_of("SunQuery", state_);
    state.run("making a table of suns", [&](detail::suns::Progress& progress) {
        const detail::suns::SunSet set(frame, suns);
        const detail::suns::Receivers receivers(frame, occluders);
        if (totals.size() != set.size() * receivers.size()) {
            detail::reject("totals has a size of ", totals.size(), ": give one for each of the ",
                           set.size(), " suns and each of the ", receivers.size(), " occluders");
        }
        if (!sides.empty() && sides.size() != totals.size()) {
            detail::reject("sides has a size of ", sides.size(), ": give the ", totals.size(),
                           " that totals has, or none");
        }
        detail::suns::fill_table(state.team, set, receivers, totals, sides, progress);
    });
}

SceneAreas SunQuery::sum(const Frame& frame, const Suns& suns, const SumConfig& config,
                         std::span<const OccluderId> occluders) {
    State& state = detail::state_of("SunQuery", state_);
    if (!(config.tolerance >= 0.0 && config.tolerance <= 0.1)) {
        detail::reject("SumConfig.tolerance is ", config.tolerance,
                       ": give a share from 0 to 0.1, such as 0.001 for 0.1%");
    }
    state.run("summing over suns", [&](detail::suns::Progress& progress) {
        const detail::suns::SunSet set(frame, suns);
        const detail::suns::Receivers receivers(frame, occluders);
        state.sums = sum_areas(state.team, set, receivers, config, progress);
        state.starts = receivers.starts();
    });
    const std::span<const LitArea> areas = state.sums.areas;
    const std::span<const LitSides> sides = state.sums.sides;
    const std::size_t triangles = state.starts.back();
    return {areas.subspan(triangles), sides.subspan(triangles), state.starts,
            areas.first(triangles), sides.first(triangles)};
}

void SunQuery::sum_at(const Frame& frame, const Suns& suns, VectorSpan points,
                      std::span<PointSum> sums, VectorSpan normals) {
    State& state = detail::state_of("SunQuery", state_);
    state.run("summing over suns", [&](detail::suns::Progress& progress) {
        const detail::suns::SunSet set(frame, suns);
        detail::suns::check_points(points, normals, "sums", sums.size(), false);
        detail::suns::sum_points(state.team, set, points, normals, sums, progress);
    });
}

SkyViews SunQuery::sky(const Frame& frame, const Sky& sky, std::span<const OccluderId> occluders) {
    State& state = detail::state_of("SunQuery", state_);
    state.run("finding views of the sky", [&](detail::suns::Progress& progress) {
        const detail::suns::SkyLattice lattice(sky);
        const detail::suns::Receivers receivers(frame, occluders);
        detail::refit_large_meshes(frame, state.team.team());
        const detail::suns::SkyRays rays(frame, lattice, state.team.config());
        state.views = detail::suns::view_triangles(state.team.team(), rays, receivers, progress);
        state.starts = receivers.starts();
    });
    const std::span<const SkyView> views = state.views;
    return {views.subspan(state.starts.back()), state.starts, views.first(state.starts.back())};
}

void SunQuery::sky_at(const Frame& frame, const Sky& sky, VectorSpan points,
                      std::span<double> views, VectorSpan normals) {
    State& state = detail::state_of("SunQuery", state_);
    state.run("finding views of the sky", [&](detail::suns::Progress& progress) {
        const detail::suns::SkyLattice lattice(sky);
        detail::suns::check_points(points, normals, "views", views.size(), true);
        detail::suns::check_not_zero(
            "normals", normals, "give the way that the point faces, which is up if it is level");
        detail::Team& team = state.team.team();
        detail::refit_large_meshes(frame, team);
        const detail::suns::SkyRays rays(frame, lattice, state.team.config());
        progress.begin(1.0, views.size());
        team.run(views.size(), [&](std::size_t i, std::size_t) {
            views[i] = rays.view_at(Eigen::Vector3d(points.data() + 3 * i),
                                    detail::suns::unit_normal(normals, i));
            progress.step();
        });
    });
}

} // namespace shadowvol
