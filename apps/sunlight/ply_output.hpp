#pragma once

#include "sunlight/values.hpp"

namespace sunlight {

/// Writes the model's triangles, or the points, with their values and colours. Throws, naming the
/// file.
void write_ply(const std::string& path, const Survey& survey, const Values& values);

} // namespace sunlight
