#include "suns/sun_team.hpp"

#include "bvh/mesh_bvh.hpp"
#include "frame/frame_variant.hpp"
#include "scene/validate.hpp"

#include <bit>
#include <condition_variable>
#include <numeric>

namespace shadowvol::detail::suns {
namespace {

/// A job's lights share one tree over the instances, and one commit.
constexpr std::size_t most_job_lights = 16;
/// Jobs are shortened until there are this many, so that threads finish together.
constexpr std::size_t least_jobs = 64;

/// A job of low suns can take ten times as long as the next. Other threads go on meanwhile, by up
/// to this many jobs. Each holds a set of sums.
constexpr std::size_t spare_slots = 4;

/// Commits jobs in order, whatever order they end in. A team starts them in order, so each that is
/// waited for is already running.
class ReorderBuffer {
public:
    explicit ReorderBuffer(std::size_t slots) : free_(slots), ended_(slots) {
        std::iota(free_.rbegin(), free_.rend(), std::size_t{0});
    }

    /// Waits for a slot. Throws if the call is cancelled or another job fails, as none may then
    /// ever be freed.
    std::size_t begin(std::size_t job) {
        constexpr std::chrono::milliseconds between_checks{5};
        std::unique_lock lock(mutex_);
        while (
            !freed_.wait_for(lock, between_checks, [&] { return job < next_ + ended_.size(); })) {
            lock.unlock();
            check_cancelled();
            lock.lock();
        }
        const std::size_t slot = free_.back();
        free_.pop_back();
        return slot;
    }

    /// Commits this job and those that have waited for it, unless it must wait too.
    void end(std::size_t job, std::size_t slot, const SunTeam::Commit& commit) {
        const std::lock_guard lock(mutex_);
        ended_[job % ended_.size()] = slot;
        while (const auto ready = std::exchange(ended_[next_ % ended_.size()], std::nullopt)) {
            commit(next_++, *ready);
            free_.push_back(*ready);
        }
        freed_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable freed_;
    std::size_t next_ = 0;          ///< The first job that has not been committed.
    std::vector<std::size_t> free_; ///< The last that was freed is used first.
    /// A ring, by job: the slots of those that have ended.
    std::vector<std::optional<std::size_t>> ended_;
};

/// One worker's copy of the scene, with the suns in place of its lights.
class SunlitScene {
public:
    SunlitScene(const SunSet& set, InstructionSet instruction_set)
        : set_(&set), variant_(set.frame(), instruction_set) {}

    /// Calls visit(frame, light, sun, number) for each light of one job.
    template <class Visit>
    void shine(const SunPass& pass, std::size_t job, const Visit& visit) {
        const bool moves = !set_->given().moved.empty();
        const std::size_t end = pass.start(job + 1);
        for (std::size_t first = pass.start(job); first < end;) {
            // Any edit rebuilds the frame's tree, so lights that can share a frame do.
            const std::size_t count = moves ? 1 : end - first;
            set_lights(pass, first, count);
            if (moves) {
                set_poses(pass.members(first));
            }
            const Frame& frame = variant_.frame();
            for (std::size_t i = 0; i < count; ++i) {
                visit(frame, frame.lights()[i].id, suns_[i], first + i);
            }
            first += count;
        }
    }

private:
    void set_lights(const SunPass& pass, std::size_t first, std::size_t count) {
        Table<FrameLight>& lights = variant_.scene().lights;
        while (!lights.items().empty()) {
            lights.remove(lights.items().back().id);
        }
        suns_.clear();
        for (std::size_t i = first; i < first + count; ++i) {
            lights.add({suns_.emplace_back(set_->merge(pass.members(i))).light});
        }
    }

    void set_poses(Members members) {
        const Suns& given = set_->given();
        set_->merge_transforms(members, transforms_);
        for (std::size_t i = 0; i < given.moved.size(); ++i) {
            Pose& pose = variant_.scene().occluders.edit(given.moved[i]).pose;
            pose = given.motions.empty()
                       ? transforms_[i]
                       : Pose(set_->frame().occluder(given.moved[i]).pose * transforms_[0]);
            validate("a moved occluder's pose", pose); // A product can overflow.
        }
    }

    const SunSet* set_;
    FrameVariant variant_;
    std::vector<MergedSun> suns_;
    std::vector<Pose> transforms_;
};

QueryConfig with_executor(QueryConfig config) {
    // Team rejects a negative count.
    if (!config.executor && config.max_threads >= 0) {
        config.executor = make_tbb_executor(config.max_threads);
    }
    return config;
}

} // namespace

SunPass::SunPass(Members order, std::span<const Cell> cells) : order_(order), cells_(cells) {
    const std::size_t count = cells.empty() ? order.size() : cells.size();
    const std::size_t each =
        std::bit_floor(std::clamp<std::size_t>(count / least_jobs, 1, most_job_lights));
    for (std::uint32_t i = 0; i < count; ++i) {
        if (i == 0 || i - starts_.back() == each ||
            (!cells.empty() && cells[i].group != cells[i - 1].group)) {
            starts_.push_back(i);
        }
    }
    starts_.push_back(static_cast<std::uint32_t>(count));
}

Members SunPass::members(std::size_t light) const {
    return cells_.empty()
               ? order_.subspan(light, 1)
               : order_.subspan(cells_[light].first, cells_[light].end - cells_[light].first);
}

SunTeam::SunTeam(const QueryConfig& config)
    : config_(with_executor(config)),
      team_("QueryConfig.max_threads", config_.max_threads, config_.executor),
      queries_(team_.size() + 1) {}

std::size_t SunTeam::slots() const {
    return team_.size() + spare_slots;
}

QueryConfig SunTeam::config_for(std::size_t worker) const {
    QueryConfig config = config_;
    config.max_threads = worker < team_.size() ? 1 : static_cast<int>(team_.size());
    return config;
}

AreaQuery& SunTeam::areas(std::size_t worker) {
    std::optional<AreaQuery>& query = queries_[worker].areas;
    return query ? *query : query.emplace(config_for(worker));
}

PointQuery& SunTeam::points(std::size_t worker) {
    std::optional<PointQuery>& query = queries_[worker].points;
    return query ? *query : query.emplace(config_for(worker));
}

void SunTeam::run(const SunSet& set, const SunPass& pass, Progress& progress,
                  const Measure& measure_light, const Commit& commit) {
    refit_large_meshes(set.frame(), team_);
    std::vector<std::optional<SunlitScene>> scenes(workers());
    ReorderBuffer buffer(slots());
    const auto run_job = [&](std::size_t job, std::size_t worker) {
        std::optional<SunlitScene>& scene = scenes[worker];
        if (!scene) {
            scene.emplace(set, config_.instruction_set);
        }
        const std::size_t slot = commit ? buffer.begin(job) : 0;
        scene->shine(pass, job,
                     [&](const Frame& frame, LightId light, const MergedSun& sun, std::size_t i) {
                         check_cancelled();
                         measure_light({frame, light, sun, i, worker, slot});
                         progress.step();
                     });
        if (commit) {
            buffer.end(job, slot, commit);
        }
    };
    if (2 * pass.jobs() > team_.size()) {
        team_.run(pass.jobs(), run_job);
        return;
    }
    for (std::size_t job = 0; job < pass.jobs(); ++job) {
        run_job(job, team_.size());
    }
}

} // namespace shadowvol::detail::suns
