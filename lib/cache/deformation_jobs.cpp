#include "cache/deformation_jobs.hpp"

namespace shadowvol::detail {
namespace {

constexpr std::size_t plane_words_per_job = 512;
constexpr std::uint32_t frames_to_settle = 32;
constexpr std::uint32_t most_doublings = 3;
/// By this many frames after a mesh settled, its trees have paid for themselves.
constexpr std::uint64_t frames_to_forgive = 512;
/// Settling a triangle costs as much as searching it for many frames. So a frame settles only one
/// part in this many of the deformed triangles that it searches, or one mesh.
constexpr std::size_t settling_parts = 32;

} // namespace

Deformation& DeformationJobs::deformation_of(std::uint32_t mesh_slot) const {
    return *context_->scene->shapes[mesh_slot].deformation;
}

DeformationJobs::Patience DeformationJobs::patience_of(std::uint32_t mesh_slot) const {
    const Patience& known = patience_[mesh_slot];
    const std::uint32_t generation = context_->scene->meshes.in_slot(mesh_slot)->id.generation;
    const bool applies =
        known.generation == generation && context_->frame - known.settled_at < frames_to_forgive;
    return applies ? known : Patience{.generation = generation};
}

Jobs DeformationJobs::plan(const JobQueue& queue) {
    std::size_t total_words = 0;
    std::size_t searched_triangles = 0;
    queue.for_each_deformed([&](std::uint32_t slot) {
        const Deformation& deformation = deformation_of(slot);
        if (deformation.settled != nullptr) {
            return;
        }
        resize_with_room(patience_, context_->scene->meshes.slot_count());
        make_room(searched_, patience_.size());
        searched_.push_back(slot);
        searched_triangles += context_->scene->mesh_in(slot).triangle_count();
        if (context_->config->streams.cache &&
            deformation.searched_frames >= frames_to_settle << patience_of(slot).doublings) {
            settling_.push_back({slot, nullptr});
        }
        const std::size_t words = deformation.shape.planes_pending
                                      ? LitShape::facing_words(context_->scene->mesh_in(slot))
                                      : 0;
        for (std::size_t first = 0; first < words; first += plane_words_per_job) {
            make_room(ranges_, std::max(ranges_.size() + 1, patience_.size()));
            ranges_.push_back({slot, {first, std::min(plane_words_per_job, words - first)}});
        }
        total_words += words;
    });
    limit_settling(searched_triangles / settling_parts);
    return {settling_.size() + ranges_.size(),
            !settling_.empty() || total_words > plane_words_per_job};
}

void DeformationJobs::limit_settling(std::size_t most_triangles) {
    // By slot, so that the choice does not depend on which worker listed a mesh.
    std::ranges::sort(settling_, {}, &Settling::mesh_slot);
    std::size_t count = 0;
    for (std::size_t triangles = 0; count < settling_.size() && triangles <= most_triangles;) {
        triangles += context_->scene->mesh_in(settling_[count++].mesh_slot).triangle_count();
    }
    settling_.resize(count);
}

void DeformationJobs::run(std::size_t job) {
    const Scene& scene = *context_->scene;
    if (job < settling_.size()) {
        const std::uint32_t slot = settling_[job].mesh_slot;
        settling_[job].result = &settle(scene.mesh_in(slot), deformation_of(slot).shape);
        return;
    }
    const PlaneRange& range = ranges_[job - settling_.size()];
    compute_deformed_planes(scene.mesh_in(range.mesh_slot), *context_->kernels, range.words,
                            deformation_of(range.mesh_slot).shape);
}

void DeformationJobs::conclude(bool succeeded) noexcept {
    if (succeeded) {
        for (const std::uint32_t slot : searched_) {
            deformation_of(slot).shape.planes_pending = false;
            ++deformation_of(slot).searched_frames;
        }
        for (Settling& settling : settling_) {
            deformation_of(settling.mesh_slot).settled = settling.result;
            const Patience before = patience_of(settling.mesh_slot);
            patience_[settling.mesh_slot] = {
                before.generation, std::min(before.doublings + 1, most_doublings), context_->frame};
        }
    }
    searched_.clear();
    settling_.clear();
    ranges_.clear();
}

} // namespace shadowvol::detail
