#include "frame/frame_exchange.hpp"

namespace shadowvol::detail {

FrameExchange::FrameExchange(const ServiceConfig& config, std::uint32_t service,
                             std::shared_ptr<JobRunner> runner)
    : delivery_(config.delivery), layout_(config.streams.layout), service_(service),
      runner_(std::move(runner)) {}

FrameExchange::Buffer* FrameExchange::oldest(State state) {
    Buffer* found = nullptr;
    for (Buffer& buffer : buffers_) {
        if (buffer.state == state &&
            (found == nullptr || buffer.frame->number < found->frame->number)) {
            found = &buffer;
        }
    }
    return found;
}

FrameExchange::Buffer& FrameExchange::buffer_of(const FrameData& frame) {
    const auto found = std::ranges::find_if(
        buffers_, [&](const Buffer& buffer) { return buffer.frame.get() == &frame; });
    SHADOWVOL_ASSERT(found != buffers_.end() && found->state != State::free);
    return *found;
}

bool FrameExchange::has_room() {
    return buffers_.size() < 2 || oldest(State::free) != nullptr;
}

FrameData& FrameExchange::reserve(std::uint64_t number, std::uint64_t era,
                                  std::vector<std::uint64_t>& readable) {
    std::vector<Buffer> outdated; // Destroyed once unlocked: they hold the host's payloads.
    std::unique_lock lock(mutex_);
    if (delivery_ == Delivery::every_frame) {
        changed_.wait(lock, [&] { return detached_ || has_room(); });
    }
    if (consumer_error_) {
        std::rethrow_exception(std::exchange(consumer_error_, nullptr));
    }
    if (delivery_ == Delivery::every_frame && !has_room()) {
        fail(ErrorCode::no_consumer, "frame ", number,
             " would wait for a consumer that has left: start another, or use Delivery::latest");
    }
    const auto first_outdated = std::partition(buffers_.begin(), buffers_.end(), [&](auto& buffer) {
        return buffer.state != State::free || buffer.era == era;
    });
    outdated.assign(std::move_iterator(first_outdated), std::move_iterator(buffers_.end()));
    buffers_.erase(first_outdated, buffers_.end());
    if (buffers_.size() < 2 || !has_room()) {
        buffers_.push_back({std::make_unique<FrameData>(service_, layout_), era});
    }

    readable.clear();
    readable.reserve(buffers_.size());
    for (const Buffer& buffer : buffers_) {
        if (buffer.state != State::free) {
            readable.push_back(buffer.frame->number);
        }
    }
    std::sort(readable.begin(), readable.end());
    // The oldest, so that no idle buffer keeps a removed mesh alive for long.
    Buffer& buffer = *oldest(State::free);
    buffer.state = State::building;
    buffer.frame->number = number;
    producer_ = std::this_thread::get_id();
    refusal_ = nullptr;
    return *buffer.frame;
}

void FrameExchange::announce(std::uint64_t number) {
    const std::lock_guard lock(mutex_);
    announced_ = number;
    changed_.notify_all();
}

void FrameExchange::publish(FrameData& frame) noexcept {
    const std::lock_guard lock(mutex_);
    if (Buffer* undrawn = oldest(State::ready);
        undrawn != nullptr && delivery_ == Delivery::latest) {
        undrawn->state = State::free;
        ++dropped_;
    }
    frame.stats.dropped_frames = dropped_;
    buffer_of(frame).state = State::ready;
    changed_.notify_all();
}

void FrameExchange::abandon(FrameData& frame, std::exception_ptr error) noexcept {
    const std::lock_guard lock(mutex_);
    failure_ = refusal_ = std::move(error);
    buffer_of(frame).state = State::free;
    changed_.notify_all();
}

std::exception_ptr FrameExchange::take_failure() {
    const std::lock_guard lock(mutex_);
    return std::exchange(failure_, nullptr);
}

void FrameExchange::refuse(std::exception_ptr error) noexcept {
    const std::lock_guard lock(mutex_);
    producer_ = std::this_thread::get_id();
    refusal_ = std::move(error);
}

void FrameExchange::release(FrameData& frame) noexcept {
    const std::lock_guard lock(mutex_);
    buffer_of(frame).state = State::free;
    changed_.notify_all();
}

void FrameExchange::close() noexcept {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
}

Frame FrameExchange::acquire(bool wait) {
    std::unique_lock lock(mutex_);
    while (true) {
        if (Buffer* ready = oldest(State::ready)) {
            ready->state = State::held;
            detached_ = false;
            return FrameAccess::lease(shared_from_this(), *ready->frame);
        }
        const Buffer* building = oldest(State::building);
        if (!wait || (building == nullptr && (closed_ || std::exchange(interrupted_, false)))) {
            return {};
        }
        if (refusal_ && producer_ == std::this_thread::get_id()) {
            failure_ = nullptr;
            std::rethrow_exception(refusal_); // It would wait for itself.
        }
        if (building != nullptr && building->frame->number == announced_) {
            lock.unlock();
            runner_->finish();
            lock.lock();
        } else {
            changed_.wait(lock);
        }
    }
}

void FrameExchange::interrupt() {
    const std::lock_guard lock(mutex_);
    interrupted_ = true;
    changed_.notify_all();
}

void FrameExchange::detach(std::exception_ptr error) {
    const std::lock_guard lock(mutex_);
    consumers_ -= consumers_ > 0 ? 1 : 0;
    detached_ = consumers_ == 0;
    interrupted_ = false;
    if (error) {
        consumer_error_ = std::move(error);
    }
    changed_.notify_all();
}

void FrameExchange::attach() {
    const std::lock_guard lock(mutex_);
    ++consumers_;
    detached_ = false;
    consumer_error_ = nullptr;
}

bool FrameExchange::closed() {
    const std::lock_guard lock(mutex_);
    return closed_;
}

} // namespace shadowvol::detail
