#pragma once

#include "cache/deformation_jobs.hpp"
#include "cache/volume_jobs.hpp"
#include "frame/cull_jobs.hpp"
#include "frame/frame_exchange.hpp"
#include "frame/publisher.hpp"
#include "frame/selector.hpp"
#include "frame/upkeep.hpp"

namespace shadowvol::detail {

/// Turns a snapshot into a published frame, phase by phase, and keeps the cache between frames.
/// A frame that fails leaves the cache as it was.
///
/// Only the runner may call it while a frame is being built.
class FrameBuilder final : public PhasedWork {
public:
    using Clock = std::chrono::steady_clock;

    FrameBuilder(const ServiceConfig& config, FrameExchange& exchange, std::size_t workers);

    /// Call before handing the builder to the runner. `readable_frames` must last until it is done.
    void begin(FrameData& frame, std::span<const std::uint64_t> readable_frames,
               Clock::time_point started);
    /// Why the last frame failed, or null.
    [[nodiscard]] std::exception_ptr error() const { return error_; }
    /// The revision of the occluders in the last frame that succeeded.
    [[nodiscard]] std::uint64_t built_revision() const { return selector_.occluders_revision(); }
    Upkeep& upkeep() { return upkeep_; }

    std::size_t next_phase() override;
    void run_jobs(JobCursor& cursor, std::size_t worker) override;
    void conclude(std::exception_ptr error) noexcept override;

private:
    /// In order. docs/frames.md says what each does.
    enum class Phase {
        start,
        prepare,
        select,
        cull,
        weigh,
        cull_rest,
        deform,
        search,
        scan,
        join,
        volumes,
        draws,
        done,
    };

    [[nodiscard]] Stage stage() const;
    template <class Work>
    void in_stage(Work&& work);
    Jobs plan_phase();
    void run_job(std::size_t job, std::size_t worker);
    Jobs plan_prepare();
    void shrink();
    void fill_stats(const Totals& before);
    void commit() noexcept;
    void roll_back() noexcept;

    Budget budget_;
    FrameContext context_;
    FrameExchange* exchange_;
    Upkeep upkeep_;
    std::shared_ptr<StreamPool> pool_;
    std::shared_ptr<StreamPool> new_pool_; ///< While a frame moves the cache into it.

    LightsAndViews lights_and_views_;
    OccluderIndex index_;
    Reclaimer reclaimer_;
    JobQueue queue_;
    VolumeCache cache_;
    Selector selector_;
    CullJobs cull_jobs_;
    DeformationJobs deformation_jobs_;
    VolumeJobs volume_jobs_;
    Publisher publisher_;
    /// Whether `lights_and_views_` has forgotten what the cache was built from.
    bool afresh_ = true;

    FrameData* frame_ = nullptr;
    std::span<const std::uint64_t> readable_frames_;
    std::size_t fixed_bytes_ = 0; ///< What the frame takes whatever is culled.
    std::size_t slabs_before_ = 0;
    std::size_t reclaim_jobs_ = 0;
    Phase phase_ = Phase::done;
    Clock::time_point started_;
    Clock::time_point stage_started_;
    std::exception_ptr error_;
};

} // namespace shadowvol::detail
