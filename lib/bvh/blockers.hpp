#pragma once

// What a mesh at rest offers toward proving a point dark without measuring its disc.

#include "bvh/layout.hpp"

#include <vector>

namespace shadowvol::detail {

struct MeshData;

/// The numbers of its largest triangles, largest first, if they dwarf the others.
std::vector<std::uint32_t> large_triangles(const MeshData& mesh);

Relief relief_of(const MeshData& mesh);

} // namespace shadowvol::detail
