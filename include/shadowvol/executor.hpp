#pragma once

#include <shadowvol/export.hpp>

namespace shadowvol {

/// A share of a frame's jobs. It never waits for another task, and never throws.
struct Task {
    void (*function)(void*) = nullptr; ///< What to call.
    void* argument = nullptr;          ///< What to pass it.

    /// Runs the task.
    void operator()() const { function(argument); }
};

/// The host's job system. Any thread may call it, including from within a Task.
class SHADOWVOL_API Executor {
public:
    Executor() = default;
    Executor(const Executor&) = delete;
    Executor& operator=(const Executor&) = delete;
    virtual ~Executor() = default;

    /// How many threads can run tasks at once.
    [[nodiscard]] virtual int concurrency() const = 0;

    /// Runs `task` exactly once, on any thread, now or later; even after the Service is gone.
    /// If this throws, the task must not run, and the frame fails.
    virtual void spawn(Task task) = 0;
};

/// Runs jobs in the host's own arena: `std::make_shared<ArenaExecutor<tbb::task_arena>>(arena)`.
template <class Arena>
class ArenaExecutor final : public Executor {
public:
    /// The arena must outlive the Service.
    explicit ArenaExecutor(Arena& arena) : arena_(&arena) {}

    /// The arena's concurrency.
    [[nodiscard]] int concurrency() const override { return arena_->max_concurrency(); }
    /// Enqueues the task.
    void spawn(Task task) override { arena_->enqueue(task); }

private:
    Arena* arena_;
};

} // namespace shadowvol
