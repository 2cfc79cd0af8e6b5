#include "areas/area_meter.hpp"

#include "mesh/mesh_data.hpp"
#include "support/sizes.hpp"

namespace shadowvol::detail::areas {
namespace {

/// Each job culls all the silhouette edges, so there must not be many. Under a hard light, counts
/// are handed on only within one, so none may be short.
std::size_t jobs_for(std::size_t faces, const Lighting& lighting) {
    return std::clamp<std::size_t>(faces / (lighting.soft ? 16 : 512), 1, 128);
}

KernelTables tables_for(InstructionSet set) {
    return {&SHADOWVOL_SELECT_KERNELS(set, area_kernels),
            &SHADOWVOL_SELECT_KERNELS(set, ray_kernels)};
}

} // namespace

AreaMeter::AreaMeter(InstructionSet set, double tolerance, Team& team)
    : tolerance_(tolerance), team_(team), workers_(team.size(), WorkerScratch(tables_for(set))) {}

const LitInstances& AreaMeter::light_up(const Frame& frame, const FrameLight& light) {
    const Instances& instances = Instances::of(frame);
    if (!lit_ || frame.key() != frame_key_ || light.id != light_id_ ||
        lit_->lighting().instances != &instances) {
        // If this fails, the next call starts again.
        if (std::exchange(frame_key_, 0) != frame.key()) {
            contacts_.advance(frame);
        }
        if (lit_) {
            lit_->rebuild({light, instances});
        } else {
            lit_.emplace(Lighting(light, instances));
        }
        frame_key_ = frame.key();
        light_id_ = light.id;
    }
    return *lit_;
}

AreaSum AreaMeter::measure_faces(const Receiver& receiver, FaceRange range,
                                 const TriangleResults& results, WorkerScratch& scratch) const {
    AreaWriter writer(*receiver.instance, range, results);
    ExposedFaces& exposed = scratch.exposed;
    exposed.rebuild(receiver, range);
    if (receiver.lighting->soft) {
        exposed.for_each_run(
            1, [&](std::size_t index, std::size_t, std::span<const std::uint32_t> edges) {
                writer.record(exposed.faces()[index],
                              measure_under_disc(receiver, exposed.shaded(index), edges, tolerance_,
                                                 scratch.disc));
            });
    } else {
        measure_hard(exposed, scratch.hard, writer);
    }
    return writer.sum();
}

AreaSum AreaMeter::measure_shared(const Receiver& receiver, std::size_t jobs,
                                  const TriangleResults& results) {
    const auto start = [&](std::size_t job) {
        return static_cast<std::uint32_t>(receiver.mesh->faces.size() * job / jobs);
    };
    sums_.resize(jobs);
    team_.run(jobs, [&](std::size_t job, std::size_t worker) {
        sums_[job] =
            measure_faces(receiver, {start(job), start(job + 1)}, results, workers_[worker]);
    });
    AreaSum total;
    for (const AreaSum& sum : sums_) {
        total.add(sum);
    }
    return total;
}

void AreaMeter::measure(const Frame& frame, const FrameLight& light,
                        std::span<const FrameOccluder> occluders,
                        const std::function<OccluderResults(std::size_t)>& results) {
    const LitInstances& lit = light_up(frame, light);
    const Instances& instances = *lit.lighting().instances;
    const auto finish = [](const Receiver& receiver, const AreaSum& sum,
                           const OccluderResults& out) {
        *out.total = sum.in_world(*receiver.instance);
        *out.total_sides = sum.sides;
    };
    small_.clear();
    for (std::size_t i = 0; i < occluders.size(); ++i) {
        const Instance* instance = instances.find(occluders[i]);
        const OccluderResults out = results(i);
        const std::size_t faces =
            instance != nullptr ? Access::data(instance->mesh->edge_set).triangle_count() : 0;
        if (faces < out.triangles.areas.size()) { // The jobs will not write them all.
            std::ranges::fill(out.triangles.areas, LitArea{});
            std::ranges::fill(out.triangles.sides, LitSides{});
        }
        if (faces == 0) {
            *out.total = {};
            *out.total_sides = {};
        } else if (const std::size_t jobs = jobs_for(faces, lit.lighting());
                   jobs > 1 || occluders.size() == 1) {
            const Receiver& receiver = workers_[0].builder.build(lit, *instance, contacts_, &team_);
            finish(receiver, measure_shared(receiver, jobs, out.triangles), out);
        } else {
            small_.push_back(static_cast<std::uint32_t>(instance - instances.all().data()));
        }
    }
    team_.run_apart(small_.size(), [&](std::size_t job, std::size_t worker) {
        const Instance& instance = instances.all()[small_[job]];
        const OccluderResults out = results(instance.occluder - occluders.data());
        WorkerScratch& scratch = workers_[worker];
        const Receiver& receiver = scratch.builder.build(lit, instance, contacts_, nullptr);
        const FaceRange all{0, static_cast<std::uint32_t>(receiver.mesh->faces.size())};
        finish(receiver, measure_faces(receiver, all, out.triangles, scratch), out);
    });
}

} // namespace shadowvol::detail::areas
