#pragma once

#include <shadowvol/executor.hpp>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

namespace shadowvol::detail {

/// Hands out the numbers of a phase's jobs, each once.
class JobCursor {
public:
    /// Claims a job, or returns false if none is left.
    bool claim(std::size_t& job) {
        // Relaxed: the runner's mutex orders a job's data, on joining and on leaving a phase.
        job = next_.fetch_add(1, std::memory_order_relaxed);
        return job < count_;
    }

private:
    friend class JobRunner;
    alignas(64) std::atomic<std::size_t> next_{0};
    std::size_t count_ = 0;
};

/// Work that runs as a series of parallel phases.
class PhasedWork {
public:
    /// Plans the next phase, alone, and returns its number of jobs; or 0 when all is done.
    virtual std::size_t next_phase() = 0;
    /// Runs jobs until none is left. No two threads have the same `worker` at once.
    virtual void run_jobs(JobCursor& cursor, std::size_t worker) = 0;
    /// Called last, alone, with the first exception that the work threw.
    virtual void conclude(std::exception_ptr error) noexcept = 0;
    /// Called every few milliseconds on a thread that waits in JobRunner::run().
    virtual void while_waiting() noexcept {}

protected:
    ~PhasedWork() = default;
};

/// Runs one PhasedWork at a time on an Executor.
///
/// No task ever waits: the last thread to leave a phase plans the next and calls for help. So it
/// needs only fire-and-forget from the executor, cannot steal or block a host's tasks, and finishes
/// on a waiting thread alone if no task ever starts.
class JobRunner : public std::enable_shared_from_this<JobRunner> {
public:
    JobRunner(Executor& executor, std::size_t threads);

    [[nodiscard]] std::size_t threads() const { return threads_; }

    /// Starts the work. The last must have finished.
    void start(PhasedWork& work);
    /// Does the work on this thread, with help, and returns when it has concluded.
    void run(PhasedWork& work);
    /// Helps until the work in progress, if any, has concluded.
    void finish() { help(nullptr); }
    /// Finishes, and waits until no thread can still call the executor.
    void shut_down();

private:
    using Lock = std::unique_lock<std::mutex>;

    static void run_task(void* runner);
    /// `own` is the work that this thread started, or null.
    void help(PhasedWork* own);
    [[nodiscard]] bool can_join() const;
    void join_phase(Lock& lock);
    void end_phase(Lock& lock);
    void open_phase(Lock& lock, std::size_t jobs, std::size_t helpers);
    void cancel(std::exception_ptr error);
    void signal();

    JobCursor cursor_;
    Executor* executor_;
    std::size_t threads_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<std::uint64_t> changes_{0}; ///< Lets a waiter spin without the mutex.
    PhasedWork* work_ = nullptr;
    std::uint64_t concluded_ = 0;
    std::exception_ptr error_;
    bool open_ = false;
    bool planning_first_ = false;
    std::vector<std::size_t> idle_workers_;
    std::size_t spawning_ = 0;
    std::size_t queued_tasks_ = 0;
    /// Set while tasks are queued: one may start after the service is gone.
    std::shared_ptr<JobRunner> keep_alive_;
};

/// An executor on a oneTBB arena of its own. Zero threads means as many as the machine has.
std::shared_ptr<Executor> make_tbb_executor(int threads);

} // namespace shadowvol::detail
