#include "service/light_index.hpp"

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
    branches_.clear();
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
        add_branches(bounded_);
    }
}

void LightIndex::add_branches(std::span<Entry> entries) {
    Eigen::AlignedBox3d box;
    Eigen::AlignedBox3d centres;
    for (const Entry& entry : entries) {
        const Eigen::Vector3d reach = Eigen::Vector3d::Constant(entry.range);
        box.extend(entry.position - reach).extend(entry.position + reach);
        centres.extend(entry.position);
    }
    const std::size_t self = branches_.size();
    branches_.push_back({box, 0, static_cast<std::uint32_t>(entries.data() - bounded_.data())});
    if (entries.size() > 1) {
        Eigen::Index axis = 0;
        centres.sizes().maxCoeff(&axis);
        const std::size_t half = entries.size() / 2;
        std::nth_element(
            entries.begin(), entries.begin() + static_cast<std::ptrdiff_t>(half), entries.end(),
            [&](const Entry& a, const Entry& b) { return a.position[axis] < b.position[axis]; });
        add_branches(entries.first(half));
        add_branches(entries.subspan(half));
    }
    branches_[self].after = static_cast<std::uint32_t>(branches_.size());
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

    const Eigen::Vector3d low = placement.centre - placement.half_extent;
    const Eigen::Vector3d high = placement.centre + placement.half_extent;
    for (std::size_t i = 0; i < branches_.size();) {
        const Branch& branch = branches_[i];
        const bool hit =
            (branch.box.min() - high).cwiseMax(low - branch.box.max()).maxCoeff() <= 0.0;
        if (hit && branch.after == i + 1) {
            test(bounded_[branch.entry]);
        }
        i = hit ? i + 1 : branch.after;
    }
    if (slots.size() > in_order) {
        std::sort(slots.begin(), slots.end());
    }
    return tests;
}

} // namespace shadowvol::detail
