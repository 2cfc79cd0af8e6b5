#pragma once

#include "jobs/team.hpp"
#include "suns/progress.hpp"
#include "suns/receivers.hpp"
#include "suns/sun_cells.hpp"

#include <optional>

namespace shadowvol::detail::suns {

/// The lights of one pass, and their division into jobs. That depends on nothing but the suns, and
/// so neither do sums that are added up job by job.
class SunPass {
public:
    /// A light for each of `cells`, or if there are none then for each sun in `order`.
    explicit SunPass(Members order, std::span<const Cell> cells = {});

    [[nodiscard]] std::size_t size() const { return starts_.back(); }
    [[nodiscard]] Members members(std::size_t light) const;
    [[nodiscard]] std::size_t jobs() const { return starts_.size() - 1; }
    /// A job's first light. Its cells are of one group. Without cells, all jobs but the last have
    /// the same number of lights, which is a power of two.
    [[nodiscard]] std::size_t start(std::size_t job) const { return starts_[job]; }

private:
    Members order_;
    std::span<const Cell> cells_;
    std::vector<std::uint32_t> starts_;
};

/// One light of a pass, in a scene that has its poses.
struct Shot {
    const Frame& frame;
    LightId light;
    const MergedSun& sun;
    std::size_t number; ///< In its pass.
    std::size_t worker;
    std::size_t slot; ///< Where its job keeps what it will commit. Below SunTeam::slots().
};

/// Spreads suns over threads. Each worker has its own copy of the scene, and its own queries.
class SunTeam {
public:
    using Measure = std::function<void(const Shot& shot)>;
    using Commit = std::function<void(std::size_t job, std::size_t slot)>;

    explicit SunTeam(const QueryConfig& config);

    /// One more than the threads: the last does a pass of few jobs, on all the threads.
    [[nodiscard]] std::size_t workers() const { return queries_.size(); }
    /// How many jobs may be running, or waiting for their commits.
    [[nodiscard]] std::size_t slots() const;
    [[nodiscard]] const QueryConfig& config() const { return config_; }
    /// For loops that are not over suns.
    [[nodiscard]] Team& team() { return team_; }
    [[nodiscard]] PointQuery& points(std::size_t worker);

    /// Calls `measure_light` for each light, and steps `progress`. If there is a `commit`, it is
    /// called after each job's lights: one at a time, in the order of the jobs.
    void run(const SunSet& set, const SunPass& pass, Progress& progress,
             const Measure& measure_light, const Commit& commit = {});

    /// Calls take(receiver, areas) for each of `which`, under one light.
    template <class Take>
    void measure(const Shot& shot, const Receivers& receivers, std::span<const std::uint32_t> which,
                 const Take& take) {
        AreaQuery& query = areas(shot.worker);
        // Only measure_all() spreads small occluders over the threads.
        if (shot.worker == team_.size() && which.size() >= shot.frame.occluders().size()) {
            const SceneAreas all = query.measure_all(shot.frame, shot.light);
            for (const std::uint32_t receiver : which) {
                take(receiver, all[receivers.place_in_frame(receiver)]);
            }
            return;
        }
        for (const std::uint32_t receiver : which) {
            take(receiver, query.measure(shot.frame, shot.light, receivers.id(receiver)));
        }
    }

private:
    struct Queries {
        std::optional<AreaQuery> areas;
        std::optional<PointQuery> points;
    };

    [[nodiscard]] AreaQuery& areas(std::size_t worker);
    [[nodiscard]] QueryConfig config_for(std::size_t worker) const;

    QueryConfig config_; ///< With the executor that they all share.
    Team team_;
    std::vector<Queries> queries_;
};

} // namespace shadowvol::detail::suns
