#include "bvh/sah_builder.hpp"

#include "simd/wide.hpp"
#include "support/assert.hpp"
#include "support/cancel.hpp"
#include "support/large_arrays.hpp"
#include "support/sizes.hpp"

#include <algorithm>

namespace shadowvol::detail {
namespace sah {

using wide::Float4;
using wide::Int4;

constexpr int bins = 12;
/// Below this depth, runs are halved evenly. That bounds the depth, whatever the boxes.
constexpr std::uint32_t deepest_free_split = 32;
static_assert(deepest_free_split + 24 < max_bvh_depth, "2^28 items take 24 halvings to be groups");
/// Added to an item's number, it makes a normal float, on which arithmetic is never slow.
constexpr std::uint32_t number_bias = 0x40000000;
/// Coordinates are held within this, so that sums of them are finite.
constexpr float largest = 1e37F;
/// A run of up to this many items is also tried with a whole number of groups in its first half,
constexpr std::size_t most_rounded = 1024;
/// which may cost this much more. A full leaf saves memory and time that the heuristic cannot see.
constexpr double rounding_allowance = 1.2;

struct Bounds {
    void extend(const Bounds& other) {
        low = wide::min(low, other.low);
        high = wide::max(high, other.high);
    }

    /// The heuristic: the chance that a ray meets the box, times the groups that it would test.
    [[nodiscard]] double cost(std::size_t items) const {
        const Float4 size = high - low;
        return (double{size[0]} * size[1] + double{size[1]} * size[2] + double{size[2]} * size[0]) *
               static_cast<double>(divide_up(items, lanes));
    }

    /// What an item can be sorted by: twice its centre along each axis, and its size. The last
    /// parts walls from the fittings on them, which no plane can.
    [[nodiscard]] Float4 keys() const {
        const Float4 size = high - low;
        Float4 result = low + high;
        result[3] = size[0] + size[1] + size[2];
        return result;
    }

    Float4 low = Float4{} + largest;
    Float4 high = Float4{} - largest;
};

template <class Item>
Bounds bounds_of(const Item& item) {
    return std::bit_cast<Bounds>(item);
}

template <class Item>
Bounds bounds_of_all(std::span<Item> items) {
    Bounds all;
    for (const Item& item : items) {
        all.extend(bounds_of(item));
    }
    return all;
}

/// Items whose key is in a lower bin go to the first half.
struct Choice {
    int key = -1;
    int bin = 0;
    double cost = std::numeric_limits<double>::infinity();
};

class Histogram {
public:
    void add(const Bounds& item, Int4 bin) {
        for (int key = 0; key < 4; ++key) {
            boxes_[key][bin[key]].extend(item);
            ++counts_[key][bin[key]];
        }
    }

    [[nodiscard]] Choice cheapest(std::size_t total) const {
        Choice best;
        for (int key = 0; key < 4; ++key) {
            std::array<Bounds, bins> above = boxes_[key];
            for (int bin = bins - 1; bin > 1; --bin) {
                above[bin - 1].extend(above[bin]);
            }
            Bounds below;
            std::size_t count = 0;
            for (int bin = 1; bin < bins; ++bin) {
                below.extend(boxes_[key][bin - 1]);
                count += counts_[key][bin - 1];
                if (counts_[key][bin - 1] > 0 && count < total) {
                    const double cost = below.cost(count) + above[bin].cost(total - count);
                    best = cost < best.cost ? Choice{key, bin, cost} : best;
                }
            }
        }
        return best;
    }

private:
    std::array<std::array<Bounds, bins>, 4> boxes_{};
    std::array<std::array<std::uint32_t, bins>, 4> counts_{};
};

} // namespace sah

std::size_t SahBuilder::split(std::span<Item> items, bool evenly) {
    using namespace sah;
    Bounds range;
    for (const Item& item : items) {
        const Float4 keys = bounds_of(item).keys();
        range.extend({keys, keys});
    }
    const Float4 extent = range.high - range.low;
    const Float4 scale = (bins - 0.01F) / wide::max(extent, Float4{} + 1e-30F);
    const auto bins_of = [&](const Item& item) {
        return __builtin_convertvector((bounds_of(item).keys() - range.low) * scale, Int4);
    };
    const auto select = [](std::span<Item> some, std::size_t place, int key) {
        std::ranges::nth_element(some, some.begin() + static_cast<std::ptrdiff_t>(place), {},
                                 [key](const Item& item) { return bounds_of(item).keys()[key]; });
    };
    Histogram histogram;
    for (const Item& item : items) {
        histogram.add(bounds_of(item), bins_of(item));
    }
    const Choice choice = histogram.cheapest(items.size());
    if (evenly || choice.key < 0) {
        const std::size_t half = divide_up(items.size(), 2 * std::size_t{lanes}) * lanes;
        select(items, half, std::max(choice.key, 0));
        return half;
    }

    // Without a branch, which the CPU would guess wrong for half of a soup's triangles.
    std::size_t half = 0;
    for (Item& item : items) {
        const bool first = bins_of(item)[choice.key] < choice.bin;
        std::swap(item, items[half]);
        half += first ? 1 : 0;
    }
    const std::size_t rounded =
        std::clamp<std::size_t>((half + lanes / 2) / lanes, 1, (items.size() - 1) / lanes) * lanes;
    if (items.size() > most_rounded || rounded == half) {
        return half;
    }
    // Each half keeps its own items, so the first split is still there to go back to.
    if (rounded < half) {
        select(items.first(half), rounded, choice.key);
    } else {
        select(items.subspan(half), rounded - half, choice.key);
    }
    const double cost = bounds_of_all(items.first(rounded)).cost(rounded) +
                        bounds_of_all(items.subspan(rounded)).cost(items.size() - rounded);
    return cost <= rounding_allowance * choice.cost ? rounded : half;
}

std::uint32_t SahBuilder::add_run(std::uint32_t first, std::uint32_t count, std::uint32_t depth) {
    const auto number = static_cast<std::uint32_t>(runs_.size());
    const std::span items = std::span(items_).subspan(first, count);
    runs_.emplace_back();
    if (count <= lanes) {
        const auto [low, high] = sah::bounds_of_all(items);
        runs_[number] = {
            first,
            count,
            1,
            {groups_++, 0},
            {Eigen::Vector3f(low[0], low[1], low[2]), Eigen::Vector3f(high[0], high[1], high[2])}};
        return number;
    }
    if (count > sah::most_rounded) {
        check_cancelled();
    }
    const auto half = static_cast<std::uint32_t>(split(items, depth >= sah::deepest_free_split));
    SHADOWVOL_ASSERT(half > 0 && half < count);
    const std::uint32_t a = add_run(first, half, depth + 1);
    const std::uint32_t b = add_run(first + half, count - half, depth + 1);
    runs_[number] = {
        first, count, runs_[a].groups + runs_[b].groups, {a, b}, runs_[a].box.merged(runs_[b].box)};
    return number;
}

void SahBuilder::sort(Bvh::Boxes boxes) {
    resize_large(items_, boxes.size());
    for (std::uint32_t i = 0; i < boxes.size(); ++i) {
        Item& item = items_[i] = {{}, i + sah::number_bias, {}};
        for (int axis = 0; axis < 3; ++axis) {
            // In this order, a box with a NaN becomes one that holds everything.
            item.low[axis] =
                wide::min(wide::max(boxes[i].min()[axis], -sah::largest), sah::largest);
            item.high[axis] =
                wide::max(wide::min(boxes[i].max()[axis], sah::largest), -sah::largest);
        }
    }
    runs_.clear();
    runs_.reserve(boxes.size() / 4 + 1);
    groups_ = 0;
    add_run(0, static_cast<std::uint32_t>(boxes.size()), 0);
}

std::int32_t SahBuilder::add_items(const Run& group, Bvh& tree) const {
    BvhNode& node = tree.nodes_.emplace_back();
    for (std::uint32_t i = 0; i < group.count; ++i) {
        node.child[i] =
            ~static_cast<std::int32_t>(items_[group.first + i].number - sah::number_bias);
    }
    return static_cast<std::int32_t>(tree.nodes_.size() - 1);
}

std::int32_t SahBuilder::collapse(std::uint32_t root, bool grouped, Bvh& tree) const {
    if (!grouped && runs_[root].groups == 1) {
        return add_items(runs_[root], tree);
    }
    std::array<std::uint32_t, lanes> children{root};
    std::size_t count = 1;
    // The largest child is opened first. One that a single node could hold is opened only if all
    // of it fits here, since what was left of it would make a node that is nearly empty.
    const auto claim = [&](std::uint32_t number) {
        const Run& run = runs_[number];
        const bool may_open =
            run.groups > lanes || (run.groups > 1 && count + run.groups <= lanes + 1);
        return std::tuple(may_open, run.groups > lanes, run.box.sizes().sum());
    };
    for (; count < lanes; ++count) {
        auto* best = std::ranges::max_element(children.data(), children.data() + count, {}, claim);
        if (!std::get<0>(claim(*best))) {
            break;
        }
        std::copy_backward(best + 1, children.data() + count, children.data() + count + 1);
        std::ranges::copy(runs_[*best].halves, best);
    }
    const std::size_t number = tree.nodes_.size();
    tree.nodes_.emplace_back();
    for (std::size_t i = 0; i < count; ++i) {
        const Run& run = runs_[children[i]];
        const std::int32_t child = grouped && run.groups == 1
                                       ? ~static_cast<std::int32_t>(run.halves[0])
                                       : collapse(children[i], grouped, tree);
        tree.nodes_[number].child[i] = child;
    }
    return static_cast<std::int32_t>(number);
}

void SahBuilder::build(Bvh::Boxes boxes, Bvh& tree) {
    tree.nodes_.clear();
    if (!boxes.empty()) {
        sort(boxes);
        tree.nodes_.reserve(boxes.size() / 4 +
                            1); // To spare, so that moving boxes allocate nothing.
        collapse(0, false, tree);
        tree.fit(boxes);
    }
}

void SahBuilder::build_grouped(Bvh::Boxes boxes, Bvh& tree, std::vector<std::uint32_t>& places) {
    tree.nodes_.clear();
    places.clear();
    if (boxes.empty()) {
        return;
    }
    sort(boxes);
    collapse(0, true, tree);
    tree.nodes_.shrink_to_fit();
    resize_large(places, std::size_t{groups_} * lanes, no_item);
    std::vector<Eigen::AlignedBox3f> leaves(groups_);
    for (const Run& run : runs_) {
        if (run.groups == 1) {
            leaves[run.halves[0]] = run.box;
            for (std::uint32_t i = 0; i < run.count; ++i) {
                places[run.halves[0] * lanes + i] = items_[run.first + i].number - sah::number_bias;
            }
        }
    }
    tree.fit(leaves);
}

} // namespace shadowvol::detail
