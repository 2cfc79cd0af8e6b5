#pragma once

#include "cull/frustum.hpp"

namespace shadowvol::detail {

/// A part of the world whose occluders an edit may concern: all that a light reaches, or only those
/// whose shadows from it may show in one view. It errs toward concern.
struct Probe {
    Eigen::Vector3d position = Eigen::Vector3d::Zero();
    double range = Light::unlimited;
    double w = 0.0;
    const Frustum* view = nullptr;
    const Frustum::LightPart* light_in_view = nullptr;

    [[nodiscard]] bool meets(const WorldBox& box) const {
        const Eigen::Vector3d gap = (box.min() - position).cwiseMax(position - box.max());
        if (gap.cwiseMax(0.0).squaredNorm() > range * range) {
            return false;
        }
        return view == nullptr || view->may_draw(*light_in_view, w, box);
    }
};

} // namespace shadowvol::detail
