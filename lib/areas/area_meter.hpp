#pragma once

#include "areas/disc_integral.hpp"
#include "areas/hard_integral.hpp"

#include <optional>

namespace shadowvol::detail::areas {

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
        explicit WorkerScratch(const KernelTables& kernels) : builder(kernels) {}

        HardScratch hard;
        ReceiverBuilder builder;
        ExposedFaces exposed;
        DiscScratch disc;
    };

    /// The frame's instances under the light. They are kept while neither changes.
    const LitInstances& light_up(const Frame& frame, const FrameLight& light);
    AreaSum measure_faces(const Receiver& receiver, FaceRange range, const TriangleResults& results,
                          WorkerScratch& scratch) const;
    /// On the whole team, in `jobs` runs of faces.
    AreaSum measure_shared(const Receiver& receiver, std::size_t jobs,
                           const TriangleResults& results);

    double tolerance_;
    Team& team_;
    std::vector<WorkerScratch> workers_;
    std::vector<AreaSum> sums_;        ///< One for each job.
    std::vector<std::uint32_t> small_; ///< The occluders that are one job each.

    std::uint64_t frame_key_ = 0;
    LightId light_id_{};
    std::optional<LitInstances> lit_;
    ContactCache contacts_;
};

} // namespace shadowvol::detail::areas
