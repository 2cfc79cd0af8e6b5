#include "cull/light_index.hpp"

namespace shadowvol::detail {

bool LightIndex::Entry::reaches(const Placement& placement) const {
    const Eigen::Vector3d offset = placement.centre - position;
    if ((offset.cwiseAbs() - placement.half_extent).cwiseMax(0.0).squaredNorm() > range * range) {
        return false;
    }
    if (!has_cone) {
        return true;
    }
    // The distance from the cone to the centre of the occluder's bounding sphere.
    const double along = offset.dot(axis);
    const double across = offset.cross(axis).norm();
    const double outside = across * cone_cos - along * cone_sin;
    const bool behind_apex = outside > 0.0 && along * cone_cos + across * cone_sin < 0.0;
    return (behind_apex ? offset.norm() : outside) <= placement.half_extent.norm();
}

LightIndex::Entry LightIndex::entry_for(const FrameLight& light, bool culling) {
    const bool local = culling && light.position.w() != 0.0;
    const bool has_cone = local && light.half_angle < std::numbers::pi;
    return {.position = light.position.head<3>(),
            .sorted_at = light.position.head<3>(),
            .axis = light.axis,
            .range = local ? light.range : Light::unlimited,
            .cone_cos = has_cone ? std::cos(light.half_angle) : -1.0,
            .cone_sin = has_cone ? std::sin(light.half_angle) : 0.0,
            .has_cone = has_cone,
            .layers = light.layers,
            .slot = light.id.slot};
}

void LightIndex::update(const Table<FrameLight>& lights, std::uint64_t since, bool culling) {
    if (since == 0 || !move_entries(lights, since, culling)) {
        rebuild(lights, culling);
    }
    fit_boxes();
}

bool LightIndex::move_entries(const Table<FrameLight>& lights, std::uint64_t since, bool culling) {
    bool fits = lights.slot_count() == places_.size();
    lights.for_each_changed(since, [&](std::size_t slot) {
        const FrameLight* light = lights.in_slot(slot);
        fits = fits && light != nullptr;
        if (!fits) {
            return;
        }
        Entry entry = entry_for(*light, culling);
        if (places_[slot] == not_in_tree) {
            const auto old = std::partition_point(unbounded_.begin(), unbounded_.end(),
                                                  [&](const Entry& e) { return e.slot < slot; });
            fits = std::isinf(entry.range) && old != unbounded_.end() && old->slot == slot;
            if (fits) {
                *old = entry;
            }
            return;
        }
        Entry& old = bounded_[places_[slot]];
        entry.sorted_at = old.sorted_at;
        strays_ += (entry.position - entry.sorted_at).norm() > entry.range ? 1 : 0;
        fits = !std::isinf(entry.range);
        old = entry;
    });
    return fits && strays_ <= bounded_.size() / 8;
}

void LightIndex::rebuild(const Table<FrameLight>& lights, bool culling) {
    unbounded_.clear();
    bounded_.clear();
    nodes_.clear();
    strays_ = 0;
    for (std::uint32_t slot = 0; slot < lights.slot_count(); ++slot) {
        if (const FrameLight* light = lights.in_slot(slot)) {
            const Entry entry = entry_for(*light, culling);
            (std::isinf(entry.range) ? unbounded_ : bounded_).push_back(entry);
        }
    }
    if (!bounded_.empty()) {
        add_node(bounded_);
    }
    places_.assign(lights.slot_count(), not_in_tree);
    for (std::uint32_t i = 0; i < bounded_.size(); ++i) {
        places_[bounded_[i].slot] = i;
    }
}

void LightIndex::fit_boxes() {
    // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile std::views::reverse.
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
        for (std::uint32_t i = 0; i < node->count; ++i) {
            if (node->bottom) {
                const Entry& entry = bounded_[node->child[i]];
                node->low.row(i) = entry.position.array() - entry.range;
                node->high.row(i) = entry.position.array() + entry.range;
            } else {
                const Node& child = nodes_[node->child[i]];
                node->low.row(i) = child.low.topRows(child.count).colwise().minCoeff();
                node->high.row(i) = child.high.topRows(child.count).colwise().maxCoeff();
            }
        }
    }
}

std::uint32_t LightIndex::add_node(std::span<Entry> entries) {
    std::size_t each = 1;
    while (each * width < entries.size()) {
        each *= width;
    }
    const auto node = static_cast<std::uint32_t>(nodes_.size());
    nodes_.emplace_back().bottom = each == 1;
    add_children(node, entries, each);
    return node;
}

/// Halves the entries along their longest side, down to children of at most `each`.
void LightIndex::add_children(std::uint32_t node, std::span<Entry> entries, std::size_t each) {
    if (entries.size() > each) {
        Eigen::AlignedBox3d centres;
        for (const Entry& entry : entries) {
            centres.extend(entry.position);
        }
        Eigen::Index axis = 0;
        centres.sizes().maxCoeff(&axis);
        const std::size_t half = divide_up(entries.size(), 2 * each) * each;
        std::nth_element(
            entries.begin(), entries.begin() + static_cast<std::ptrdiff_t>(half), entries.end(),
            [&](const Entry& a, const Entry& b) { return a.position[axis] < b.position[axis]; });
        add_children(node, entries.first(half), each);
        add_children(node, entries.subspan(half), each);
        return;
    }
    const std::uint32_t child = each == 1
                                    ? static_cast<std::uint32_t>(entries.data() - bounded_.data())
                                    : add_node(entries);
    Node& parent = nodes_[node];
    parent.child[parent.count++] = child;
}

template <class Visit>
void LightIndex::walk(const Node& node, const Placement& placement, const Visit& visit) const {
    const auto gap_along = [&](int axis) {
        const double centre = placement.centre[axis];
        return (node.low.col(axis) - centre).max(centre - node.high.col(axis)) -
               placement.half_extent[axis];
    };
    const Eigen::Array<double, width, 1> gap = gap_along(0).max(gap_along(1)).max(gap_along(2));
    std::uint32_t hits = 0;
    for (int i = 0; i < int{width}; ++i) {
        hits |= static_cast<std::uint32_t>(gap[i] <= 0.0) << i;
    }
    for (hits &= (1U << node.count) - 1; hits != 0; hits &= hits - 1) {
        const std::uint32_t child = node.child[std::countr_zero(hits)];
        if (node.bottom) {
            visit(bounded_[child]);
        } else {
            walk(nodes_[child], placement, visit);
        }
    }
}

std::size_t LightIndex::find(const Placement& placement, std::uint32_t layers,
                             BigVector<std::uint32_t>& slots) const {
    slots.clear();
    std::size_t tests = 0;
    const auto test = [&](const Entry& entry) {
        ++tests;
        if ((entry.layers & layers) != 0 && entry.reaches(placement)) {
            slots.push_back(entry.slot);
        }
    };
    std::for_each(unbounded_.begin(), unbounded_.end(), test);
    const std::size_t in_order = slots.size();

    if (!nodes_.empty()) {
        walk(nodes_[0], placement, test);
    }
    if (slots.size() > in_order) {
        std::sort(slots.begin(), slots.end());
    }
    return tests;
}

} // namespace shadowvol::detail
