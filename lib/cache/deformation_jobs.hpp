#pragma once

#include "cache/job_queue.hpp"

namespace shadowvol::detail {

/// Gets the deformed meshes that a frame searches ready for it.
///
/// A new shape gets planes, and each light then scans all its edges. A shape that is still being
/// searched many frames later *settles*: it gets trees of its own, like a mesh at rest.
class DeformationJobs {
public:
    explicit DeformationJobs(const FrameContext& context) : context_(&context) {}

    Jobs plan(const JobQueue& queue);
    void run(std::size_t job);
    /// Keeps the results only if the frame succeeded.
    void conclude(bool succeeded) noexcept;
    void shrink() { free_all(searched_, settling_, ranges_); }

private:
    struct PlaneRange {
        std::uint32_t mesh_slot;
        WordRange words;
    };

    struct Settling {
        std::uint32_t mesh_slot;
        const MeshData* result;
    };

    /// A mesh that moves again soon after each time it settles waits twice as long for the next.
    struct Patience {
        std::uint32_t generation = 0; ///< The mesh's.
        std::uint32_t doublings = 0;
        std::uint64_t settled_at = 0; ///< A frame's number.
    };

    [[nodiscard]] Deformation& deformation_of(std::uint32_t mesh_slot) const;
    [[nodiscard]] Patience patience_of(std::uint32_t mesh_slot) const;
    /// Leaves the meshes beyond about this many triangles for later frames.
    void limit_settling(std::size_t most_triangles);

    const FrameContext* context_;
    BigVector<std::uint32_t> searched_; ///< Mesh slots.
    BigVector<Settling> settling_;
    BigVector<PlaneRange> ranges_;
    BigVector<Patience> patience_; ///< By mesh slot.
};

} // namespace shadowvol::detail
