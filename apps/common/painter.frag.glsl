#version 330 core

// Flat shading, from whichever side faces the eye. Everything is in eye space.
// render/cpu_backend.cpp shades in the same way.

uniform vec3 albedo;
uniform bool ambient; // If so, `light` points at the sky.
uniform vec4 light;
uniform vec3 light_colour;
uniform float inverse_range;
uniform vec4 cone; // The axis, and the cosine of the half angle.

in vec3 position;
out vec4 result;

void main() {
    vec3 normal = normalize(cross(normalize(dFdx(position)), normalize(dFdy(position))));
    vec3 offset = light.xyz - position * light.w;
    vec3 toward = normalize(offset);
    float facing = dot(normal, toward);
    if (ambient) {
        result = vec4(albedo * light_colour * (0.7 + 0.3 * facing), 1.0);
        return;
    }
    float reach = min(length(offset) * inverse_range, 1.0);
    float falloff = (1.0 - reach * reach) * (1.0 - reach * reach);
    falloff *= smoothstep(cone.w, cone.w + 0.03, dot(-toward, cone.xyz));
    float shine = pow(max(dot(normal, normalize(toward - normalize(position))), 0.0), 60.0);
    result = vec4((albedo + 0.25 * shine) * light_colour * max(facing, 0.0) * falloff, 1.0);
}
