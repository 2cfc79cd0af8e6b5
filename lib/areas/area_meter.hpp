#pragma once

#include "areas/disc_integral.hpp"
#include "areas/hard_integral.hpp"

#include <optional>

namespace shadowvol::detail::areas {

/// Throws Error if the CPU lacks the set.
KernelTables tables_for(InstructionSet set);

/// Where all the results of one occluder go.
struct OccluderResults {
    LitArea* total;
    LitSides* total_sides;
    TriangleResults triangles;
};

/// Divides the measuring of occluders into jobs, and owns their memory. How it divides an occluder
/// depends on nothing but its mesh and the light, and so neither do the sums.
class AreaMeter {
public:
    /// `tolerance` is a share of a face, under a disc. The team must outlive it.
    AreaMeter(InstructionSet set, double tolerance, Team& team);

    /// Measures some of a frame's occluders. results(i) says where those of occluders[i] go.
    void measure(const Frame& frame, const FrameLight& light,
                 std::span<const FrameOccluder> occluders,
                 const std::function<OccluderResults(std::size_t)>& results);

private:
    struct alignas(64) WorkerScratch {
        HardScratch hard;
        ExposedFaces exposed;
        DiscScratch disc;
        ReceiverBuilder builder;
        std::vector<AreaSum> sums; ///< One for each job.
    };

    /// Who measures an occluder: one worker alone, or the whole team if that is not null.
    struct Crew {
        WorkerScratch& own;
        Team* team;
    };

    /// The frame's instances under the light. They are kept while neither changes.
    const LitInstances& light_up(const Frame& frame, const FrameLight& light);
    void measure_one(const LitInstances& lit, const Instance& instance, const OccluderResults& out,
                     const Crew& crew);
    /// Calls work(job, range, scratch) for each run of a receiver's faces.
    template <class Work>
    void for_each_job(const Receiver& receiver, const Crew& crew, const Work& work);

    KernelTables kernels_;
    double tolerance_;
    Team& team_;
    std::vector<WorkerScratch> workers_;
    std::vector<std::uint32_t> small_; ///< The instances that are one job each.

    std::uint64_t frame_key_ = 0;
    LightId light_id_{};
    std::optional<LitInstances> lit_;
    ContactCache contacts_;
};

} // namespace shadowvol::detail::areas
