#include "jobs/cpu_quota.hpp"
#include "jobs/job_runner.hpp"

#include <pthread.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <chrono>
#include <shared_mutex>
#include <tuple>

namespace shadowvol::detail {
namespace {

/// fork() copies oneTBB's state, locks included, but none of its threads. So a child must leave
/// oneTBB alone, and must not inherit a job half done.
class ForkWatch {
public:
    /// Starts watching. It is never destroyed, because tasks may run while the process exits.
    static ForkWatch& instance() {
        static auto* const watch = new ForkWatch;
        return *watch;
    }

    /// Whether this process was forked from one that had made an executor.
    [[nodiscard]] bool in_child() const { return in_child_; }

    /// Runs a task, and holds any fork() back meanwhile.
    void run(Task task) {
        const std::shared_lock lock(running_);
        task();
    }

private:
    ForkWatch() {
        pthread_atfork([] { instance().pause(); }, [] { instance().resume(); },
                       [] { instance().in_child_ = true; });
    }

    void pause() {
        // Not for ever: a host's callback, within a task, may be what forks or waits for the fork.
        paused = !in_child_ && running_.try_lock_for(std::chrono::seconds(5));
    }

    void resume() {
        if (paused) {
            running_.unlock();
        }
    }

    static inline thread_local bool paused = false;
    std::shared_timed_mutex running_;
    bool in_child_ = false; // Written only while the child has one thread.
};

/// An arena of its own isolates the jobs from the host's use of TBB, and limits no one else.
struct TbbArena {
    // TBB has one worker fewer than cores, and warns if asked for more. On one core it still lends
    // a thread to enqueued tasks. One more slot is reserved for the executor's destructor.
    explicit TbbArena(int threads)
        : arena(std::min(threads, tbb::info::default_concurrency() - 1) + 1, 1) {}

    tbb::task_arena arena;
    // Isolated, so that cancelling a host task that called the service cannot drop these.
    tbb::task_group_context context{tbb::task_group_context::isolated};
    tbb::task_group tasks{context};
};

int default_threads() {
    static const int threads = cores_within_quota(tbb::info::default_concurrency());
    return threads;
}

class TbbExecutor final : public Executor {
public:
    explicit TbbExecutor(int threads) {
        if (!forks_->in_child()) {
            threads_ = threads == 0 ? default_threads() : threads;
            tbb_ = std::make_unique<TbbArena>(threads_);
        }
    }

    ~TbbExecutor() noexcept override {
        if (forks_->in_child()) {
            std::ignore = tbb_.release(); // It would wait for the parent's threads.
        } else {
            tbb_->arena.execute([&] { tbb_->tasks.wait(); });
        }
    }

    [[nodiscard]] int concurrency() const override { return threads_; }

    void spawn(Task task) override {
        if (forks_->in_child()) {
            task();
        } else {
            tbb_->arena.enqueue(tbb_->tasks.defer([task] { ForkWatch::instance().run(task); }));
        }
    }

private:
    const ForkWatch* forks_ = &ForkWatch::instance();
    int threads_ = 1;
    std::unique_ptr<TbbArena> tbb_;
};

} // namespace

std::shared_ptr<Executor> make_tbb_executor(int threads) {
    return std::make_shared<TbbExecutor>(threads);
}

} // namespace shadowvol::detail
