#version 330 core

// Gives one light's bit where there is a surface that no volume covers. BOUNDED also tests its
// range and cone.
//
// The bits of a word's lights are added up as four bytes of a colour, because some drivers ignore
// logic ops on integers. The LAST light writes the word, with those bytes if there are EARLIER ones.

uniform sampler2D depth;
uniform sampler2D counts;
uniform sampler2D bits;
uniform vec2 sky; // There is no surface where stored depth times x is y or more.
uniform mat4 from_light; // From device x, y and stored depth to the offset from the light.
uniform float range;
uniform vec4 cone; // The axis, and the cosine of the half angle.
uniform uint bit;

in vec2 device_xy;
#ifdef LAST
out uint result;
#else
out vec4 result;
#endif

const uvec4 shifts = uvec4(0u, 8u, 16u, 24u);

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float stored = texelFetch(depth, pixel, 0).r;
    bool lit = stored * sky.x < sky.y && texelFetch(counts, pixel, 0).r == 0.0;
#ifdef BOUNDED
    vec4 point = from_light * vec4(device_xy, stored, 1.0);
    vec3 offset = point.xyz / point.w;
    float reach = length(offset);
    lit = lit && reach <= range && dot(offset, cone.xyz) >= cone.w * reach;
#endif
    uint word = lit ? bit : 0u;
#ifdef EARLIER
    uvec4 bytes = uvec4(texelFetch(bits, pixel, 0) * 255.0 + 0.5) << shifts;
    word |= bytes.x | bytes.y | bytes.z | bytes.w;
#endif
#ifdef LAST
    result = word;
#else
    result = vec4(uvec4(word) >> shifts & 255u) / 255.0;
#endif
}
