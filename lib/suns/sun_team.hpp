#pragma once

#include "jobs/team.hpp"
#include "suns/progress.hpp"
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
};

/// Spreads suns over threads. Each worker has its own copy of the scene, and its own queries.
class SunTeam {
public:
    using Measure = std::function<void(const Shot& shot)>;
    using Commit = std::function<void(std::size_t job, std::size_t worker)>;

    explicit SunTeam(const QueryConfig& config);

    /// One more than the threads: the last does a pass of few jobs, on all the threads.
    [[nodiscard]] std::size_t workers() const { return queries_.size(); }
    [[nodiscard]] const QueryConfig& config() const { return config_; }
    /// For loops that are not over suns.
    [[nodiscard]] Team& team() { return team_; }
    [[nodiscard]] AreaQuery& areas(std::size_t worker);
    [[nodiscard]] PointQuery& points(std::size_t worker);

    /// Calls `measure` for each light, and steps `progress`. After each job's lights, its worker
    /// calls `commit`, if there is one. Commits come one at a time, in the order of the jobs.
    void run(const SunSet& set, const SunPass& pass, Progress& progress, const Measure& measure,
             const Commit& commit = {});

private:
    struct Queries {
        std::optional<AreaQuery> areas;
        std::optional<PointQuery> points;
    };

    [[nodiscard]] QueryConfig config_for(std::size_t worker) const;

    QueryConfig config_; ///< With the executor that they all share.
    Team team_;
    std::vector<Queries> queries_;
};

} // namespace shadowvol::detail::suns
