#version 330 core

// Flat shading, from whichever side faces the eye. Everything is in eye space.
// It is part of the formula in docs/colour.md, so it matches what a Sensor draws.

uniform vec3 albedo;
uniform vec2 gloss; // The brightness of highlights, and their exponent.
uniform bool ambient;
uniform vec4 light;
uniform vec3 light_colour;
uniform float inverse_range;
uniform vec4 cone; // The axis, and the cosine of the half angle.
uniform float spot_exponent;

in vec3 position;
out vec4 result;

void main() {
    vec3 normal = normalize(cross(normalize(dFdx(position)), normalize(dFdy(position))));
    vec3 offset = light.xyz - position * light.w;
    vec3 toward = normalize(offset);
    float facing = dot(normal, toward);
    if (ambient) {
        result = vec4(albedo * light_colour, 1.0);
        return;
    }
    float reach = min(length(offset) * inverse_range, 1.0);
    float falloff = (1.0 - reach * reach) * (1.0 - reach * reach);
    float aim = dot(-toward, cone.xyz);
    if (cone.w >= -1.0) {
        falloff *= step(cone.w, aim) * pow(max(aim, 1e-9), spot_exponent);
    }
    float aligned = max(dot(normal, normalize(toward - normalize(position))), 1e-9);
    vec3 reflected = albedo * facing + gloss.x * pow(aligned, gloss.y);
    result = vec4(facing > 0.0 ? reflected * light_colour * falloff : vec3(0.0), 1.0);
}
