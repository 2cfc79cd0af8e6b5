#pragma once

// Counting a volume's sides from the eye gives its layers over a surface, provided that the count
// starts from the layers over the eye and that the eye's ray crosses none of the occluder's
// triangles. These answer both, for the sensor and for shadowvol-gl. In each, `eye_from_points` is
// model_view() of the occluder's pose and its edge set's origin.

#include "bvh/layout.hpp"

#include <shadowvol/frame.hpp>

#include <optional>

namespace shadowvol::detail {

/// Where a view's rays come from, in eye space: w = 1 for a perspective, or else w = 0 and the unit
/// direction back along the rays.
SHADOWVOL_API Vector4d centre_of_projection(const View& view);

/// The layers of `volume` between `eye`, a centre_of_projection(), and the light. There is no
/// answer if the way passes within a float's rounding of an edge, or starts or ends on a triangle.
SHADOWVOL_API std::optional<std::int32_t> layers_at_eye(const MeshBvh& tree,
                                                        const FrameVolume& volume,
                                                        const Matrix4d& eye_from_points,
                                                        const Vector4d& eye);

/// Whether the view's near plane removes any part of a triangle that would otherwise be seen.
SHADOWVOL_API bool near_plane_clips(const MeshBvh& tree, const View& view,
                                    const Matrix4d& eye_from_points);

} // namespace shadowvol::detail
