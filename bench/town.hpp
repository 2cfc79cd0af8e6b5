#pragma once

#include "scenes.hpp"

namespace bench {

/// 2,000 houses with pitched roofs on a square of ground, in metres, with +Y up: one mesh of 36,002
/// triangles. In the irregular one the streets run off the axes, every house is turned and resized,
/// some faces are missing, and the triangles come in no order.
demo::Mesh town(bool irregular = false);

/// The same under a sun that is 25 degrees up. Its camera stands at a crossroads.
Scene make_town(bool irregular = false);

} // namespace bench
