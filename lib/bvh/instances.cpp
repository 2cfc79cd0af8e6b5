#include "bvh/instances.hpp"

#include "frame/frame_data.hpp"
#include "scene/placement.hpp"
#include "support/float_mode.hpp"

namespace shadowvol::detail {
namespace {

/// An instance's box grows by this many times its rounding. That covers every offset that rays and
/// edges are given to clear it.
constexpr double box_margin = 32.0;

Instance instance_of(const FrameOccluder& occluder, const FrameMesh& mesh) {
    const Eigen::Matrix3d linear = occluder.pose.linear();
    const Eigen::Vector3d middle = mesh.bounds.center().cast<double>();
    const Eigen::AlignedBox3d bounds = mesh.bounds.cast<double>();
    const Eigen::Vector3d half = (bounds.max() - middle).cwiseMax(middle - bounds.min());
    const Eigen::Vector3d centre = occluder.pose * (mesh.edge_set.origin() + middle);
    const double floats = (linear.cwiseAbs() * (middle.cwiseAbs() + half)).norm();
    const double doubles = centre.norm() + occluder.pose.translation().norm();
    return {.occluder = &occluder,
            .mesh = &mesh,
            .from_mesh = linear,
            .to_mesh = linear.inverse(),
            .centre = centre,
            .mesh_centre = middle,
            .mesh_half = half,
            .radius = (linear.cwiseAbs() * half).norm(),
            .rounding = 0x1p-23 * floats + 0x1p-50 * doubles,
            .mirrored = linear.determinant() < 0.0};
}

} // namespace

const Instances& Instances::of(const Frame& frame) {
    return FrameAccess::data(frame).cache.get<Instances>(&frame);
}

void Instances::rebuild(const Frame* frame) {
    const DefaultFloatMode float_mode;
    instances_.clear();
    instances_.reserve(frame->occluders().size());
    for (const FrameOccluder& occluder : frame->occluders()) {
        const FrameMesh& mesh = frame->mesh(occluder.mesh);
        if (!mesh.edge_set.triangles().empty() && !is_flat(occluder.pose.linear())) {
            instances_.push_back(instance_of(occluder, mesh));
        }
    }
    const auto smallest = std::ranges::min_element(instances_, {}, &Instance::radius);
    origin_ = instances_.empty() ? Eigen::Vector3d::Zero() : smallest->centre;
    bounds_.setEmpty();
    boxes_.clear();
    boxes_.reserve(instances_.capacity());
    for (const Instance& instance : instances_) {
        const Eigen::Vector3d half = (instance.from_mesh.cwiseAbs() * instance.mesh_half).array() +
                                     box_margin * instance.rounding;
        bounds_.extend(instance.centre - half).extend(instance.centre + half);
        const Eigen::Vector3d middle = instance.centre - origin_;
        boxes_.emplace_back((middle - half).cast<float>(), (middle + half).cast<float>());
    }
    builder_.build(boxes_, tree_);
}

RayCone Instances::in_tree(const WorldCone& cone) const {
    constexpr double rounding = 0x1p-22; // Four of a float's, as a share of what is rounded.
    const Eigen::Vector3d origin = cone.origin - origin_;
    RayCone result{{},
                   {},
                   {},
                   static_cast<float>(cone.spread),
                   static_cast<float>((1.0 + 4.0 * rounding) * cone.length)};
    // A point beyond floats still has a place, so that it meets a box that is as far off.
    Eigen::Vector3f::Map(result.origin) = origin.cwiseMin(1e38).cwiseMax(-1e38).cast<float>();
    Eigen::Vector3f::Map(result.half) =
        (cone.half + rounding * (origin.cwiseAbs() + cone.half)).cast<float>();
    Eigen::Vector3f::Map(result.axis) = cone.axis.cast<float>();
    return result;
}

const Instance* Instances::find(const FrameOccluder& occluder) const {
    const auto found = std::ranges::lower_bound(instances_, &occluder, {}, &Instance::occluder);
    return found != instances_.end() && found->occluder == &occluder ? &*found : nullptr;
}

} // namespace shadowvol::detail
