#pragma once

#include "areas/geometry.hpp"
#include "areas/kernels.hpp"

#include <span>
#include <vector>

namespace shadowvol::detail::areas {

/// A tree over boxes that come with their neighbours. Level 0 has the boxes themselves, and each
/// level above has one round every `group_size` of the last, up to a single root.
class BoxLevels {
public:
    /// Starts again, in the same memory. The caller fills the boxes, and then calls group().
    std::span<CullBox> reset(std::size_t count) {
        boxes_.resize(count);
        starts_.assign({0, count});
        return boxes_;
    }

    /// Makes the levels above 0. There is at least one, unless there is no box.
    void group() {
        for (std::size_t first = 0;
             first < boxes_.size() && (first == 0 || boxes_.size() - first > 1);
             starts_.push_back(boxes_.size())) {
            for (const std::size_t end = boxes_.size(); first < end;) {
                CullBox group;
                for (const std::size_t stop = std::min(first + group_size, end); first < stop;
                     ++first) {
                    group.extend(boxes_[first]);
                }
                boxes_.push_back(group);
            }
        }
    }

    /// The root's level.
    [[nodiscard]] std::size_t top() const { return starts_.size() - 2; }
    [[nodiscard]] std::span<const CullBox> operator[](std::size_t level) const {
        return std::span(boxes_).subspan(starts_[level], starts_[level + 1] - starts_[level]);
    }

    /// Calls visit(i) in order, for the boxes of level 0 whose groups all pass meets(box).
    template <class Meets, class Visit>
    void for_each(const Meets& meets, const Visit& visit) const {
        if (!boxes_.empty()) {
            descend(top(), 0, meets, visit);
        }
    }

private:
    template <class Meets, class Visit>
    void descend(std::size_t level, std::size_t index, const Meets& meets,
                 const Visit& visit) const {
        const std::span below = (*this)[level - 1];
        const std::size_t end = std::min(group_size * (index + 1), below.size());
        for (std::size_t child = group_size * index; child < end; ++child) {
            if (level == 1) {
                visit(child);
            } else if (meets(below[child])) {
                descend(level - 1, child, meets, visit);
            }
        }
    }

    std::vector<CullBox> boxes_;
    std::vector<std::size_t> starts_; ///< Of each level, and then the last one's end.
};

} // namespace shadowvol::detail::areas
