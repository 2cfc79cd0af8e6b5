#include "jobs/job_runner.hpp"

#include "support/fail.hpp"
#include "support/float_mode.hpp"

#include <chrono>
#include <numeric>
#include <thread>
#include <utility>

namespace shadowvol::detail {

JobRunner::JobRunner(Executor& executor, std::size_t threads)
    : executor_(&executor), threads_(threads), idle_workers_(threads) {
    std::iota(idle_workers_.rbegin(), idle_workers_.rend(), std::size_t{0});
}

void JobRunner::start(PhasedWork& work) {
    Lock lock(mutex_);
    work_ = &work;
    planning_first_ = true;
    open_phase(lock, 1, 1);
    if (error_ && can_join()) {
        join_phase(lock); // No task is coming to conclude the work.
    }
}

void JobRunner::run(PhasedWork& work) {
    Lock lock(mutex_);
    work_ = &work;
    end_phase(lock);
    lock.unlock();
    help(&work);
}

void JobRunner::help(PhasedWork* own) {
    Lock lock(mutex_);
    for (const std::uint64_t before = concluded_; work_ != nullptr && concluded_ == before;) {
        if (can_join()) {
            join_phase(lock);
            continue;
        }
        // The gap between phases is shorter than a sleep and a wake-up. Relaxed: only a hint.
        const std::uint64_t seen = changes_.load(std::memory_order_relaxed);
        const auto changed = [&] { return changes_.load(std::memory_order_relaxed) != seen; };
        lock.unlock();
        const auto limit = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
        while (!changed() && std::chrono::steady_clock::now() < limit) {
            std::this_thread::yield();
        }
        lock.lock();
        while (own != nullptr && !changed_.wait_for(lock, std::chrono::milliseconds(10), changed)) {
            lock.unlock();
            own->while_waiting();
            lock.lock();
        }
        changed_.wait(lock, changed);
    }
}

void JobRunner::shut_down() {
    finish();
    Lock lock(mutex_);
    changed_.wait(lock, [&] { return spawning_ == 0; });
}

void JobRunner::run_task(void* runner) {
    auto* self = static_cast<JobRunner*>(runner);
    std::shared_ptr<JobRunner> alive; // Outlives the lock.
    Lock lock(self->mutex_);
    alive = --self->queued_tasks_ == 0 ? std::move(self->keep_alive_) : self->keep_alive_;
    while (self->can_join()) {
        self->join_phase(lock);
    }
}

bool JobRunner::can_join() const {
    const bool first = idle_workers_.size() == threads_;
    return open_ && !idle_workers_.empty() &&
           (first || cursor_.next_.load(std::memory_order_relaxed) < cursor_.count_);
}

void JobRunner::join_phase(Lock& lock) {
    const DefaultFloatMode float_mode;
    const std::size_t worker = idle_workers_.back();
    idle_workers_.pop_back();
    if (std::exchange(planning_first_, false)) {
        cursor_.next_.store(cursor_.count_, std::memory_order_relaxed);
    } else if (!error_) {
        lock.unlock();
        try {
            work_->run_jobs(cursor_, worker);
            lock.lock();
        } catch (...) {
            lock.lock();
            cancel(std::current_exception());
        }
    }
    idle_workers_.push_back(worker);
    if (idle_workers_.size() == threads_) {
        end_phase(lock);
    }
}

void JobRunner::end_phase(Lock& lock) {
    open_ = false;
    std::exception_ptr error = std::exchange(error_, nullptr);
    lock.unlock();
    std::size_t jobs = 0;
    try {
        jobs = error ? 0 : work_->next_phase();
    } catch (...) {
        error = std::current_exception();
    }
    if (jobs == 0) {
        work_->conclude(std::move(error));
        lock.lock();
        work_ = nullptr;
        ++concluded_;
        signal();
    } else {
        lock.lock();
        open_phase(lock, jobs, std::min(jobs, threads_) - 1);
    }
}

void JobRunner::open_phase(Lock& lock, std::size_t jobs, std::size_t helpers) {
    cursor_.count_ = jobs;
    cursor_.next_.store(0, std::memory_order_relaxed);
    open_ = true;
    signal();

    const std::uint64_t work = concluded_;
    ++spawning_;
    for (std::size_t i = 0; i < helpers && queued_tasks_ < helpers && concluded_ == work; ++i) {
        ++queued_tasks_;
        keep_alive_ = shared_from_this();
        lock.unlock();
        try {
            call_host("Executor::spawn", [&] { executor_->spawn({run_task, this}); });
            lock.lock();
        } catch (...) {
            lock.lock();
            if (--queued_tasks_ == 0) {
                keep_alive_.reset();
            }
            if (concluded_ == work && open_) {
                cancel(std::current_exception());
            }
            break;
        }
    }
    if (--spawning_ == 0) {
        changed_.notify_all();
    }
}

void JobRunner::cancel(std::exception_ptr error) {
    if (!error_) {
        error_ = std::move(error);
    }
    cursor_.next_.store(cursor_.count_, std::memory_order_relaxed);
}

void JobRunner::signal() {
    changes_.fetch_add(1, std::memory_order_relaxed);
    changed_.notify_all();
}

} // namespace shadowvol::detail
