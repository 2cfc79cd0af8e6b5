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

void LightIndex::rebuild(const Table<FrameLight>& lights, bool culling) {
    unbounded_.clear();
    bounded_.clear();
    nodes_.clear();
    for (std::uint32_t slot = 0; slot < lights.slot_count(); ++slot) {
        if (const Light* light = lights.in_slot(slot)) {
            const bool local = culling && light->position.w() != 0.0;
            const double range = local ? light->range : Light::unlimited;
            (std::isinf(range) ? unbounded_ : bounded_)
                .push_back({.position = light->position.head<3>(),
                            .axis = light->axis,
                            .range = range,
                            .cone_cos = std::cos(light->half_angle),
                            .cone_sin = std::sin(light->half_angle),
                            .has_cone = local && light->half_angle < std::numbers::pi,
                            .layers = light->layers,
                            .slot = slot});
        }
    }
    if (!bounded_.empty()) {
        add_node(bounded_);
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
    Eigen::AlignedBox3d box;
    Eigen::AlignedBox3d centres;
    for (const Entry& entry : entries) {
        const Eigen::Vector3d reach = Eigen::Vector3d::Constant(entry.range);
        box.extend(entry.position - reach).extend(entry.position + reach);
        centres.extend(entry.position);
    }
    if (entries.size() > each) {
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
    parent.low.row(parent.count) = box.min();
    parent.high.row(parent.count) = box.max();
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
                             std::vector<std::uint32_t>& slots) const {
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
