#include "frame/frame_builder.hpp"

#include "support/profiled.hpp"

namespace shadowvol::detail {
namespace {

std::shared_ptr<StreamPool> make_pool(const FrameContext& context) {
    return std::make_shared<StreamPool>(context.workers, context.budget->limit() / 4);
}

} // namespace

FrameBuilder::FrameBuilder(const ServiceConfig& config, FrameExchange& exchange,
                           std::size_t workers)
    : budget_(config.streams.budget_bytes), context_{&config,
                                                     &select_kernels(config.instruction_set),
                                                     workers, &budget_},
      exchange_(&exchange), upkeep_(config.streams.budget_bytes, workers),
      pool_(make_pool(context_)), lights_and_views_(config.culling), reclaimer_(context_),
      queue_(context_), cache_(context_, reclaimer_, queue_),
      selector_(context_, lights_and_views_, index_, cache_),
      cull_jobs_(context_, lights_and_views_, index_, cache_), deformation_jobs_(context_),
      volume_jobs_(context_, queue_, cache_), publisher_(context_, lights_and_views_, cache_) {}

void FrameBuilder::begin(FrameData& frame, std::span<const std::uint64_t> readable_frames,
                         Clock::time_point started) {
    frame_ = &frame;
    readable_frames_ = readable_frames;
    phase_ = Phase::start;
    started_ = started;
    error_ = nullptr;
    slabs_before_ = pool_->slab_count();
    context_.scene = &frame.scene;
    context_.frame = frame.number;
    context_.pool = pool_.get();
    context_.moving_pool = false;
    context_.evicting = upkeep_.wants_eviction();
    frame.stats = {.instruction_set = context_.kernels->instruction_set,
                   .times = {.snapshot = Clock::now() - started}};
}

Stage FrameBuilder::stage() const {
    if (phase_ < Phase::deform) {
        return Stage::cull;
    }
    if (phase_ == Phase::deform) {
        return Stage::deform;
    }
    return phase_ < Phase::volumes ? Stage::silhouettes : Stage::publish;
}

template <class Work>
void FrameBuilder::in_stage(Work&& work) {
    allocating("building a frame",
               [&] { profiled(context_.config->profiler, stage(), frame_->number, work); });
}

std::size_t FrameBuilder::next_phase() {
    if (phase_ == Phase::start) {
        stage_started_ = Clock::now();
    }
    std::size_t shared_jobs = 0;
    while (shared_jobs == 0) {
        const Stage before = stage();
        phase_ = static_cast<Phase>(static_cast<int>(phase_) + 1);
        if (stage() != before || phase_ == Phase::done) {
            StageTimes& times = frame_->stats.times;
            const std::array fields{&times.cull, &times.deform, &times.silhouettes, &times.publish};
            const Clock::time_point now = Clock::now();
            *fields[static_cast<int>(before) - static_cast<int>(Stage::cull)] =
                now - std::exchange(stage_started_, now);
        }
        if (phase_ == Phase::done) {
            break;
        }
        in_stage([&] {
            const Jobs jobs = plan_phase();
            if (jobs.shared && jobs.count > 1) {
                shared_jobs = jobs.count;
                return;
            }
            // No other thread is at work between phases, so any worker's scratch space is free.
            for (std::size_t job = 0; job < jobs.count; ++job) {
                run_job(job, 0);
            }
        });
    }
    return shared_jobs;
}

Jobs FrameBuilder::plan_phase() {
    switch (phase_) {
    case Phase::prepare: return plan_prepare();
    case Phase::select: lights_and_views_.finish(frame_->scene); return selector_.plan(afresh_);
    case Phase::cull: return cull_jobs_.plan(selector_.selected());
    case Phase::weigh: return cull_jobs_.plan_weighing();
    case Phase::cull_rest: return cull_jobs_.plan_rest();
    case Phase::deform:
        // So far only the selected occluders were charged, and no streams.
        budget_.restart(fixed_bytes_ + cache_.totals().needed_bytes());
        budget_.require(budget_.used() + queue_.promised_bytes());
        return deformation_jobs_.plan(queue_);
    case Phase::search: return volume_jobs_.plan_search();
    case Phase::scan: return volume_jobs_.plan_scan();
    case Phase::join: return volume_jobs_.plan_join();
    case Phase::volumes: return publisher_.plan_volumes(*frame_, afresh_);
    default: return publisher_.plan_draws();
    }
}

void FrameBuilder::run_jobs(JobCursor& cursor, std::size_t worker) {
    in_stage([&] {
        for (std::size_t job = 0; cursor.claim(job);) {
            run_job(job, worker);
        }
    });
}

void FrameBuilder::run_job(std::size_t job, std::size_t worker) {
    switch (phase_) {
    case Phase::prepare:
        return job < reclaim_jobs_
                   ? reclaimer_.run(job)
                   : lights_and_views_.prepare_lists(frame_->scene, job - reclaim_jobs_);
    case Phase::select: return selector_.run(job);
    case Phase::cull:
    case Phase::cull_rest: return cull_jobs_.run(job, worker);
    case Phase::weigh: return cull_jobs_.weigh(job, worker);
    case Phase::deform: return deformation_jobs_.run(job);
    case Phase::search: return volume_jobs_.run_search(job, worker);
    case Phase::scan: return volume_jobs_.run_scan(job, worker);
    case Phase::join: return volume_jobs_.run_join(job);
    case Phase::volumes: return publisher_.run_volumes(job);
    default: return publisher_.run_draws(job);
    }
}

Jobs FrameBuilder::plan_prepare() {
    const Scene& scene = frame_->scene;
    fixed_bytes_ = scene.bytes() + LightsAndViews::bytes_for(scene);
    budget_.restart(fixed_bytes_);
    if (upkeep_.wants_new_pool()) {
        new_pool_ = make_pool(context_);
        context_.pool = new_pool_.get();
        context_.moving_pool = true;
    }
    index_.resize(scene.occluders.slot_count());
    cache_.begin();
    if (upkeep_.wants_shrinking()) {
        shrink();
    }
    const Jobs reclaiming = reclaimer_.plan(readable_frames_);
    const std::size_t list_jobs = lights_and_views_.update(scene);
    reclaim_jobs_ = reclaiming.count;
    return {reclaim_jobs_ + list_jobs, reclaiming.shared || list_jobs > 1};
}

/// Frees what every part keeps beyond the needs of the scene as it is now.
void FrameBuilder::shrink() {
    const auto is_idle = [&](SlotRange slots) {
        return frame_->scene.occluders.is_idle(slots, selector_.occluders_revision());
    };
    lights_and_views_ = LightsAndViews(context_.config->culling);
    afresh_ = true;
    index_.shrink(is_idle);
    cache_.shrink(is_idle);
    queue_.shrink();
    selector_.shrink();
    cull_jobs_.shrink();
    deformation_jobs_.shrink();
    volume_jobs_.shrink();
    publisher_.shrink();
}

void FrameBuilder::fill_stats(const Totals& before) {
    const Totals& now = cache_.committed();
    FrameStats& stats = frame_->stats;
    stats.pairs = now.pairs;
    stats.light_tests = now.light_tests - before.light_tests;
    stats.culled_pairs = now.pairs - now.needed_volumes;
    stats.computed_silhouettes = now.computed_silhouettes - before.computed_silhouettes;
    stats.cached_silhouettes = now.volumes - stats.computed_silhouettes;
    stats.capped_volumes = now.capped_volumes;
    stats.sides = now.sides;
    stats.z_pass_draws = now.draws - now.z_fail_draws;
    stats.z_fail_draws = now.z_fail_draws;
    stats.degenerate_occluders = now.degenerate_occluders;
    stats.stream_bytes = now.stream_bytes;
    stats.written_bytes = now.written_bytes - before.written_bytes;
    stats.times.total = Clock::now() - started_;
}

void FrameBuilder::conclude(std::exception_ptr error) noexcept {
    error_ = std::move(error);
    deformation_jobs_.conclude(!error_);
    volume_jobs_.conclude();
    if (error_) {
        roll_back();
        exchange_->abandon(*frame_, error_);
    } else {
        commit();
        exchange_->publish(*frame_);
    }
}

void FrameBuilder::commit() noexcept {
    const Totals before = cache_.committed();
    reclaimer_.commit();
    cache_.commit();
    queue_.clear([&](PageList& pages, std::size_t worker) { reclaimer_.discard(pages, worker); });
    selector_.commit();
    afresh_ = false;
    if (new_pool_) {
        pool_ = std::move(new_pool_);
    }
    SHADOWVOL_ASSERT(frame_->volumes.size() == cache_.committed().volumes);
    SHADOWVOL_ASSERT(budget_.used() == fixed_bytes_ + cache_.committed().needed_bytes());
    frame_->pool = pool_;
    frame_->published = frame_->number;
    upkeep_.after_frame(before, cache_.committed(), fixed_bytes_, *pool_);
    fill_stats(before);
}

void FrameBuilder::roll_back() noexcept {
    queue_.clear([&](PageList& pages, std::size_t) { pages.release_all(*context_.pool, 0); });
    cache_.roll_back();
    reclaimer_.roll_back();
    new_pool_.reset();
    pool_->drop_slabs(slabs_before_);
    lights_and_views_ = LightsAndViews(context_.config->culling);
    afresh_ = true;
}

} // namespace shadowvol::detail
