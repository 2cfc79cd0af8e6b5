#include "jobs/job_runner.hpp"

#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>

namespace shadowvol::detail {
namespace {

/// An arena of its own isolates the jobs from the host's use of TBB, and limits no one else.
class TbbExecutor final : public Executor {
public:
    explicit TbbExecutor(int threads)
        : threads_(threads == 0 ? tbb::info::default_concurrency() : threads),
          // TBB has one worker fewer than cores, and warns if asked for more. One more slot is
          // reserved for the destructor.
          arena_(std::max(1, std::min(threads_, tbb::info::default_concurrency() - 1)) + 1, 1) {}

    ~TbbExecutor() noexcept override {
        arena_.execute([&] { tasks_.wait(); });
    }

    [[nodiscard]] int concurrency() const override { return threads_; }
    void spawn(Task task) override { arena_.enqueue(tasks_.defer(task)); }

private:
    int threads_;
    tbb::task_arena arena_;
    // Isolated, so that cancelling a host task that called the service cannot drop these.
    tbb::task_group_context context_{tbb::task_group_context::isolated};
    tbb::task_group tasks_{context_};
};

} // namespace

std::shared_ptr<Executor> make_tbb_executor(int threads) {
    return std::make_shared<TbbExecutor>(threads);
}

} // namespace shadowvol::detail
