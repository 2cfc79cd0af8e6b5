#pragma once

#include "bvh/instances.hpp"
#include "suns/receivers.hpp"

namespace shadowvol::detail::suns {

/// The faces that coincide with one face and take precedence over it, as a window does over its
/// wall. No ray meets them, since it starts in their plane, so they are looked up instead.
class Covers {
public:
    /// The face has an area. Only occluders on one of `layers` cover it.
    Covers(const Instances& instances, const WorldTriangle& face, std::uint32_t layers);

    [[nodiscard]] bool empty() const { return covers_.empty(); }
    /// Whether one lies on the point that is these shares of the face's edges from its corner.
    [[nodiscard]] bool hide(const Eigen::Vector2f& at) const;
    /// How far off the face rays must start, to clear the coincident faces that are under it.
    [[nodiscard]] double ray_offset() const { return ray_offset_; }

private:
    /// Keeps those of one instance's triangles that cover a part of the face.
    void add_from(const Instance& other, const Instance& own, const WorldTriangle& face,
                  double own_tolerance);

    /// A corner to each column: its shares of the face's edges, and then its height over the face,
    /// as a share of the most at which they coincide.
    std::vector<Eigen::Matrix3d> covers_;
    Bvh tree_; ///< Over the first two of those coordinates.
    double ray_offset_ = 0.0;
};

} // namespace shadowvol::detail::suns
