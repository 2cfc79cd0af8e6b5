#pragma once

#include "hard_shadows/triangle_kernels.hpp"
#include "raster/camera.hpp"

#include <optional>

namespace shadowvol::detail::sensing {

/// A mesh as its light sees it. There is no answer if the light is in the mesh's bounds, or so near
/// that they fill too much of its sky for one projection. `light` is measured from the anchor.
std::optional<LightProjection> light_projection(const Camera& camera,
                                                const ScreenPlacement& placement,
                                                const Eigen::Vector4d& light);

} // namespace shadowvol::detail::sensing
