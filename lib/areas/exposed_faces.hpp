#pragma once

#include "areas/area_writer.hpp"
#include "areas/shaded_face.hpp"

namespace shadowvol::detail::areas {

/// Those of a run of faces that the light may reach, each with what may shade it.
class ExposedFaces {
public:
    /// Finds them anew, in the same memory.
    void rebuild(const Receiver& receiver, FaceRange range);

    [[nodiscard]] const Receiver& receiver() const { return *receiver_; }
    [[nodiscard]] FaceRange range() const { return range_; }
    [[nodiscard]] std::span<const std::uint32_t> faces() const { return faces_; }
    /// For each face of the range, its index in faces(), or `none`.
    [[nodiscard]] std::span<const std::uint32_t> indices() const { return indices_; }
    /// It lasts until the next call.
    [[nodiscard]] ShadedFace shaded(std::size_t index);
    [[nodiscard]] const ContactLink* contacts(std::size_t index) const { return contacts_[index]; }

    /// Calls visit(first, count, edges) for runs of `run` faces, in order, with the numbers of the
    /// silhouette edges whose shadows may meet any of them. `run` divides `group_size`.
    template <class Visit>
    void for_each_run(std::size_t run, const Visit& visit) {
        if (!faces_.empty()) {
            descend(boxes_.top(), 0, receiver_->shadows.list, run, visit);
        }
    }

private:
    /// Culls the edges against one box of a level. Level 1 has the boxes of the groups of faces.
    template <class Visit>
    void descend(std::size_t level, std::size_t index, const EdgeBoxes& above, std::size_t run,
                 const Visit& visit) {
        const EdgeBoxes list = cull(level, index, above);
        const std::size_t end = std::min(group_size * (index + 1), boxes_[level - 1].size());
        const std::size_t step = level == 1 ? run : 1;
        for (std::size_t child = group_size * index; child < end; child += step) {
            if (level > 1) {
                descend(level - 1, child, list, run, visit);
            } else {
                const std::size_t count = std::min(run, end - child);
                visit(child, count, pick(list, child, count));
            }
        }
    }

    void find_faces();
    /// Also widens the faces' boxes by their rises.
    void list_contacts(std::span<CullBox> boxes);
    EdgeBoxes cull(std::size_t level, std::size_t index, const EdgeBoxes& above);
    /// The places in faces() of those in one box of a level.
    [[nodiscard]] std::pair<std::size_t, std::size_t> under(std::size_t level,
                                                            std::size_t index) const;
    void cull_by_slab(std::size_t level, std::size_t index);
    void cull_by_wedges(std::size_t level, std::size_t index);
    std::span<const std::uint32_t> pick(const EdgeBoxes& list, std::size_t first,
                                        std::size_t count);

    const Receiver* receiver_ = nullptr;
    FaceRange range_{};
    std::vector<std::uint32_t> faces_;
    std::vector<std::uint32_t> indices_;
    std::vector<const ContactLink*> contacts_; ///< The head of each face's list.
    std::vector<ContactLink> links_;
    std::vector<const ContactLink*> rises_;
    std::vector<std::uint32_t> blockers_;
    BoxLevels boxes_;              ///< Of the faces.
    std::vector<EdgeStore> lists_; ///< For each level, the edges that meet its current box.
    std::vector<std::uint32_t> picked_;
};

} // namespace shadowvol::detail::areas
