#pragma once

#include "scene/placement.hpp"

#include <shadowvol/frame.hpp>

namespace shadowvol::detail {

/// Decides whether and how one view draws a volume. Everything is measured from the eye.
///
/// The work is split so that the part for each light, and that for each occluder, is done once.
class Frustum {
public:
    /// A value for each plane: the four sides, near, far.
    using PerPlane = Eigen::Array<double, 6, 1>;

    struct LightPart {
        PerPlane distance; ///< How far inside each plane the light is.
        double tolerance;  ///< How far rounding on the GPU may move it.
        bool visible;      ///< Whether its range reaches into the view.
    };

    struct OccluderPart {
        PerPlane highest;    ///< How far inside each plane the bounds reach.
        double near_lowest;  ///< How far inside the near plane all of the bounds are.
        Eigen::Vector3d eye; ///< The middle of the near face, from the bounds' centre, locally.
        Eigen::Vector3d padded_size; ///< Half the bounds, grown by half the near face.
        bool cut; ///< Whether the near face may touch the bounds, and so show the inside.
    };

    Frustum(const View& view, const CullingConfig& culling);

    /// Also says in `list` whether, and where, the light shows.
    LightPart prepare(const Light& light, DrawList& list) const;
    [[nodiscard]] OccluderPart prepare(const Placement& placement) const;

    /// Fills `draw`, or returns false if the volume misses the view. `offset` is the local light,
    /// measured from the bounds' centre.
    bool classify(const LightPart& light, const OccluderPart& occluder,
                  const Eigen::Vector4d& offset, bool in_depth_buffer, VolumeDraw& draw) const;

    /// Whether classify() could draw an occluder inside `box`, for a light whose w is `light_w`.
    [[nodiscard]] bool may_draw(const LightPart& light, double light_w, const WorldBox& box) const;

private:
    /// Whether bounds that reach `highest` cast a volume that stays outside one of the planes.
    [[nodiscard]] bool misses(const LightPart& light, double light_w,
                              const PerPlane& highest) const;

    Eigen::Matrix4d clip_from_world_;
    Eigen::Matrix<double, 6, 4> planes_;
    Eigen::Vector3d eye_;
    Eigen::Vector3d near_centre_;
    Eigen::Matrix<double, 3, 4> near_corners_; ///< From near_centre_.
    bool near_face_bounded_; ///< An oblique near plane can meet the sides at infinity.
    StencilMethod method_;
    CullingConfig culling_;
};

} // namespace shadowvol::detail
