#pragma once

#include "service/frame_data.hpp"
#include "service/placement.hpp"

namespace shadowvol::detail {

/// Finds the lights that can reach an occluder, through a box tree over those that have a range.
class LightIndex {
public:
    void rebuild(const Table<FrameLight>& lights, bool culling);

    /// Replaces `slots` with the slots of the lights found, ascending. Returns how many it tested.
    std::size_t find(const Placement& placement, std::uint32_t layers,
                     std::vector<std::uint32_t>& slots) const;

private:
    struct Entry {
        Eigen::Vector3d position;
        Eigen::Vector3d axis;
        double range;
        double cone_cos;
        double cone_sin;
        bool has_cone;
        std::uint32_t layers;
        std::uint32_t slot;

        [[nodiscard]] bool reaches(const Placement& placement) const;
    };

    /// In depth-first order, so a miss jumps to `after` and a hit steps to the next.
    struct Branch {
        Eigen::AlignedBox3d box;
        std::uint32_t after;
        std::uint32_t entry; ///< For a leaf: one whose `after` is the next branch.
    };

    void add_branches(std::span<Entry> entries);

    std::vector<Entry> unbounded_;
    std::vector<Entry> bounded_;
    std::vector<Branch> branches_;
};

} // namespace shadowvol::detail
