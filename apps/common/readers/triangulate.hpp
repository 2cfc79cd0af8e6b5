#pragma once

#include "common/shapes.hpp"

#include <span>
#include <vector>

namespace demo {

/// Sets `triangles` to indices into `corners`, wound as the face is. It may be concave, and may
/// have holes, each reached by a cut that it follows there and back. False if it crosses itself.
bool triangulate(std::span<const sv::Vector3d> corners, std::vector<std::size_t>& triangles);

} // namespace demo
