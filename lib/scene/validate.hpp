#pragma once

// Each throws an Error that names the field, its value and the remedy.

#include "scene/scene.hpp"

namespace shadowvol::detail {

void validate(const ServiceConfig& config);
void validate(const char* field, const Pose& pose);
/// `scene` must hold the texture that it names, as it must for a material.
void validate(const View& view, const Scene& scene);
void validate(const Material& material, const Scene& scene);

/// The light as frames hold it: w is 1 or 0, and directions have unit length.
Light validated(const Light& light);

} // namespace shadowvol::detail
