#pragma once

#include "common/shapes.hpp"

namespace bench::areas {

/// A satellite's parts, in one frame: a bus, two wings, dishes, tanks, thrusters and the struts
/// between them. They touch and cut through each other, as modelled parts do. There are about 2,500
/// triangles times `detail`.
std::vector<demo::Mesh> spacecraft(double detail);

} // namespace bench::areas
