#pragma once

#include "cull/probe.hpp"
#include "scene/slot_set.hpp"
#include "support/prefetch.hpp"

#include <array>

namespace shadowvol::detail {

/// Finds the occluders that meet some probes, wherever they are in the table.
///
/// Still occluders are in a box tree. One that moves only drops out of it and is *loose*: searches
/// test those one by one. The tree is built again once that has cost about as much as building it.
/// So a frame in which everything moves spends nothing on the tree.
class OccluderIndex {
public:
    void resize(std::size_t slots);
    /// Call before a slot is first used. Jobs may open different pages at once.
    void open(std::size_t slot);
    /// Frees the tree, and the pages for which is_idle(range) holds.
    template <class IsIdle>
    void shrink(const IsIdle& is_idle) {
        boxes_.shrink(is_idle);
        meshes_.shrink(is_idle);
        drop_tree();
    }

    /// Records where an occluder is. Jobs may place and erase different slots at once.
    void place(std::size_t slot, const WorldBox& box, std::uint32_t mesh_slot);
    void prefetch_slot(std::size_t slot) const {
        prefetch(&boxes_[slot]);
        prefetch(&meshes_[slot]);
    }
    /// Records that a slot casts nothing.
    void erase(std::size_t slot);

    /// The slots that were placed.
    [[nodiscard]] const SlotSet& casting() const { return casting_; }
    [[nodiscard]] std::uint32_t mesh_of(std::size_t slot) const { return meshes_[slot]; }

    /// Begins a search, and returns a number of jobs for search_tree().
    std::size_t begin_search(std::span<const Probe> probes);
    /// Adds to `found` the occluders in one part of the tree that meet a probe.
    void search_tree(std::size_t job, SlotSet& found) const;
    /// Adds the loose ones in a run of words. Those in `found` already are not tested.
    void search_loose(std::size_t first_word, std::size_t end_word, SlotSet& found);

private:
    /// Node 1 is the root, and node n has the children 2 n and 2 n + 1.
    struct Node {
        WorldBox box;
        double split = 0.0; ///< Centres beyond this along `axis` went to the second child.
        Eigen::Index axis = 0;
    };

    /// Up to 64 probes, with a flag for each that may meet the node being searched.
    struct Batch {
        const Probe* probes;
        std::uint64_t flags;

        [[nodiscard]] Batch meeting(const WorldBox& box) const;
        [[nodiscard]] bool any_meets(const WorldBox& box) const;
    };

    void drop_tree();
    void build_tree();
    void choose_splits(std::size_t node, std::span<Eigen::Vector3d> sample);
    void search_node(std::size_t node, Batch batch, SlotSet& found) const;
    [[nodiscard]] std::size_t leaf_count() const { return nodes_.size() / 2; }

    SlotPages<WorldBox> boxes_;
    SlotPages<std::uint32_t> meshes_;
    SlotSet casting_;
    SlotSet in_tree_;

    BigVector<Node> nodes_;
    BigVector<std::uint32_t> members_;   ///< Slots, leaf by leaf. Some may have left the tree.
    BigVector<std::uint32_t> leaf_ends_; ///< Where each leaf's members end.
    BigVector<std::uint32_t> leaves_;    ///< While building, each occluder's leaf.
    BigVector<Eigen::Vector3d> sample_;  ///< While building, some centres.
    std::atomic<std::size_t> loose_tests_{0};

    std::span<const Probe> probes_;
    WorldBox probed_; ///< Around all that the probes can meet.
    std::size_t first_job_node_ = 1;
};

} // namespace shadowvol::detail
