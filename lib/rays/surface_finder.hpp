#pragma once

#include "bvh/instances.hpp"

#include <optional>

namespace shadowvol::detail {

/// The surface that a caller's point stands on.
struct Standing {
    /// How far the point must move to be on top of it, and of the faces that coincide with it. It
    /// is zero if the point is over them all.
    Eigen::Vector3d rise;
    Eigen::Vector3d normal; ///< Of unit length. For a closed part it points outward.
    bool closed;            ///< Whether the surface is that of a closed part.
    double rounding;        ///< Instance::rounding: a ShadowRay's offset clears so small a rise.
};

/// Finds the surfaces that points in the world stand on. Measured points are seldom quite on them.
class SurfaceFinder {
public:
    /// `reach` is QueryConfig::surface_reach.
    SurfaceFinder(const Instances& instances, double reach);

    /// No point is moved further than this.
    [[nodiscard]] double most_rise() const { return most_reach_ + most_tolerance_; }

    /// For a point with a unit normal: the nearest surface within reach that faces its way.
    [[nodiscard]] std::optional<Standing> under(const Eigen::Vector3d& point,
                                                const Eigen::Vector3d& normal) const;
    /// For a point with none: a surface that it is on to within rounding. It rises on the side
    /// that `toward` points to.
    [[nodiscard]] std::optional<Standing> through(const Eigen::Vector3d& point,
                                                  const Eigen::Vector3d& toward) const;

private:
    struct Face;

    [[nodiscard]] double reach_on(const Instance& instance) const;
    template <class Visit>
    void for_each_face(const Eigen::Vector3d& point, double distance, const Visit& visit) const;
    /// `up` is the unit direction in which the point rises.
    [[nodiscard]] Standing stand_on(const Face& face, const Eigen::Vector3d& point,
                                    const Eigen::Vector3d& up) const;

    const Instances* instances_;
    double reach_;
    double most_reach_ = 0.0;
    double most_tolerance_ = 0.0; ///< Between two faces that coincide.
};

} // namespace shadowvol::detail
