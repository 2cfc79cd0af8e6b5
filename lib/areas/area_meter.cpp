#include "areas/area_meter.hpp"

#include "mesh/mesh_data.hpp"
#include "support/assert.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::areas {
namespace {

/// Each job culls all the silhouette edges, so there must not be many. Under a hard light, counts
/// are handed on only within one, so none may be short.
std::size_t jobs_for(std::size_t faces, const Lighting& lighting) {
    constexpr std::size_t most_jobs = 128;
    const std::size_t least_faces = lighting.soft ? 16 : 512;
    return std::clamp<std::size_t>(faces / least_faces, 1, most_jobs);
}

bool is_out_of_range(const Instance& instance, const Light& light) {
    return light.position.w() != 0.0 && length(instance.centre - light.position.head<3>()) >
                                            light.range + instance.radius + instance.rounding;
}

} // namespace

KernelTables tables_for(InstructionSet set) {
    return {
        &SHADOWVOL_SELECT_KERNELS(set, area_kernels), &SHADOWVOL_SELECT_KERNELS(set, disc_kernels),
        &SHADOWVOL_SELECT_KERNELS(set, fan_kernels), &SHADOWVOL_SELECT_KERNELS(set, ray_kernels)};
}

AreaMeter::AreaMeter(InstructionSet set, double tolerance, Team& team)
    : kernels_(tables_for(set)), tolerance_(tolerance), team_(team), workers_(team.size()) {}

const LitInstances& AreaMeter::light_up(const Frame& frame, const FrameLight& light) {
    const Instances& instances = Instances::of(frame);
    if (!lit_ || frame.key() != frame_key_ || light.id != light_id_ ||
        lit_->lighting().instances != &instances) {
        // If this fails, the next call starts again.
        if (std::exchange(frame_key_, 0) != frame.key()) {
            contacts_.advance(frame);
        }
        if (const Lighting lighting(light, instances, frame.key()); lit_) {
            lit_->rebuild(lighting);
        } else {
            lit_.emplace(lighting);
        }
        frame_key_ = frame.key();
        light_id_ = light.id;
    }
    return *lit_;
}

template <class Work>
void AreaMeter::for_each_job(const Receiver& receiver, const Crew& crew, const Work& work) {
    const std::size_t faces = receiver.mesh->faces.size();
    const std::size_t jobs = jobs_for(faces, *receiver.lighting);
    const auto run = [&](std::size_t job, WorkerScratch& scratch) {
        work(job,
             FaceRange{static_cast<std::uint32_t>(faces * job / jobs),
                       static_cast<std::uint32_t>(faces * (job + 1) / jobs)},
             scratch);
    };
    if (jobs == 1) {
        run(0, crew.own);
        return;
    }
    SHADOWVOL_ASSERT(crew.team != nullptr);
    crew.team->run(jobs, [&](std::size_t job, std::size_t worker) { run(job, workers_[worker]); });
}

void AreaMeter::measure_one(const LitInstances& lit, const Instance& instance,
                            const OccluderResults& out, const Crew& crew) {
    if (is_out_of_range(instance, lit.lighting().light)) {
        const LitInstance& dark = lit.get(instance, LitInstances::Detail::facing);
        *out.total = AreaWriter(dark, {0, static_cast<std::uint32_t>(dark.mesh->faces.size())},
                                out.triangles)
                         .sum()
                         .in_world(dark);
        *out.total_sides = {};
        return;
    }
    const Receiver& receiver =
        crew.own.builder.build(kernels_, lit, instance, contacts_, crew.team);
    std::vector<AreaSum>& sums = crew.own.sums;
    sums.resize(jobs_for(receiver.mesh->faces.size(), lit.lighting()));
    for_each_job(receiver, crew, [&](std::size_t job, FaceRange range, WorkerScratch& scratch) {
        AreaWriter writer(*receiver.instance, range, out.triangles);
        ExposedFaces& exposed = scratch.exposed;
        exposed.rebuild(receiver, range);
        if (lit.lighting().soft) {
            exposed.for_each_run(
                1, [&](std::size_t index, std::size_t, std::span<const std::uint32_t> edges) {
                    check_cancelled();
                    writer.record(exposed.faces()[index],
                                  measure_under_disc(receiver, exposed.shaded(index), edges,
                                                     tolerance_, scratch.disc));
                });
        } else {
            measure_hard(exposed, scratch.hard, [&](std::uint32_t face, const Exposure& exposure) {
                writer.record(face, exposure);
            });
        }
        sums[job] = writer.sum();
    });
    for (const AreaSum& sum : std::span(sums).subspan(1)) {
        sums[0].add(sum);
    }
    *out.total = sums[0].in_world(*receiver.instance);
    *out.total_sides = sums[0].sides;
}

void AreaMeter::measure(const Frame& frame, const FrameLight& light,
                        std::span<const FrameOccluder> occluders,
                        const std::function<OccluderResults(std::size_t)>& results) {
    const LitInstances& lit = light_up(frame, light);
    const Instances& instances = *lit.lighting().instances;
    small_.clear();
    auto next =
        std::ranges::lower_bound(instances.all(), occluders.data(), {}, &Instance::occluder);
    for (std::size_t i = 0; i < occluders.size(); ++i) {
        const bool has_surface = next != instances.all().end() && next->occluder == &occluders[i];
        const Instance* instance = has_surface ? &*next++ : nullptr;
        const OccluderResults out = results(i);
        const std::size_t faces =
            instance != nullptr ? Access::data(instance->mesh->edge_set).triangle_count() : 0;
        SHADOWVOL_ASSERT(faces <= out.triangles.areas.size());
        if (faces < out.triangles.areas.size()) { // The jobs will not write them all.
            std::ranges::fill(out.triangles.areas, LitArea{});
            std::ranges::fill(out.triangles.sides, LitSides{});
        }
        if (faces == 0) {
            *out.total = {};
            *out.total_sides = {};
        } else if (jobs_for(faces, lit.lighting()) > 1 || occluders.size() == 1) {
            measure_one(lit, *instance, out, {workers_[0], &team_});
        } else {
            small_.push_back(static_cast<std::uint32_t>(instance - instances.all().data()));
        }
    }
    // Jobs are of several, if that still leaves plenty to share.
    const std::size_t run = std::clamp<std::size_t>(small_.size() / (64 * team_.size()), 1, 32);
    const auto for_each_small = [&](const auto& work) {
        team_.run_apart(divide_up(small_.size(), run), [&](std::size_t job, std::size_t worker) {
            for (std::size_t i = job * run; i < std::min(small_.size(), (job + 1) * run); ++i) {
                work(instances.all()[small_[i]], worker);
            }
        });
    };
    // In the order of their memory, which is quicker than as their neighbours ask for them.
    for_each_small([&](const Instance& instance, std::size_t) {
        static_cast<void>(lit.get(instance, LitInstances::Detail::facing));
    });
    for_each_small([&](const Instance& instance, std::size_t worker) {
        measure_one(lit, instance, results(instance.occluder - occluders.data()),
                    {workers_[worker], nullptr});
    });
}

} // namespace shadowvol::detail::areas
