#include "cull/occluder_index.hpp"

#include <numeric>

namespace shadowvol::detail {
namespace {

/// A leaf holds between this many occluders and half as many, on average.
constexpr std::size_t leaf_occluders = 32;
constexpr std::size_t samples_per_leaf = 3;
/// Building the tree costs about this many box tests for each occluder.
constexpr std::size_t tests_per_build = 8;
/// Culling an occluder costs about this many, so with more probes it is not worth testing first.
constexpr std::size_t tests_per_cull = 32;
constexpr std::size_t most_tree_jobs = 16;

std::size_t leaves_for(std::size_t occluders) {
    return std::bit_ceil(divide_up(occluders, leaf_occluders));
}

} // namespace

OccluderIndex::Batch OccluderIndex::Batch::meeting(const WorldBox& box) const {
    Batch result{probes, 0};
    for_each_flag(0, flags,
                  [&](std::size_t i) { result.flags |= probes[i].meets(box) ? bit_of(i) : 0; });
    return result;
}

bool OccluderIndex::Batch::any_meets(const WorldBox& box) const {
    std::uint64_t rest = flags;
    while (rest != 0 && !probes[std::countr_zero(rest)].meets(box)) {
        rest &= rest - 1;
    }
    return rest != 0;
}

void OccluderIndex::resize(std::size_t slots) {
    boxes_.resize(slots);
    meshes_.resize(slots);
    casting_.resize(slots);
    in_tree_.resize(slots);
}

void OccluderIndex::open(std::size_t slot) {
    boxes_.open(slot);
    meshes_.open(slot);
}

void OccluderIndex::drop_tree() {
    free_all(nodes_, members_, leaf_ends_, leaves_, sample_);
    in_tree_.clear();
    in_tree_.shrink();
    casting_.shrink();
}

void OccluderIndex::place(std::size_t slot, const WorldBox& box, std::uint32_t mesh_slot) {
    WorldBox& known = boxes_[slot];
    if (known.min() != box.min() || known.max() != box.max()) {
        known = box;
        in_tree_.set(slot, false);
    }
    meshes_[slot] = mesh_slot;
    casting_.set(slot, true);
}

void OccluderIndex::erase(std::size_t slot) {
    casting_.set(slot, false);
    in_tree_.set(slot, false);
}

/// Halves a sample along its longest side, again and again. Medians are not misled by one far
/// occluder, as a grid would be, and a sample finds them far sooner than all the centres would.
void OccluderIndex::choose_splits(std::size_t node, std::span<Eigen::Vector3d> sample) {
    if (node >= leaf_count() || sample.size() < 2) {
        return;
    }
    WorldBox extent;
    for (const Eigen::Vector3d& centre : sample) {
        extent.extend(centre);
    }
    Eigen::Index axis = 0;
    extent.sizes().maxCoeff(&axis);
    const std::size_t half = sample.size() / 2;
    const auto middle = sample.begin() + static_cast<std::ptrdiff_t>(half - 1);
    std::nth_element(sample.begin(), middle, sample.end(),
                     [&](const auto& a, const auto& b) { return a[axis] < b[axis]; });
    nodes_[node].axis = axis;
    nodes_[node].split = (*middle)[axis];
    choose_splits(2 * node, sample.first(half));
    choose_splits(2 * node + 1, sample.subspan(half));
}

void OccluderIndex::build_tree() {
    const auto for_each_in = [](const SlotSet& set, const auto& visit) {
        for (std::size_t word = 0; word < set.words(); ++word) {
            for_each_flag(word, set.flags(word), visit);
        }
    };
    // A box that has overflowed stays loose.
    std::size_t count = 0;
    for_each_in(casting_, [&](std::size_t slot) {
        const bool finite = std::isfinite((boxes_[slot].center() + boxes_[slot].sizes()).sum());
        in_tree_.set(slot, finite);
        count += finite ? 1 : 0;
    });
    const std::size_t leaves = leaves_for(count);
    const std::size_t stride = count / (samples_per_leaf * leaves) + 1;
    std::size_t wait = 1;
    sample_.clear();
    for_each_in(in_tree_, [&](std::size_t slot) {
        if (--wait == 0) {
            sample_.emplace_back(boxes_[slot].center());
            wait = stride;
        }
    });
    nodes_.assign(2 * leaves, Node{});
    choose_splits(1, sample_);

    // Send each occluder down to its leaf, then sort them by leaf.
    leaves_.clear();
    leaf_ends_.assign(leaves, 0);
    for_each_in(in_tree_, [&](std::size_t slot) {
        const Eigen::Vector3d centre = boxes_[slot].center();
        std::size_t node = 1;
        while (node < leaves) {
            node = 2 * node + (centre[nodes_[node].axis] > nodes_[node].split ? 1 : 0);
        }
        nodes_[node].box.extend(boxes_[slot]);
        leaves_.push_back(static_cast<std::uint32_t>(node - leaves));
        ++leaf_ends_[node - leaves];
    });
    std::exclusive_scan(leaf_ends_.begin(), leaf_ends_.end(), leaf_ends_.begin(), 0U);
    members_.resize(count);
    auto leaf = leaves_.begin();
    for_each_in(in_tree_, [&](std::size_t slot) {
        members_[leaf_ends_[*leaf++]++] = static_cast<std::uint32_t>(slot);
    });
    for (std::size_t node = leaves - 1; node > 0; --node) {
        nodes_[node].box = nodes_[2 * node].box.merged(nodes_[2 * node + 1].box);
    }
}

std::size_t OccluderIndex::begin_search(std::span<const Probe> probes) {
    probes_ = probes;
    probed_.setEmpty();
    for (const Probe& probe : probes) {
        probed_.extend(Eigen::Vector3d(probe.position.array() - probe.range));
        probed_.extend(Eigen::Vector3d(probe.position.array() + probe.range));
    }
    std::size_t count = 0;
    for (std::size_t word = 0; word < casting_.words(); ++word) {
        count += static_cast<std::size_t>(std::popcount(casting_.flags(word)));
    }
    // Room is made now, so that a steady scene allocates nothing whenever the tree is built.
    make_room(nodes_, 2 * leaves_for(count));
    make_room(leaf_ends_, leaves_for(count));
    make_room(sample_, samples_per_leaf * leaves_for(count));
    make_room(members_, count);
    make_room(leaves_, count);
    // Relaxed, here and below: a count, which orders nothing else.
    if (loose_tests_.load(std::memory_order_relaxed) > tests_per_build * count) {
        loose_tests_.store(0, std::memory_order_relaxed);
        build_tree();
    }
    first_job_node_ = std::min(leaf_count(), most_tree_jobs);
    return first_job_node_;
}

void OccluderIndex::search_tree(std::size_t job, SlotSet& found) const {
    for (std::size_t first = 0; first < probes_.size(); first += word_slots) {
        const std::size_t count = std::min(word_slots, probes_.size() - first);
        search_node(first_job_node_ + job,
                    {&probes_[first], ~std::uint64_t{0} >> (word_slots - count)}, found);
    }
}

void OccluderIndex::search_node(std::size_t node, Batch batch, SlotSet& found) const {
    if (nodes_[node].box.isEmpty()) {
        return;
    }
    batch = batch.meeting(nodes_[node].box);
    if (batch.flags == 0) {
        return;
    }
    if (node < leaf_count()) {
        search_node(2 * node, batch, found);
        search_node(2 * node + 1, batch, found);
        return;
    }
    const std::size_t leaf = node - leaf_count();
    const std::size_t first = leaf == 0 ? 0 : leaf_ends_[leaf - 1];
    const auto for_each_candidate = [&](const auto& visit) {
        for (const std::uint32_t slot :
             std::span(members_).subspan(first, leaf_ends_[leaf] - first)) {
            if (!found.has(slot) && in_tree_.has(slot)) {
                visit(slot);
            }
        }
    };
    for_each_candidate([&](std::size_t slot) { prefetch(&boxes_[slot]); });
    for_each_candidate([&](std::size_t slot) {
        if (batch.any_meets(boxes_[slot])) {
            found.add(slot / word_slots, bit_of(slot));
        }
    });
}

void OccluderIndex::search_loose(std::size_t first_word, std::size_t end_word, SlotSet& found) {
    std::size_t tests = 0;
    for (std::size_t word = first_word; word < end_word; ++word) {
        std::uint64_t met = 0;
        const std::uint64_t loose = casting_.flags(word) & ~in_tree_.flags(word);
        for_each_flag(word, loose & ~found.flags(word), [&](std::size_t slot) {
            const WorldBox& box = boxes_[slot];
            ++tests;
            if ((box.min() - probed_.max()).cwiseMax(probed_.min() - box.max()).maxCoeff() > 0.0) {
                return;
            }
            tests += std::min(probes_.size(), tests_per_cull);
            if (probes_.size() > tests_per_cull ||
                Batch{probes_.data(), bit_of(probes_.size()) - 1}.any_meets(box)) {
                met |= bit_of(slot);
            }
        });
        found.add(word, met);
    }
    loose_tests_.fetch_add(tests, std::memory_order_relaxed);
}

} // namespace shadowvol::detail
