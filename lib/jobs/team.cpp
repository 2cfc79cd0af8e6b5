#include "jobs/team.hpp"

#include "support/fail.hpp"

#include <algorithm>
#include <thread>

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
        // Another thread may be in a call of its own, whose end must not end this one.
        const CancelSources own = cancel_sources();
        const bool is_caller = std::this_thread::get_id() == caller_;
        cancel_sources() = {is_caller ? own.wanted : nullptr, &abandoned_};
        attempt([&] {
            for (std::size_t index = 0; cursor.claim(index);) {
                check_cancelled();
                call_(job_, index, worker);
            }
        });
        cancel_sources() = own;
        if (abandoned_) {
            std::rethrow_exception(error()); // The runner then hands out no more jobs.
        }
    }

    /// The caller has no job left, but only it can ask the host whether to stop the others'.
    void while_waiting() noexcept override { attempt(check_cancelled); }

    void conclude(std::exception_ptr given) noexcept override {
        const std::lock_guard lock(mutex_);
        error_ = error_ ? error_ : std::move(given);
    }

    [[nodiscard]] std::exception_ptr error() {
        const std::lock_guard lock(mutex_);
        return error_;
    }

private:
    /// Keeps the first error, and only then tells the other jobs, which throw in their turn.
    template <class Work>
    void attempt(const Work& work) noexcept {
        try {
            work();
        } catch (...) {
            conclude(std::current_exception());
            abandoned_ = true;
        }
    }

    std::thread::id caller_ = std::this_thread::get_id();
    std::atomic<bool> abandoned_ = false;
    std::mutex mutex_;
    std::exception_ptr error_;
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
    if (const std::exception_ptr error = loop.error()) {
        std::rethrow_exception(error);
    }
}

} // namespace shadowvol::detail
