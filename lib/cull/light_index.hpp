#pragma once

#include "scene/placement.hpp"
#include "scene/scene.hpp"

namespace shadowvol::detail {

/// Finds the lights that can reach an occluder, through a box tree over those that have a range.
class LightIndex {
public:
    /// Follows the changes since revision `since`. If that is 0, it starts afresh.
    void update(const Table<FrameLight>& lights, std::uint64_t since, bool culling);

    /// Replaces `slots` with the slots of the lights found, ascending. Returns how many it tested.
    std::size_t find(const Placement& placement, std::uint32_t layers,
                     BigVector<std::uint32_t>& slots) const;

private:
    struct Entry {
        Eigen::Vector3d position;
        Eigen::Vector3d sorted_at; ///< Its position when the tree was built.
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

    static constexpr std::uint32_t not_in_tree = 0xffffffff;

    static Entry entry_for(const FrameLight& light, bool culling);
    void rebuild(const Table<FrameLight>& lights, bool culling);
    /// Updates the changed lights' entries. Returns false if the tree must be built again instead.
    bool move_entries(const Table<FrameLight>& lights, std::uint64_t since, bool culling);
    void fit_boxes();
    std::uint32_t add_node(std::span<Entry> entries);
    void add_children(std::uint32_t node, std::span<Entry> entries, std::size_t each);
    template <class Visit>
    void walk(const Node& node, const Placement& placement, const Visit& visit) const;

    BigVector<Entry> unbounded_; ///< By ascending slot.
    BigVector<Entry> bounded_;
    BigVector<std::uint32_t> places_; ///< By slot, an index into `bounded_`.
    BigVector<Node> nodes_;           ///< Each comes before its children.
    std::size_t strays_ = 0;          ///< Moves that took a light out of range of `sorted_at`.
};

} // namespace shadowvol::detail
