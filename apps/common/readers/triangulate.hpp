#pragma once

#include "common/shapes.hpp"

#include <span>
#include <vector>

namespace demo {

/// Sets `triangles` to indices into `corners`, for a face that may be concave. Its outline comes
/// first, and then its holes, which begin at `holes` and may run either way. With h holes, n
/// corners give n + 2 h - 2 triangles, which are wound as the outline is. False if its outline
/// crosses itself, so that they overlap.
bool triangulate(std::span<const sv::Vector3d> corners, std::span<const std::size_t> holes,
                 std::vector<std::size_t>& triangles);

} // namespace demo
