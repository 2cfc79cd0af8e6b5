#pragma once

#include "cache/volume_jobs.hpp"
#include "frame/frame_exchange.hpp"

namespace shadowvol::detail {

/// Turns a snapshot into a published frame, phase by phase, and keeps the cache between frames.
class FrameBuilder final : public PhasedWork {
public:
    using Clock = std::chrono::steady_clock;

    FrameBuilder(const ServiceConfig& config, FrameExchange& exchange, std::size_t workers);

    /// Call before handing the builder to the runner.
    void begin(FrameData& frame, std::span<const std::uint64_t> readable_frames,
               Clock::time_point started);
    /// Why the last frame failed, or null. Call only while no frame is being built.
    [[nodiscard]] std::exception_ptr error() const { return error_; }

    std::size_t next_phase() override;
    void run_jobs(JobCursor& cursor, std::size_t worker) override;
    void conclude(std::exception_ptr error) noexcept override;

private:
    enum class Phase { start, cull, planes, search, scan, join, publish, done };

    struct alignas(64) Worker {
        PlanScratch scratch;
        FrameStats stats;
    };

    [[nodiscard]] Stage stage() const;
    template <class Work>
    void in_stage(Work&& work);
    std::size_t plan_phase();
    void run_job(std::size_t job, std::size_t worker);
    std::size_t plan_cull();
    std::size_t plan_publish();
    void list_draws(FrameStats& stats);
    void total_stats();

    Budget budget_;
    const Kernels* kernels_;
    FrameExchange* exchange_;
    PlanContext context_;
    VolumeJobs volume_jobs_;
    std::vector<PairChunk> chunks_;
    std::vector<std::size_t> first_volumes_; ///< By chunk.
    std::vector<std::size_t> list_ends_;
    std::vector<Worker> workers_;
    std::uint64_t built_lights_ = 0;
    std::uint64_t built_views_ = 0;

    FrameData* frame_ = nullptr;
    Phase phase_ = Phase::done;
    Clock::time_point started_;
    Clock::time_point phase_started_;
    std::exception_ptr error_;
};

} // namespace shadowvol::detail
