#pragma once

#include "areas/area_mesh.hpp"

namespace shadowvol::detail::areas {

/// A box at any slant in the world. It is measured from Instances::origin().
struct WorldBox {
    /// The most by which a point of it, or rounding, goes past its centre along a unit vector.
    [[nodiscard]] double reach(const Vec3& way) const {
        return dot(times(axes, way).cwiseAbs(), half) + slack;
    }

    Mat3 axes; ///< One to a row.
    Vec3 centre;
    Vec3 half;
    double slack; ///< The distance to allow round it, for rounding and for faces that coincide.
};

/// A WorldBox for each instance, and for each node of the BVH over them.
class InstanceBounds {
public:
    /// Finds them anew, in the same memory.
    void rebuild(const Instances& instances);

    /// `child` is as in a BvhNode.
    [[nodiscard]] const WorldBox& operator[](std::int32_t child) const {
        return child < 0 ? leaves_[~child] : nodes_[child];
    }

private:
    std::vector<WorldBox> leaves_;
    std::vector<WorldBox> nodes_;
};

} // namespace shadowvol::detail::areas
