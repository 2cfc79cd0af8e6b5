#include "frame/frame_builder.hpp"

#include "support/profiled.hpp"

namespace shadowvol::detail {
namespace {

/// Chunks in one job: enough that an unchanged run of them is worth handing over.
constexpr std::size_t chunks_per_job = 2;

} // namespace

FrameBuilder::FrameBuilder(const ServiceConfig& config, FrameExchange& exchange,
                           std::size_t workers)
    : budget_(config.streams.budget_bytes), kernels_(&select_kernels(config.instruction_set)),
      exchange_(&exchange), volume_jobs_(context_, *kernels_, workers), workers_(workers) {
    context_.config = &config;
    context_.pool = &exchange.pool();
    context_.budget = &budget_;
}

void FrameBuilder::begin(FrameData& frame, std::span<const std::uint64_t> readable_frames,
                         Clock::time_point started) {
    frame_ = &frame;
    phase_ = Phase::start;
    started_ = started;
    error_ = nullptr;
    context_.scene = &frame.scene;
    context_.frame = frame.number;
    context_.readable_frames = readable_frames;
    frame.stats = {.instruction_set = kernels_->instruction_set,
                   .times = {.snapshot = Clock::now() - started}};
}

Stage FrameBuilder::stage() const {
    switch (phase_) {
    case Phase::cull: return Stage::cull;
    case Phase::planes: return Stage::deform;
    case Phase::publish: return Stage::publish;
    default: return Stage::silhouettes;
    }
}

template <class Work>
void FrameBuilder::in_stage(Work&& work) {
    allocating("building a frame",
               [&] { profiled(context_.config->profiler, stage(), frame_->number, work); });
}

std::size_t FrameBuilder::next_phase() {
    StageTimes& times = frame_->stats.times;
    std::size_t jobs = 0;
    while (jobs == 0) {
        const Clock::time_point now = Clock::now();
        const Clock::duration elapsed = now - std::exchange(phase_started_, now);
        if (phase_ != Phase::start) {
            const std::array fields{&times.cull, &times.deform, &times.silhouettes, &times.publish};
            *fields[static_cast<int>(stage()) - static_cast<int>(Stage::cull)] += elapsed;
        }
        phase_ = static_cast<Phase>(static_cast<int>(phase_) + 1);
        if (phase_ == Phase::done) {
            break;
        }
        in_stage([&] { jobs = plan_phase(); });
    }
    return jobs;
}

std::size_t FrameBuilder::plan_phase() {
    switch (phase_) {
    case Phase::cull: return plan_cull();
    case Phase::planes: return volume_jobs_.plan_planes(chunks_);
    case Phase::search: return volume_jobs_.plan_search();
    case Phase::scan: return volume_jobs_.plan_scan();
    case Phase::join: return volume_jobs_.plan_join();
    default: return plan_publish();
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
    const auto for_each_chunk = [&](std::size_t group, const auto& visit) {
        const std::size_t end = std::min((group + 1) * chunks_per_job, chunks_.size());
        for (std::size_t i = group * chunks_per_job; i < end; ++i) {
            visit(chunks_[i], i);
        }
    };
    switch (phase_) {
    case Phase::cull:
        return for_each_chunk(job, [&](PairChunk& chunk, std::size_t i) {
            chunk.plan(context_, i * PairChunk::slots, workers_[worker].scratch, worker);
        });
    case Phase::planes: return volume_jobs_.run_planes(job);
    case Phase::search: return volume_jobs_.run_search(job, worker);
    case Phase::scan: return volume_jobs_.run_scan(job, worker);
    case Phase::join: return volume_jobs_.run_join(job);
    default:
        if (job == 0) {
            return list_draws(workers_[worker].stats);
        }
        return for_each_chunk(job - 1, [&](PairChunk& chunk, std::size_t i) {
            chunk.publish(context_, frame_->volumes.data() + first_volumes_[i],
                          workers_[worker].stats);
        });
    }
}

std::size_t FrameBuilder::plan_cull() {
    const Scene& scene = frame_->scene;
    const CullingConfig& culling = context_.config->culling;
    const std::span<const FrameLight> lights = scene.lights.items();
    const std::span<const FrameView> views = scene.views.items();
    budget_.reset();
    Budget::Tab tab(budget_);
    tab.charge(views.size() * lights.size() * (sizeof(DrawList) + sizeof(Frustum::LightPart)));
    tab.settle();

    context_.lights_or_views_changed =
        scene.lights.revision() != built_lights_ || scene.views.revision() != built_views_;
    context_.lights.rebuild(scene.lights, culling.by_light);
    context_.frustums.clear();
    context_.light_parts.clear();
    frame_->lists.clear();
    for (const View& view : views) {
        const Frustum& frustum = context_.frustums.emplace_back(view, culling);
        for (const Light& light : lights) {
            context_.light_parts.push_back(frustum.prepare(light, frame_->lists.emplace_back()));
        }
    }
    for (Worker& worker : workers_) {
        worker.scratch.light_slots.reserve(lights.size());
        worker.scratch.occluder_parts.resize(views.size());
        worker.stats = {};
    }
    chunks_.resize(divide_up(scene.occluders.slot_count(), PairChunk::slots));
    return divide_up(chunks_.size(), chunks_per_job);
}

std::size_t FrameBuilder::plan_publish() {
    first_volumes_.resize(chunks_.size());
    std::size_t volumes = 0;
    std::size_t draws = 0;
    for (std::size_t i = 0; i < chunks_.size(); ++i) {
        first_volumes_[i] = volumes;
        volumes += chunks_[i].volume_count();
        draws += chunks_[i].draws().size();
    }
    resize_spare(frame_->volumes, volumes);
    resize_spare(frame_->draws, draws);
    return chunks_.empty() ? 0 : 1 + divide_up(chunks_.size(), chunks_per_job);
}

/// A counting sort of every chunk's draws by view and light.
void FrameBuilder::list_draws(FrameStats& stats) {
    list_ends_.assign(frame_->lists.size(), 0);
    for (const PairChunk& chunk : chunks_) {
        for (const ListedDraw& listed : chunk.draws()) {
            ++list_ends_[listed.list];
            ++(listed.draw.z_fail ? stats.z_fail_draws : stats.z_pass_draws);
        }
    }
    std::size_t first = 0;
    for (std::size_t list = 0; list < list_ends_.size(); ++list) {
        frame_->lists[list].draws = std::span(frame_->draws).subspan(first, list_ends_[list]);
        first += std::exchange(list_ends_[list], first);
    }
    for (std::size_t i = 0; i < chunks_.size(); ++i) {
        for (const ListedDraw& listed : chunks_[i].draws()) {
            VolumeDraw& draw = frame_->draws[list_ends_[listed.list]++];
            draw = listed.draw;
            draw.volume += static_cast<std::uint32_t>(first_volumes_[i]);
        }
    }
}

void FrameBuilder::total_stats() {
    FrameStats& stats = frame_->stats;
    for (const auto field :
         {&FrameStats::pairs, &FrameStats::light_tests, &FrameStats::culled_pairs,
          &FrameStats::computed_silhouettes, &FrameStats::capped_volumes, &FrameStats::sides,
          &FrameStats::z_pass_draws, &FrameStats::z_fail_draws, &FrameStats::degenerate_occluders,
          &FrameStats::stream_bytes, &FrameStats::written_bytes}) {
        for (const Worker& worker : workers_) {
            stats.*field += worker.stats.*field;
        }
    }
    stats.cached_silhouettes = frame_->volumes.size() - stats.computed_silhouettes;
    stats.times.total = Clock::now() - started_;
}

void FrameBuilder::conclude(std::exception_ptr error) noexcept {
    error_ = std::move(error);
    volume_jobs_.conclude(!error_);
    if (error_) {
        for (PairChunk& chunk : chunks_) {
            chunk.roll_back(context_);
        }
        exchange_->abandon(*frame_, error_);
        return;
    }
    for (PairChunk& chunk : chunks_) {
        chunk.commit();
    }
    const Scene& scene = frame_->scene;
    context_.built_meshes = scene.meshes.revision();
    context_.built_occluders = scene.occluders.revision();
    built_lights_ = scene.lights.revision();
    built_views_ = scene.views.revision();
    total_stats();
    context_.evict = frame_->stats.stream_bytes + frame_->stats.pairs * sizeof(Pair) >
                     context_.config->streams.budget_bytes;
    exchange_->publish(*frame_);
}

} // namespace shadowvol::detail
