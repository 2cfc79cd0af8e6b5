#pragma once

#include "sunlight/values.hpp"

namespace sunlight {

/// The model with each side of each triangle in the colour of its value, and a scale. Points are
/// dots on a grey model.
Drawing draw_model(const Options& options, const Survey& survey, const Values& values);

} // namespace sunlight
