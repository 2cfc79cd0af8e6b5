#pragma once

#include "scenes.hpp"

namespace bench::discs {

/// The terrain as surveys give it: with no data in patches, in tiles with skirts, or of irregular
/// triangles.
inline const std::vector<std::string> terrain_kinds{"holed-terrain", "skirted-terrain",
                                                    "irregular-terrain"};

/// One of those.
Scene make_surveyed_terrain(const std::string& kind);

} // namespace bench::discs
