#pragma once

// Each throws an Error that names the field, its value and the remedy.

#include <shadowvol/config.hpp>
#include <shadowvol/scene.hpp>

namespace shadowvol::detail {

void validate(const ServiceConfig& config);
void validate(const char* field, const Pose& pose);
void validate(const View& view);

/// The light as frames hold it: w is 1 or 0, and directions have unit length.
Light validated(const Light& light);

} // namespace shadowvol::detail
