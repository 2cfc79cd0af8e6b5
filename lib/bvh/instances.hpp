#pragma once

#include "bvh/rays.hpp"
#include "bvh/sah_builder.hpp"
#include "bvh/traversal.hpp"

#include <shadowvol/frame.hpp>

namespace shadowvol::detail {

/// A Sink that calls take(number), which must outlive it.
template <class Take>
Sink sink_for(Take& take) {
    return {
        [](void* context, std::uint32_t number) { return (*static_cast<Take*>(context))(number); },
        &take};
}

/// An occluder that has a surface: its mesh has a triangle, and its pose does not flatten it.
struct Instance {
    /// A point of the world, among the mesh's points.
    [[nodiscard]] Eigen::Vector3d in_mesh(const Eigen::Vector3d& point) const {
        return mesh_centre + to_mesh * (point - centre);
    }

    const FrameOccluder* occluder;
    const FrameMesh* mesh;
    Eigen::Matrix3d from_mesh; ///< The pose's linear part.
    Eigen::Matrix3d to_mesh;
    Eigen::Vector3d centre; ///< Of its bounds, in the world.
    /// The same among the mesh's points, rounded to floats as it is for the mesh's planes.
    Eigen::Vector3d mesh_centre;
    Eigen::Vector3d mesh_half; ///< Half the size of its bounds there.
    double radius;             ///< Of a ball round its bounds, in the world.
    /// Rounding its points to floats, and its place to doubles, has moved none further than this.
    double rounding;
    bool mirrored;
};

/// A RayCone in the world.
struct WorldCone {
    Eigen::Vector3d origin;
    Eigen::Vector3d half;
    Eigen::Vector3d axis;
    double spread;
    double length;
};

/// A frame's instances, and the BVH over them. Every reader of the frame shares them.
class Instances {
public:
    /// Makes them on first use. They last as long as the frame.
    static const Instances& of(const Frame& frame);

    explicit Instances(const Frame* frame) { rebuild(frame); }
    void rebuild(const Frame* frame);

    /// In the frame's order.
    [[nodiscard]] std::span<const Instance> all() const { return instances_; }
    /// Null if the occluder, which is one of the frame's, has no surface.
    [[nodiscard]] const Instance* find(const FrameOccluder& occluder) const;
    /// The centre of the smallest instance, which has most to lose by rounding.
    [[nodiscard]] const Eigen::Vector3d& origin() const { return origin_; }
    /// Around them all, in the world.
    [[nodiscard]] const Eigen::AlignedBox3d& bounds() const { return bounds_; }
    /// Leaf i is all()[i]. Boxes are on the world's axes, and measured from origin().
    [[nodiscard]] BvhView tree() const { return tree_.view(); }

    /// Calls visit(instance) for each whose box meets one in the world, and perhaps for others.
    template <class Visit>
    void for_each_in(const Eigen::AlignedBox3d& box, const Visit& visit) const {
        // Where these round inward, they round by less than the boxes that they touch are padded.
        const Eigen::Vector3f low = (box.min() - origin_).cast<float>();
        const Eigen::Vector3f high = (box.max() - origin_).cast<float>();
        for_each_overlap(tree(), low.data(), high.data(),
                         [&](std::uint32_t i) { visit(instances_[i]); });
    }

    /// The same for those that may come within `distance` of a point.
    template <class Visit>
    void for_each_near(const Eigen::Vector3d& point, double distance, const Visit& visit) const {
        const Eigen::Vector3d half = Eigen::Vector3d::Constant(distance);
        for_each_in({point - half, point + half}, [&](const Instance& instance) {
            if ((instance.centre - point).norm() <=
                distance + instance.radius + instance.rounding) {
                visit(instance);
            }
        });
    }

    /// The same for those that may meet a cone, until stop_at(instance) returns true.
    template <class StopAt>
    void for_each_along(const RayKernels& kernels, const WorldCone& cone,
                        const StopAt& stop_at) const {
        auto take = [&](std::uint32_t i) -> bool { return stop_at(instances_[i]); };
        kernels.list_in_cone(tree(), in_tree(cone), sink_for(take));
    }

private:
    [[nodiscard]] RayCone in_tree(const WorldCone& cone) const;

    std::vector<Instance> instances_;
    Eigen::Vector3d origin_;
    Eigen::AlignedBox3d bounds_;
    Bvh tree_;
    std::vector<Eigen::AlignedBox3f> boxes_;
    SahBuilder builder_;
};

} // namespace shadowvol::detail
