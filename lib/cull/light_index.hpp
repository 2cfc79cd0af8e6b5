#pragma once

#include "scene/placement.hpp"
#include "scene/scene.hpp"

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

    static constexpr std::size_t width = 8;

    /// The boxes of up to eight children, which are tested together without a branch.
    struct Node {
        Eigen::Array<double, width, 3> low = decltype(low)::Zero();
        Eigen::Array<double, width, 3> high = decltype(high)::Zero();
        std::array<std::uint32_t, width> child{}; ///< An entry in the bottom level, or else a node.
        std::uint32_t count = 0;
        bool bottom = false;
    };

    std::uint32_t add_node(std::span<Entry> entries);
    void add_children(std::uint32_t node, std::span<Entry> entries, std::size_t each);
    template <class Visit>
    void walk(const Node& node, const Placement& placement, const Visit& visit) const;

    std::vector<Entry> unbounded_;
    std::vector<Entry> bounded_;
    std::vector<Node> nodes_;
};

} // namespace shadowvol::detail
