#pragma once

// The look that the programs share.

#include <shadowvol/material.hpp>

namespace demo {

/// A dark sky, and a little blue light that reaches every surface.
inline shadowvol::Environment night() {
    return {.ambient = {0.05, 0.06, 0.09}, .sky_colour = {0.025, 0.03, 0.045}};
}

/// A slightly glossy paint, of a linear colour.
inline shadowvol::Material paint(double red, double green, double blue, double alpha = 1.0) {
    return {.colour = {red, green, blue, alpha}, .specular = 0.15, .shininess = 60.0};
}

/// The light, in a linear colour.
inline shadowvol::Light tinted(shadowvol::Light light, const shadowvol::Vector3d& colour) {
    light.colour = light.specular = colour;
    return light;
}

} // namespace demo
