#include "jobs/team.hpp"

#include "support/fail.hpp"

#include <algorithm>

namespace shadowvol::detail {

std::shared_ptr<JobRunner> make_runner(const char* field, int max_threads,
                                       std::shared_ptr<Executor>& executor) {
    constexpr int most_threads = 1024;
    if (max_threads < 0 || max_threads > most_threads) {
        reject(field, " is ", max_threads, ": give 1 to ", most_threads, ", or 0 for all");
    }
    if (!executor) {
        executor = make_tbb_executor(max_threads);
    }
    if (max_threads == 0) {
        call_host("Executor::concurrency", [&] { max_threads = executor->concurrency(); });
    }
    return std::make_shared<JobRunner>(*executor, std::clamp(max_threads, 1, most_threads));
}

class Team::Loop final : public PhasedWork {
public:
    Loop(std::size_t jobs, const void* job, Call call) : jobs_(jobs), job_(job), call_(call) {}

    std::size_t next_phase() override { return std::exchange(jobs_, 0); }

    void run_jobs(JobCursor& cursor, std::size_t worker) override {
        for (std::size_t index = 0; cursor.claim(index);) {
            call_(job_, index, worker);
        }
    }

    void conclude(std::exception_ptr given) noexcept override { error = std::move(given); }

    std::exception_ptr error;

private:
    std::size_t jobs_;
    const void* job_;
    Call call_;
};

Team::Team(const char* field, int max_threads, std::shared_ptr<Executor> executor)
    : executor_(std::move(executor)), runner_(make_runner(field, max_threads, executor_)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): the runner catches what its jobs throw.
Team::~Team() {
    runner_->shut_down();
}

void Team::run_shared(std::size_t jobs, const void* job, Call call) {
    Loop loop(jobs, job, call);
    runner_->run(loop);
    if (loop.error) {
        std::rethrow_exception(loop.error);
    }
}

} // namespace shadowvol::detail
