#pragma once

#include "jobs/job_runner.hpp"
#include "jobs/stretches.hpp"
#include "support/cancel.hpp"
#include "support/float_mode.hpp"

namespace shadowvol::detail {

/// Checks a config's `max_threads`, which `field` names, and gives it a oneTBB executor if it has
/// none. The executor must outlive the runner's work.
std::shared_ptr<JobRunner> make_runner(const char* field, int max_threads,
                                       std::shared_ptr<Executor>& executor);

/// Parallel loops for work whose caller waits for the result: sensors and queries.
///
/// One thread at a time may call it. That thread works too, so a loop ends even if the executor
/// never starts a task. A loop allocates nothing, and its jobs run in the default float mode.
class Team {
public:
    /// The arguments are those of make_runner().
    Team(const char* field, int max_threads, std::shared_ptr<Executor> executor);
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team();

    /// The number of workers.
    [[nodiscard]] std::size_t size() const { return runner_->threads(); }

    /// Calls job(index, worker) for each index below `jobs`, started in that order. No two threads
    /// have the same worker at once. Throws what the first failing job threw, or Error if the
    /// call is cancelled.
    template <class Job>
    void run(std::size_t jobs, const Job& job) {
        if (jobs <= 1 || size() == 1) {
            const DefaultFloatMode float_mode;
            for (std::size_t index = 0; index < jobs; ++index) {
                check_cancelled();
                job(index, std::size_t{0});
            }
            return;
        }
        run_shared(jobs, &job, [](const void* erased, std::size_t index, std::size_t worker) {
            (*static_cast<const Job*>(erased))(index, worker);
        });
    }

    /// As run(), but threads take indices far apart, and each takes neighbours in turn. It is for
    /// jobs whose neighbours share cache lines. There must be fewer than 2^32.
    template <class Job>
    void run_apart(std::size_t jobs, const Job& job) {
        stretches_.deal(jobs);
        run(std::min(jobs, size()), [&](std::size_t own, std::size_t worker) {
            for (std::size_t index = 0; stretches_.claim(own, index);) {
                check_cancelled();
                job(index, worker);
            }
        });
    }

private:
    using Call = void (*)(const void* job, std::size_t index, std::size_t worker);
    class Loop;

    void run_shared(std::size_t jobs, const void* job, Call call);

    std::shared_ptr<Executor> executor_;
    std::shared_ptr<JobRunner> runner_;
    Stretches stretches_{size()};
};

/// Calls job(index) for each index below `jobs`: on a team, or on this thread if that is null.
template <class Job>
void run_on(Team* team, std::size_t jobs, const Job& job) {
    if (team != nullptr) {
        team->run(jobs, [&](std::size_t index, std::size_t) { job(index); });
        return;
    }
    for (std::size_t index = 0; index < jobs; ++index) {
        check_cancelled();
        job(index);
    }
}

} // namespace shadowvol::detail
