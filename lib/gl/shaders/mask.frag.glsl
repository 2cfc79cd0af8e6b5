#version 330 core

// Writes one light's bit where a surface is within its range and cone. The stencil test has
// removed what is in shadow.

uniform sampler2D depth;
uniform vec2 sky; // There is no surface where stored depth times x is y or more.
uniform mat4 from_light; // From device x, y and stored depth to the offset from the light.
uniform float range;
uniform vec4 cone; // The axis, and the cosine of the half angle.
uniform uint bit;

in vec2 device_xy;
out uint result;

void main() {
    float stored = texelFetch(depth, ivec2(gl_FragCoord.xy), 0).r;
    vec4 point = from_light * vec4(device_xy, stored, 1.0);
    vec3 offset = point.xyz / point.w;
    float reach = length(offset);
    bool reached = stored * sky.x < sky.y && reach <= range && dot(offset, cone.xyz) >= cone.w * reach;
    result = reached ? bit : 0u;
}
