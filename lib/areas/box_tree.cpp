#include "areas/box_tree.hpp"

#include <algorithm>

namespace shadowvol::detail::areas {
namespace {

constexpr std::uint32_t leaf_boxes = 4;
constexpr int split_bins = 8;

double half_surface(const CullBox& box) {
    const Float4 size = box.high - box.low;
    return double{size[0]} * size[1] + double{size[1]} * size[2] + double{size[2]} * size[0];
}

} // namespace

/// Parts the items where the two halves' surfaces, weighted by their counts, are least.
std::size_t BoxTree::split(std::span<Item> items, bool evenly) {
    CullBox centres;
    for (const Item& item : items) {
        const Float4 centre = item.box.low + item.box.high;
        centres.extend({centre, centre});
    }
    const Float4 scale = (split_bins - 0.01F) / greater(centres.high - centres.low, splat(1e-30F));
    const auto bins_of = [&](const Item& item) {
        return __builtin_convertvector((item.box.low + item.box.high - centres.low) * scale, Int4);
    };
    std::array<std::array<CullBox, split_bins>, 3> boxes{};
    std::array<std::array<std::size_t, split_bins>, 3> counts{};
    for (const Item& item : items) {
        const Int4 bins = bins_of(item);
        for (int axis = 0; axis < 3; ++axis) {
            boxes[axis][bins[axis]].extend(item.box);
            ++counts[axis][bins[axis]];
        }
    }

    double least = std::numeric_limits<double>::infinity();
    int best_axis = -1;
    int best_bin = 0;
    for (int axis = 0; axis < 3 && !evenly; ++axis) {
        std::array<CullBox, split_bins> above = boxes[axis];
        for (int bin = split_bins - 1; bin > 0; --bin) {
            above[bin - 1].extend(above[bin]);
        }
        CullBox below;
        std::size_t count = 0;
        for (int bin = 1; bin < split_bins; ++bin) {
            below.extend(boxes[axis][bin - 1]);
            count += counts[axis][bin - 1];
            if (count == 0 || count == items.size()) {
                continue;
            }
            const double cost =
                half_surface(below) * static_cast<double>(count) +
                half_surface(above[bin]) * static_cast<double>(items.size() - count);
            if (cost < least) {
                least = cost;
                best_axis = axis;
                best_bin = bin;
            }
        }
    }
    if (best_axis < 0) {
        return items.size() / 2;
    }
    const auto is_below = [&](const Item& item) { return bins_of(item)[best_axis] < best_bin; };
    return std::partition(items.begin(), items.end(), is_below) - items.begin();
}

std::uint32_t BoxTree::add_node(Child whole, int depth) {
    std::array<Child, 4> runs{whole};
    for (std::size_t used = 1; used < runs.size(); ++used) {
        Child& largest = *std::max_element(runs.begin(), runs.end(),
                                           [](Child a, Child b) { return a.count < b.count; });
        if (largest.count <= leaf_boxes) {
            break;
        }
        const auto kept = static_cast<std::uint32_t>(split(
            std::span(items_).subspan(largest.first, largest.count), depth > deepest_free_split));
        runs[used] = {largest.first + kept, largest.count - kept};
        largest.count = kept;
    }

    const auto index = static_cast<std::uint32_t>(nodes_.size());
    nodes_.emplace_back();
    for (int lane = 0; lane < 4; ++lane) {
        Child child = runs[lane];
        CullBox box;
        for (const Item& item : std::span(items_).subspan(child.first, child.count)) {
            box.extend(item.box);
        }
        if (child.count > leaf_boxes) {
            child = {add_node(child, depth + 1), 0};
            nodes_[index].inner |= 1U << lane;
        }
        nodes_[index].children[lane] = child;
        for (int axis = 0; axis < 3; ++axis) {
            nodes_[index].bounds[axis][lane] = box.low[axis];
            nodes_[index].bounds[3 + axis][lane] = box.high[axis];
        }
    }
    return index;
}

void BoxTree::build(std::span<const CullBox> boxes) {
    nodes_.clear();
    order_.resize(boxes.size());
    items_.resize(boxes.size());
    for (std::uint32_t i = 0; i < boxes.size(); ++i) {
        items_[i] = {boxes[i], i};
    }
    if (!boxes.empty()) {
        add_node({0, static_cast<std::uint32_t>(boxes.size())}, 0);
    }
    std::transform(items_.begin(), items_.end(), order_.begin(),
                   [](const Item& item) { return item.number; });
    items_ = std::vector<Item>();
}

} // namespace shadowvol::detail::areas
