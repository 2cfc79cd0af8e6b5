#pragma once

#include "frame/frame_data.hpp"
#include "jobs/job_runner.hpp"

#include <thread>

namespace shadowvol::detail {

/// The frame buffers between the jobs and the consumer. Frames and queues share its ownership with
/// the service, so either side may go first.
///
/// There are two buffers. Delivery::latest adds a spare when it finds one being drawn and the other
/// waiting: overwriting the waiting one would starve a consumer that polls, and would lose a
/// published frame whenever its successor failed.
class FrameExchange final : public FrameOwner, public std::enable_shared_from_this<FrameExchange> {
public:
    FrameExchange(const ServiceConfig& config, std::uint32_t service,
                  std::shared_ptr<JobRunner> runner);

    /// Takes a buffer for frame `number`, and lists in order the frames that others can still read.
    /// Free buffers from before `era` are destroyed, with the memory that they keep.
    FrameData& reserve(std::uint64_t number, std::uint64_t era,
                       std::vector<std::uint64_t>& readable);
    /// Lets consumers help with the jobs of the reserved frame.
    void announce(std::uint64_t number);
    void publish(FrameData& frame) noexcept;
    /// Frees the buffer of a frame whose jobs failed, and keeps the error until it is taken.
    void abandon(FrameData& frame, std::exception_ptr error) noexcept;
    std::exception_ptr take_failure();
    /// Notes that this thread's submit() threw, so that it is not left waiting for that frame.
    void refuse(std::exception_ptr error) noexcept;
    /// Frees a buffer: one that was never built, or that a consumer is done with.
    void release(FrameData& frame) noexcept override;
    void close() noexcept;

    Frame acquire(bool wait);
    void interrupt();
    void detach(std::exception_ptr error);
    void attach();
    bool closed();

private:
    enum class State { free, building, ready, held };

    struct Buffer {
        std::unique_ptr<FrameData> frame;
        std::uint64_t era;
        State state = State::free;
    };

    /// The buffer in `state` with the oldest frame, or null.
    Buffer* oldest(State state);
    Buffer& buffer_of(const FrameData& frame);
    /// Whether a frame can be built without a third buffer.
    bool has_room();

    Delivery delivery_;
    StreamLayout layout_;
    std::uint32_t service_;
    std::shared_ptr<JobRunner> runner_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Buffer> buffers_;
    std::uint64_t announced_ = 0;
    std::uint64_t dropped_ = 0;
    std::thread::id producer_;
    std::exception_ptr failure_; ///< Of the newest frame, until the producer has been told.
    std::exception_ptr refusal_; ///< Why the producer's last submit() gave no frame.
    std::exception_ptr consumer_error_;
    std::size_t consumers_ = 0;
    bool detached_ = false; ///< Every consumer has left, and no frame was acquired since.
    bool interrupted_ = false;
    bool closed_ = false;
};

} // namespace shadowvol::detail
